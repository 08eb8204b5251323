#include <stdbool.h>
#include <stdlib.h>

#include "fakes/echo/echo.h"

#define MAX_KERNELS 16
#define INVALID_DEVICE_FUNCTION 98
#define IS_13 (STANDIN_RUNTIME_VERSION >= 13000)

static __thread int last_error;
static __thread bool has_chosen_device;
static struct {
    const void *host;
    const char *name;
    void *function;
    bool was_sought;
} kernels[MAX_KERNELS];

static int finish(int result)
{
    if (result)
        last_error = result;
    return result;
}

static int start_driver(void)
{
    static bool has_started;
    if (has_started)
        return 0;
#ifdef STANDIN_STATIC
    void *function = NULL;
    cuGetProcAddress("cuInit", &function, 2000, 0);
    cuGetProcAddress("cuMemAlloc", &function, STANDIN_RUNTIME_VERSION, 0);
#endif
    int result = cuInit(0);
#ifdef STANDIN_STATIC
    const void *table = NULL;
    cuGetExportTable(&table, NULL);
#endif
    has_started = result == 0;
    return result;
}

/* It gets over the same errors as CUDA 13.0's runtime. */
static int libcudart_static_get_context(void)
{
    static void *primary;
    void *context = NULL;
    unsigned version = 0;
    int result = cuCtxGetCurrent(&context);
    if (result != 0 || context)
        return result;
    result = primary ? cuCtxGetApiVersion(primary, &version) : 0;
    if (result != 0 && result != STATUS_INVALID_CONTEXT)
        return result == STATUS_CONTEXT_DESTROYED ? STATUS_INCOMPATIBLE_CONTEXT : result;
    result = cuDevicePrimaryCtxRetain(&primary, 0);
    if (result == 0 || result == STATUS_OUT_OF_MEMORY)
        return result;
    int count = 0;
    bool tries_next_device = !has_chosen_device && cuDeviceGetCount(&count) == 0 && count > 1;
    return tries_next_device ? cuDevicePrimaryCtxRetain(&primary, 0) : STATUS_DEVICE_UNAVAILABLE;
}

static int start(void)
{
    return start_driver() ?: libcudart_static_get_context();
}

#ifdef STANDIN_STATIC
#define REPORTED(id, name, arguments, call) \
    ({ \
        uint64_t scratch = 0; \
        int outcome = 0; \
        struct cupti_callback_data data = { \
            CUPTI_SITE_ENTER, name, arguments, &outcome, "", NULL, 0, &scratch}; \
        standin_report(id, &data); \
        outcome = call; \
        data.site++; \
        standin_report(id, &data); \
        outcome; \
    })
#else
#define REPORTED(id, name, arguments, call) ((void)(arguments), call)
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

static size_t index_of(const void *kernel)
{
    size_t i = 0;
    while (kernels[i].host != kernel && kernels[i].function != kernel)
        i++;
    return i;
}

/* Version 13 asks the driver once, and keeps the answer. */
static int find_kernel(const void *kernel)
{
    size_t i = index_of(kernel);
    if (!kernels[i].was_sought)
        cuLibraryGetKernel(&kernels[i].function, kernels, kernels[i].name);
    kernels[i].was_sought = true;
    return kernels[i].function ? 0 : STATUS_NO_KERNEL_IMAGE;
}

const void *standin_find_kernel(const void *kernel)
{
    bool has_handle = IS_13 && start() == 0 && find_kernel(kernel) == 0;
    return has_handle ? kernels[index_of(kernel)].function : kernel;
}

__attribute__((always_inline)) static inline int
libcudart_static_pass_on(const struct launch_arguments *launch, void *default_stream)
{
    const unsigned *grid = launch->grid;
    const unsigned *block = launch->block;
    int failure = libcudart_static_get_context();
    if (failure != 0)
        return failure;
    if (!IS_13 && block[0] * block[1] * block[2] > 1024) {
        standin_log("Total threads per block 2048 exceeds device limit of 1024");
        return STATUS_INVALID_CONFIGURATION;
    }
    if (!launch->kernel)
        return INVALID_DEVICE_FUNCTION;
    size_t i = index_of(launch->kernel);
    if (IS_13 && find_kernel(launch->kernel) != 0)
        return STATUS_NO_KERNEL_IMAGE;
    if (!IS_13 && (!kernels[i].function || !getenv("STANDIN_KEEPS_FUNCTIONS")))
        cuModuleGetFunction(&kernels[i].function, kernels, kernels[i].name);
    volatile int result = cuLaunchKernel(
        kernels[i].function, grid[0], grid[1], grid[2], block[0], block[1], block[2],
        (unsigned)launch->shared_bytes, launch->stream ?: default_stream, launch->parameters, NULL);
    return result; /* not a tail call, so that the driver sees where it is called from */
}

