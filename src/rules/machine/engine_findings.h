/* What `deps` finds wrong with a TensorRT engine. */
#pragma once

#include <glib.h>

#include "cuda/plan_header.h"

void diagnose_engine(const struct plan_facts *plan, const GPtrArray *installed,
                     GPtrArray *findings);
