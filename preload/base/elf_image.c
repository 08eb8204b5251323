#include "base/elf_image.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "arch/arch.h"

void elf_image_init(struct elf_image *image, const struct dl_phdr_info *info)
{
    *image = (struct elf_image){
        .bias = info->dlpi_addr,
        .segments = info->dlpi_phdr,
        .segment_count = info->dlpi_phnum,
        .start = UINTPTR_MAX,
    };
    for (size_t i = 0; i < image->segment_count; i++) {
        const ElfW(Phdr) *segment = &image->segments[i];
        uintptr_t start = image->bias + segment->p_vaddr;
        if (segment->p_type == PT_DYNAMIC)
            image->dynamic = (const ElfW(Dyn) *)start;
        if (segment->p_type == PT_LOAD && start < image->start)
            image->start = start;
        if (segment->p_type == PT_LOAD && start + segment->p_memsz > image->end)
            image->end = start + segment->p_memsz;
    }
}

static const ElfW(Phdr) *
    segment_at(const struct elf_image *image, uint32_t type, uintptr_t address)
{
    for (size_t i = 0; i < image->segment_count; i++) {
        const ElfW(Phdr) *segment = &image->segments[i];
        if (segment->p_type == type && address - image->bias - segment->p_vaddr < segment->p_memsz)
            return segment;
    }
    return NULL;
}

const ElfW(Dyn) * elf_image_entry(const struct elf_image *image, ElfW(Sxword) tag)
{
    for (const ElfW(Dyn) *entry = image->dynamic; entry && entry->d_tag != DT_NULL; entry++) {
        if (entry->d_tag == tag)
            return entry;
    }
    return NULL;
}

size_t elf_image_number(const struct elf_image *image, ElfW(Sxword) tag)
{
    const ElfW(Dyn) *entry = elf_image_entry(image, tag);
    return entry ? entry->d_un.d_val : 0;
}

const void *elf_image_table(const struct elf_image *image, ElfW(Sxword) tag)
{
    /* The loader adds the bias to some entries, and to none if the section is read-only. */
    uintptr_t value = elf_image_number(image, tag);
    if (value == 0)
        return NULL;
    if (segment_at(image, PT_LOAD, value))
        return (const void *)value;
    return segment_at(image, PT_LOAD, image->bias + value) ? (void *)(image->bias + value) : NULL;
}

const char *elf_image_soname(const struct elf_image *image)
{
    const char *strings = elf_image_table(image, DT_STRTAB);
    size_t offset = elf_image_number(image, DT_SONAME);
    return strings && offset ? strings + offset : "";
}

const char *elf_image_version_name(const struct elf_image *image)
{
    const char *strings = elf_image_table(image, DT_STRTAB);
    const ElfW(Verdef) *base = elf_image_table(image, DT_VERDEF);
    if (!strings || !base || !(base->vd_flags & VER_FLG_BASE))
        return "";
    return strings + ((const ElfW(Verdaux) *)((const char *)base + base->vd_aux))->vda_name;
}

/* Nothing states the count. It is where the last hash chain ends. */
static size_t count_by_gnu_hash(const uint32_t *table)
{
    uint32_t bucket_count = table[0];
    uint32_t first_hashed = table[1];
    const uint32_t *buckets = (const uint32_t *)((const ElfW(Addr) *)(table + 4) + table[2]);
    const uint32_t *chains = buckets + bucket_count;
    uint32_t last = 0;
    for (uint32_t i = 0; i < bucket_count; i++) {
        if (buckets[i] > last)
            last = buckets[i];
    }
    if (last < first_hashed)
        return first_hashed;
    while (!(chains[last - first_hashed] & 1))
        last++;
    return (size_t)last + 1;
}

size_t elf_image_symbol_count(const struct elf_image *image)
{
    const uint32_t *table = elf_image_table(image, DT_HASH);
    if (table)
        return table[1];
    table = elf_image_table(image, DT_GNU_HASH);
    return table ? count_by_gnu_hash(table) : 0;
}

void *elf_image_find_export(const struct elf_image *image, const char *name)
{
    const ElfW(Sym) *symbols = elf_image_table(image, DT_SYMTAB);
    const char *strings = elf_image_table(image, DT_STRTAB);
    size_t count = symbols && strings ? elf_image_symbol_count(image) : 0;
    for (size_t i = 0; i < count; i++) {
        if (symbols[i].st_shndx != SHN_UNDEF && strcmp(strings + symbols[i].st_name, name) == 0)
            return (void *)(image->bias + symbols[i].st_value);
    }
    return NULL;
}

