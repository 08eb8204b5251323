/* Small pieces of wording and text handling. The caller frees every result. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* Valid UTF-8 in which secrets are masked and control characters are spelled out, so that it is
 * safe to print. Whatever is shown of a trace, a log or the machine passes through here. */
char *text_clean(const char *bytes, gssize length);

/* The same for a scope's name, which stays different from other scopes' names. */
char *text_clean_name(const char *bytes, size_t length);

/* "2.1 ms", "3 min" */
char *text_duration(double seconds);

/* "2026-01-02T03:04:05.678Z", or NULL for a time that no calendar has. */
char *text_time(double unix_time);

/* "512 bytes", "1.50 GiB" */
char *text_bytes(uint64_t bytes);

/* The word as it is, or quoted if a shell would read it differently. */
char *text_shell_word(const char *word);

/* The first `length` characters of a clean text, and "..." if there were more. */
char *text_shorten(const char *text, long length);

/* "s" unless `count` is 1. Not allocated. */
const char *text_plural(uint64_t count);

/* Appends `separator` first, unless the text is empty. */
void text_append_item(GString *text, const char *separator, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

bool paths_share_folder(const char *a, const char *b);

/* The first group of a regular expression's first match, or NULL. ^ and $ match at each line. */
char *text_match(const char *text, const char *pattern);

/* Replaces every match. `replacement` may name groups, as \1. */
char *text_replace(const char *text, const char *pattern, const char *replacement);

/* Appends `lead`, the words and a newline. Later lines start under the first word. */
void text_append_wrapped(GString *text, const char *lead, const char *words, long width);

/* The entries of an LD_LIBRARY_PATH, which may be NULL. */
char **library_path_entries(const char *library_path);

/* As g_regex_match_simple, but each pattern is compiled once. */
bool text_matches(const char *text, const char *pattern, GRegexCompileFlags flags);
