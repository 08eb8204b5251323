/* Stores the objects, and finds one by address in logarithmic time. Needs the lock. */
#pragma once

#include "process/object.h"

#define OBJECT_CAPACITY 8192

/* A new entry with only its image and id set, or NULL if there is no room. */
struct object *object_table_add(const struct elf_image *image, uint32_t id);
void object_table_remove(struct object *object);

/* The entry that is mapped just where `image` is, or NULL. */
struct object *object_table_at(const struct elf_image *image);

/* The rest needs the lock. An object's image may be read only while it is known to be in use. */
struct object *objects_find(uintptr_t address);

/* The entry after `previous`, or the first if that is NULL. NULL after the last. */
struct object *objects_next(const struct object *previous);