static const unsigned char *build_id_in(const unsigned char *note, size_t room, size_t alignment,
                                        size_t *size)
{
    while (room >= sizeof(ElfW(Nhdr))) {
        const ElfW(Nhdr) *header = (const ElfW(Nhdr) *)note;
        size_t content = (sizeof *header + header->n_namesz + alignment - 1) & -alignment;
        size_t next = (content + header->n_descsz + alignment - 1) & -alignment;
        if (next > room)
            break;
        if (header->n_type == NT_GNU_BUILD_ID && header->n_namesz == sizeof "GNU" &&
            memcmp(header + 1, "GNU", sizeof "GNU") == 0) {
            *size = header->n_descsz;
            return note + content;
        }
        note += next;
        room -= next;
    }
    return NULL;
}

const unsigned char *elf_image_build_id(const struct elf_image *image, size_t *size)
{
    const unsigned char *id = NULL;
    for (size_t i = 0; i < image->segment_count && !id; i++) {
        const ElfW(Phdr) *segment = &image->segments[i];
        uintptr_t start = image->bias + segment->p_vaddr;
        /* Tools that rewrite libraries sometimes leave a note outside what is mapped. */
        if (segment->p_type == PT_NOTE && segment_at(image, PT_LOAD, start) &&
            segment_at(image, PT_LOAD, start + segment->p_memsz - 1))
            id = build_id_in((const unsigned char *)start, segment->p_memsz,
                             segment->p_align == 8 ? 8 : 4, size);
    }
    return id;
}

size_t elf_image_code_size(const struct elf_image *image, uintptr_t address)
{
    const ElfW(Phdr) *segment = segment_at(image, PT_LOAD, address);
    if (!segment || (segment->p_flags & (PF_R | PF_X)) != (PF_R | PF_X))
        return 0;
    return image->bias + segment->p_vaddr + segment->p_memsz - address;
}

static int protection_at(const struct elf_image *image, const ElfW(Phdr) * segment,
                         uintptr_t address, uintptr_t page_mask)
{
    for (size_t i = 0; i < image->segment_count; i++) {
        const ElfW(Phdr) *relro = &image->segments[i];
        uintptr_t start = image->bias + relro->p_vaddr;
        /* The loader rounds both ends down. */
        if (relro->p_type == PT_GNU_RELRO && address >= (start & page_mask) &&
            address < ((start + relro->p_memsz) & page_mask))
            return PROT_READ;
    }
    return PROT_READ | (segment->p_flags & PF_W ? PROT_WRITE : 0) |
           (segment->p_flags & PF_X ? PROT_EXEC : 0);
}

bool elf_image_store(const struct elf_image *image, const void *slot, uintptr_t value)
{
    uintptr_t address = (uintptr_t)slot;
    const ElfW(Phdr) *segment = segment_at(image, PT_LOAD, address);
    if (!segment || address % sizeof value != 0)
        return false;
    size_t page_size = (size_t)getpagesize();
    void *page = (void *)(address & -page_size);
    int protection = protection_at(image, segment, address, -page_size);
    bool is_protected = !(protection & PROT_WRITE);
    /* Other threads may be running code on the same page. */
    if (is_protected && mprotect(page, page_size, protection | PROT_WRITE) != 0)
        return false;
    __atomic_store_n((uintptr_t *)address, value, __ATOMIC_RELEASE);
    if (is_protected)
        mprotect(page, page_size, protection);
    return true;
}

static void begin_next_table(struct relocation_walk *walk)
{
    bool is_first = walk->tables_begun++ == 0;
    const ElfW(Rela) *table = elf_image_table(walk->image, is_first ? DT_RELA : DT_JMPREL);
    if (!table)
        return;
    walk->end =
        table + elf_image_number(walk->image, is_first ? DT_RELASZ : DT_PLTRELSZ) / sizeof *table;
    /* Relative relocations come first, are many, and name no symbol. */
    walk->next = table + (is_first ? elf_image_number(walk->image, DT_RELACOUNT) : 0);
}

const ElfW(Rela) * elf_image_next_address_slot(struct relocation_walk *walk)
{
    while (walk->next < walk->end || walk->tables_begun < 2) {
        if (walk->next >= walk->end)
            begin_next_table(walk);
        else if (arch_is_address_relocation(ELF64_R_TYPE(walk->next++->r_info)))
            return walk->next - 1;
    }
    return NULL;
}
