/* Guesses what a misspelt name was meant to be. */
#pragma once

#include <glib.h>

/* The name that is nearest to the word, if it is near enough to suggest. NULL otherwise. */
const char *nearest_name(const char *word, const GPtrArray *names);
