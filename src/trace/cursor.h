/* The one way to read bytes that came from a file. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

struct cursor {
    const char *at;
    size_t left;
};

/* Splits the next `size` bytes off. False, with nothing taken, if there are fewer. */
static inline bool cursor_take(struct cursor *cursor, size_t size, struct cursor *taken)
{
    if (size > cursor->left)
        return false;
    *taken = (struct cursor){cursor->at, size};
    cursor->at += size;
    cursor->left -= size;
    return true;
}

static inline bool cursor_read(struct cursor *cursor, void *value, size_t size)
{
    struct cursor taken;
    if (!cursor_take(cursor, size, &taken))
        return false;
    memcpy(value, taken.at, size);
    return true;
}

#define CURSOR_READ(cursor, value) cursor_read(cursor, value, sizeof *(value))

/* Takes a NUL-terminated string. NULL if the terminator is missing. */
static inline const char *cursor_string(struct cursor *cursor)
{
    struct cursor taken;
    return cursor_take(cursor, strnlen(cursor->at, cursor->left) + 1, &taken) ? taken.at : NULL;
}
