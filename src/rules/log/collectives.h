/* What the timeouts of several ranks show when they are compared. */
#pragma once

#include "rules/log/case.h"

/* collective-mismatch, or NULL unless two ranks of the command that printed `timeout` were in the
 * same collective with different arguments. */
struct finding *log_collective_mismatch(const struct log_case *it, const struct clue *timeout);
