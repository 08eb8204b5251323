/* Finds where the patterns match in a line. */
#pragma once

#include "log/lines.h"
#include "log/patterns.h"

struct match {
    const struct pattern *pattern;
    const struct log_line *line;
    const char *masked; /* the line's text with its secrets overwritten: quote from this */
    size_t start;       /* of the literal */
    size_t end;
    char *parts[MAX_PARTS];
};

/* Returns whether the pattern is still wanted. A symptom's parts last only for the call. */
typedef bool match_visitor(const struct match *match, void *data);

struct matcher;

struct matcher *matcher_create(void);
void matcher_destroy(struct matcher *matcher);

/* Visits the matches from left to right. */
void matcher_scan(struct matcher *matcher, const struct log_line *line, match_visitor *visit,
                  void *data);

/* Takes up again the patterns that were no longer wanted. */
void matcher_revive(struct matcher *matcher);
