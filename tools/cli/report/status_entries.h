/* The entries that `cudatrace explain` prints for error codes. Each function gives NULL if nothing
 * matches, and the caller frees the text. */
#pragma once

/* For a name, the end of a name such as EXECUTION_FAILED, a number, or "cudnn:4000". */
char *status_entries_for_word(const char *word);

/* For "error 710", or for some words of a status's message. */
char *status_entries_for_phrase(const char *phrase);
