/* Shows the tensors of a failed cuDNN call, and singles out what is wrong with them. */
#pragma once

#include "finding/finding.h"

/* NULL if nothing is known to be wrong. */
struct finding *finding_for_operands(const struct process *process,
                                     const struct occurrence *failure, enum severity severity);

/* "operation", and "tensor" for each. */
void evidence_operands(struct finding *finding, const struct occurrence *failure);
