#include "watch/launch_series.h"

#include "base/settings.h"
#include "watch/kernels.h"

/* Observers, such as those of --pinpoint and of budgets, need each launch. */
static bool may_be_in_series(const struct function *function)
{
    return function->class == CLASS_LAUNCH && function->is_stream_work &&
           function->kernel_source >= 0 && !function->before[0] && !function->after[0] &&
           !function->may_be_injected &&
           !__atomic_load_n(&function->awaiting_success, __ATOMIC_RELAXED);
}

/* Once the ring has moved on, the first record's chunk may be another thread's. */
static bool is_last_in_ring(const struct thread *thread)
{
    return thread->ring.next == thread->series.after_first;
}

void launch_series_begin(struct thread *thread, const struct call *call,
                         struct cudatrace_call *record)
{
    /* A core dump is joined to its launch by the kernel. */
    if (may_be_in_series(call->function) && !call->has_failed && !settings.dumps_core)
        thread->series = (struct launch_series){record, thread->ring.next, call_stream(call)};
}

bool launch_series_goes_on(const struct thread *thread, const struct call *call)
{
    return may_be_in_series(call->function) && call_is_made_by_engine(thread, call) &&
           is_last_in_ring(thread) && call->depth == thread->series.first->depth &&
           call_stream(call) == thread->series.stream && kernels_was_launched(call_kernel(call));
}

/* The end moves each time: another thread's wait says nothing about work that came after it. */
bool launch_series_extend(struct thread *thread, const struct function *function)
{
    uint64_t now = arch_ticks();
    struct cudatrace_call *first = thread->series.first;
    if (!first || !is_last_in_ring(thread))
        return false;
    thread_total(thread, function->id)->ticks += now - first->end;
    thread->history.successes++;
    first->flags |= CUDATRACE_CALL_BEGINS_SERIES;
    __atomic_store_n(&first->end, now, __ATOMIC_RELAXED);
    return true;
}
