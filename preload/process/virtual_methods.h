/* Replaces virtual methods of C++ classes. The class is changed and not the object, so everyone
 * goes on passing the very objects that they made. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct replaced_method {
    const void *class;
    const void *replacement;
    void *real;
    uint64_t owner; /* the fingerprint of the object that has the class */
    int version;    /* as it was given */
};

/* Whether the object's class now has `replacement` in that slot. `object` may be rubbish. Takes the
 * lock. */
bool virtual_methods_replace(const void *object, int slot, const void *replacement, int version);

/* For a replacement that was called on `object`. Never NULL, and needs no lock. */
const struct replaced_method *virtual_methods_find(const void *object, const void *replacement);

#define REAL_METHOD(object, replacement) \
    ((__typeof__(&(replacement)))virtual_methods_find(object, replacement)->real)

static inline void *virtual_method(const void *object, int slot)
{
    return (*(void *const *const *)object)[slot];
}
