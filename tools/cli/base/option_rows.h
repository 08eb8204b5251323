/* The rows of a table of options, which ends in {0}. A row says only where the value goes: what an
 * option means is written in docs/commands.md, and --help fails if the two list different options.
 */
#pragma once

#include <glib.h>

/* `letter` is 0 if there is no short form. Values are of the file name type, since GLib leaves
 * those bytes alone. */
#define OPTION_OF_TYPE(type, name, letter, target) \
    .long_name = (name), .short_name = (letter), .arg = (type), .arg_data = (target)
#define FLAG_OPTION(...) OPTION_OF_TYPE(G_OPTION_ARG_NONE, __VA_ARGS__)           /* gboolean */
#define NUMBER_OPTION(...) OPTION_OF_TYPE(G_OPTION_ARG_INT, __VA_ARGS__)          /* int */
#define TEXT_OPTION(...) OPTION_OF_TYPE(G_OPTION_ARG_FILENAME, __VA_ARGS__)       /* char * */
#define LIST_OPTION(...) OPTION_OF_TYPE(G_OPTION_ARG_FILENAME_ARRAY, __VA_ARGS__) /* char ** */
#define CALLBACK_OPTION(...) OPTION_OF_TYPE(G_OPTION_ARG_CALLBACK, __VA_ARGS__)
