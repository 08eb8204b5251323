/* The manual's pages about the rules and the gaps, which are built into the command. In both, a
 * heading of the third level is the name of a rule or a gap's reason, and nothing else. */
#pragma once

#include <glib.h>
#include <stdbool.h>

enum manual_page {
    MANUAL_RULES, /* docs/rules.md */
    MANUAL_GAPS,  /* docs/coverage.md */
};

struct manual_style {
    bool is_whole;      /* or else a section ends after "What to do" */
    const char *folder; /* where the manual is installed, or NULL */
};

/* What `cudatrace explain` prints for a rule or a gap's reason, and for both if they share the
 * name. NULL if it is neither. The caller frees it. */
char *manual_explain(const char *name, struct manual_style style);

/* The Markdown under a name's heading, or NULL. The caller frees it. */
char *manual_section(enum manual_page page, const char *name);

/* The names that a page has sections for. The caller frees the array. */
GPtrArray *manual_names(enum manual_page page);

/* The name of every rule, sorted. The caller frees the array. */
GPtrArray *manual_rules(void);
