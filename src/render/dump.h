/* Shows a trace's calls and loads, in the manner of strace. */
#pragma once

#include <stdio.h>

#include "model/run.h"

struct dump_filter {
    char **globs; /* NULL for every name */
    bool is_negated;
    bool only_failures;
};

struct dump_style {
    bool shows_durations;
    bool shows_stacks;
};

bool dump_filter_accepts(const struct dump_filter *filter, const char *name, bool has_failed);

/* Every event, by process and then by time. */
bool dump_events(const struct run *run, const struct dump_filter *filter,
                 const struct dump_style *style, FILE *output, GError **error);

/* A table of calls, failures and time by function, for the whole run. */
void dump_summary(const struct run *run, const struct dump_filter *filter, FILE *output);
