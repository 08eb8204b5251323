/* What is wrong with a file that was meant to be a TensorRT engine. */
#pragma once

#include "cuda/plan_header.h"
#include "finding/finding.h"

/* NULL if it is a whole plan, with nothing in front. */
struct finding *finding_for_plan_file(const struct plan_facts *plan, enum severity severity);

/* `state` is "loaded" or "installed". */
struct finding *finding_for_plan_version(const struct plan_facts *plan, const char *version,
                                         const char *state, enum severity severity);
