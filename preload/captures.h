/* The stream captures that have begun and not ended. Called without the lock. */
#pragma once

#include "calls.h"
#include "occurrence.h"

extern unsigned capture_count;

static inline bool captures_are_active(void)
{
    return __atomic_load_n(&capture_count, __ATOMIC_RELAXED) != 0;
}

/* Whether a stream that has just taken some work is part of a capture. */
bool captures_include(uintptr_t stream);

/* Attaches each capture. */
void captures_describe(struct occurrence *occurrence);

void captures_reset(void);
