/* Why an execution context refused a name, a shape, an address or a run. */
#pragma once

#include "finding/finding.h"
#include "model/method_calls.h"

/* NULL if the call's tensors do not show why. */
struct finding *finding_for_refusal(const struct process *process, const struct method_call *call);

/* Whether a setter was given a name that the engine lacks. */
bool refusal_is_of_unknown_name(const struct method_call *call);

/* NULL if the tensor has a buffer, or needs none. The finding lists any others that lack one. */
struct finding *finding_for_unbound(const struct process *process, const struct method_call *call,
                                    const struct field_list *tensor);
