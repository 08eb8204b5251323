/* Who made a failing call, and what happened next. A code alone does not say whether it matters. */
#pragma once

#include "cuda/abi.h"
#include "model/process.h"

static inline int site_result(const struct site *site)
{
    return site_first(site)->call.record.result;
}

static inline const struct function *site_function(const struct site *site)
{
    return site_first(site)->call.function;
}

/* A failure inside another call is that call's business: it is handled, or fails the outer one. */
static inline bool site_is_outermost(const struct site *site)
{
    return site_first(site)->call.record.depth == 0;
}

static inline bool site_reads_last_error(const struct site *site)
{
    return site_function(site)->class == CLASS_TAKE_ERROR ||
           site_function(site)->class == CLASS_PEEK_ERROR;
}

/* The object that made the call, or NULL. */
const struct object *occurrence_caller(const struct process *process,
                                       const struct occurrence *occurrence);

/* Whether one of NVIDIA's libraries made the call. They try things, and report for themselves. */
bool site_is_internal(const struct process *process, const struct site *site);

/* Whether the same code tried again and succeeded. */
bool site_was_retried(const struct process *process, const struct site *site);

/* Whether the process failed, and this thread had given the GPU no work since this failure. */
bool site_ended_process(const struct process *process, const struct site *site);

/* A cudaGetLastError or cudaPeekAtLastError that returned a site's error. */
struct reading {
    const struct occurrence *read; /* NULL if none did */
    bool is_foreign;               /* it was not the failing caller's own check */
    bool follows_launch;           /* a launch succeeded between the two */
};

/* A foreign reading if there is one, and else the first. */
struct reading site_reading(const struct process *process, const struct site *site);
