/* The objects that the loader has mapped into this process. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "cuda/library_names.h"
#include "elf_image.h"

struct object {
    struct elf_image image;
    const char *path; /* the loader's own string; "" for the program */
    uint32_t id;      /* never reused; 0 for a free entry */
    uint32_t fingerprint;
    uint32_t recorded_generation;
    uint64_t loaded_at;
    struct cuda_library_name name;
    bool is_present;
    bool is_settled; /* its exports are hooked and its slots patched, as far as they can be */

    /* Set while a CUDA library is hooked. */
    const ElfW(Sym) * original_symbols;
    ElfW(Sym) * edited_symbols;
    size_t symbol_count;
};

enum objects_moment {
    OBJECTS_ANY_TIME,  /* another thread may be relocating, so nothing can be patched */
    OBJECTS_RELOCATED, /* the loader's lock is held, and every object is relocated */
};

/* Catches up with the loader, and records what changed. Must be called without the lock. */
void objects_refresh(enum objects_moment moment);

/* Hooks the object behind a dlopen handle if its arrival went unnoticed. Without the lock. */
void objects_adopt(const struct link_map *map);

/* The rest needs the lock. An object is only valid while the caller knows that it is in use. */
const struct object *objects_find(uintptr_t address);

/* Iterates: starts from NULL and ends with it. */
struct object *objects_next(const struct object *previous);

/* The object's file. Valid until the next call. */
const char *object_path(const struct object *object);
