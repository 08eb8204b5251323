/* What TensorRT's own words say of a failure. `errors` and `warnings` hold LOG records. */
#pragma once

#include "finding/finding.h"
#include "model/process.h"

/* The finding for the first error that a signature knows, a specific one if there is any. NULL if
 * there is none. `*telling` gets that error, or else the first, or NULL. */
struct finding *finding_for_errors(const struct process *process, const GPtrArray *errors,
                                   const GPtrArray *warnings, const struct field_list **telling);

/* "tensorrt", and the layer that it was in. `error` may be NULL. */
void evidence_tensorrt_error(struct finding *finding, const struct field_list *error);

/* "warned": the last of them. */
void evidence_tensorrt_warnings(struct finding *finding, const GPtrArray *warnings);
