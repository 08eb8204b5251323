/* The preload's own threads, which only some settings need. */
#pragma once

#include <stdbool.h>
#include <time.h>

struct chore {
    void (*run)(void);
    struct timespec period;
};

/* Runs it for ever, in a thread that takes none of the program's signals. `chore` must last. */
bool background_start(const struct chore *chore);
