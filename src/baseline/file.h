/* A baseline, or suppressions, as a text that people edit. */
#pragma once

#include "baseline/entry.h"

struct baseline {
    GPtrArray *entries;
    char *heading; /* the comments that belong to no entry, as whole lines */
};

void baseline_init(struct baseline *baseline);
void baseline_deinit(struct baseline *baseline);

/* Each adds a file's entries. An error names the line at fault. */
bool baseline_read(struct baseline *baseline, const char *path, GError **error);
bool baseline_read_suppressions(struct baseline *baseline, const char *path, GError **error);

/* The first entry of a kind, or NULL. */
const struct entry *baseline_find(const struct baseline *baseline, enum entry_kind kind);

/* Sorts the entries, and leaves out repeats. The caller frees it. */
char *baseline_text(const struct baseline *baseline);

/* Replaces the file in one step, or leaves it as it was. */
bool baseline_write(const struct baseline *baseline, const char *path, GError **error);
