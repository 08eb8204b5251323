/* Whether the memory that a process held grew with each step of a loop, until it ran out. */
#pragma once

#include "model/process.h"

struct memory_growth {
    uint64_t device;
    uint64_t bytes_per_step;
    uint64_t steps;
    uint64_t since; /* ticks */
    uint64_t until;
};

/* For its last lack of device memory, by a second pass over the ring. NULL if nothing grew. The
 * caller frees it. */
struct memory_growth *memory_growth_find(const struct process *process);
