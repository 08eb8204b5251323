#include "watch/launch_series.h"

#include "base/settings.h"
#include "watch/kernel_parameters.h"
#include "watch/kernels.h"

/* Observers, such as those of --pinpoint and of budgets, need each launch. */
static inline bool may_be_in_series(const struct function *function)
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

static bool is_kernel_known(struct thread *thread, uintptr_t kernel)
{
    uintptr_t *last = &thread->series_kernels.handles[thread->series.joined % SERIES_KERNELS];
    if (LIKELY(kernel && *last == kernel))
        return true;
    *last = kernels_was_launched(kernel) ? kernel : 0;
    return *last != 0;
}

void launch_series_begin(struct thread *thread, const struct call *call,
                         struct cudatrace_call *record)
{
    /* A core dump is joined to its launch by the kernel. */
    if (!may_be_in_series(call->function) || call->has_failed || settings.dumps_core)
        return;
    thread->series = (struct launch_series){.first = record,
                                            .after_first = thread->ring.next,
                                            .stream = call_stream(call),
                                            .first_end = record->end,
                                            .depth = call->depth};
    uint32_t unloads = kernel_unload_count();
    if (UNLIKELY(thread->series_kernels.unloads != unloads))
        thread->series_kernels = (struct series_kernels){.unloads = unloads};
}

HOT bool launch_series_join(struct thread *thread, const struct call *call)
{
    struct launch_series *series = &thread->series;
    if (UNLIKELY(!may_be_in_series(call->function) || !call_is_made_by_engine(thread, call) ||
                 !is_last_in_ring(thread) || call->depth != series->depth ||
                 call_stream(call) != series->stream ||
                 !is_kernel_known(thread, call_kernel(call))))
        return false;
    /* If the process ends now, another thread's wait must not seem to cover the later launches. */
    if (series->joined++ == 0)
        series->first->flags |= CUDATRACE_CALL_BEGINS_SERIES | CUDATRACE_CALL_GOES_ON;
    return true;
}

/* A launch that has joined has no start of its own. NULL if none is under way. */
static struct cudatrace_open_call *joined_launch(const struct thread *thread)
{
    const struct launch_series *series = &thread->series;
    struct cudatrace_open_call *open = &thread->shared->calls[series->depth];
    bool is_open = series->joined && thread->shared->depth > series->depth;
    return is_open && open->start == series->first_end ? open : NULL;
}

HOT void launch_series_close(struct thread *thread)
{
    struct launch_series *series = &thread->series;
    struct cudatrace_call *first = series->first;
    series->first = NULL;
    if (!series->joined || !is_last_in_ring(thread))
        return;
    uint64_t now = arch_ticks();
    /* It has failed, or something is being recorded inside it. So it gets a record after all. */
    struct cudatrace_open_call *leaving = joined_launch(thread);
    if (UNLIKELY(leaving)) {
        leaving->start = now;
        series->joined--;
    }
    if (series->joined) {
        first->end = now;
        thread_total(thread, first->function)->ticks += now - series->first_end;
        thread->history.successes += series->joined;
    }
    unsigned ended = CUDATRACE_CALL_GOES_ON | (series->joined ? 0 : CUDATRACE_CALL_BEGINS_SERIES);
    __atomic_store_n(&first->flags, first->flags & ~ended, __ATOMIC_RELEASE);
}
