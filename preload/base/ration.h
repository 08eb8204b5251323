/* Limits how often something costly is done, such as a walk of the stack: 1,024 times at once, and
 * then about once in 25 ms. A zeroed ration is full. Needs no lock. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "arch/arch.h"

/* A walk takes some 20 us. One in 2^26 ticks is about a thousandth of the time. */
#define RATION_TICKS ((uint64_t)1 << 26)
#define RATION_BURST 1024

struct ration {
    uint64_t due;
};

/* False if it is used up for now. */
static inline bool ration_take(struct ration *ration)
{
    uint64_t now = arch_ticks();
    uint64_t due = __atomic_load_n(&ration->due, __ATOMIC_RELAXED);
    if (due > now + RATION_BURST * RATION_TICKS)
        return false;
    __atomic_store_n(&ration->due, (due > now ? due : now) + RATION_TICKS, __ATOMIC_RELAXED);
    return true;
}
