/* What all the subcommands need. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdio.h>

#include "cli/base/option_rows.h"
#include "model/run.h"

enum exit_status {
    EXIT_CLEAN = 0,
    EXIT_FINDINGS = 1,
    EXIT_TROUBLE = 2,
};

/* Prints "cudatrace: " and the message on standard error. Returns EXIT_TROUBLE. */
int complain(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* The absolute form of a path that starts at the folder of this program. The caller frees it. */
char *installed_path(const char *relative);

/* The option --run, and its value or NULL. */
extern const GOptionEntry run_option_entries[];
extern char *chosen_run;

/* For an error in selecting traces by these operands. Returns EXIT_TROUBLE. */
int complain_of_selection(char *const *operands, const GError *error);

/* Reads the traces that the operands select. NULL after a complaint. */
struct run *load_traces(char **operands, const struct selector *selector);
struct run *load_selection(const struct selection *selection);

/* Keeps open_output from overwriting a file that the command reads; "-" is standard input. */
void protect_input(const char *path);
void protect_inputs(char *const *paths); /* may be NULL */

/* `path` may be NULL for `standard`. NULL after a complaint. */
FILE *open_output(const char *path, FILE *standard);

/* False, after a complaint, if anything could not be written. */
bool close_output(FILE *output);
