#include "watch/resource_observers.h"

#include "process/arguments.h"
#include "process/origins.h"
#include "watch/captures.h"
#include "watch/code_images.h"
#include "watch/contexts.h"
#include "watch/holdings.h"
#include "watch/resources.h"
#include "watch/usage.h"

/* The driver takes far longer over so much than a walk of the stack does. */
#define LARGE_ALLOCATION ((uint64_t)1 << 20)

static uint32_t origin_of_resource(struct thread *thread, const struct call *call,
                                   const struct resource *resource)
{
    if (resource->type > RESOURCE_PHYSICAL_MEMORY || resource->size < LARGE_ALLOCATION)
        return origin_here_sparingly(thread, call);
    /* A pool is quick, and a framework that uses one allocates each tensor from it. */
    return call->function->stream_source < 0 ? origin_here(thread)
                                             : origin_with_python(thread, call);
}

static void add(struct thread *thread, const struct call *call, struct resource resource)
{
    resource.made = moment_at(thread, origin_of_resource(thread, call, &resource));
    resource.levels = resource.device >= 0 ? usage_levels(thread, call) : 0;
    LOCKED;
    resources_add(&resource);
}

static struct resource made_by(struct thread *thread, const struct call *call,
                               enum resource_type type)
{
    unsigned output = 0;
    while (output < call->function->source_count &&
           call->function->sources[output].kind != SOURCE_OUTPUT)
        output++;
    bool has_output = output < call->function->source_count;
    return (struct resource){.handle = has_output ? arguments_output(call, output) : 0,
                             .context = contexts_current(thread),
                             .device = -1,
                             .type = type};
}

static void add_memory(struct thread *thread, const struct call *call, uint64_t size,
                       bool is_on_device)
{
    struct resource memory = made_by(thread, call, RESOURCE_MEMORY);
    memory.size = size;
    if (is_on_device)
        memory.device = (int8_t)contexts_device(memory.context);
    /* A pool belongs to the device, and outlives the context. */
    if (call->function->stream_source >= 0) {
        memory.context = 0;
        holdings_note_pool();
    }
    add(thread, call, memory);
}

static void observe_device_memory(struct thread *thread, const struct call *call)
{
    add_memory(thread, call, call_argument(call, 1), true);
}

static void observe_pitched_memory(struct thread *thread, const struct call *call)
{
    add_memory(thread, call, arguments_output(call, 1) * call_argument(call, 3), true);
}

static void observe_other_memory(struct thread *thread, const struct call *call)
{
    add_memory(thread, call, call_argument(call, 1), false);
}

static void observe_physical_memory(struct thread *thread, const struct call *call)
{
    const struct allocation_properties *properties = (const void *)call_argument(call, 2);
    bool is_on_device = properties && properties->location_type == LOCATION_DEVICE;
    add(thread, call,
        (struct resource){.handle = arguments_output(call, 0),
                          .size = call_argument(call, 1),
                          .device = (int8_t)(is_on_device ? properties->location : -1),
                          .type = RESOURCE_PHYSICAL_MEMORY});
}

/* Mapped memory outlives its handle, so from here on it goes by its address. */
static void observe_map(struct thread *thread, const struct call *call)
{
    LOCKED;
    const struct resource *memory =
        resources_find(RESOURCE_PHYSICAL_MEMORY, call_argument(call, 3));
    if (!memory || memory->gone.ticks) {
        resources_note_unfollowed_memory();
        return;
    }
    struct resource mapped = *memory;
    mapped.handle = call_argument(call, 0);
    mapped.is_mapped = true;
    resources_end(RESOURCE_PHYSICAL_MEMORY, memory->handle, moment_at(thread, 0));
    resources_add(&mapped);
}

