/* Running a TensorRT engine is nearly all launches, and the same ones each time. So where the
 * library launches known kernels one after another on one stream, only the first of that series
 * gets a record. The others are counted, and recorded only if they fail. */
#pragma once

#include "process/call.h"

/* For a call that TensorRT made in a run, and that has just been put in the ring. */
void launch_series_begin(struct thread *thread, const struct call *call,
                         struct cudatrace_call *record);

/* Before a hooked call while a series is open: whether the call goes on with it. */
bool launch_series_goes_on(const struct thread *thread, const struct call *call);

/* Such a call has succeeded. False if it needs a record after all, since one was made inside it. */
bool launch_series_extend(struct thread *thread, const struct function *function);

/* As a run begins or ends. */
static inline void launch_series_end(struct thread *thread)
{
    thread->series.first = NULL;
}
