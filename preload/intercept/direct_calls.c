/* Quiet calls and launches are most of what a program does. Their arguments are all integers, in
 * known numbers, so C can make the call itself and leave out what their kind never needs. The trace
 * is the same. Whatever is not routine, before or after the call, is left to hook_calls.c. */
#include "intercept/direct_calls.h"

#include "intercept/cupti.h"
#include "intercept/hook_calls.h"
#include "intercept/implied_launch.h"
#include "process/launch_words.h"
#include "record/call_end.h"
#include "record/launch_end.h"
#include "store/publisher.h"
#include "watch/call_stacks.h"
#include "watch/kernels.h"
#include "watch/launch_series.h"
#include "watch/resources.h"

/* The trampoline returns the result, or jumps to another function with the call's arguments. */
struct outcome {
    intptr_t result;
    void *instead;
};

struct outcome hook_call_directly(struct call_frame *frame, struct hook *hook);

#define RETURNED(status) ((struct outcome){(uint32_t)(status), NULL})
#define PASSED_ON(real) ((struct outcome){0, real})

enum route direct_calls_route(const struct function *function)
{
    if (!function->returns_status || function->may_be_injected || function->before[0])
        return ROUTE_GENERAL;
    if (function->class < CLASS_POLL && function->takes_few_integers)
        return ROUTE_QUIET;
    if (function_is_named(function, "cudaLaunchKernel") ||
        function_is_named(function, "__cudaLaunchKernel"))
        return function->after[0] ? ROUTE_GENERAL : ROUTE_RUNTIME_LAUNCH;
    if (function_is_named(function, "cuLaunchKernel"))
        return ROUTE_DRIVER_LAUNCH;
    return function_is_named(function, "cuLaunchKernelEx") ? ROUTE_CONFIGURED_LAUNCH
                                                           : ROUTE_GENERAL;
}

#define WORD(index) frame_word(frame, index)
#define FEW_WORDS WORD(0), WORD(1), WORD(2), WORD(3), WORD(4), WORD(5)

typedef uint64_t word;
typedef int32_t taker_of_6(word, word, word, word, word, word);
typedef int32_t taker_of_8(word, word, word, word, word, word, word, word);
typedef int32_t taker_of_11(word, word, word, word, word, word, word, word, word, word, word);

ALWAYS_INLINE int32_t call_real(void *real, const struct call_frame *frame, enum route route)
{
    if (route == ROUTE_RUNTIME_LAUNCH)
        return ((taker_of_8 *)real)(FEW_WORDS, WORD(6), WORD(7));
    if (route == ROUTE_DRIVER_LAUNCH)
        return ((taker_of_11 *)real)(FEW_WORDS, WORD(6), WORD(7), WORD(8), WORD(9), WORD(10));
    return ((taker_of_6 *)real)(FEW_WORDS);
}

HOT __attribute__((noinline)) static struct outcome call_generally(struct call_frame *frame,
                                                                   struct hook *hook)
{
    enum route route = hook->route;
    struct hook_target target = hook_enter(frame, hook);
    if (UNLIKELY(target.stack_words == TAIL_JUMP))
        return PASSED_ON(target.real);
    int32_t result = call_real(target.real, frame, route);
    frame->result[0] = (uint32_t)result;
    hook_leave(frame);
    return RETURNED(result);
}

COLD static struct outcome leave_generally(struct call_frame *frame, int32_t result)
{
    frame->result[0] = (uint32_t)result;
    frame->injected = 0;
    hook_leave(frame);
    return RETURNED(result);
}

/* NULL unless the call can be opened with nothing done first. */
ALWAYS_INLINE struct thread *thread_if_ready(const struct call_frame *frame)
{
    struct thread *thread = thread_if_known();
    if (UNLIKELY(!thread || guard_is_busy() || thread_link.bare_call))
        return NULL;
    uint32_t depth = thread->shared->depth;
    bool is_ready = depth == 0 || (depth + 2 <= CUDATRACE_MAX_DEPTH &&
                                   thread->open_calls[depth - 1].stack_position > (uintptr_t)frame);
    return LIKELY(is_ready) ? thread : NULL;
}

ALWAYS_INLINE struct call next_call(const struct thread *thread, struct call_frame *frame,
                                    const struct hook *hook)
{
    frame->generation = thread_link.generation;
    frame->depth = thread->shared->depth;
    return call_in(hook, frame);
}

ALWAYS_INLINE struct call open_call(struct thread *thread, struct call_frame *frame,
                                    const struct hook *hook, uint64_t start)
{
    struct call call = next_call(thread, frame, hook);
    call_open(thread, &call, (uintptr_t)frame, start);
    call_count(thread, call.function);
    return call;
}

/* The call may have forked, or a coroutine may have carried it to another thread. Within one
 * function, a compiler may take the address of a thread's variables only once. */
HOT __attribute__((noinline)) static struct thread *thread_after_call(void)
{
    return thread_if_known();
}

ALWAYS_INLINE bool has_gone_well(const struct thread *thread, const struct call_frame *frame,
                                 const struct call *call, int32_t result)
{
    return LIKELY(result == 0 && thread_after_call() == thread &&
                  thread->shared->depth == call->depth + 1 &&
                  thread->open_calls[call->depth].stack_position == (uintptr_t)frame &&
                  !__atomic_load_n(&call->function->awaiting_success, __ATOMIC_RELAXED));
}

/* A function in which all is inlined that is not marked otherwise. */
#define ONE_PIECE HOT __attribute__((noinline, flatten)) static

