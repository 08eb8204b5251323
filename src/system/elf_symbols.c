#include "system/elf_symbols.h"

#define VERSION_INDEX_MASK 0x7fff
#define MAX_VERSIONS 32768

static void add_version(struct elf_symbols *symbols, unsigned index, struct elf_version version)
{
    if (version.name)
        g_hash_table_insert(symbols->versions, GUINT_TO_POINTER(index & VERSION_INDEX_MASK),
                            g_memdup2(&version, sizeof version));
}

static void read_definitions(struct elf_symbols *symbols, Elf_Data *data, size_t strings)
{
    GElf_Verdef entry = {.vd_next = 1};
    GElf_Verdaux name;
    for (unsigned at = 0, count = 0;
         entry.vd_next && count < MAX_VERSIONS && gelf_getverdef(data, (int)at, &entry); count++) {
        if (!(entry.vd_flags & VER_FLG_BASE) &&
            gelf_getverdaux(data, (int)(at + entry.vd_aux), &name))
            add_version(
                symbols, entry.vd_ndx,
                (struct elf_version){.name = elf_strptr(symbols->elf, strings, name.vda_name)});
        at += entry.vd_next;
    }
}

static void read_needs(struct elf_symbols *symbols, Elf_Data *data, size_t strings)
{
    GElf_Verneed entry = {.vn_next = 1};
    for (unsigned at = 0, count = 0;
         entry.vn_next && count++ < MAX_VERSIONS && gelf_getverneed(data, (int)at, &entry);
         at += entry.vn_next) {
        const char *library = elf_strptr(symbols->elf, strings, entry.vn_file);
        GElf_Vernaux need = {.vna_next = 1};
        for (unsigned item = at + entry.vn_aux;
             library && need.vna_next && count++ < MAX_VERSIONS &&
             gelf_getvernaux(data, (int)item, &need);
             item += need.vna_next)
            add_version(symbols, need.vna_other,
                        (struct elf_version){elf_strptr(symbols->elf, strings, need.vna_name),
                                             library, need.vna_flags & VER_FLG_WEAK});
    }
}

void elf_symbols_init(struct elf_symbols *symbols, const struct elf_file *file)
{
    *symbols = (struct elf_symbols){.elf = file->elf,
                                    .versions = g_hash_table_new_full(NULL, NULL, NULL, g_free)};
    GElf_Shdr header;
    for (Elf_Scn *section = NULL;
         (section = elf_nextscn(file->elf, section)) && gelf_getshdr(section, &header);) {
        if (header.sh_type == SHT_DYNSYM) {
            symbols->symbols = elf_getdata(section, NULL);
            symbols->strings = header.sh_link;
        } else if (header.sh_type == SHT_GNU_versym) {
            symbols->indexes = elf_getdata(section, NULL);
        } else if (header.sh_type == SHT_GNU_verdef) {
            read_definitions(symbols, elf_getdata(section, NULL), header.sh_link);
        } else if (header.sh_type == SHT_GNU_verneed) {
            read_needs(symbols, elf_getdata(section, NULL), header.sh_link);
        }
    }
}

void elf_symbols_deinit(struct elf_symbols *symbols)
{
    g_hash_table_unref(symbols->versions);
}

bool elf_symbols_next(struct elf_symbols *symbols, struct elf_symbol *symbol)
{
    GElf_Sym entry;
    while (gelf_getsym(symbols->symbols, symbols->next++, &entry)) {
        const char *name = elf_strptr(symbols->elf, symbols->strings, entry.st_name);
        if (!name || !*name || GELF_ST_BIND(entry.st_info) == STB_LOCAL)
            continue;
        GElf_Versym index = 0;
        gelf_getversym(symbols->indexes, symbols->next - 1, &index);
        *symbol = (struct elf_symbol){
            name,
            g_hash_table_lookup(symbols->versions, GUINT_TO_POINTER(index & VERSION_INDEX_MASK)),
            entry.st_shndx != SHN_UNDEF, GELF_ST_BIND(entry.st_info) == STB_WEAK};
        return true;
    }
    return false;
}

bool elf_symbols_accept_version(const struct elf_symbols *symbols, const char *version)
{
    GHashTableIter iterator;
    const struct elf_version *each = NULL;
    bool defines_any = false;
    g_hash_table_iter_init(&iterator, symbols->versions);
    while (g_hash_table_iter_next(&iterator, NULL, (void **)&each)) {
        if (!each->library && g_str_equal(each->name, version))
            return true;
        defines_any |= !each->library;
    }
    return !defines_any;
}

bool elf_file_provides(const struct elf_file *file, const char *name, const char *version)
{
    struct elf_symbols symbols;
    struct elf_symbol symbol;
    elf_symbols_init(&symbols, file);
    bool has_version =
        symbols.symbols && (!version || elf_symbols_accept_version(&symbols, version));
    bool has_name = !name;
    while (has_version && !has_name && elf_symbols_next(&symbols, &symbol))
        has_name = symbol.is_defined && g_str_equal(symbol.name, name);
    elf_symbols_deinit(&symbols);
    return has_version && has_name;
}
