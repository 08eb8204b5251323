#include "cli/base/spelling.h"

#include <stdbool.h>

#include "support/lists.h"

#define LONGEST_WORD 32
#define SHORTEST_WITH_TWO_SLIPS 6
#define SHORTEST_ABBREVIATION 3

/* How many letters must be added, dropped, changed or swapped with a neighbour. */
static size_t count_slips(const char *word, const char *name)
{
    size_t slips[LONGEST_WORD + 1][LONGEST_WORD + 1] = {0};
    size_t word_length = strnlen(word, LONGEST_WORD);
    size_t name_length = strnlen(name, LONGEST_WORD);
    for (size_t i = 0; i <= word_length; i++) {
        for (size_t j = 0; j <= name_length; j++) {
            if (i == 0 || j == 0) {
                slips[i][j] = i + j;
                continue;
            }
            size_t by_change = slips[i - 1][j - 1] + (word[i - 1] == name[j - 1] ? 0 : 1);
            size_t by_addition_or_drop = MIN(slips[i - 1][j], slips[i][j - 1]) + 1;
            slips[i][j] = MIN(by_change, by_addition_or_drop);
            if (i > 1 && j > 1 && word[i - 1] == name[j - 2] && word[i - 2] == name[j - 1])
                slips[i][j] = MIN(slips[i][j], slips[i - 2][j - 2] + 1);
        }
    }
    return slips[word_length][name_length];
}

const char *nearest_name(const char *word, const GPtrArray *names)
{
    g_autofree char *lower = g_ascii_strdown(word, -1);
    size_t allowed = strlen(word) < SHORTEST_WITH_TWO_SLIPS ? 1 : 2;
    size_t fewest = allowed + 1;
    const char *nearest = NULL;
    FOR_EACH(const char *, name, names) {
        size_t slips = count_slips(lower, name);
        if (strlen(word) >= SHORTEST_ABBREVIATION && g_str_has_prefix(name, lower))
            slips = MIN(slips, allowed);
        if (slips < fewest) {
            fewest = slips;
            nearest = name;
        }
    }
    return nearest;
}
