/* How much memory the process holds on each device, and which origins asked for it. */
#pragma once

#include "process/call.h"
#include "store/occurrence.h"

/* Does nothing for an ordinal of -1. Needs the lock. */
void holdings_change(int ordinal, uint32_t origin, int64_t bytes);

/* The process allocates in stream order, so a pool may keep memory that it has freed. */
void holdings_note_pool(void);

/* Attaches the state of the device that has run out. `current` is the thread's device, or -1.
 * Called without the lock. */
void holdings_describe(struct thread *thread, const struct call *call, int current,
                       struct occurrence *occurrence);

void holdings_reset(void);
