/* The parts of a report that describe, and do not judge. Each is made in both forms at once. */
#pragma once

#include <jansson.h>

#include "survey/run_survey.h"
#include "system/machine.h"
#include "system/resolver.h"

struct section {
    GString *text;
    GString *details; /* what a reader of the text has to ask for */
    json_t *json;     /* members for the report's top level */
};

void section_init(struct section *section);
void section_deinit(struct section *section);

/* A JSON string of any bytes; null for NULL. */
json_t *json_text(const char *bytes);

/* Appends a line, made safe to print. */
void section_print(struct section *section, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Makes a detail of all the text so far. */
void section_fold(struct section *section);

/* The CUDA libraries that a run loaded. */
void section_add_libraries(struct section *section, const struct run *run,
                           const struct run_survey *survey);
