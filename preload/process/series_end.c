#include "process/series_end.h"

#include "arch/arch.h"

HOT void series_close(struct thread *thread)
{
    struct launch_series *series = &thread->series;
    struct cudatrace_call *record = series_is_last_in_ring(thread) ? &series->record->call : NULL;
    series->record = NULL;
    if (!record || series->count == 1)
        return;
    uint64_t now = arch_ticks();
    /* A launch has failed, or something is being recorded inside it. That one gets a record. */
    if (UNLIKELY(thread->shared->depth > 0) &&
        thread->open_calls[0].function->class == CLASS_LAUNCH) {
        thread->shared->calls[0].start = now;
        series->count--;
    }
    if (series->count > 1) {
        thread_total(thread, series->function)->ticks += now - record->end;
        thread->history.successes += series->count - 1;
        record->end = now;
    }
    __atomic_store_n(&record->flags, series->count > 1 ? CUDATRACE_CALL_BEGINS_SERIES : 0,
                     __ATOMIC_RELEASE);
}
