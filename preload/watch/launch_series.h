/* Running a TensorRT engine is nearly all launches, and the same ones each time. So where the
 * library launches known kernels one after another on one stream, only the first of that series
 * gets a record. The later ones are counted, read no clock, and are recorded only if they fail. */
#pragma once

#include "process/call.h"

/* For a call that TensorRT made in a run, and that has just been put in the ring. */
void launch_series_begin(struct thread *thread, const struct call *call,
                         struct cudatrace_call *record);

/* Before a hooked call while a series is open: whether the call joins it. */
bool launch_series_join(struct thread *thread, const struct call *call);

void launch_series_close(struct thread *thread);

/* Gives an open series its end. It must come before the thread reads the clock for another record,
 * and before its ring moves on. */
static inline void launch_series_end(struct thread *thread)
{
    if (UNLIKELY(thread->series.first))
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
