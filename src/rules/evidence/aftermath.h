/* Who made a failing call, and what happened next. A code alone does not say whether it matters. */
#pragma once

#include "common/abi.h"
#include "model/sites.h"

/* A read of a known failure stands or falls with that failure. */
bool site_reads_known_error(const struct process *process, const struct site *site);

/* The failure to show: the latest if the process stopped there, and else the first. */
const struct occurrence *site_telling(const struct process *process, const struct site *site);

/* Whether one of NVIDIA's libraries made the call. They try things, and report for themselves. */
bool site_is_internal(const struct process *process, const struct site *site);

/* How the process ended, as far as this failure can have had a part in it. */
enum outcome site_outcome(const struct process *process, const struct site *site);

/* Whether the process is known to have failed, in a way that this failure may explain. */
bool site_preceded_failing(const struct process *process, const struct site *site);

/* Whether the same code tried again and succeeded. */
bool site_was_retried(const struct process *process, const struct site *site);

/* Whether the process died of the exception that this raised; or failed, and this thread had given
 * the GPU no work since. */
bool site_ended_process(const struct process *process, const struct site *site);

/* A cudaGetLastError or cudaPeekAtLastError that returned a site's error. */
struct reading {
    const struct occurrence *read; /* NULL if none did */
    bool is_foreign;               /* it was not the failing caller's own check */
    bool follows_launch;           /* a launch succeeded between the two */
};

/* A foreign reading if there is one, and else the first. */
struct reading site_reading(const struct process *process, const struct site *site);

/* Whether someone else read the error, and took it for their own. */
bool site_was_misread(const struct process *process, const struct site *site);

/* Whether a failure inside a failed call can be its reason. A library also meets CUDA errors that
 * it gets over, before it fails for a reason of its own. */
bool call_may_pass_failure_on(const struct call *call);
