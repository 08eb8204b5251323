#include "intercept/hook_calls.h"

#include <unwind.h>

#include "common/function_table.h"
#include "intercept/cupti.h"
#include "intercept/gpu_users.h"
#include "intercept/implied_launch.h"
#include "process/bare_calls.h"
#include "process/call.h"
#include "process/hooks.h"
#include "process/observer.h"
#include "record/call_end.h"
#include "store/publisher.h"
#include "store/session.h"
#include "watch/call_stacks.h"
#include "watch/injections.h"
#include "watch/kernels.h"
#include "watch/last_error.h"
#include "watch/resources.h"

void hook_leave_bare(struct call_frame *frame);
_Unwind_Reason_Code hook_unwound(int version, _Unwind_Action actions);

__attribute__((noinline)) static struct thread *prepare(struct hook *hook)
{
    if (session_is_off() || guard_is_locked())
        return NULL;
    {
        LOCKED;
        if (!hook->function) {
            const char *row =
                function_table_find(hook->library, hook->name, hook->name_length, hook->major);
            __atomic_store_n(&hook->function,
                             functions_get(hook->library, row, hook->name, hook->name_length),
                             __ATOMIC_RELEASE);
            __atomic_store_n(&hook->route, hook->function ? hook->function->route : ROUTE_GENERAL,
                             __ATOMIC_RELEASE);
        }
    }
    if (!hook->function)
        return NULL;
    return thread_current();
}

/* CUPTI never reports the end of a call that was under way when a profiler took over, and runtime
 * calls do not nest. */
static bool is_cupti_stale(const struct hook *hook)
{
    return hook->library == CUDA_LIBRARY_RUNTIME || !cupti_is_listening();
}

/* Apart, so that a quiet call does not pay for the registers that this takes. */
HOT __attribute__((noinline)) static void
observe_before(struct thread *thread, const struct hook *hook, const struct call_frame *frame)
{
    const struct call call = call_in(hook, frame);
    if (UNLIKELY(call.function->before[0])) {
        KEEP_ERRNO;
        for (size_t i = 0; i < MAX_OBSERVERS_BEFORE && call.function->before[i]; i++)
            call.function->before[i]->observe(thread, &call);
    }
    if (call.function->has_parameters)
        kernels_prefetch(call_kernel(&call));
    if (call.function->has_stacks)
        call_stacks_record(thread, &call, call_kernel(&call));
}

static inline void look_before(struct thread *thread, const struct hook *hook,
                               const struct call_frame *frame)
{
    const struct call call = call_in(hook, frame);
    resources_check_handles(thread, &call);
    if (call.function->has_stacks || call.function->before[0])
        observe_before(thread, hook, frame);
}

static void do_nothing(void)
{
}

/* Returns the function to call. A read of the last error still takes the runtime's own. */
__attribute__((noinline)) static void *inject(struct thread *thread, const struct hook *hook,
                                              struct call_frame *frame)
{
    frame->injected = injections_decide(thread, hook->function, hook->provider);
    return frame->injected && !last_error_is_read_by(hook->function) ? (void *)do_nothing
                                                                     : hook->real;
}

/* A signal handler that jumps out of a hook leaves the thread busy. Calls from deeper in the stack
 * cannot be told from the handler's own, so they have gone unseen by the time that this shows. */
__attribute__((noinline)) static bool resumes_after_jump(const struct call_frame *frame)
{
    static __thread uintptr_t passed_calls_under;
    if (!guard_was_abandoned(frame)) {
        passed_calls_under = guard_entered_at;
        return false;
    }
    if (passed_calls_under == guard_entered_at)
        writer_note_gap_once("interrupted-hook");
    passed_calls_under = 0;
    return true;
}

HOT __attribute__((noinline)) struct hook_target hook_enter(struct call_frame *frame,
                                                            struct hook *hook)
{
    struct hook_target target = {hook->real, TAIL_JUMP};
    if (UNLIKELY(guard_is_busy()) && !resumes_after_jump(frame))
        return target;
    guard_enter(frame);

