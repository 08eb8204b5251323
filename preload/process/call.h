/* A call that is under way, however it was seen. The caller has entered the guard. */
#pragma once

#include <string.h>

#include "arch/arch.h"
#include "common/abi.h"
#include "process/series_end.h"

#define NO_DEPTH UINT32_MAX

struct call {
    struct function *function;
    const char *arguments; /* NULL if CUPTI gave none */
    enum call_witness witness;
    uint32_t depth;
    int32_t result;
    bool has_failed;
    bool is_captured;
    bool is_injected;
    uint32_t provider;
    uintptr_t caller;
    const char *kernel_name; /* from CUPTI, or NULL */
};

/* The argument that source `index` describes, as it was passed. */
static inline uint64_t call_argument(const struct call *call, unsigned index)
{
    const struct source *source = &call->function->sources[index];
    /* Both kinds of arguments are on the stack, so a whole word can be read for a narrower
     * argument. */
    uint64_t word = 0;
    memcpy(&word, call->arguments + source->offsets[call->witness], sizeof word);
    return word & source->mask;
}

/* The kernel that the call names, or 0. */
static inline uintptr_t call_kernel(const struct call *call)
{
    bool has_kernel = call->function->kernel_source >= 0 && call->arguments;
    return has_kernel ? call_argument(call, (unsigned)call->function->kernel_source) : 0;
}

/* Whether TensorRT itself makes the call while it runs an engine, and not a plugin. */
static inline bool call_is_made_by_engine(const struct thread *thread, const struct call *call)
{
    struct code_range library = thread->history.engine_run.library;
    return call->caller - library.start < library.end - library.start;
}

/* Whether that is so, or the outermost call under way is to cuBLAS, cuDNN or the like and is not
 * this one. */
static inline bool call_is_inside_library(const struct thread *thread, const struct call *call)
{
    return call_is_made_by_engine(thread, call) ||
           (call->depth > 0 && cuda_library_is_high_level(thread->open_calls[0].function->library));
}

/* What a hooked function that returns an address has returned. */
static inline uintptr_t call_result_address(const struct call *call)
{
    return ((const struct call_frame *)call->arguments)->result[0];
}

/* 0 is spelled out as the default stream that it means. */
static inline uintptr_t call_spell_stream(const struct function *function, uintptr_t stream)
{
    if (stream)
        return stream;
    return function->has_per_thread_stream ? STREAM_PER_THREAD : STREAM_LEGACY;
}

/* The stream of a call that succeeded, spelled out. */
static inline uintptr_t call_stream(const struct call *call)
{
    const struct function *function = call->function;
    int8_t source = function->stream_source;
    uintptr_t stream = source >= 0 ? call_argument(call, (unsigned)source) : 0;
    if (stream && function->sources[source].kind != SOURCE_PLAIN)
        stream = ((const struct launch_config *)stream)->stream;
    return call_spell_stream(function, stream);
}

/* Whether the call, or one inside it, was made to fail. */
static inline bool record_is_injected(const struct cudatrace_call *record)
{
    return record->flags & (CUDATRACE_CALL_INJECTED | CUDATRACE_CALL_HOLDS_INJECTED);
}

/* Closes the open calls that can no longer return, as seen from `position` on the stack.
 * `is_cupti_stale`: the same goes for those that CUPTI reported. */
void call_drop_abandoned(struct thread *thread, uintptr_t position, bool is_cupti_stale);

static inline bool function_is_runtime_launch(const struct function *function)
{
    return function->class == CLASS_LAUNCH && function->library == CUDA_LIBRARY_RUNTIME;
}

/* A reading of the clock is costly, and a runtime's launch does little but call the driver's. So
 * the two share a start and an end, unless another call is recorded in between. */
static inline uint64_t call_read_launch_start(const struct thread *thread)
{
    uint32_t depth = thread->shared->depth;
    if (depth > 0 && function_is_runtime_launch(thread->open_calls[depth - 1].function) &&
        thread->history.last_call.end < thread->shared->calls[depth - 1].start)
        return thread->shared->calls[depth - 1].start;
    return arch_ticks();
}

