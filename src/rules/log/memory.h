/* What a log's numbers add to a signature of out-of-memory, which cannot compare them. */
#pragma once

#include "rules/log/case.h"

/* `finding` is the signature's, for `clue`. */
void log_refine_out_of_memory(const struct log_case *it, const struct clue *clue,
                              struct finding *finding);
