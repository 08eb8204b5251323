#include "cuda/plan_header.h"

#include <glib.h>
#include <string.h>

#define SIZE_OFFSET 16
#define VERSION_OFFSET 24
#define BYTE_TAG "\2\x80\1" /* with its terminator, what precedes each number in an archive */

struct plan_header plan_header_read(const unsigned char *bytes, size_t size)
{
    struct plan_header header = {0};
    if (size < VERSION_OFFSET + G_N_ELEMENTS(header.version) || memcmp(bytes + 4, "\0\0\0", 4) != 0)
        return header;
    memcpy(&header.size, bytes + SIZE_OFFSET, sizeof header.size);
    if (memcmp(bytes, "ftrt", 4) == 0) {
        for (size_t i = 0; i < G_N_ELEMENTS(header.version); i++)
            header.version[i] = bytes[VERSION_OFFSET + i];
        return header;
    }
    /* Up to 8.5 a plan is a bare archive, whose size counts from here. */
    header.size += VERSION_OFFSET;
    for (size_t i = 0; i < G_N_ELEMENTS(header.version); i++) {
        size_t at = VERSION_OFFSET + i * (sizeof BYTE_TAG + 1);
        if (at + sizeof BYTE_TAG >= size || memcmp(bytes + at, BYTE_TAG, sizeof BYTE_TAG) != 0)
            return (struct plan_header){0};
        header.version[i] = bytes[at + sizeof BYTE_TAG];
    }
    return header;
}

char *plan_version(const struct plan_facts *plan)
{
    const unsigned *numbers = plan->header.version;
    return numbers[0]
               ? g_strdup_printf("%u.%u.%u.%u", numbers[0], numbers[1], numbers[2], numbers[3])
               : NULL;
}

bool plan_differs_from(const struct plan_facts *plan, const char *version)
{
    g_auto(GStrv) parts = g_strsplit(version, ".", -1);
    for (size_t i = 0; plan->header.version[0] && i < 3 && parts[i]; i++) {
        if (g_ascii_strtoull(parts[i], NULL, 10) != plan->header.version[i])
            return true;
    }
    return false;
}
