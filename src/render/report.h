/* Findings in each output format. Renderers know no rule. */
#pragma once

#include <stdio.h>

#include "rules/coverage.h"
#include "rules/finding.h"

struct report {
    const struct run *run;
    const GPtrArray *findings;
    const struct coverage *coverage;
};

struct render_options {
    bool has_color;
    bool shows_stacks; /* whole stacks, in place of their first frames only */
    unsigned width;    /* the column to wrap at, or 0 */
};

typedef void renderer(const struct report *report, const struct render_options *options,
                      FILE *output);

renderer render_text;
renderer render_json;
