/* Asks NVML who holds the memory of a device that has just run out. Later they may be gone. */
#pragma once

#include "process/threads.h"

/* For a hooked call that has failed and been closed. Called without the lock, inside the guard. */
void gpu_users_record(struct thread *thread);

void gpu_users_reset(void);
