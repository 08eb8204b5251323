#include "process/virtual_methods.h"

#include "base/guard.h"
#include "base/safe_memory.h"
#include "process/hash_ids.h"
#include "process/object_table.h"

#define METHOD_CAPACITY 1024

/* Entries are only added, and never fill it. A forked child has the same classes, and keeps it. */
static struct replaced_method methods[METHOD_CAPACITY];
static size_t method_count;

/* Its entry, or the empty one where it would go. */
static struct replaced_method *place_of(const void *class, const void *replacement)
{
    for (uint64_t at = hash_mix((uintptr_t)replacement << 16, (uintptr_t) class);; at++) {
        struct replaced_method *method = &methods[at % METHOD_CAPACITY];
        const void *known = __atomic_load_n(&method->class, __ATOMIC_ACQUIRE);
        if (!known || (known == class && method->replacement == replacement))
            return method;
    }
}

bool virtual_methods_replace(const void *object, int slot, const void *replacement, int version)
{
    void *const *class = NULL;
    if (!safe_read(&class, object, sizeof class))
        return false;
    LOCKED;
    const struct object *owner = objects_find((uintptr_t) & class[slot]);
    void *real = NULL;
    if (!owner || !safe_read(&real, &class[slot], sizeof real))
        return false;
    if (real == replacement)
        return true;
    struct replaced_method *method = place_of(class, replacement);
    if (!method->class && method_count == METHOD_CAPACITY * 3 / 4)
        return false;
    /* Another tool has hooked it since, and calls the replacement. The two would call each other.
     */
    if (method->class && method->owner == owner->fingerprint && real != method->real)
        return true;
    method_count += !method->class;
    method->replacement = replacement;
    method->real = real;
    method->owner = owner->fingerprint;
    method->version = version;
    __atomic_store_n(&method->class, class, __ATOMIC_RELEASE);
    return elf_image_store(&owner->image, &class[slot], (uintptr_t)replacement);
}

const struct replaced_method *virtual_methods_find(const void *object, const void *replacement)
{
    const struct replaced_method *method = place_of(*(const void *const *)object, replacement);
    if (LIKELY(method->class))
        return method;
    /* Someone has copied a class, as other tools that hook methods do. */
    for (method = methods; method->replacement != replacement; method++)
        continue;
    return method;
}
