/* Which Python code a call is made for. As a rule it is the thread's own. But PyTorch runs a
 * backward pass on another thread, while the one that asked for it waits with the user's line on
 * its stack. Called without the lock. */
#pragma once

#include "process/threads.h"

/* The Python stack for a failure or another event: this thread's, or if it has none and runs a
 * backward pass, that of the thread that waits. 0 if there is none. */
uint32_t python_stack_here(void);

/* Each stack may be 0. */
struct python_callers {
    uint32_t own;
    uint32_t waiting; /* of the thread that asked for the backward pass */
    bool is_backward;
};

/* For a call that this thread is about to make. */
struct python_callers python_callers_find(struct thread *thread);

void python_callers_reset(void);
