/* The title of a device fault, and what to do about it. */
#pragma once

#include "rules/evidence/fault.h"
#include "rules/evidence/races.h"

/* The caller frees it. */
char *fault_title(const struct fault *fault);

void fault_add_fixes(const struct fault *fault, struct finding *finding, enum race race);

/* The fix for a fault whose kernel is not known. */
void fault_suggest_core(struct finding *finding);
