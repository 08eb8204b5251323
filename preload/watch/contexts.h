/* Numbers the process's contexts, and follows which is current in each thread. A context that is
 * destroyed keeps its number, though its handle may come back. Called without the lock. */
#pragma once

#include "process/call.h"
#include "process/observer.h"

#define CONTEXT_CAPACITY 4096

/* The number of the thread's current context, or 0. Only after a call has succeeded in it. */
uint16_t contexts_current(struct thread *thread);

/* Of the latest context with this handle, or 0. */
uint16_t contexts_number(uintptr_t handle);

/* -1 if it is not known. */
int contexts_device(uint16_t context);

/* The handle of the first live context after `number`, which it updates. 0 after the last. */
uintptr_t contexts_next_live(uint16_t *number);

/* Adds the current context to a failure's details, and who made it so. */
void contexts_describe(struct thread *thread, int status, struct record_builder *details);

void contexts_reset(void);

extern const struct observer context_observers[];
