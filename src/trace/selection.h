/* Decides which files a command reads. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct selection {
    GPtrArray *paths;
    GPtrArray *skipped;  /* why each unreadable file of a folder was passed over */
    unsigned other_runs; /* in the folders, if the latest was taken */
};

struct selector {
    const char *run;   /* NULL for the latest, or for that of the process */
    uint64_t pid;      /* unless 0, only this process and those below it */
    const char *scope; /* while that runs, leaves out those that began and ended in other scopes */
};

/* Takes each file in `arguments` as it is, all of each pack, and one run from each folder. With no
 * arguments, uses the default folder. Must be deinitialised either way. */
bool selection_init(struct selection *selection, char *const *arguments,
                    const struct selector *selector, GError **error);
void selection_deinit(struct selection *selection);

/* Where traces go unless an option says otherwise. */
const char *default_trace_folder(void);
