#include <stdbool.h>
#include <stdlib.h>

#include "fakes/echo/echo.h"

#define MAX_KERNELS 16

static __thread int last_error;
static struct {
    const void *host;
    const char *name;
    void *function;
} kernels[MAX_KERNELS];

static int finish(int result)
{
    if (result)
        last_error = result;
    return result;
}

static int start(void)
{
    static bool has_started;
    void *context = NULL;
    int result = has_started ? 0 : cuInit(0);
#ifdef STANDIN_STATIC
    const void *table = NULL;
    if (!has_started)
        cuGetExportTable(&table, NULL);
#endif
    has_started = result == 0;
    if (has_started && cuCtxGetCurrent(&context) == 0 && !context)
        result = cuDevicePrimaryCtxRetain(&context, 0);
    return result;
}

#ifdef STANDIN_STATIC
#define REPORTED(id, arguments, call) \
    ({ \
        uint64_t scratch = 0; \
        int outcome = 0; \
        struct cupti_callback_data data = { \
            CUPTI_SITE_ENTER, __func__, arguments, &outcome, "", NULL, 0, &scratch}; \
        standin_report(id, &data); \
        outcome = call; \
        data.site++; \
        standin_report(id, &data); \
        outcome; \
    })
#else
#define REPORTED(id, arguments, call) ((void)(arguments), call)
#endif

void __cudaRegisterFunction(void **binary, const void *host, const char *device, const char *name,
                            int limit, void *a, void *b, void *c, void *d, void *e)
{
    (void)binary, (void)device, (void)limit, (void)a, (void)b, (void)c, (void)d, (void)e;
    size_t i = 0;
    while (kernels[i].host)
        i++;
    kernels[i].host = host;
    kernels[i].name = name;
}

struct launch_arguments {
    const void *kernel;
    struct dim3 grid;
    struct dim3 block;
    void **arguments;
    size_t shared;
    void *stream;
};

static int launch(const struct launch_arguments *launch)
{
    struct dim3 grid = launch->grid;
    struct dim3 block = launch->block;
    if (block.x * block.y * block.z > 1024) {
        standin_log("Total threads per block 2048 exceeds device limit of 1024");
        return STATUS_INVALID_CONFIGURATION;
    }
    size_t i = 0;
    while (kernels[i].host != launch->kernel)
        i++;
    if (!kernels[i].function || !getenv("STANDIN_KEEPS_FUNCTIONS"))
        cuModuleGetFunction(&kernels[i].function, kernels, kernels[i].name);
    return cuLaunchKernel(kernels[i].function, grid.x, grid.y, grid.z, block.x, block.y, block.z,
                          (unsigned)launch->shared, launch->stream, launch->arguments, NULL);
}

int cudaLaunchKernel(const void *kernel, struct dim3 grid, struct dim3 block, void **arguments,
                     size_t shared, void *stream)
{
    struct launch_arguments all = {kernel, grid, block, arguments, shared, stream};
    int result = start();
    return finish(result ? result : REPORTED(CALLBACK_LAUNCH, &all, launch(&all)));
}

int cudaGetLastError(void)
{
    int result = REPORTED(CALLBACK_GET_LAST_ERROR, NULL, last_error);
    last_error = 0;
    return result;
}

int cudaPeekAtLastError(void)
{
    return last_error;
}

int cudaGetDevice(int *device)
{
    /* With no context yet, the driver's refusal is routine. */
    return cuCtxGetDevice(device) == STATUS_INVALID_CONTEXT ? finish(start()) : 0;
}

int cudaSetDevice(int device)
{
    int result = start();
    return finish(result || device == 0 ? result : STATUS_INVALID_DEVICE);
}

int cudaMalloc(void **address, size_t size)
{
    int result = start();
    return finish(result ? result : cuMemAlloc_v2((uint64_t *)address, size));
}

int cudaFuncGetAttributes(void *attributes, const void *kernel)
{
    (void)attributes, (void)kernel;
    return finish(STATUS_NO_KERNEL_IMAGE);
}

int cudaRuntimeGetVersion(int *version)
{
    *version = STANDIN_RUNTIME_VERSION;
    return 0;
}
