#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "fakes/stateful/stateful.h"

#define MAX_ALLOCATIONS 256

int stateful_sticky_error;
int stateful_capture_mode = -1;
bool stateful_capture_is_broken;

static pid_t initialiser;
static bool has_shut_down;
static struct context primaries[] = {{0, 0}, {1, 0}};
static __thread struct context *current;
static struct {
    size_t size; /* 0 once it is freed */
    struct context *context;
} allocations[MAX_ALLOCATIONS];
static size_t allocation_count;

void stateful_shut_down(void)
{
    has_shut_down = true;
}

static int check_process(void)
{
    if (has_shut_down)
        return STATUS_UNLOADING;
    return initialiser == getpid() ? 0 : STATUS_NOT_INITIALIZED;
}

int stateful_enter(bool is_unsafe)
{
    if (check_process() || stateful_sticky_error)
        return check_process() ?: stateful_sticky_error;
    if (is_unsafe && stateful_capture_mode == CAPTURE_MODE_GLOBAL) {
        stateful_capture_is_broken = true;
        return STATUS_CAPTURE_UNSUPPORTED;
    }
    return current ? 0 : STATUS_INVALID_CONTEXT;
}

int cuInit(unsigned flags)
{
    initialiser = initialiser ?: getpid();
    return flags ? STATUS_INVALID_VALUE : check_process();
}

int cuDriverGetVersion(int *version)
{
    *version = 13000;
    return 0;
}

int cuDeviceGetCount(int *count)
{
    *count = 2;
    return check_process();
}

int cuDeviceGetName(char *name, int capacity, int device)
{
    snprintf(name, (size_t)capacity, "Simulated GPU %d", device);
    return 0;
}

int cuDeviceGetUuid_v2(unsigned char *uuid, int device)
{
    memset(uuid, 0xa0 + device, 16);
    return 0;
}

int cuDeviceTotalMem_v2(size_t *bytes, int device)
{
    *bytes = getenv("LARGE_GPU") ? 16 * DEVICE_BYTES : DEVICE_BYTES;
    return device > 1;
}

int cuDeviceGetAttribute(int *value, int attribute, int device)
{
    const int values[256] = {[1] = 1024,
                             1024,
                             1024,
                             64,
                             1 << 30,
                             65535,
                             65535,
                             49152, /* a launch's limits */
                             [33] = 0x40 + device,
                             [75] = 9,
                             [88] = getenv("PAGEABLE") != NULL,
                             [97] = 65536,
                             [DEVICE_ATTRIBUTE_MPS] = getenv("MPS") != NULL};
    *value = values[attribute];
    return 0;
}

int cuDevicePrimaryCtxRetain(struct context **context, int device)
{
    *context = &primaries[device];
    return check_process();
}

int cuCtxCreate_v2(struct context **context, unsigned flags, int device)
{
    *context = current = calloc(1, sizeof *current);
    current->device = device;
    return flags != 0;
}

int cuCtxDestroy_v2(struct context *context)
{
    for (size_t i = 0; i < allocation_count; i++) {
        if (allocations[i].context == context)
            allocations[i].size = 0;
    }
    current = NULL;
    return 0;
}

int cuCtxSetCurrent(struct context *context)
{
    current = context;
    return 0;
}

int cuCtxGetCurrent(struct context **context)
{
    *context = current;
    return check_process();
}

int cuCtxEnablePeerAccess(struct context *peer, unsigned flags)
{
    return peer == current || flags;
}

int cuCtxGetDevice(int *device)
{
    *device = current ? current->device : 0;
    return current ? 0 : STATUS_INVALID_CONTEXT;
}

/* OTHERS_MIB is what other processes hold. */
int cuMemGetInfo_v2(size_t *free_bytes, size_t *total_bytes)
{
    const char *others = getenv("OTHERS_MIB");
    cuDeviceTotalMem_v2(total_bytes, 0);
    *free_bytes =
        *total_bytes - current->used - (others ? strtoul(others, NULL, 10) * MEBIBYTE : 0);
    return 0;
}

