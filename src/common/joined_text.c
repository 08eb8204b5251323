#include "common/joined_text.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

struct joined_text joined_text_start(char *buffer, size_t size, const char *first)
{
    *buffer = '\0';
    struct joined_text text = {buffer, buffer + size - 1};
    joined_text_add(&text, first);
    return text;
}

void joined_text_add(struct joined_text *text, const char *more)
{
    joined_text_add_part(text, more, SIZE_MAX);
}

void joined_text_add_part(struct joined_text *text, const char *more, size_t length)
{
    size_t room = (size_t)(text->last - text->end);
    text->end = mempcpy(text->end, more, strnlen(more, length < room ? length : room));
    *text->end = '\0';
}

void joined_text_add_number(struct joined_text *text, long number)
{
    char digits[24] = "";
    char *first = digits + sizeof digits - 1;
    if (number < 0)
        joined_text_add(text, "-");
    do {
        *--first = (char)('0' + labs(number % 10));
        number /= 10;
    } while (number != 0);
    joined_text_add(text, first);
}
