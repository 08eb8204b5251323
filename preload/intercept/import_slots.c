#include "intercept/import_slots.h"

#include <string.h>

/* NULL after the last. */
static const uintptr_t *next_slot(const struct object *object, struct relocation_walk *walk,
                                  const char *name)
{
    const struct elf_image *image = &object->image;
    const char *strings = elf_image_table(image, DT_STRTAB);
    const ElfW(Sym) *symbols = object_symbols(object);
    for (const ElfW(Rela) *relocation = NULL;
         strings && symbols && (relocation = elf_image_next_address_slot(walk));) {
        if (strcmp(strings + symbols[ELF64_R_SYM(relocation->r_info)].st_name, name) == 0)
            return (const uintptr_t *)(image->bias + relocation->r_offset);
    }
    return NULL;
}

static bool is_unbound(const struct object *object, const uintptr_t *slot)
{
    return *slot >= object->image.start && *slot < object->image.end;
}

bool import_slots_redirect(const struct object *object, const char *name, const void *original,
                           const void *replacement)
{
    struct relocation_walk walk = {.image = &object->image};
    bool is_redirected = false;
    for (const uintptr_t *slot = NULL; (slot = next_slot(object, &walk, name));) {
        if (is_unbound(object, slot) || *slot == (uintptr_t)original)
            is_redirected |= elf_image_store(&object->image, slot, (uintptr_t)replacement);
    }
    return is_redirected;
}

void *import_slots_target(const struct object *object, const char *name)
{
    struct relocation_walk walk = {.image = &object->image};
    const uintptr_t *slot = next_slot(object, &walk, name);
    return slot && !is_unbound(object, slot) ? (void *)*slot : NULL;
}
