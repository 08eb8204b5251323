#include "process/object_table.h"

#include <string.h>

static struct object objects[OBJECT_CAPACITY];
static size_t object_limit; /* no entry at or above it is in use */
static size_t first_free;   /* none below it is free */

/* Highest address first. Linux maps downwards, so a new object is usually appended. */
static struct object *by_address[OBJECT_CAPACITY];
static size_t count;

struct object *objects_next(const struct object *previous)
{
    for (size_t i = previous ? (size_t)(previous - objects) + 1 : 0; i < object_limit; i++) {
        if (objects[i].id)
            return &objects[i];
    }
    return NULL;
}

/* The first place whose object starts at or below the address. */
static size_t place_of(uintptr_t address)
{
    size_t low = 0;
    size_t high = count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (by_address[middle]->image.start > address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

struct object *objects_find(uintptr_t address)
{
    /* The kernel leaves holes between the loader's segments, and libraries get mapped into them. */
    for (size_t place = place_of(address); place < count; place++) {
        if (address < by_address[place]->image.end)
            return by_address[place];
    }
    return NULL;
}

struct object *object_table_at(const struct elf_image *image)
{
    size_t place = place_of(image->start);
    struct object *object = place < count ? by_address[place] : NULL;
    return object && object->image.bias == image->bias && object->image.segments == image->segments
               ? object
               : NULL;
}

struct object *object_table_add(const struct elf_image *image, uint32_t id)
{
    while (first_free < object_limit && objects[first_free].id)
        first_free++;
    if (first_free == OBJECT_CAPACITY)
        return NULL;
    if (first_free == object_limit)
        object_limit++;
    struct object *object = &objects[first_free];
    *object = (struct object){.image = *image,
                              .texts = object->texts,
                              .texts_capacity = object->texts_capacity,
                              .id = id};
    size_t place = place_of(image->start);
    memmove(by_address + place + 1, by_address + place, (count++ - place) * sizeof *by_address);
    by_address[place] = object;
    return object;
}

void object_table_remove(struct object *object)
{
    size_t place = place_of(object->image.start);
    while (by_address[place] != object)
        place++;
    memmove(by_address + place, by_address + place + 1, (--count - place) * sizeof *by_address);
    object->id = 0;
    if ((size_t)(object - objects) < first_free)
        first_free = (size_t)(object - objects);
}
