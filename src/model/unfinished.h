/* The calls that a process's threads were inside when its trace was last written. */
#pragma once

#include "model/process.h"

/* Until the process was last seen. 0 for a quiet call, whose start is not known. */
double unfinished_seconds(const struct process *process, const struct unfinished_call *call);

const struct unfinished_call *unfinished_innermost(const struct process *process,
                                                   const struct unfinished_call *call);