/* Allocation N lies at (N + 1) << 32. */
int cuMemAlloc_v2(uint64_t *address, size_t size)
{
    size_t free_bytes = 0;
    size_t total_bytes = 0;
    int result = stateful_enter(true) ?: cuMemGetInfo_v2(&free_bytes, &total_bytes);
    if (result || size > free_bytes)
        return result ?: STATUS_OUT_OF_MEMORY;
    current->used += size;
    allocations[allocation_count].size = size;
    allocations[allocation_count].context = current;
    *address = (uint64_t)++allocation_count << 32;
    return 0;
}

int cuMemAllocHost_v2(void **address, size_t size)
{
    return address && size ? STATUS_OUT_OF_MEMORY : STATUS_INVALID_VALUE;
}

static size_t room_at(uint64_t address)
{
    size_t size = address >> 32 ? allocations[(address >> 32) - 1].size : 0;
    return size > (uint32_t)address ? size - (uint32_t)address : 0;
}

int cuMemFree_v2(uint64_t address)
{
    if (check_process() || !room_at(address) || (uint32_t)address)
        return check_process() ?: STATUS_INVALID_VALUE;
    allocations[(address >> 32) - 1].context->used -= room_at(address);
    allocations[(address >> 32) - 1].size = 0;
    return 0;
}

int cuMemcpyHtoD_v2(uint64_t target, const void *source, size_t size)
{
    return stateful_enter(false) ?: source && size <= room_at(target) ? 0 : STATUS_INVALID_VALUE;
}

int cuMemcpyDtoH_v2(void *target, uint64_t source, size_t size)
{
    return cuMemcpyHtoD_v2(source, target, size);
}

int cuMemHostAlloc(void **address, size_t size, unsigned flags)
{
    static char pinned[4096];
    *address = pinned;
    return size > sizeof pinned || flags;
}

int cuMemFreeHost(void *address)
{
    return address == NULL;
}

/* Such memory is only pretended: it takes nothing from the device. */
int cuMemCreate(uint64_t *handle, size_t size, const struct allocation_properties *properties,
                uint64_t flags)
{
    static uint64_t count;
    *handle = ++count;
    return !size || !properties || flags;
}

int cuMemMap(uint64_t address, size_t size, size_t offset, uint64_t handle, uint64_t flags)
{
    return !address || !size || offset || !handle || flags;
}

int cuMemUnmap(uint64_t address, size_t size)
{
    return !address || !size;
}

int cuMemRelease(uint64_t handle)
{
    return !handle;
}

int stateful_make(struct handle **handle)
{
    *handle = calloc(1, sizeof **handle);
    (*handle)->context = current;
    return stateful_enter(false);
}

static struct handle *last_destroyed;

int cuStreamCreate(struct handle **stream, unsigned flags)
{
    if (flags > 1)
        return STATUS_INVALID_VALUE;
    if (!last_destroyed || !getenv("REUSING_STREAMS"))
        return stateful_make(stream);
    *stream = last_destroyed;
    **stream = (struct handle){.context = current};
    last_destroyed = NULL;
    return 0;
}

int cuStreamDestroy_v2(struct handle *stream)
{
    stream->is_destroyed = true;
    last_destroyed = stream;
    return 0;
}

int cuEventCreate(struct handle **event, unsigned flags)
{
    return flags ? STATUS_INVALID_VALUE : stateful_make(event);
}

int cuModuleLoadData(struct handle **module, const void *image)
{
    if (strstr(image, "sm_100"))
        return STATUS_NO_KERNEL_IMAGE;
    while (strstr(image, "huge")) {
        dlopen(getenv("COMPILER"), RTLD_NOW);
        pause();
    }
    if (strstr(image, "nonsense"))
        return STATUS_INVALID_PTX;
    return strstr(image, ".version 9.1") ? STATUS_UNSUPPORTED_PTX : stateful_make(module);
}

int cuModuleGetFunction(void **function, struct handle *module, const char *name)
{
    *function = (void *)name;
    return module ? 0 : STATUS_INVALID_HANDLE;
}

struct ipc_handle {
    pid_t exporter;
    char rest[60];
};

int cuIpcGetMemHandle(struct ipc_handle *handle, uint64_t address)
{
    handle->exporter = getpid();
    return room_at(address) ? 0 : STATUS_INVALID_VALUE;
}

int cuIpcOpenMemHandle_v2(uint64_t *address, struct ipc_handle handle, unsigned flags)
{
    *address = 0;
    return flags == 1 && kill(handle.exporter, 0) == 0 ? 0 : STATUS_INVALID_HANDLE;
}
