/* The dynamic symbols of an ELF file, and their versions. A file with no sections shows none. */
#pragma once

#include "system/elf_file.h"

struct elf_version {
    const char *name;
    const char *library; /* the soname that must define it; NULL for one that this file defines */
    bool is_weak;
};

struct elf_symbol {
    const char *name;
    const struct elf_version *version; /* NULL if it has none */
    bool is_defined;
    bool is_weak;
};

struct elf_symbols {
    Elf *elf;
    Elf_Data *symbols;
    Elf_Data *indexes;
    size_t strings;
    int next;
    GHashTable *versions; /* index -> struct elf_version */
};

void elf_symbols_init(struct elf_symbols *symbols, const struct elf_file *file);
void elf_symbols_deinit(struct elf_symbols *symbols);

/* Gives each global symbol in turn. Its version lasts as long as `symbols`. */
bool elf_symbols_next(struct elf_symbols *symbols, struct elf_symbol *symbol);

/* Whether the file defines this version, or defines none, in which case the loader accepts any. */
bool elf_symbols_accept_version(const struct elf_symbols *symbols, const char *version);

/* Whether the file defines `name`, or the version `version` if `name` is NULL. */
bool elf_file_provides(const struct elf_file *file, const char *name, const char *version);
