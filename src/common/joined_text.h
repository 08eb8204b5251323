/* Joins strings and numbers in a buffer. printf takes 2 KiB of stack, which is more than a signal
 * handler that starts a program may have left. glibc only, no allocation. */
#pragma once

#include <stddef.h>

/* The buffer always holds a string, which is cut short if it does not fit. */
struct joined_text {
    char *end;  /* the string's NUL */
    char *last; /* the buffer's last byte */
};

struct joined_text joined_text_start(char *buffer, size_t size, const char *first);

void joined_text_add(struct joined_text *text, const char *more);

/* Adds at most `length` bytes. */
void joined_text_add_part(struct joined_text *text, const char *more, size_t length);

void joined_text_add_number(struct joined_text *text, long number);
