#include "cuda/status.h"

#include <glib.h>

#include "cuda/embed_table.h"
#include "support/array.h"

EMBED_TABLE(status_names);
EMBED_TABLE(status_meanings);

/* Maps the number that starts each row to the row's columns. */
static GHashTable *index_rows(const char *rows, const char *separator)
{
    GHashTable *index = g_hash_table_new(NULL, NULL);
    g_auto(GStrv) lines = g_strsplit(rows, "\n", -1);
    for (char **line = lines; **line; line++) {
        int code = (int)g_ascii_strtoll(*line, NULL, 10);
        g_hash_table_insert(index, GINT_TO_POINTER(code), g_strsplit(*line, separator, 3));
    }
    return index;
}

static const char *column(GHashTable *index, int code, size_t position)
{
    char **columns = g_hash_table_lookup(index, GINT_TO_POINTER(code));
    return columns && *columns[position] && *columns[position] != '-' ? columns[position] : NULL;
}

const char *status_name(enum cuda_library library, int code)
{
    static GHashTable *names;
    if (!names)
        names = index_rows(status_names_rows, " ");
    return column(names, code, library == CUDA_LIBRARY_DRIVER ? 2 : 1);
}

char *status_describe(enum cuda_library library, int code)
{
    const char *name = status_name(library, code);
    return name ? g_strdup_printf("%s (%d)", name, code) : g_strdup_printf("error %d", code);
}

static GHashTable *meanings(void)
{
    static GHashTable *index;
    if (!index)
        index = index_rows(status_meanings_rows, "|");
    return index;
}

const char *status_meaning(int code)
{
    return column(meanings(), code, 1);
}

const char *status_fix(int code)
{
    return column(meanings(), code, 2);
}
