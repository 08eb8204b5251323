/* Decides which files a command reads. */
#pragma once

#include <glib.h>
#include <stdbool.h>

struct selection {
    GPtrArray *paths;
    GPtrArray *skipped;  /* why each unreadable file of a folder was passed over */
    unsigned other_runs; /* in the folders, if the latest was taken */
};

/* Takes each file in `arguments` as it is, and from each folder the run named `run`, or the latest
 * if that is NULL. With no arguments, uses the default folder. Must be deinitialised either way. */
bool selection_init(struct selection *selection, char *const *arguments, const char *run,
                    GError **error);
void selection_deinit(struct selection *selection);

/* Where traces go unless an option says otherwise. */
const char *default_trace_folder(void);
