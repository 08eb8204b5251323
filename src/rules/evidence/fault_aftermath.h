/* What followed a device fault: the call that found out, and those that failed after it. */
#pragma once

#include "rules/evidence/diagnosis.h"
#include "rules/evidence/fault.h"

/* Explains the fault and all those calls. */
void fault_add_aftermath(struct diagnosis *diagnosis, const struct fault *fault,
                         struct finding *finding);
