/* The parts of the text report that other formats show too. */
#pragma once

#include "render/report.h"

/* Gives `print` a row for where a finding was seen, for when, and for any doubt. */
typedef void row_printer(const char *label, const char *text, void *data);

void finding_print_circumstances(const struct report *report, const struct finding *finding,
                                 row_printer *print, void *data);

/* Gives `print` the row that leads from an error or a warning to its rule's page. */
void finding_print_reference(const struct finding *finding, row_printer *print, void *data);

/* One finding as the text report has it, without colour or wrapping. The caller frees it. */
char *finding_as_text(const struct report *report, const struct finding *finding,
                      const struct render_options *options);

/* "the machine's; a retry on another GPU or node can help". The caller frees it. */
char *blame_describe(const struct rule *rule, struct blame blame);
