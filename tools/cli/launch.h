/* Runs a command under the preload, for `run` and `check`. */
#pragma once

#include "child.h"
#include "model/run.h"
#include "recording.h"
#include "trace/launcher_file.h"

extern const GOptionEntry launch_option_entries[];

struct launch {
    struct recording recording;
    struct launcher_file *file; /* NULL until there is a trace */
    struct child child;
    int status; /* waitpid's */
};

/* Checks the options. False after a complaint. Deinitialise either way. */
bool launch_init(struct launch *launch);
void launch_deinit(struct launch *launch);

/* Starts the trace of a run with this name, or with a new one if that is NULL or empty. */
bool launch_open_trace(struct launch *launch, const char *name, GError **error);

/* Runs the command to its end, untraced if there is no trace. Returns 0, or after a complaint the
 * status of a command that could not be started. */
int launch_command(struct launch *launch, char **command);

/* What the command recorded. NULL after a complaint. */
struct run *launch_load_run(const struct launch *launch);

/* Deletes none unless every command that shares the run has succeeded, and no process is left. */
void launch_delete_traces(const struct run *run);
