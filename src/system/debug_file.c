#include "system/debug_file.h"

#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <stdbool.h>
#include <stdlib.h>

#include "support/demangle.h"
#include "support/text.h"

struct debug_file {
    Dwfl *session;
    Dwfl_Module *module;
};

void source_place_destroy(struct source_place *place)
{
    g_free(place->function);
    g_free(place->file);
    g_free(place);
}

struct debug_file *debug_file_open(const char *path)
{
    static const Dwfl_Callbacks callbacks = {
        .find_elf = dwfl_build_id_find_elf,
        .find_debuginfo = dwfl_standard_find_debuginfo,
        .section_address = dwfl_offline_section_address,
    };
    /* Some distributions set this for everyone, and libdw would then go to the network. */
    g_unsetenv("DEBUGINFOD_URLS");
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return NULL;
    struct debug_file *file = g_new(struct debug_file, 1);
    file->session = dwfl_begin(&callbacks);
    file->module = dwfl_report_elf(file->session, path, path, -1, 0, true);
    dwfl_report_end(file->session, NULL, NULL);
    if (file->module)
        return file;
    debug_file_close(file);
    return NULL;
}

void debug_file_close(struct debug_file *file)
{
    if (!file)
        return;
    dwfl_end(file->session);
    g_free(file);
}

char *debug_file_build_id(const struct debug_file *file)
{
    const unsigned char *bytes = NULL;
    GElf_Addr address = 0;
    int size = dwfl_module_build_id(file->module, &bytes, &address);
    GString *id = g_string_new(NULL);
    for (int i = 0; i < size; i++)
        g_string_append_printf(id, "%02x", bytes[i]);
    return g_string_free(id, FALSE);
}

static struct source_place *add_place(GPtrArray *places, const char *function, const char *file,
                                      int line)
{
    struct source_place *place = g_new0(struct source_place, 1);
    if (function) {
        g_autofree char *unversioned = g_strndup(function, strcspn(function, "@"));
        g_autofree char *readable = demangle(unversioned);
        place->function = text_clean(readable, -1);
    }
    place->file = file ? text_clean(file, -1) : NULL;
    place->line = line;
    g_ptr_array_add(places, place);
    return place;
}

/* The nearest symbol of a stripped library can be far from the address, and mislead. */
static const char *symbol_at(Dwfl_Module *module, uint64_t address, uint64_t *variable_size)
{
    GElf_Off offset = 0;
    GElf_Sym symbol;
    const char *name = dwfl_module_addrinfo(module, address, &offset, &symbol, NULL, NULL, NULL);
    if (!name || offset >= symbol.st_size)
        return NULL;
    if (offset == 0 && GELF_ST_TYPE(symbol.st_info) == STT_OBJECT)
        *variable_size = symbol.st_size;
    return name;
}

/* dwfl_module_addrdie needs an index that clang does not write. */
static Dwarf_Die *unit_at(Dwfl_Module *module, uint64_t address, Dwarf_Addr *bias)
{
    Dwarf_Die *unit = NULL;
    while ((unit = dwfl_module_nextcu(module, unit, bias))) {
        if (dwarf_haspc(unit, address - *bias) > 0)
            break;
    }
    return unit;
}

static const char *name_of(Dwarf_Die *function)
{
    Dwarf_Attribute attribute;
    const char *name =
        dwarf_formstring(dwarf_attr_integrate(function, DW_AT_linkage_name, &attribute));
    return name ? name : dwarf_diename(function);
}

static void find_call_site(Dwarf_Die *unit, Dwarf_Die *inlined, const char **file, int *line)
{
    Dwarf_Attribute attribute;
    Dwarf_Word number = 0;
    Dwarf_Files *files = NULL;
    bool has_file =
        dwarf_formudata(dwarf_attr(inlined, DW_AT_call_file, &attribute), &number) == 0 &&
        dwarf_getsrcfiles(unit, &files, NULL) == 0;
    *file = has_file ? dwarf_filesrc(files, number, NULL, NULL) : NULL;
    *line = dwarf_formudata(dwarf_attr(inlined, DW_AT_call_line, &attribute), &number) == 0
                ? (int)number
                : 0;
}

/* Leaves `file` and `line` at the place in the function that was not inlined. */
static void add_inlined(Dwarf_Die *unit, Dwarf_Addr address, GPtrArray *places, const char **file,
                        int *line)
{
    Dwarf_Die *innermost = NULL;
    Dwarf_Die *scopes = NULL;
    int count = dwarf_getscopes(unit, address, &innermost) > 0
                    ? dwarf_getscopes_die(innermost, &scopes)
                    : 0;
    for (int i = 0; i < count && dwarf_tag(&scopes[i]) != DW_TAG_subprogram; i++) {
        if (dwarf_tag(&scopes[i]) != DW_TAG_inlined_subroutine)
            continue;
        add_place(places, name_of(&scopes[i]), *file, *line);
        find_call_site(unit, &scopes[i], file, line);
    }
    free(scopes);
    free(innermost);
}

void debug_file_lookup(struct debug_file *file, uint64_t address, GPtrArray *places)
{
    const char *source = NULL;
    int line = 0;
    Dwarf_Addr bias = 0;
    Dwarf_Die *unit = unit_at(file->module, address, &bias);
    Dwarf_Line *row = unit ? dwarf_getsrc_die(unit, address - bias) : NULL;
    if (row) {
        source = dwarf_linesrc(row, NULL, NULL);
        dwarf_lineno(row, &line);
        add_inlined(unit, address - bias, places, &source, &line);
    }
    uint64_t variable_size = 0;
    const char *symbol = symbol_at(file->module, address, &variable_size);
    if (symbol || source)
        add_place(places, symbol, source, line)->size = variable_size;
}
