/* Reads docs/commands.md, which is built into the command and is the one description of the
 * commands and their options. docs/man/page.awk reads it too. Both rely on this layout:
 *
 * - Each command has a "##" section of its name, and "Overview" is that of cudatrace itself.
 * - What precedes a section's first "###" is its help: examples, "Usage:", paragraphs and tables.
 * - A table's second column is "Meaning". In a table of options, the first header ends in "option".
 * - A paragraph that starts with "Shared options:" stands for the tables of the sections that it
 *   links to.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define OVERVIEW_SECTION "overview"

/* The paragraphs, tables and examples of a section's help, as Markdown, with the shared options in
 * place. `anchor` is as in a link to the section. The caller frees the array. */
GPtrArray *reference_blocks(const char *anchor);

bool block_is_table(const char *block);

/* A table's rows, the headers first, each a GStrv of plain text. The caller frees the array. */
GPtrArray *table_rows(const char *block);

/* A command's line in the overview. NULL if it has none. The caller frees it. */
char *reference_summary(const char *command);

/* On one line, and without links and backquotes. The caller frees it. */
char *markdown_to_plain(const char *markdown);
