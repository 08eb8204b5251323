/* Parses a command's options. */
#pragma once

#include <glib.h>
#include <stdbool.h>

struct usage {
    const GOptionEntry *entries[5];
    bool takes_signatures;
    bool stops_at_operand; /* what follows is another program's */
};

/* Takes the options out of `arguments`, and returns the operands. NULL, after a complaint, for bad
 * usage. Exits after --help. */
char **parse_options(const struct usage *usage, int count, char **arguments);
