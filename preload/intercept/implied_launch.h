/* A static runtime's cudaLaunchKernel that CUPTI does not report (launch_reports.h). The runtime
 * always calls the driver from the same place, which is learnt while CUPTI does report. A driver
 * launch from there implies the runtime's, with the same arguments and the same result. */
#pragma once

#include "process/call.h"

/* Whether a table's row is of cudaLaunchKernel or __cudaLaunchKernel. The variants for per-thread
 * streams call the driver from another place, which might never be learnt, so they stay reported.
 */
bool implied_launch_suits(const char *row);

/* At the start of such a launch that CUPTI reports and no hook has seen. */
void implied_launch_note_report(const struct cupti_callback_data *report);

/* When the code at `caller` has asked the driver for a kernel. */
void implied_launch_note_kernel_search(uintptr_t caller);

/* Before a launch of the driver's is opened. */
void implied_launch_begin(struct thread *thread, const struct function *function,
                          const struct call_frame *frame);

/* An implied launch is opened at the same place on the stack as the driver's. */
static inline bool implied_launch_holds(const struct thread *thread, const struct call_frame *frame)
{
    return frame->depth > 0 &&
           thread->open_calls[frame->depth - 1].stack_position == (uintptr_t)frame;
}

/* After the driver's launch that it holds has been closed. */
void implied_launch_end(struct thread *thread, const struct call_frame *frame, int32_t result);

/* A launch first gets a context and a kernel, and a call that fails there is the runtime's, not the
 * program's. Before any failed call is ended, the first returns whether it is such a call, and has
 * then opened the launch around it. The second follows the call's end. */
bool implied_launch_enclose_failure(struct thread *thread, struct call *call);
void implied_launch_end_around(struct thread *thread, const struct call *failure);
