/* The preload's own threads. None starts before the driver has started its own.
 *
 * glibc ends a process whose main has called pthread_exit when its last thread ends, and runs the
 * exit handlers on that thread. So these threads run only while some thread of the program's holds
 * them, and the last holder waits for them to end. Called without the lock. */
#pragma once

#include <stdbool.h>
#include <time.h>

struct chore {
    void (*run)(void);
    struct timespec period;
};

/* Runs it again and again, in a thread that takes none of the program's signals. `chore` must
 * last. Adding it again does nothing. Returns whether the thread runs. */
bool background_add(const struct chore *chore);

/* For the calling thread. Each does nothing the second time. */
void background_hold(void);
void background_release(void);

void background_stop_for_good(void);
void background_reset(void);
