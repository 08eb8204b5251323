/* Turns a log's bytes into lines without colours, in one kind of space and of quotation mark. Its
 * memory is fixed: a very long line comes in parts that overlap. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define LINE_CAPACITY 16384

/* What starts between `from` and `to` is this part's. The rest is context. */
struct log_line {
    const char *text; /* terminated; it need not be valid UTF-8 */
    size_t length;
    size_t from;
    size_t to;
    uint64_t number;
};

struct line_cutter {
    void (*take)(const struct log_line *line, void *data);
    void *data;
    char text[LINE_CAPACITY + 8];
    size_t length;
    size_t from;
    uint64_t newlines;
    int escape;
    bool had_bare_colour;
};

/* A zeroed cutter needs only `take` and `data`. */
void line_cutter_feed(struct line_cutter *cutter, const char *bytes, size_t size);
void line_cutter_finish(struct line_cutter *cutter);
