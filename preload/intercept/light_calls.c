/* The short way through a hook, for a quiet function with a few integer arguments. A framework
 * makes some thirty such calls for each launch, and pushes their code out of the caches in between.
 * So this does what hook_enter and hook_leave would, in one straight run. */
#include "intercept/hook_calls.h"
#include "process/call.h"
#include "watch/resources.h"

struct light_outcome {
    uint64_t result;
    struct hook *declined; /* if it is set, nothing has been done, and hook_enter is next */
};

typedef uint64_t light_function(uint64_t, uint64_t, uint64_t, uint64_t, uint64_t, uint64_t);

struct light_outcome hook_call_light(struct call_frame *frame, struct hook *hook);

/* hook_enter looks into an open call that may have been abandoned, or that passes this one on. */
static inline bool nests_plainly(const struct thread *thread, const struct call_frame *frame,
                                 const struct function *function, uint32_t depth)
{
    return depth == 0 || (depth < CUDATRACE_MAX_DEPTH &&
                          thread->open_calls[depth - 1].stack_position > (uintptr_t)frame &&
                          thread->open_calls[depth - 1].function != function);
}

HOT __attribute__((noinline)) static void
check_handles(struct thread *thread, struct function *function, const struct call_frame *frame)
{
    resources_check_handles(thread,
                            &(struct call){.function = function, .arguments = (const char *)frame});
}

HOT struct light_outcome hook_call_light(struct call_frame *frame, struct hook *hook)
{
    struct thread *thread = thread_if_known();
    if (UNLIKELY(!thread || guard_is_busy()))
        return (struct light_outcome){.declined = hook};
    guard_enter(frame);
    struct function *function = hook->function;
    uint32_t depth = thread->shared->depth;
    if (UNLIKELY(!nests_plainly(thread, frame, function, depth))) {
        guard_leave();
        return (struct light_outcome){.declined = hook};
    }
    call_count(thread, function);
    call_open(thread, function, depth, hook->provider, frame->return_address, (uintptr_t)frame, 0);
    frame->depth = depth;
    frame->generation = thread_link.generation;
    if (UNLIKELY(function->handle_sources[0] >= 0))
        check_handles(thread, function, frame);
    guard_leave();

    const uint64_t *given = frame->integers;
    uint64_t result =
        ((light_function *)hook->real)(given[0], given[1], given[2], given[3], given[4], given[5]);

    if (LIKELY((int32_t)result == 0 && call_is_still_open(thread_if_known(), frame) &&
               call_close_if_routine(thread, function, depth, 0)))
        return (struct light_outcome){.result = result};
    frame->result[0] = result;
    frame->injected = 0;
    frame->series_thread = NULL;
    hook_leave(frame);
    return (struct light_outcome){.result = result};
}
