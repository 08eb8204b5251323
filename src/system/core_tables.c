#include "system/core_tables.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/error.h"

#define MACHINE_CUDA 190
#define SMALLEST_ROW 8

static bool has_all_sections(const struct core_file *file)
{
    struct stat status;
    size_t count = 0;
    GElf_Shdr header;
    if (fstat(file->descriptor, &status) != 0 || elf_getshdrnum(file->elf, &count) != 0 ||
        count == 0)
        return false;
    /* Sections that overlap could make a small file very slow to read. */
    uint64_t room = (uint64_t)status.st_size;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
        if (!gelf_getshdr(section, &header) || header.sh_size > room ||
            header.sh_offset > (uint64_t)status.st_size - header.sh_size)
            return false;
        room -= header.sh_size;
    }
    return true;
}

/* NULL if there is none. */
static const char *find_defect(const struct core_file *file)
{
    GElf_Ehdr header;
    if (!gelf_getehdr(file->elf, &header))
        return "is cut short or damaged, so it cannot be read as a GPU core dump";
    if (header.e_type != ET_CORE)
        return "is a program, a library or device code, and not a trace or a GPU core dump";
    if (header.e_machine != MACHINE_CUDA)
        return "is a core dump of a process, and not of a GPU; gdb reads it";
    if (!has_all_sections(file))
        return "is a GPU core dump that is cut short; the process may have been killed while the "
               "driver wrote it";
    return NULL;
}

bool core_file_init(struct core_file *file, const char *path, GError **error)
{
    *file = (struct core_file){.descriptor = open(path, O_RDONLY | O_CLOEXEC)};
    if (file->descriptor < 0) {
        FAIL(error, "cannot read %s: %s", path, g_strerror(errno));
        return false;
    }
    elf_version(EV_CURRENT);
    file->elf = elf_begin(file->descriptor, ELF_C_READ_MMAP_PRIVATE, NULL);
    const char *defect = find_defect(file);
    if (defect)
        FAIL(error, "%s %s", path, defect);
    return !defect;
}

void core_file_deinit(struct core_file *file)
{
    elf_end(file->elf);
    if (file->descriptor >= 0)
        close(file->descriptor);
}

static GElf_Shdr header_of(Elf_Scn *table)
{
    GElf_Shdr header = {0};
    gelf_getshdr(table, &header);
    return header;
}

Elf_Scn *core_next_table(const struct core_file *file, enum core_table kind, Elf_Scn *previous)
{
    Elf_Scn *table = elf_nextscn(file->elf, previous);
    while (table && header_of(table).sh_type != SHT_LOUSER + kind)
        table = elf_nextscn(file->elf, table);
    return table;
}

static size_t row_count(Elf_Scn *table)
{
    GElf_Shdr header = header_of(table);
    return header.sh_entsize >= SMALLEST_ROW ? header.sh_size / header.sh_entsize : 0;
}

bool core_next_row(const struct core_file *file, enum core_table kind, struct core_row *row)
{
    for (row->index++; row->index >= row_count(row->table);) {
        *row = (struct core_row){core_next_table(file, kind, row->table), 0};
        if (!row->table)
            return false;
    }
    return true;
}

struct core_row core_owner(const struct core_file *file, struct core_row row)
{
    GElf_Shdr header = header_of(row.table);
    return (struct core_row){header.sh_link ? elf_getscn(file->elf, header.sh_link) : NULL,
                             header.sh_info};
}

Elf_Scn *core_table_of(const struct core_file *file, enum core_table kind, struct core_row owner)
{
    for (Elf_Scn *table = NULL; owner.table && (table = core_next_table(file, kind, table));) {
        if (core_is_same_row(core_owner(file, (struct core_row){table, 0}), owner))
            return table;
    }
    return NULL;
}

struct cursor core_bytes(Elf_Scn *table)
{
    Elf_Data *data = elf_rawdata(table, NULL);
    return data && data->d_buf ? (struct cursor){data->d_buf, data->d_size}
                               : (struct cursor){"", 0};
}

bool core_read(struct core_row row, void *value, size_t size)
{
    memset(value, 0, size);
    if (row.index >= row_count(row.table))
        return false;
    size_t stride = header_of(row.table).sh_entsize;
    struct cursor rows = core_bytes(row.table);
    struct cursor before;
    return cursor_take(&rows, row.index * stride, &before) &&
           cursor_read(&rows, value, MIN(size, stride));
}
