#include "base/unwind_index.h"

#include <string.h>

#include "base/find_object.h"
#include "base/guard.h"
#include "base/safe_memory.h"

#define INDEX_CAPACITY 16
#define ENCODING_RELATIVE 0x1b /* 32 bits, from where they lie: what compilers use */
#define ENCODING_OMITTED 0xff
#define NUMBERS_BEFORE_AUGMENTATION 3

/* The start of .eh_frame_hdr. */
struct unwind_header {
    uint8_t version;
    uint8_t tables_encoding;
    uint8_t count_encoding;
    uint8_t index_encoding;
    int32_t tables;
};

/* The start of a record of .eh_frame: a function's table (FDE), or what several share (CIE). */
struct unwind_table {
    uint32_t length;      /* of the rest; 0 ends them */
    uint32_t shared_part; /* how far before this member it is; 0 in such a part */
    int32_t function;
    uint32_t function_size;
};

/* All is relative to the object's start, so that it serves a later load of the same file too. */
struct unwind_index {
    uintptr_t object_size;
    uintptr_t header_offset;
    uint64_t *entries; /* sorted; a function's offset in the high half, its table's in the low */
    size_t count;
};

static struct unwind_index indexes[INDEX_CAPACITY];
static size_t index_count;

static uintptr_t follow(const int32_t *relative)
{
    return (uintptr_t)relative + (uintptr_t)(intptr_t)*relative;
}

/* The encoding is the last byte of the augmentation, if the augmentation's name ends in R. */
static bool has_relative_functions(const uint8_t *shared_part)
{
    const char *name = (const char *)shared_part + 2 * sizeof(uint32_t) + 1;
    size_t length = strlen(name);
    if (name[0] != 'z' || name[length - 1] != 'R')
        return false;
    const uint8_t *at = (const uint8_t *)name + length + 1;
    for (int numbers = 0; numbers < NUMBERS_BEFORE_AUGMENTATION; at++)
        numbers += *at < 0x80;
    return *at < 0x80 && at[*at] == ENCODING_RELATIVE;
}

/* Returns how many there are. `entries` may be NULL. Some linkers leave out the closing record. */
static size_t list_tables(const struct found_object *object, uint64_t *entries)
{
    uintptr_t first = follow(&((const struct unwind_header *)object->unwind_header)->tables);
    uintptr_t readable_until = first & -SMALLEST_PAGE;
    size_t count = 0;
    for (uintptr_t at = first; at + sizeof(struct unwind_table) <= object->end;) {
        for (; readable_until < at + sizeof(struct unwind_table); readable_until += SMALLEST_PAGE) {
            if (!safe_is_readable((const void *)readable_until, 1))
                return count;
        }
        const struct unwind_table *table = (const struct unwind_table *)at;
        uintptr_t member = (uintptr_t)&table->shared_part;
        if (table->length == 0 || table->length % sizeof table->length != 0 ||
            table->shared_part > member - first)
            break;
        uintptr_t function = follow(&table->function);
        if (table->shared_part && table->function && table->function_size &&
            function >= object->start && function < object->end &&
            has_relative_functions((const uint8_t *)member - table->shared_part)) {
            if (entries)
                entries[count] = (function - object->start) << 32 | (at - object->start);
            count++;
        }
        at = member + table->length;
    }
    return count;
}

static void sift_down(uint64_t *heap, size_t count, size_t parent, uint64_t value)
{
    for (size_t child = 0; (child = 2 * parent + 1) < count; parent = child) {
        if (child + 1 < count && heap[child + 1] > heap[child])
            child++;
        if (heap[child] <= value)
            break;
        heap[parent] = heap[child];
    }
    heap[parent] = value;
}

/* qsort would call the program's malloc. */
static void sort(uint64_t *entries, size_t count)
{
    for (size_t i = count / 2; i-- > 0;)
        sift_down(entries, count, i, entries[i]);
    for (size_t i = count; i-- > 1;) {
        uint64_t value = entries[i];
        entries[i] = entries[0];
        sift_down(entries, i, 0, value);
    }
}

/* NULL if there is no room for another. */
static const struct unwind_index *index_of(const struct found_object *object)
{
    struct unwind_index index = {.object_size = object->end - object->start,
                                 .header_offset = object->unwind_header - object->start};
    LOCKED;
    for (size_t i = 0; i < index_count; i++) {
        if (indexes[i].object_size == index.object_size &&
            indexes[i].header_offset == index.header_offset)
            return &indexes[i];
    }
    if (index_count == INDEX_CAPACITY || index.object_size > UINT32_MAX)
        return NULL;
    index.entries = guard_allocate(list_tables(object, NULL) * sizeof *index.entries);
    index.count = index.entries ? list_tables(object, index.entries) : 0;
    sort(index.entries, index.count);
    indexes[index_count] = index;
    return &indexes[index_count++];
}

/* How many of its functions start at or before that offset. */
static size_t count_up_to(const struct unwind_index *index, uintptr_t offset)
{
    size_t low = 0;
    for (size_t high = index->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (index->entries[middle] >> 32 <= offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool lacks_index(const struct unwind_header *header)
{
    return header && header->version == 1 && header->tables_encoding == ENCODING_RELATIVE &&
           header->count_encoding == ENCODING_OMITTED;
}

const void *unwind_index_find(void *address, uintptr_t *function)
{
    struct found_object object;
    if (__wrap__dl_find_object(address, &object) != 0 ||
        !lacks_index((const struct unwind_header *)object.unwind_header))
        return NULL;
    const struct unwind_index *index = index_of(&object);
    size_t count = index ? count_up_to(index, (uintptr_t)address - object.start) : 0;
    if (count == 0)
        return NULL;
    uint64_t entry = index->entries[count - 1];
    const struct unwind_table *table =
        (const struct unwind_table *)(object.start + (uint32_t)entry);
    *function = object.start + (entry >> 32);
    /* Another file of the same size would differ here. */
    bool is_current = follow(&table->function) == *function;
    return is_current && (uintptr_t)address - *function < table->function_size ? table : NULL;
}