static void observe_unmap(struct thread *thread, const struct call *call)
{
    uintptr_t start = call_argument(call, 0);
    const struct resource *memory = NULL;
    struct moment gone = moment_at(thread, origin_here_sparingly(thread, call));
    LOCKED;
    for (uintptr_t at = start; at - start < call_argument(call, 1) &&
                               (memory = resources_find(RESOURCE_PHYSICAL_MEMORY, at)) &&
                               memory->size;) {
        at += memory->size;
        resources_end(RESOURCE_PHYSICAL_MEMORY, memory->handle, gone);
    }
}

static void observe_register(struct thread *thread, const struct call *call)
{
    add(thread, call,
        (struct resource){.handle = call_argument(call, 0),
                          .size = call_argument(call, 1),
                          .device = -1,
                          .type = RESOURCE_REGISTERED_MEMORY});
}

static void observe_unfollowed_memory(UNUSED struct thread *thread, UNUSED const struct call *call)
{
    LOCKED;
    resources_note_unfollowed_memory();
}

static void observe_stream(struct thread *thread, const struct call *call)
{
    add(thread, call, made_by(thread, call, RESOURCE_STREAM));
}

static void observe_event(struct thread *thread, const struct call *call)
{
    add(thread, call, made_by(thread, call, RESOURCE_EVENT));
}

static void observe_handle(struct thread *thread, const struct call *call)
{
    add(thread, call, made_by(thread, call, RESOURCE_HANDLE));
}

static void observe_communicators(struct thread *thread, const struct call *call)
{
    struct resource communicator = made_by(thread, call, RESOURCE_HANDLE);
    for (int i = 0; i < (int)call_argument(call, 1); i++) {
        communicator.handle = ((const uintptr_t *)call_argument(call, 0))[i];
        add(thread, call, communicator);
    }
}

static void observe_module(struct thread *thread, const struct call *call)
{
    struct resource module = made_by(thread, call, RESOURCE_MODULE);
    if (call->function->sources[1].kind == SOURCE_PLAIN)
        module.size = call_argument(call, 1);
    code_images_note(module.size);
    add(thread, call, module);
}

/* A framework loads thousands, and none belongs to a context: only its code is of interest. */
static void observe_library(UNUSED struct thread *thread, const struct call *call)
{
    code_images_note(call_argument(call, 1));
    LOCKED;
    resources_add(&(struct resource){.handle = arguments_output(call, 0),
                                     .size = call_argument(call, 1),
                                     .device = -1,
                                     .type = RESOURCE_MODULE});
}

static void end(struct thread *thread, const struct call *call, enum resource_type type)
{
    uintptr_t handle = call_argument(call, 0);
    if (!handle)
        return;
    struct moment gone = moment_at(thread, origin_here_sparingly(thread, call));
    gone.ticks = thread->shared->calls[call->depth].start;
    LOCKED;
    resources_end(type, handle, gone);
}

static void observe_free(struct thread *thread, const struct call *call)
{
    end(thread, call, RESOURCE_MEMORY);
    /* Memory that a graph frees is allocated again at each launch, by no call. */
    if (captures_are_active() && call->function->stream_source >= 0 &&
        captures_include(call_stream(call)))
        observe_unfollowed_memory(thread, call);
}

static void observe_unregister(struct thread *thread, const struct call *call)
{
    end(thread, call, RESOURCE_REGISTERED_MEMORY);
}

static void observe_release(struct thread *thread, const struct call *call)
{
    end(thread, call, RESOURCE_PHYSICAL_MEMORY);
}

static void observe_destroy(struct thread *thread, const struct call *call)
{
    end(thread, call, RESOURCE_HANDLE);
}

static void observe_unload(struct thread *thread, const struct call *call)
{
    end(thread, call, RESOURCE_MODULE);
}

static void observe_library_unload(struct thread *thread, const struct call *call)
{
    LOCKED;
    resources_end(RESOURCE_MODULE, call_argument(call, 0), moment_at(thread, 0));
}

