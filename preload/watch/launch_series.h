/* Running a TensorRT engine is nearly all launches, and the same ones each time. So where the
 * library launches known kernels one after another on one stream, that series gets one short
 * record, which names its first kernel. A launch in it is counted, and recorded only if it fails.
 */
#pragma once

#include "process/call.h"

/* Before a hooked call inside a run. If the call can be part of a series, this opens the call, and
 * the series if need be. A success then needs only call_close, as long as the series is open. */
bool launch_series_join(struct thread *thread, const struct call *call);

/* The thread's engine_run has changed. */
void launch_series_follow_run(struct thread *thread);

void launch_series_close(struct thread *thread);

/* Gives an open series its end. It must come before the thread reads the clock for another record,
 * and before its ring moves on. */
static inline void launch_series_end(struct thread *thread)
{
    if (UNLIKELY(thread->series.record))
        launch_series_close(thread);
}

/* The start of a call that does not join a series; 0 for a quiet call. */
static inline uint64_t call_read_start(struct thread *thread, const struct function *function)
{
    if (!function_is_timed(function))
        return 0;
    launch_series_end(thread);
    return arch_ticks();
}