ONE_PIECE struct outcome call_quietly(struct call_frame *frame, struct hook *hook)
{
    struct thread *thread = thread_if_ready(frame);
    if (UNLIKELY(!thread))
        return call_generally(frame, hook);
    if (call_is_forwarded(thread, hook->function))
        return PASSED_ON(hook->real);
    guard_enter(frame);
    const struct call call = open_call(thread, frame, hook, 0);
    resources_check_handles(thread, &call);
    guard_leave();

    int32_t result = call_real(hook->real, frame, ROUTE_QUIET);
    if (!has_gone_well(thread, frame, &call, result) ||
        UNLIKELY(thread->shared->calls[call.depth].start))
        return leave_generally(frame, result);
    if (call.function->after[0]) {
        guard_enter(frame);
        call_end_observe(thread, frame);
        guard_leave();
    }
    call_close(thread, call.depth);
    return RETURNED(0);
}

/* A launch is left to the general way if it ends a series, or is the first thing to be recorded
 * inside a quiet call. */
ALWAYS_INLINE struct thread *thread_if_ready_to_launch(const struct call_frame *frame)
{
    struct thread *thread = thread_if_ready(frame);
    if (UNLIKELY(!thread || thread->series.record))
        return NULL;
    uint32_t depth = thread->shared->depth;
    return LIKELY(depth == 0 || thread->shared->calls[depth - 1].start) ? thread : NULL;
}

ONE_PIECE struct outcome launch_in_runtime(struct call_frame *frame, struct hook *hook)
{
    struct thread *thread = thread_if_ready_to_launch(frame);
    if (UNLIKELY(!thread))
        return call_generally(frame, hook);
    guard_enter(frame);
    const struct call call = open_call(thread, frame, hook, arch_ticks());
    resources_check_handle(thread, (uintptr_t)launch_words_of_runtime(frame).stream);
    guard_leave();

    int32_t result = call_real(hook->real, frame, ROUTE_RUNTIME_LAUNCH);
    if (!has_gone_well(thread, frame, &call, result))
        return leave_generally(frame, result);
    guard_enter(frame);
    bool has_ended = launch_end_in_runtime(thread, call.depth, launch_words_of_runtime(frame), 0);
    guard_leave();
    return LIKELY(has_ended) ? RETURNED(0) : leave_generally(frame, 0);
}

ALWAYS_INLINE struct outcome launch_in_driver(struct call_frame *frame, struct hook *hook,
                                              enum route route)
{
    struct thread *thread = thread_if_ready_to_launch(frame);
    if (UNLIKELY(!thread))
        return call_generally(frame, hook);
    guard_enter(frame);
    if (cupti_is_listening())
        implied_launch_begin(thread, hook->function, frame);
    const struct call call = open_call(thread, frame, hook, call_read_launch_start(thread));
    uintptr_t kernel = launch_words_kernel(frame, route);
    kernels_prefetch(kernel);
    if (route == ROUTE_DRIVER_LAUNCH)
        resources_check_handle(thread, (uintptr_t)launch_words_of_driver(frame).stream);
    call_stacks_record(thread, &call, kernel);
    guard_leave();

    int32_t result = call_real(hook->real, frame, route);
    if (!has_gone_well(thread, frame, &call, result))
        return leave_generally(frame, result);
    guard_enter(frame);
    bool has_ended = launch_end_in_driver(thread, &call, route);
    if (has_ended && implied_launch_holds(thread, frame))
        implied_launch_end(thread, frame, 0);
    guard_leave();
    return LIKELY(has_ended) ? RETURNED(0) : leave_generally(frame, 0);
}

ONE_PIECE struct outcome launch_plainly(struct call_frame *frame, struct hook *hook)
{
    return launch_in_driver(frame, hook, ROUTE_DRIVER_LAUNCH);
}

ONE_PIECE struct outcome launch_as_configured(struct call_frame *frame, struct hook *hook)
{
    return launch_in_driver(frame, hook, ROUTE_CONFIGURED_LAUNCH);
}

HOT __attribute__((noinline)) static void begin_series(struct thread *thread,
                                                       const struct call_frame *frame)
{
    guard_enter(frame);
    launch_series_begin(thread, frame);
    guard_leave();
}

ONE_PIECE struct outcome launch_during_engine_run(struct call_frame *frame, struct hook *hook)
{
    struct thread *thread = thread_if_ready(frame);
    if (UNLIKELY(!thread))
        return call_generally(frame, hook);
    guard_enter(frame);
    const struct call call = next_call(thread, frame, hook);
    bool has_joined = launch_series_join(thread, &call);
    guard_leave();
    if (UNLIKELY(!has_joined))
        return call_generally(frame, hook);

    int32_t result = call_real(hook->real, frame, hook->route);
    if (!has_gone_well(thread, frame, &call, result) ||
        UNLIKELY(publisher_may_show_open(thread->series.start)))
        return leave_generally(frame, result);
    if (!thread->series.record)
        begin_series(thread, frame);
    call_close(thread, call.depth);
    return RETURNED(0);
}

HOT struct outcome hook_call_directly(struct call_frame *frame, struct hook *hook)
{
    if (hook->route == ROUTE_QUIET)
        return call_quietly(frame, hook);
    const struct thread *thread = thread_if_known();
    if (UNLIKELY(thread && thread->series.is_in_run))
        return launch_during_engine_run(frame, hook);
    if (hook->route == ROUTE_RUNTIME_LAUNCH)
        return launch_in_runtime(frame, hook);
    return hook->route == ROUTE_DRIVER_LAUNCH ? launch_plainly(frame, hook)
                                              : launch_as_configured(frame, hook);
}
