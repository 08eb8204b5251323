#include "function_table.h"

#include <stdlib.h>
#include <string.h>

#include "cuda/embed_table.h"

#define OLDEST_RUNTIME_MAJOR 10
#define OLDEST_RUNTIME_MINOR 2
#define NEWEST_RUNTIME_MAJOR 13

EMBED_TABLE(driver);
EMBED_TABLE(runtime);
EMBED_TABLE(cupti);

bool function_table_supports(struct cuda_library_name name)
{
    if (name.library != CUDA_LIBRARY_RUNTIME)
        return true;
    if (name.major == OLDEST_RUNTIME_MAJOR)
        return name.minor >= OLDEST_RUNTIME_MINOR;
    return name.major > OLDEST_RUNTIME_MAJOR && name.major <= NEWEST_RUNTIME_MAJOR;
}

static const char *next_row(const char *row)
{
    return strchr(row, '\n') + 1;
}

/* The first row that does not sort before `name`. After the last row comes an empty string. */
static const char *first_row_from(enum cuda_library library, const char *name, size_t length)
{
    const char *low = cupti_rows;
    const char *high = cupti_end;
    if (library == CUDA_LIBRARY_DRIVER) {
        low = driver_rows;
        high = driver_end;
    } else if (library == CUDA_LIBRARY_RUNTIME) {
        low = runtime_rows;
        high = runtime_end;
    }
    while (low < high) {
        const char *row = low + (high - low) / 2;
        while (row > low && row[-1] != '\n')
            row--;
        if (strncmp(row, name, length) < 0)
            low = next_row(row);
        else
            high = row;
    }
    return low;
}

static bool is_named(const char *row, const char *name, size_t length)
{
    return strncmp(row, name, length) == 0 && row[length] == ' ';
}

static bool covers_major(const char *row, unsigned major)
{
    char *dash = NULL;
    return strtoul(next_word(row), &dash, 10) <= major && major <= strtoul(dash + 1, NULL, 10);
}

const char *function_table_find(enum cuda_library library, const char *name, size_t length,
                                unsigned major)
{
    const char *row = first_row_from(library, name, length);
    for (; is_named(row, name, length); row = next_row(row)) {
        if (library != CUDA_LIBRARY_RUNTIME || covers_major(row, major))
            return row;
    }
    return NULL;
}

const char *function_table_find_variant(const char *name, size_t length, unsigned nth)
{
    const char *row = first_row_from(CUDA_LIBRARY_RUNTIME, name, length);
    if (!is_named(row, name, length))
        return NULL;
    for (; nth > 0 && is_named(next_row(row), name, length); nth--)
        row = next_row(row);
    return row;
}

const char *function_table_find_versioned(const char *name, unsigned version,
                                          bool per_thread_stream, unsigned *newest)
{
    size_t length = strlen(name);
    const char *best = NULL;
    unsigned long best_rank = 0;
    *newest = 1;
    const char *row = first_row_from(CUDA_LIBRARY_DRIVER, name, length);
    for (; *row && strncmp(row, name, length) == 0; row = next_row(row)) {
        char *suffix = (char *)row + length;
        unsigned variant = strncmp(suffix, "_v", 2) == 0 ? strtoul(suffix + 2, &suffix, 10) : 1;
        bool is_per_thread = strncmp(suffix, "_pt", 3) == 0;
        if (*suffix != ' ' && !is_per_thread)
            continue;
        if (variant > *newest)
            *newest = variant;
        unsigned long since = strtoul(next_word(row), NULL, 10);
        unsigned long rank = variant * 2UL + is_per_thread;
        if (since <= version && (per_thread_stream || !is_per_thread) && rank > best_rank) {
            best = row;
            best_rank = rank;
        }
    }
    return best;
}
