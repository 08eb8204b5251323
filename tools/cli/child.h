/* Runs a command as if it had been run directly. */
#pragma once

#include <glib.h>
#include <signal.h>
#include <stdbool.h>
#include <sys/types.h>

enum {
    EXIT_TIMED_OUT = 124,
    EXIT_OWN_FAILURE = 125,
    EXIT_NOT_EXECUTABLE = 126,
    EXIT_NOT_FOUND = 127,
};

struct child {
    double time_limit; /* seconds, or 0 for none; set by the caller */
    GArray *killed;    /* the caller's; receives the ids of the processes that the limit ended */
    gint64 killed_at;
    GHashTable *bystanders; /* with a limit, what was below this process before the command */
    struct relay *relay;    /* the caller's, if the output is to be read; or NULL */
    pid_t pid;
    sigset_t awaited;
    sigset_t previous_mask;
};

/* Returns 0, or after a complaint the status to exit with. */
int child_start(struct child *child, char **command, char **environment);

/* Forwards signals until the child ends, and returns waitpid's status. Touches `file`, which may be
 * -1, now and then, to show other hosts that it is in use. */
int child_wait(struct child *child, int file);

/* Dies of the same signal as the child did, or else returns its exit status. */
int child_imitate_ending(int status);
