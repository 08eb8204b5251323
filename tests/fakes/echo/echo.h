/* Stand-ins for NVIDIA's libraries, with the real names and calling conventions, for machines
 * that have no GPU. Their one device has an H100's limits. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "common/abi.h"

/* As a launch's shared memory: its stream is a function to call. */
#define STANDIN_CALLS_BACK 4242
#define STANDIN_MEMORY ((size_t)1 << 30)

struct dim3 {
    unsigned x, y, z;
};

struct ipc_handle {
    char bytes[64];
};

/* The driver. STANDIN_VERSION sets its version, and STANDIN_INIT_RESULT what cuInit returns;
 * STANDIN_INIT_HANGS and STANDIN_INIT_CRASHES keep it from returning. STANDIN_CAPABILITY is the
 * major compute capability. */
int cuInit(unsigned flags);
int cuDriverGetVersion(int *version);
int cuGetProcAddress(const char *symbol, void **function, int version, uint64_t flags);
int cuGetProcAddress_v2(const char *symbol, void **function, int version, uint64_t flags,
                        int *status);
int cuGetExportTable(const void **table, const void *id); /* every real runtime asks for one */
int cuDeviceGetCount(int *count); /* STANDIN_DEVICES, though only the first works */
int cuDeviceGet(int *device, int ordinal);
int cuDeviceGetName(char *name, int capacity, int device);       /* logs a name that does not fit */
int cuDeviceGetAttribute(int *value, int attribute, int device); /* logs a wrong device */
int cuDevicePrimaryCtxRetain(void **context, int device);
int cuCtxGetCurrent(void **context);
int cuCtxSetCurrent(void *context);
int cuCtxGetApiVersion(void *context, unsigned *version);
int cuCtxGetDevice(int *device);
int cuCtxSynchronize(void); /* never returns if STANDIN_HANGS is set */
int cuModuleGetFunction(void **function, void *module, const char *name);
int cuLibraryGetKernel(void **kernel, void *library, const char *name); /* lacks "unbuilt" */
int cuKernelGetName(const char **name, void *kernel);
int cuModuleUnload(void *module); /* always finds that CUDA has shut down */
int cuLaunchKernel(void *function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                   unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared,
                   void *stream, void **arguments, void **extra);
int cuLaunchKernelEx(const struct launch_config *config, void *function, void **arguments,
                     void **extra);
int cuLaunchHostFunc(void *stream, void (*function)(void *), void *data); /* calls it at once */
int cuMemAlloc_v2(uint64_t *address, size_t size);
int cuMemcpyHtoD_v2(uint64_t target, const void *source, size_t size);
int cuStreamQuery(void *stream); /* only the null stream is ready */
int cuPointerGetAttribute(void *data, int attribute, uint64_t address); /* knows no address */

/* These print their arguments, which between them take every way of passing one. */
int cuParamSetf(void *function, int offset, float value);
int cuIpcOpenMemHandle_v2(uint64_t *address, struct ipc_handle handle, unsigned flags);
double cuNotYetInvented(int count, ...);

/* Lets the stand-in runtime write to the driver's log, as the real one does. */
void standin_log(const char *message);

/* For cuCtxGetCurrent, cuCtxGetApiVersion and cuDevicePrimaryCtxRetain. */
void standin_fail_once(const char *function, int status);

/* The runtime. Before version 13, it refuses a large block itself, with error 9. */
int cudaLaunchKernel(const void *kernel, struct dim3 grid, struct dim3 block, void **arguments,
                     size_t shared, void *stream);
int cudaLaunchKernel_ptsz(const void *kernel, struct dim3 grid, struct dim3 block, void **arguments,
                          size_t shared, void *stream);
const void *standin_find_kernel(const void *kernel); /* what <<<>>> passes for it */
int cudaGetLastError(void);
int cudaPeekAtLastError(void);
int cudaGetDevice(int *device);
int cudaSetDevice(int device);
int cudaMalloc(void **address, size_t size);
int cudaMemcpyToSymbol(const void *symbol, const void *source, size_t count, size_t offset,
                       int kind);
int cudaFuncGetAttributes(void *attributes, const void *kernel); /* always fails with 209 */
int cudaGetDriverEntryPoint(const char *symbol, void **function, uint64_t flags, int *status);
int standin_ask_for_device(void); /* through a pointer that the runtime looks up for itself */
int cudaRuntimeGetVersion(int *version);
void __cudaRegisterFunction(void **binary, const void *host, const char *device, const char *name,
                            int limit, void *a, void *b, void *c, void *d, void *e);

static inline void register_kernel(const void *host, const char *name)
{
    __cudaRegisterFunction(NULL, host, NULL, name, 0, NULL, NULL, NULL, NULL, NULL);
}

/* CUPTI. A runtime that is built with STANDIN_STATIC reports its launches to standin_report. */
typedef void cupti_callback(void *data, uint32_t domain, uint32_t id,
                            const struct cupti_callback_data *call);
int cuptiSubscribe(void **handle, cupti_callback *callback, void *data);
enum {
    CALLBACK_GET_LAST_ERROR = 10,
    CALLBACK_SET_DEVICE = 16,
    CALLBACK_LAUNCH = 211,
    CALLBACK_LAUNCH_PER_THREAD = 214
};
bool standin_begin_launch_report(uint32_t id); /* whether there is to be one */
void standin_report(uint32_t id, const struct cupti_callback_data *call);
int standin_launches_reported(void);
