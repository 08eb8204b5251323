/* The origin of a launch, at a small fraction of the cost of walking the stack. It has the
 * innermost frames only, and none of Python. Unless the user asked to pinpoint, it is 0 for a new
 * place while new places come too fast. Called without the lock. */
#pragma once

#include "process/call.h"

uint32_t call_site_here(struct thread *thread, const struct call *call);

/* The same for a function that is no open call, whose hook has a variable at `stack_position`. */
uint32_t call_site_at(struct thread *thread, const void *stack_position, const char *function);
