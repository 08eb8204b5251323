#include "rules/library_findings.h"

#include "cuda/products.h"
#include "support/lists.h"
#include "support/text.h"

bool installed_suits(const struct field_list *library, const struct field_list *problem)
{
    static const char *const keys[] = {"class", "machine"};
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        uint64_t has = field_number(library, keys[i], 0);
        if (field_number(problem, keys[i], has) != has)
            return false;
    }
    const char *kind = field_text(library, "kind", "");
    return !g_str_equal(kind, "stub") && !g_str_equal(kind, "compat");
}

const struct field_list *installed_copy(const struct library_context *context,
                                        const struct field_list *problem, const char *soname)
{
    FOR_EACH(const struct field_list *, library, context->installed) {
        if (g_str_equal(field_text(library, "soname", ""), soname) &&
            installed_suits(library, problem))
            return library;
    }
    return NULL;
}

const struct field_list *installed_file(const GPtrArray *installed, const char *file)
{
    FOR_EACH(const struct field_list *, library, installed) {
        if (g_str_equal(field_text(library, "file", ""), file) ||
            g_str_equal(field_text(library, "path", ""), file))
            return library;
    }
    return NULL;
}

const char *version_of_file(const GPtrArray *installed, const char *file)
{
    return field_text(installed_file(installed, file), "version", soname_version(file));
}

char *export_line(const GPtrArray *paths)
{
    g_autoptr(GPtrArray) folders = LIST_OWNING(g_free);
    g_autoptr(GString) list = g_string_new(NULL);
    FOR_EACH(const char *, path, paths) {
        g_autofree char *folder = g_path_get_dirname(path);
        if (g_ptr_array_find_with_equal_func(folders, folder, g_str_equal, NULL))
            continue;
        text_append_item(list, ":", "%s", folder);
        g_ptr_array_add(folders, g_steal_pointer(&folder));
    }
    g_autofree char *word = text_shell_word(list->str);
    return g_strdup_printf("export LD_LIBRARY_PATH=%s${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}", word);
}

struct release_span span_of_sonames(const GPtrArray *sonames)
{
    struct release_span span = {0};
    /* The runtime's word comes first, should they disagree. */
    FOR_EACH(const char *, soname, sonames) {
        if (cuda_library_identify(soname).library == CUDA_LIBRARY_RUNTIME)
            release_span_narrow(&span, release_span_of_soname(soname));
    }
    FOR_EACH(const char *, soname, sonames)
        release_span_narrow(&span, release_span_of_soname(soname));
    return span;
}

void library_findings(const struct library_context *context, const GPtrArray *problems,
                      GPtrArray *findings)
{
    g_autoptr(GPtrArray) missing = g_ptr_array_new();
    g_autoptr(GHashTable) causes = g_hash_table_new(g_str_hash, g_str_equal);
    FOR_EACH(struct field_list *, problem, problems) {
        const char *kind = field_text(problem, "kind", "");
        /* One wrong library lets down everything that needs it. */
        const char *cause = field_text(problem, "file", field_text(problem, "needed_by", ""));
        if (g_str_equal(kind, "missing"))
            g_ptr_array_add(missing, problem);
        else if (g_hash_table_add(causes, (void *)cause))
            g_ptr_array_add(findings, g_str_equal(kind, "broken")
                                          ? finding_for_broken(context, problem)
                                          : finding_for_symbols(context, problem));
    }
    if (missing->len > 0)
        g_ptr_array_add(findings, finding_for_missing(context, missing));
}
