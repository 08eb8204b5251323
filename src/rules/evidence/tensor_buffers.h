/* What is wrong with the memory that a TensorRT engine was run on. */
#pragma once

#include "finding/finding.h"
#include "model/method_calls.h"

/* NULL if nothing is. `status` is that of a fault that the run may have caused, or 0. Without one,
 * only a buffer that is too small or freed is wrong: the others can be legal. */
struct finding *finding_for_buffer(const struct process *process, const struct method_call *call,
                                   const struct field_list *tensor, int status);

struct finding *finding_for_misaligned(const struct process *process,
                                       const struct method_call *call,
                                       const struct field_list *tensor, uint64_t address);
