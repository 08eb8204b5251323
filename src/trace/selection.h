/* Decides which files a command reads. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct selection {
    char *name; /* that --run takes for it; NULL unless it is a folder's run */
    GPtrArray *paths;
    GPtrArray *skipped;           /* why each unreadable file of a folder was passed over */
    unsigned other_runs;          /* in the folders, if the latest was taken */
    unsigned other_troubled_runs; /* of those */
    unsigned other_files;         /* of the run, beside the one trace that was given */
    bool is_one_family;           /* of the run's processes, chosen by its pid */
    GHashTable *known_reasons;    /* so that none is in `skipped` twice */
};

/* With none of these, the latest run. */
struct selector {
    const char *run;   /* every launch of this name, or the one with this full name */
    const char *file;  /* the run that this trace belongs to */
    bool is_own_part;  /* with a launcher's file: without what other launchers started */
    uint64_t pid;      /* unless 0, only this process and those below it */
    const char *scope; /* while that runs, leaves out those that began and ended in other scopes */
};

/* Takes each file in `arguments` as it is, all of each pack, and one run from each folder. A lone
 * launcher's file brings its processes' traces. With no arguments, uses the default folder. Must be
 * deinitialised either way. */
bool selection_init(struct selection *selection, char *const *arguments,
                    const struct selector *selector, GError **error);
void selection_deinit(struct selection *selection);

/* A selection for each run in the folders that may have been running at that Unix time or later,
 * oldest first; one for each pack; then one for each run among the single files. NULL on failure.
 */
GPtrArray *selections_since(char *const *arguments, double time, GError **error);

/* Where traces go unless an option says otherwise. */
const char *default_trace_folder(void);

/* Where they go if that is the working folder's, and cannot be written. NULL if a variable has
 * chosen the folder. The caller frees it. */
char *fallback_trace_folder(void);
