/* The folder that traces go to. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Returns 0, or why it could not be made. Needs the lock. */
int folder_create(void);

/* Whether it is on a network file system, where a mapping stalls the program at every write-back,
 * and raises SIGBUS once the server is gone. */
bool folder_is_remote(void);

/* Keeps within CUDATRACE_FOLDER_MB, by deleting the oldest traces that nobody is writing. False if
 * there is still no room for `size` bytes more. Needs the lock. */
bool folder_claim(size_t size);

void folder_reset(void);
