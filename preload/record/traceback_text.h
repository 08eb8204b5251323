/* A traceback as Python prints it. Pools and data loaders pass a worker's exception on in that
 * form. Its lines of source code are never kept. */
#pragma once

#include "record/exception.h"

#define TRACEBACK_HEADING "Traceback (most recent call last)"

struct traceback_text {
    struct exception exception; /* the last one in the text, without its fate and its time */
    char type[128];
    const char *frames; /* their lines run from here to the exception's */
    const char *frames_end;
};

/* False if the text has none. The result points into the text. */
bool traceback_text_parse(const char *text, size_t length, struct traceback_text *traceback);

void traceback_text_record(const struct traceback_text *traceback);
