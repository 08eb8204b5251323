/* Running a TensorRT engine is nearly all launches, and the same ones each time. So where the
 * library launches known kernels one after another on one stream, that series gets one short
 * record, which names its first kernel. A launch in it is counted, and recorded only if it fails.
 */
#pragma once

#include "process/call.h"

/* Before a direct launch (intercept/direct_calls.c) inside a run. If it can be part of a series,
 * this opens the call. */
bool launch_series_join(struct thread *thread, const struct call *call);

/* Such a call has succeeded while no series is open, so it is the first of one. */
void launch_series_begin(struct thread *thread, const struct call_frame *frame);

/* The thread's engine_run has changed. */
void launch_series_follow_run(struct thread *thread);
