/* Ends a thread's series of launches, which watch/launch_series.h begins. Called inside the guard.
 */
#pragma once

#include "process/threads.h"

struct series_record {
    struct cudatrace_call call;
    uint64_t kernel;
    uint64_t stream;
};

/* Once the ring has moved on, the record's chunk may be another thread's. */
static inline bool series_is_last_in_ring(const struct thread *thread)
{
    return thread->ring.next == (const char *)(thread->series.record + 1);
}

void series_close(struct thread *thread);

/* Gives an open series its end. It must come before the thread reads the clock for another record,
 * and before its ring moves on. */
static inline void series_end(struct thread *thread)
{
    if (UNLIKELY(thread->series.record))
        series_close(thread);
}
