/* What kind of work a CUDA function does. The preload uses it too: glibc only. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum function_class {
    /* Only counted, unless they fail. */
    CLASS_HOT, /* a getter that is called too often to ask CUPTI for */
    CLASS_QUIET,
    CLASS_REGISTER,
    CLASS_TAKE_ERROR,
    CLASS_PEEK_ERROR,
    CLASS_POLL,

    /* Recorded. */
    CLASS_CALL,
    CLASS_LOOKUP,
    CLASS_CONTEXT,
    CLASS_ALLOCATION,
    CLASS_FREE,
    CLASS_COPY,
    CLASS_SYNC,
    CLASS_LAUNCH,
    CLASS_GRAPH_LAUNCH,
    CLASS_COLLECTIVE,

    /* Counted and then left alone, because their signature is not known. */
    CLASS_PROFILER,
    CLASS_UNKNOWN,
};

#define FIRST_RECORDED_CLASS CLASS_CALL
#define FIRST_UNWATCHED_CLASS CLASS_PROFILER

/* Whether such a call gives the GPU something to run. */
static inline bool class_is_gpu_work(enum function_class class)
{
    return class == CLASS_LAUNCH || class == CLASS_GRAPH_LAUNCH || class == CLASS_COPY;
}

/* Whether such a call shows that a thread carries on. */
static inline bool class_is_work(enum function_class class)
{
    return class_is_gpu_work(class) || class == CLASS_ALLOCATION;
}

/* The class as tables and traces spell it. */
const char *function_class_name(enum function_class class);

/* A name that this version does not know is read as an ordinary call. */
enum function_class function_class_from_name(const char *name, size_t length);

/* Whether it is `name` or a variant such as name_v2. A final '*' stands for any ending. */
bool function_name_matches(const char *function, const char *name);

/* Whether programs call it to find something out, and so are often told no. */
bool function_is_routine_question(const char *name, enum function_class class);
