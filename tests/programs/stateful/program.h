/* What the programs on the stateful driver share. */
#pragma once

#include <pthread.h>

#include "fakes/stateful/stateful.h"
#include "programs/echo/scenario.h"

static inline void use_device(int device)
{
    struct context *context = NULL;
    cuInit(0);
    cuDevicePrimaryCtxRetain(&context, device);
    cuCtxSetCurrent(context);
}

/* With WRAP set, makes more calls than a ring of 1 MiB holds. */
static inline void pass_time(void)
{
    int version = 0;
    for (int i = 0; getenv("WRAP") && i < 40000; i++)
        cuDriverGetVersion(&version);
}

static inline struct handle *make_stream(unsigned flags)
{
    struct handle *stream = NULL;
    cuStreamCreate(&stream, flags);
    return stream;
}

static inline void *kernel(const char *name)
{
    static struct handle module;
    void *function = NULL;
    cuModuleGetFunction(&function, &module, name);
    return function;
}

#define LAUNCH(name, blocks, stream) \
    cuLaunchKernel(kernel(name), blocks, 1, 1, 32, 1, 1, 0, stream, NULL, NULL)

/* Returns once that thread has ended. */
static inline void run_in_thread(void *(*function)(void *), void *argument)
{
    pthread_t thread;
    pthread_create(&thread, NULL, function, argument);
    pthread_join(thread, NULL);
}

static inline bool is_given(const char *word)
{
    return operand && strcmp(operand, word) == 0;
}
