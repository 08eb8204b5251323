/* The sentences that close the report of a run. */
#pragma once

#include "render/report.h"

/* "1 error, 2 notes". The caller frees it. */
char *findings_describe_counts(const GPtrArray *findings);

/* The first says what was found and how the run ended. The caller frees the array. */
GPtrArray *closing_sentences(const struct report *report, bool is_verbose);
