/* Prints --help, from the manual's page about the commands. */
#pragma once

#include <glib.h>
#include <stdio.h>

/* `command` is NULL for cudatrace itself. */
void help_print(const char *command, FILE *output);

/* How the options that the help lists differ from `entries`, which is a list of GOptionEntry
 * pointers. NULL if they agree. The caller frees it. */
char *help_disagreement(const char *command, const GPtrArray *entries);
