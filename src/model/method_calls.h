/* The recorded calls of TensorRT's methods, each with its tensors and with what was logged in it.
 */
#pragma once

#include "model/process.h"

struct method_call {
    const struct field_list *record; /* whose time is the call's end */
    const char *function;
    uint64_t start;
    uint64_t context;   /* the number of its execution context, or 0 */
    GPtrArray *tensors; /* these three hold records, oldest first */
    GPtrArray *errors;  /* of a failed build, also those while its network was made */
    GPtrArray *warnings;
    /* Each of these is the next success that was recorded after it, or NULL. */
    const struct method_call *recovery;         /* of its class, on the same context */
    const struct method_call *sibling_recovery; /* of its class, on any context of its engine */
    const struct method_call *next_run;         /* a run of the same context */
};

struct method_calls {
    GPtrArray *calls;        /* oldest first */
    GPtrArray *other_errors; /* that no recorded call was under way for */
};

void method_calls_init(struct method_calls *calls, const struct process *process);
void method_calls_deinit(struct method_calls *calls);

/* docs/trace-format.md lists the classes and the outcomes. */
bool method_call_has_class(const struct method_call *call, const char *class);
bool method_call_has_outcome(const struct method_call *call, const char *outcome);

/* The status of a kernel's fault that its errors name, or 0. TensorRT's own runtime can learn of a
 * fault through the driver's private functions, so that no recorded call shows it. */
int method_call_logged_fault(const struct method_call *call);

static inline bool method_call_builds(const struct method_call *call)
{
    return g_str_has_prefix(call->function, "build");
}
