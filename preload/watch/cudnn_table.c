#include "watch/cudnn_table.h"

#include <string.h>

#include "base/guard.h"
#include "process/hash_ids.h"

#define SET_COUNT 2048
#define SET_SIZE 4
#define PART_BIT ((uint64_t)1 << 63) /* no address has it */

static struct cudnn_entry (*sets)[SET_SIZE];
static uint64_t last_age;

void cudnn_table_reset(void)
{
    sets = NULL;
}

static struct cudnn_entry *set_of(uint64_t key)
{
    return sets[hash_mix(0, key) % SET_COUNT];
}

struct cudnn_entry *cudnn_table_find(uint64_t key)
{
    for (size_t way = 0; sets && key && way < SET_SIZE; way++) {
        if (set_of(key)[way].key == key)
            return &set_of(key)[way];
    }
    return NULL;
}

static struct cudnn_entry *make_room(struct cudnn_entry *set)
{
    struct cudnn_entry *oldest = set;
    for (size_t way = 0; way < SET_SIZE; way++) {
        if (!set[way].key)
            return &set[way];
        if (set[way].age < oldest->age)
            oldest = &set[way];
    }
    return oldest;
}

void cudnn_table_put(const struct cudnn_entry *entry)
{
    if (!sets && !(sets = guard_allocate(SET_COUNT * sizeof *sets)))
        return;
    struct cudnn_entry *place = cudnn_table_find(entry->key) ?: make_room(set_of(entry->key));
    *place = *entry;
    place->age = ++last_age;
}

uint64_t cudnn_table_put_part(struct cudnn_entry part)
{
    uint64_t words[sizeof part / sizeof(uint64_t)];
    part.key = part.age = 0;
    memcpy(words, &part, sizeof words);
    for (size_t i = 0; i < sizeof words / sizeof *words; i++)
        part.key = hash_mix(part.key + i, words[i]);
    part.key |= PART_BIT;
    cudnn_table_put(&part);
    return part.key;
}