const struct observer resource_observers[] = {
    {"cuMemAlloc", observe_device_memory, AFTER_SUCCESS},
    {"cuMemAllocAsync", observe_device_memory, AFTER_SUCCESS},
    {"cuMemAllocFromPoolAsync", observe_device_memory, AFTER_SUCCESS},
    {"cuMemAllocPitch", observe_pitched_memory, AFTER_SUCCESS},
    {"cuMemAllocManaged", observe_other_memory, AFTER_SUCCESS},
    {"cuMemAllocHost", observe_other_memory, AFTER_SUCCESS},
    {"cuMemHostAlloc", observe_other_memory, AFTER_SUCCESS},
    {"cuMemFree*", observe_free, AFTER_SUCCESS},
    {"cuMemCreate", observe_physical_memory, AFTER_SUCCESS},
    {"cuMemMap", observe_map, AFTER_SUCCESS},
    {"cuMemUnmap", observe_unmap, AFTER_SUCCESS},
    {"cuMemRelease", observe_release, AFTER_SUCCESS},
    {"cuMemHostRegister", observe_register, AFTER_SUCCESS},
    {"cuMemHostUnregister", observe_unregister, AFTER_SUCCESS},
    {"cuIpcOpenMemHandle", observe_unfollowed_memory, AFTER_SUCCESS},
    {"cuMemPoolImportPointer", observe_unfollowed_memory, AFTER_SUCCESS},
    {"cuExternalMemoryGetMappedBuffer", observe_unfollowed_memory, AFTER_SUCCESS},
    {"cuGraphicsResourceGetMappedPointer", observe_unfollowed_memory, AFTER_SUCCESS},
    {"cuGraphAddMemAllocNode", observe_unfollowed_memory, AFTER_SUCCESS},
    {"cuStreamCreate*", observe_stream, AFTER_SUCCESS},
    {"cuGreenCtxStreamCreate", observe_stream, AFTER_SUCCESS},
    {"cuStreamDestroy", observe_destroy, AFTER_SUCCESS},
    {"cuEventCreate*", observe_event, AFTER_SUCCESS},
    {"cuIpcOpenEventHandle", observe_event, AFTER_SUCCESS},
    {"cuEventDestroy", observe_destroy, AFTER_SUCCESS},
    {"cuModuleLoad*", observe_module, AFTER_SUCCESS},
    {"cuModuleUnload", observe_unload, AFTER_SUCCESS},
    {"cuLibraryLoadData", observe_library, AFTER_SUCCESS},
    {"cuLibraryUnload", observe_library_unload, AFTER_SUCCESS},
    {"cublasCreate", observe_handle, AFTER_SUCCESS},
    {"cublasDestroy", observe_destroy, AFTER_SUCCESS},
    {"cublasLtCreate", observe_handle, AFTER_SUCCESS},
    {"cublasLtDestroy", observe_destroy, AFTER_SUCCESS},
    {"cudnnCreate", observe_handle, AFTER_SUCCESS},
    {"cudnnDestroy", observe_destroy, AFTER_SUCCESS},
    {"cusolverDnCreate", observe_handle, AFTER_SUCCESS},
    {"cusolverDnDestroy", observe_destroy, AFTER_SUCCESS},
    {"cusolverSpCreate", observe_handle, AFTER_SUCCESS},
    {"cusolverSpDestroy", observe_destroy, AFTER_SUCCESS},
    {"cusparseCreate", observe_handle, AFTER_SUCCESS},
    {"cusparseDestroy", observe_destroy, AFTER_SUCCESS},
    {"ncclCommInitRank*", observe_handle, AFTER_SUCCESS},
    {"ncclCommInitAll", observe_communicators, AFTER_SUCCESS},
    {"ncclCommGrow", observe_handle, AFTER_SUCCESS},
    {"ncclCommSplit", observe_handle, AFTER_SUCCESS},
    {"ncclCommShrink", observe_handle, AFTER_SUCCESS},
    {"ncclCommAbort", observe_destroy, AFTER_SUCCESS},
    {"ncclCommDestroy", observe_destroy, AFTER_SUCCESS},
    {0},
};