    if (UNLIKELY(hook->library == CUDA_LIBRARY_CUPTI))
        cupti_step_aside(hook->provider);
    struct thread *thread = thread_if_known();
    if (UNLIKELY(!thread || !__atomic_load_n(&hook->function, __ATOMIC_ACQUIRE)))
        thread = prepare(hook);
    if (LIKELY(thread)) {
        bare_calls_open(thread, frame + 1);
        uint32_t depth = thread->shared->depth;
        if (depth > 0 && thread->open_calls[depth - 1].stack_position <= (uintptr_t)frame)
            call_drop_abandoned(thread, (uintptr_t)frame, is_cupti_stale(hook));
        if (hook->function->has_parameters && cupti_is_listening())
            implied_launch_begin(thread, hook->function, frame);
        frame->generation = thread_link.generation;
        uint64_t start = call_read_start(thread, hook->function);
        frame->depth = call_is_forwarded(thread, hook->function)
                           ? NO_DEPTH
                           : call_begin(thread, hook->function, hook->provider,
                                        frame->return_address, (uintptr_t)frame, start);
        if (LIKELY(frame->depth != NO_DEPTH)) {
            target.stack_words = hook->function->stack_words;
            frame->injected = 0;
            if (UNLIKELY(hook->function->may_be_injected) && !thread->is_settling)
                target.real = inject(thread, hook, frame);
            if (LIKELY(!frame->injected))
                look_before(thread, hook, frame);
        }
    }
    guard_leave();
    return target;
}

/* Apart, like observe_before. */
HOT __attribute__((noinline)) static void record_end(struct thread *thread,
                                                     struct function *function,
                                                     const struct call_frame *frame, int32_t result)
{
    guard_enter(frame);
    struct call call = {.function = function,
                        .arguments = (const char *)frame,
                        .witness = SEEN_BY_HOOK,
                        .depth = frame->depth,
                        .result = result,
                        .is_injected = frame->injected != 0};
    bool is_in_launch = UNLIKELY(result != 0) && cupti_is_listening() &&
                        implied_launch_enclose_failure(thread, &call);
    call_end(thread, &call);
    if (is_in_launch)
        implied_launch_end_around(thread, &call);
    else if (implied_launch_holds(thread, frame))
        implied_launch_end(thread, frame, result);
    if (UNLIKELY(result != 0))
        gpu_users_record(thread);
    guard_leave();
}

/* Never inlined, for the reason that direct_calls.c gives at thread_after_call. */
HOT __attribute__((noinline)) void hook_leave(struct call_frame *frame)
{
    if (UNLIKELY(frame->injected))
        frame->result[0] = (uint32_t)frame->injected;
    int32_t result = (int32_t)frame->result[0];
    /* The call may have forked, or a coroutine may have carried it to another thread. */
    struct thread *thread = thread_if_known();
    if (UNLIKELY(!thread || frame->generation != thread_link.generation ||
                 frame->depth >= thread->shared->depth ||
                 thread->open_calls[frame->depth].stack_position != (uintptr_t)frame))
        return;
    struct function *function = thread->open_calls[frame->depth].function;
    if (!call_close_if_routine(thread, function, frame->depth, result))
        record_end(thread, function, frame, result);
}

/* For a bare call that has failed, has succeeded after a failure, or has been opened. */
void hook_leave_bare(struct call_frame *frame)
{
    struct thread *thread = NULL;
    if (!guard_is_busy() || resumes_after_jump(frame)) {
        guard_enter(frame);
        if ((thread = thread_current()))
            bare_calls_open(thread, frame);
        guard_leave();
    }
    if (thread_link.bare_call == frame)
        thread_link.bare_call = frame->outer_bare_call;
    frame->bare_hook = NULL;
    if (!thread)
        return;
    frame->depth = 0;
    while (frame->depth < thread->shared->depth &&
           thread->open_calls[frame->depth].stack_position != (uintptr_t)frame)
        frame->depth++;
    frame->generation = thread_link.generation;
    frame->injected = 0;
    hook_leave(frame);
}

/* The trampoline's personality routine: an exception or a cancellation is passing through. */
_Unwind_Reason_Code hook_unwound(int version, _Unwind_Action actions)
{
    (void)version;
    struct thread *thread = thread_if_known();
    if (!(actions & _UA_CLEANUP_PHASE) || !thread)
        return _URC_CONTINUE_UNWIND;
    uint32_t depth = thread->shared->depth;
    while (depth > 0 && !thread->open_calls[--depth].stack_position)
        continue;
    /* An implied launch is at the same place as the driver's. */
    uintptr_t position = thread->open_calls[depth].stack_position;
    if (depth > 0 && thread->open_calls[depth - 1].stack_position == position)
        depth--;
    call_close(thread, depth);
    return _URC_CONTINUE_UNWIND;
}
