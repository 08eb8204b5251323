/* Every reason that a gap can have. docs/coverage.md has a section for each, and tests keep the
 * two in step. */
#pragma once

#include <stdbool.h>

enum hides_failures {
    HIDES_NEVER,
    HIDES_SOMETIMES, /* coverage.c decides from the trace */
    HIDES_ALWAYS,
};

struct gap_reason {
    const char *name;
    enum hides_failures hides_failures;
    bool is_always_shown; /* it hides nothing, but the user would want to know */
    /* What a report prints for a gap's record, whose detail goes between the two. `after` is NULL
     * to leave the detail out. Both are NULL for a gap that has no record. */
    const char *before;
    const char *after;
};

/* The last has no name. */
extern const struct gap_reason gap_reasons[];

/* NULL for a reason that only a later release knows. */
const struct gap_reason *gap_reason_named(const char *name);
