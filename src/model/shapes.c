#include "model/shapes.h"

#include <inttypes.h>

struct shape shape_of(const struct field_list *record, enum field key)
{
    const char *rest = field_bytes(record, key);
    struct shape shape = {.rank = rest ? 0 : -1};
    for (char *end = NULL; rest && shape.rank < MAX_RANK; rest = end) {
        int64_t extent = g_ascii_strtoll(rest, &end, 10);
        if (end == rest)
            break;
        shape.extents[shape.rank++] = extent;
    }
    return shape;
}

char *shape_text(const struct shape *shape)
{
    GString *text = g_string_new("[");
    for (int i = 0; i < shape->rank; i++)
        g_string_append_printf(text, "%s%" PRId64, i ? "," : "", shape->extents[i]);
    return g_string_free(g_string_append_c(text, ']'), FALSE);
}

bool shape_is_dynamic(const struct shape *shape)
{
    for (int i = 0; i < shape->rank; i++) {
        if (shape->extents[i] < 0)
            return true;
    }
    return false;
}

double shape_volume(const struct shape *shape)
{
    double volume = 1;
    for (int i = 0; i < shape->rank; i++)
        volume *= (double)shape->extents[i];
    return volume;
}
