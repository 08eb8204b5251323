#include "base/find_object.h"

#include <link.h>

#include "base/elf_image.h"
#include "base/real_functions.h"

struct search {
    uintptr_t address;
    struct found_object *found;
};

static int take_if_it_holds(struct dl_phdr_info *info, size_t size, void *data)
{
    (void)size;
    const struct search *search = data;
    struct elf_image image;
    elf_image_init(&image, info);
    if (!elf_image_code_size(&image, search->address))
        return 0;
    *search->found = (struct found_object){.start = image.start, .end = image.end};
    for (size_t i = 0; i < image.segment_count; i++) {
        if (image.segments[i].p_type == PT_GNU_EH_FRAME)
            search->found->unwind_header = image.bias + image.segments[i].p_vaddr;
    }
    return 1;
}

int __wrap__dl_find_object(void *address, struct found_object *found)
{
    /* glibc's own is faster, and takes no lock. */
    if (real_functions.find_object)
        return real_functions.find_object(address, found);
    return dl_iterate_phdr(take_if_it_holds, &(struct search){(uintptr_t)address, found}) ? 0 : -1;
}
