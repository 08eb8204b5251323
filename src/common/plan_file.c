#include "common/plan_file.h"

#include <stdbool.h>
#include <string.h>

#define NEWEST_ONNX_VERSION 31

static bool starts_with(const unsigned char *bytes, size_t size, const char *text)
{
    return size >= strlen(text) && memcmp(bytes, text, strlen(text)) == 0;
}

/* The tag is followed by a small number, which tells it from the same letters in a text. */
static bool is_plan(const unsigned char *bytes, size_t size)
{
    return (starts_with(bytes, size, "ftrt") || starts_with(bytes, size, "ptrt")) &&
           (size < 8 || (bytes[6] == 0 && bytes[7] == 0));
}

/* A ModelProto starts with its ir_version, and then the tag of one of its next fields. */
static bool is_onnx(const unsigned char *bytes, size_t size)
{
    static const unsigned char tags[] = {0x12, 0x1a, 0x22, 0x28, 0x32, 0x3a, 0x42};
    return size >= 4 && bytes[0] == 0x08 && bytes[1] >= 1 && bytes[1] <= NEWEST_ONNX_VERSION &&
           memchr(tags, bytes[2], sizeof tags);
}

struct plan_file plan_file_identify(const unsigned char *bytes, size_t size)
{
    if (size == 0)
        return (struct plan_file){"empty", 0};
    if (starts_with(bytes, size, "version https://git-lfs"))
        return (struct plan_file){"git-lfs", 0};
    if (starts_with(bytes, size, "PK\3\4"))
        return (struct plan_file){"zip", 0};
    if (is_onnx(bytes, size))
        return (struct plan_file){"onnx", 0};
    bool is_all_zeros = true;
    for (size_t offset = 0; offset < size && offset < PLAN_SEARCH_BYTES; offset++) {
        if (is_plan(bytes + offset, size - offset) && (offset == 0 || size - offset >= 8))
            return (struct plan_file){"plan", offset};
        is_all_zeros &= bytes[offset] == 0;
    }
    return (struct plan_file){is_all_zeros ? "zeros" : "other", 0};
}
