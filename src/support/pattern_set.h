/* Finds which of many patterns with * and ? match a name, without trying each. */
#pragma once

#include <glib.h>

struct pattern_set;

/* Borrows the patterns, which are texts. */
struct pattern_set *pattern_set_create(const GPtrArray *patterns);
void pattern_set_destroy(struct pattern_set *set);

/* The positions of the patterns that match, each once. The caller frees the array. */
GArray *pattern_set_match(const struct pattern_set *set, const char *name);
