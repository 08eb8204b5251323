/* Points one object's own calls of a function at the preload. Needs the lock. */
#pragma once

#include "process/object.h"

/* Returns whether any slot now leads to the replacement. One that is bound to some other function
 * than `original` is left alone. */
bool import_slots_redirect(const struct object *object, const char *name, const void *original,
                           const void *replacement);

/* The function that the object has bound the name to, or NULL if it has yet to. */
void *import_slots_target(const struct object *object, const char *name);
