#include "record/traceback_text.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define BEFORE_FILE "File \""
#define BEFORE_LINE "\", line "
#define BEFORE_FUNCTION ", in "

static const char *find(const char *start, const char *end, const char *wanted)
{
    return memmem(start, (size_t)(end - start), wanted, strlen(wanted));
}

static const char *end_of_line(const char *line, const char *end)
{
    return find(line, end, "\n") ?: end;
}

static size_t indentation_of(const char *line, const char *end)
{
    size_t count = 0;
    while (line + count < end && line[count] == ' ')
        count++;
    return count;
}

/* A local class has <locals> in its name. */
static bool is_dotted_name(const char *at, const char *end)
{
    while (at < end && (isalnum((unsigned char)*at) || strchr("_.<>", *at)))
        at++;
    return at == end;
}

bool traceback_text_parse(const char *text, size_t length, struct traceback_text *traceback)
{
    const char *end = text + length;
    const char *heading = NULL;
    for (const char *at = text; (at = find(at, end, TRACEBACK_HEADING ":\n")); at++)
        heading = at;
    if (!heading)
        return false;
    const char *frames = end_of_line(heading, end) + 1;
    size_t indentation = indentation_of(frames, end);
    const char *line = frames;
    while (line < end && indentation_of(line, end) >= indentation)
        line = end_of_line(line, end) + 1;
    if (line >= end)
        return false;

    /* "ValueError: message", or the type alone. */
    const char *type = line + indentation_of(line, end);
    const char *colon = find(type, end_of_line(type, end), ": ");
    const char *type_end = colon ?: end_of_line(type, end);
    if (!is_dotted_name(type, type_end))
        return false;
    const char *message = colon ? colon + strlen(": ") : end;
    *traceback = (struct traceback_text){.exception = {.type = traceback->type,
                                                       .message = message,
                                                       .length = (size_t)(end - message)},
                                         .frames = frames,
                                         .frames_end = line - 1};
    snprintf(traceback->type, sizeof traceback->type, "%.*s", (int)(type_end - type), type);
    return true;
}

/* Returns whether the line is a frame's. */
static bool add_frame(struct record_builder *record, const char *line, const char *end)
{
    const char *file = line + indentation_of(line, end);
    const char *number = find(file, end, BEFORE_LINE);
    const char *function = number ? find(number + strlen(BEFORE_LINE), end, BEFORE_FUNCTION) : NULL;
    if (!function || find(file, end, BEFORE_FILE) != file)
        return false;
    file += strlen(BEFORE_FILE);
    function += strlen(BEFORE_FUNCTION);
    exception_add_frame(record, function, (int)(end - function), file, (int)(number - file),
                        strtol(number + strlen(BEFORE_LINE), NULL, 10));
    return true;
}

void traceback_text_record(const struct traceback_text *traceback)
{
    struct record_builder *record = exception_begin(&traceback->exception);
    if (!record)
        return;
    const char *end = traceback->frames_end;
    for (unsigned count = 0; end > traceback->frames && count < MAX_EXCEPTION_FRAMES;) {
        const char *before = memrchr(traceback->frames, '\n', (size_t)(end - traceback->frames));
        if (add_frame(record, before ? before + 1 : traceback->frames, end))
            count++;
        end = before ?: traceback->frames;
    }
    exception_end(&traceback->exception);
}
