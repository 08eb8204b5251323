/* Why an execution context refused a name, a shape, an address or a run. */
#pragma once

#include "finding/finding.h"
#include "model/method_calls.h"

/* NULL if the call's tensors do not show why. */
struct finding *finding_for_refusal(const struct process *process, const struct method_call *call);

/* Whether a setter was given a name that the engine lacks. */
bool refusal_is_of_unknown_name(const struct method_call *call);