/* The start of a call that does not join a series; 0 for a quiet call. */
static inline uint64_t call_read_start(struct thread *thread, const struct function *function)
{
    if (!function_is_timed(function))
        return 0;
    series_end(thread);
    return function->class == CLASS_LAUNCH ? call_read_launch_start(thread) : arch_ticks();
}

static inline uint64_t call_read_end(const struct thread *thread, const struct call *call)
{
    struct time_span last = thread->history.last_call;
    bool shares_end = function_is_runtime_launch(call->function) && !call->has_failed &&
                      last.start == thread->shared->calls[call->depth].start;
    return shares_end ? last.end : arch_ticks();
}

static inline void call_count(struct thread *thread, const struct function *function)
{
    thread_total(thread, function->id)->calls++;
    __atomic_store_n(&thread->call_count, thread->call_count + 1, __ATOMIC_RELAXED);
}

/* `position` is on the stack; 0 for a call that CUPTI reports. */
static inline void call_open(struct thread *thread, const struct call *call, uintptr_t position,
                             uint64_t start)
{
    struct cudatrace_thread *shared = thread->shared;
    thread->open_calls[call->depth].stack_position = position;
    thread->open_calls[call->depth].function = call->function;
    shared->calls[call->depth] = (struct cudatrace_open_call){
        .start = start,
        .caller = call->caller,
        .provider = call->provider,
        .function = call->function->id,
    };
    __atomic_store_n(&shared->depth, call->depth + 1, __ATOMIC_RELEASE);
}

/* Counts the call and opens it. Returns its depth, or NO_DEPTH if it is only counted. */
static inline uint32_t call_begin(struct thread *thread, struct function *function,
                                  uint32_t provider, uintptr_t caller, uintptr_t position,
                                  uint64_t start)
{
    call_count(thread, function);
    uint32_t depth = thread->shared->depth;
    if (UNLIKELY(function->class >= FIRST_UNWATCHED_CLASS))
        return NO_DEPTH;
    if (UNLIKELY(depth >= CUDATRACE_MAX_DEPTH)) {
        writer_note_full("nested calls", true);
        return NO_DEPTH;
    }
    call_open(thread,
              &(struct call){
                  .function = function, .depth = depth, .provider = provider, .caller = caller},
              position, start);
    return depth;
}

/* Whether a call at this depth is made directly inside one of a runtime's. */
static inline bool call_is_made_by_runtime(const struct thread *thread, uint32_t depth)
{
    return depth > 0 && thread->open_calls[depth - 1].function->library == CUDA_LIBRARY_RUNTIME;
}

/* cuDNN's front library passes each call on to the same name in another. */
static inline bool call_is_forwarded(const struct thread *thread, const struct function *function)
{
    uint32_t depth = thread->shared->depth;
    return depth > 0 && thread->open_calls[depth - 1].function == function &&
           function->library == CUDA_LIBRARY_CUDNN;
}

static inline void call_close(struct thread *thread, uint32_t depth)
{
    __atomic_store_n(&thread->shared->depth, depth, __ATOMIC_RELEASE);
}

/* The cheap path: closes a call that has returned, if there is nothing to record about it. */
static inline bool call_close_if_routine(struct thread *thread, const struct function *function,
                                         uint32_t depth, int32_t result)
{
    if (thread->shared->calls[depth].start != 0)
        return false;
    if (function->class == CLASS_POLL && result == STATUS_NOT_READY)
        thread->history.ready_polls[depth].handle = 0;
    else if (function->class == CLASS_POLL || (result != 0 && function->returns_status) ||
             function->after[0] || __atomic_load_n(&function->awaiting_success, __ATOMIC_RELAXED))
        return false;
    call_close(thread, depth);
    return true;
}

/* Something is being recorded inside the outermost `depth` open calls. The quiet ones among them
 * get a start, so that they are recorded too and the nesting shows. */
void call_mark_enclosing(struct thread *thread, uint32_t depth, uint64_t ticks);
