#include "system/elf_device_code.h"

#include <sys/mman.h>
#include <unistd.h>

#include "trace/cursor.h"

#define FATBIN_ALIGNMENT 8
#define MAX_PADDING 4096

static bool read_section(void *data, void *target, uint64_t address, size_t size)
{
    struct cursor section = *(const struct cursor *)data;
    struct cursor skipped;
    return cursor_take(&section, address, &skipped) && cursor_read(&section, target, size);
}

static void add_fatbins(struct device_code *code, struct cursor section)
{
    /* The headers are a few pages in a gigabyte, all of which the kernel would read ahead. */
    size_t lead = (uintptr_t)section.at % (size_t)getpagesize();
    madvise((char *)section.at - lead, section.left + lead, MADV_RANDOM);
    uint64_t word = 0;
    for (uint64_t at = 0, padding = 0;
         padding < MAX_PADDING && read_section(&section, &word, at, sizeof word);) {
        uint64_t size = word ? device_code_add(code, read_section, &section, at) : 0;
        if (size > section.left)
            break;
        padding = size ? 0 : padding + FATBIN_ALIGNMENT;
        at += size ? (size + FATBIN_ALIGNMENT - 1) / FATBIN_ALIGNMENT * FATBIN_ALIGNMENT
                   : FATBIN_ALIGNMENT;
    }
}

void elf_device_code(const struct elf_file *file, struct device_code *code)
{
    size_t names = 0;
    code->count = 0;
    if (elf_getshdrstrndx(file->elf, &names) != 0)
        return;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
        GElf_Shdr header;
        const char *name =
            gelf_getshdr(section, &header) ? elf_strptr(file->elf, names, header.sh_name) : NULL;
        const Elf_Data *data =
            g_strcmp0(name, ".nv_fatbin") == 0 ? elf_rawdata(section, NULL) : NULL;
        if (data && data->d_buf)
            add_fatbins(code, (struct cursor){data->d_buf, data->d_size});
    }
}
