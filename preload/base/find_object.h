/* Which object holds a piece of code, as the unwinder needs to know. */
#pragma once

#include <stdint.h>

/* glibc's struct dl_find_object, on both processors. */
struct found_object {
    uint64_t flags;
    uintptr_t start;
    uintptr_t end;
    void *link_map;
    uintptr_t unwind_header; /* its .eh_frame_hdr, or 0 */
    uint64_t reserved[7];
};

/* Returns 0 if there is one. The unwinder of gcc 12 and later calls _dl_find_object, which glibc
 * has only since 2.35. The linker sends those calls here. */
int __wrap__dl_find_object(void *address, struct found_object *found);
