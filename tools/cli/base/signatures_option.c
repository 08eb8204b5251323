#include "cli/base/signatures_option.h"

#include <sys/stat.h>

#include "cli/base/option_rows.h"
#include "common/variables.h"
#include "finding/catalog.h"
#include "log/trial.h"
#include "signatures/signatures.h"
#include "signatures/stanzas.h"
#include "support/error.h"
#include "support/lists.h"

#define LARGEST_FILE_MIB 1

static char **folders;

const GOptionEntry signatures_option_entries[] = {
    {LIST_OPTION("signatures", 0, &folders)},
    {0},
};

static bool add_file(const char *path, GError **error)
{
    struct stat status;
    g_autofree char *text = NULL;
    gsize size = 0;
    if (stat(path, &status) == 0 &&
        (!S_ISREG(status.st_mode) || status.st_size > LARGEST_FILE_MIB << 20)) {
        FAIL(error, "%s cannot hold signatures: it must be a regular file of at most %d MiB", path,
             LARGEST_FILE_MIB);
        return false;
    }
    if (!g_file_get_contents(path, &text, &size, error))
        return false;
    if (!g_utf8_validate_len(text, size, NULL)) {
        FAIL(error, "%s is not UTF-8; save it in that encoding", path);
        return false;
    }
    g_autoptr(GPtrArray) read = stanzas_read(path, text, error);
    if (!read)
        return false;
    FOR_EACH(const struct signature *, signature, read) {
        if (!signature_compiles(signature, error))
            return false;
    }
    signatures_add(g_steal_pointer(&read));
    return true;
}

static bool add_folder(const char *folder, GError **error)
{
    g_autoptr(GDir) listing = g_dir_open(folder, 0, error);
    g_autoptr(GPtrArray) paths = LIST_OWNING(g_free);
    if (!listing) {
        g_prefix_error(error,
                       "cannot read the signatures of --signatures or " VARIABLE_SIGNATURES ": ");
        return false;
    }
    for (const char *name = NULL; (name = g_dir_read_name(listing));) {
        if (g_str_has_suffix(name, ".ini") && *name != '.')
            g_ptr_array_add(paths, g_build_filename(folder, name, NULL));
    }
    if (!paths->len)
        FAIL(error, "%s has no file of signatures; the name of such a file must end in .ini",
             folder);
    g_ptr_array_sort_with_data(paths, compare_listed_names, NULL);
    FOR_EACH(const char *, path, paths) {
        if (!add_file(path, error))
            return false;
    }
    return paths->len > 0;
}

static bool explains_known_rules(const struct signature *signature, GError **error)
{
    FOR_EACH(const struct wording *, rule, signature->explained_rules) {
        if (!rule_named(rule->text)) {
            FAIL(error, "%s:%u: no rule is named \"%s\"; cudatrace explain --rules lists them",
                 signature->file, rule->line, rule->text);
            return false;
        }
    }
    return true;
}

bool load_site_signatures(GError **error)
{
    const char *variable = g_getenv(VARIABLE_SIGNATURES);
    char *from_variable[] = {variable && *variable ? (char *)variable : NULL, NULL};
    char **chosen = folders ?: from_variable;
    for (char **folder = chosen; *folder; folder++) {
        if (!add_folder(*folder, error))
            return false;
    }
    if (!*chosen)
        return true;
    FOR_EACH(const struct signature *, signature, signatures()) {
        if (!signature->is_built_in &&
            !(explains_known_rules(signature, error) && signature_passes_trial(signature, error)))
            return false;
    }
    return true;
}