/* Named as a real one's are. Not inlined, so that each calls the driver from one place. */
__attribute__((noinline)) static int libcudart_static_launch(const struct launch_arguments *launch)
{
    return libcudart_static_pass_on(launch, NULL);
}

__attribute__((noinline)) static int
libcudart_static_launch_per_thread(const struct launch_arguments *launch)
{
    return libcudart_static_pass_on(launch, (void *)STREAM_PER_THREAD);
}

static int libcudart_static_report(uint32_t id, const struct launch_arguments *all)
{
    __auto_type launch =
        id == CALLBACK_LAUNCH ? libcudart_static_launch : libcudart_static_launch_per_thread;
    int result = start_driver();
    if (result != 0)
        return result;
#ifdef STANDIN_STATIC
    const char *name = NULL;
    if (!standin_begin_launch_report(id))
        return launch(all);
    if (IS_13 && all->kernel && find_kernel(all->kernel) == 0)
        cuKernelGetName(&name, kernels[index_of(all->kernel)].function);
#endif
    return REPORTED(id, "cudaLaunchKernel", all, launch(all));
}

int cudaLaunchKernel(const void *kernel, struct dim3 grid, struct dim3 block, void **arguments,
                     size_t shared, void *stream)
{
    struct launch_arguments all = {
        kernel, {grid.x, grid.y, grid.z}, {block.x, block.y, block.z}, arguments, shared, stream};
    return finish(libcudart_static_report(CALLBACK_LAUNCH, &all));
}

int cudaLaunchKernel_ptsz(const void *kernel, struct dim3 grid, struct dim3 block, void **arguments,
                          size_t shared, void *stream)
{
    struct launch_arguments all = {
        kernel, {grid.x, grid.y, grid.z}, {block.x, block.y, block.z}, arguments, shared, stream};
    return finish(libcudart_static_report(CALLBACK_LAUNCH_PER_THREAD, &all));
}

int cudaGetLastError(void)
{
    int result = REPORTED(CALLBACK_GET_LAST_ERROR, __func__, NULL, last_error);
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
    has_chosen_device = true;
    return finish(REPORTED(CALLBACK_SET_DEVICE, __func__, &device,
                           result || device == 0 ? result : STATUS_INVALID_DEVICE));
}

int cudaMalloc(void **address, size_t size)
{
    int result = start();
    return finish(result ? result : cuMemAlloc_v2((uint64_t *)address, size));
}

/* Every variable has 20 bytes. */
int cudaMemcpyToSymbol(const void *symbol, const void *source, size_t count, size_t offset,
                       int kind)
{
    (void)symbol, (void)kind;
    return finish(start() ?: source && offset + count <= 20 ? 0 : STATUS_INVALID_VALUE);
}

int cudaFuncGetAttributes(void *attributes, const void *kernel)
{
    (void)attributes, (void)kernel;
    return finish(STATUS_NO_KERNEL_IMAGE);
}

int cudaGetDriverEntryPoint(const char *symbol, void **function, uint64_t flags, int *status)
{
    return finish(cuGetProcAddress_v2(symbol, function, STANDIN_RUNTIME_VERSION, flags, status));
}

int standin_ask_for_device(void)
{
    __typeof__(cuCtxGetDevice) *get_device = NULL;
    int device = 0;
    cuGetProcAddress("cuCtxGetDevice", (void **)&get_device, 2000, 0);
    return get_device(&device);
}

int cudaRuntimeGetVersion(int *version)
{
    *version = STANDIN_RUNTIME_VERSION;
    return 0;
}
