/* What the linker could not find. */
#include <inttypes.h>

#include "common/function_table.h"
#include "common/path.h"
#include "cuda/products.h"
#include "rules/causes/library_packages.h"
#include "rules/log/loader.h"
#include "rules/log/rules.h"
#include "support/lists.h"
#include "support/text.h"
#include "survey/log_survey.h"
#include "system/loader_message.h"

static const char *link_file(const struct log_survey *survey, const char *name)
{
    g_autofree char *stem = g_strconcat("lib", name, ".", NULL);
    FOR_EACH(const char *, path, survey->link_files) {
        if (*name == ':' ? g_str_equal(path_file_name(path), name + 1)
                         : g_str_has_prefix(path_file_name(path), stem))
            return path;
    }
    return NULL;
}

static const struct field_list *versioned_copy(const struct log_survey *survey, const char *file)
{
    FOR_EACH(const struct field_list *, library, survey->installed) {
        if (sonames_share_stem(field_text(library, FIELD_soname, ""), file))
            return library;
    }
    return NULL;
}

static char *folder_word(const char *path)
{
    g_autofree char *folder = g_path_get_dirname(path);
    return text_shell_word(folder);
}

static void add_stub_fixes(const struct log_survey *survey, struct finding *finding,
                           const char *stub)
{
    g_autofree char *usual =
        g_build_filename(survey->toolkit ?: "/usr/local/cuda", "lib64/stubs/libcuda.so", NULL);
    g_autofree char *folder = folder_word(stub ?: usual);
    finding_add_fix(
        finding,
        "link with the toolkit's stubs: export LIBRARY_PATH=%s${LIBRARY_PATH:+:$LIBRARY_PATH}; "
        "never put them on LD_LIBRARY_PATH",
        folder);
    finding_add_fix(finding, "or, on a machine with the driver, link with -l:libcuda.so.1");
}

static void add_install_fixes(struct finding *finding, const char *file, unsigned release)
{
    g_autofree char *name = text_match(file, "^lib(.+?)(?:_static\\w*)?\\.(?:so|a)");
    const struct cuda_header *header = name ? cuda_header_of_library(name, release) : NULL;
    if (header && cuda_header_is_absent(header, release)) {
        finding_add_evidence(finding, "release", "%s", header->history);
        finding_add_fix(finding, "%s", header->fix);
    } else if (header) {
        finding_add_development_packages(finding, header, release);
        finding_add_fix(finding, "if the library is installed, give its folder with -L");
    } else {
        finding_add_fix(finding, "install the development package of that library, or give its "
                                 "folder with -L");
    }
}

static struct finding *create_for_link_name(const struct log_survey *survey, const char *name,
                                            const char *file, unsigned release)
{
    const char *found = link_file(survey, name);
    const struct field_list *copy = versioned_copy(survey, file);
    g_autofree char *plain = text_match(file, "^(.*?)(?:_static\\w*)?\\.(?:so|a)");
    g_autofree char *shared = g_strconcat(plain ?: file, ".so", NULL);
    const struct product *product = product_of(shared);
    g_autofree char *folder =
        found || copy ? folder_word(found ?: field_text(copy, FIELD_path, "")) : NULL;
    struct finding *finding = NULL;
    if (g_str_equal(name, "cuda")) {
        finding = finding_create(
            &rule_link_library_missing, SEVERITY_ERROR,
            "-lcuda needs libcuda.so, and the driver often comes only as libcuda.so.1");
        add_stub_fixes(survey, finding, found);
    } else if (found) {
        finding = finding_create(
            &rule_link_library_missing, SEVERITY_ERROR,
            "%s is there, but not in a folder that the linker searches for -l%s", found, name);
        finding_add_fix(
            finding,
            "give the linker -L%s, or: export LIBRARY_PATH=%s${LIBRARY_PATH:+:$LIBRARY_PATH}",
            folder, folder);
    } else if (copy) {
        finding = finding_create(&rule_link_library_missing, SEVERITY_ERROR,
                                 "-l%s needs %s, and only %s is installed", name, file,
                                 field_text(copy, FIELD_path, ""));
        g_autofree char *soname = text_shell_word(field_text(copy, FIELD_soname, ""));
        finding_add_fix(finding,
                        "link with -L%s -l:%s, or install the development package, which has the "
                        "name without a version",
                        folder, soname);
    } else {
        bool is_toolkits = product ? product->is_in_toolkit
                                   : g_str_equal(name, "cudadevrt") || g_str_equal(name, "culibos");
        finding = finding_create(&rule_link_library_missing, SEVERITY_ERROR,
                                 "the linker found no %s for -l%s", file, name);
        g_autofree char *toolkit = text_shell_word(survey->toolkit ?: "/usr/local/cuda");
        if (is_toolkits && !survey->is_here)
            finding_add_fix(
                finding,
                "give the linker the toolkit's libraries with -L%s/lib64, or in conda "
                "-L$CONDA_PREFIX/lib; the linker does not search LD_LIBRARY_PATH for -l",
                toolkit);
        add_install_fixes(finding, file, release);
    }
    return finding;
}

struct finding *log_missing_link_name(struct log_case *it, const struct clue *clue)
{
    const char *name = clue->parts[0];
    g_autofree char *file =
        *name == ':' ? g_strdup(name + 1)
                     : g_strdup_printf(
                           "lib%s.%s", name,
                           strstr(name, "_static") || g_str_equal(name, "cudadevrt") ? "a" : "so");
    struct finding *finding =
        create_for_link_name(it->survey, name, file, log_release(it->survey, clue));
    g_autoptr(GPtrArray) folders = command_values(clue->command, "-L");
    g_autoptr(GString) searched = g_string_new(NULL);
    FOR_EACH(const char *, folder, folders)
        text_append_item(searched, ", ", "%s", folder);
    if (searched->len)
        finding_add_evidence(finding, "searched", "%.400s, and the default folders", searched->str);
    finding_add_text(finding, "library", file);
    return finding;
}

struct finding *log_missing_need(struct log_case *it, const struct clue *clue)
{
    /* The linker only warns, and goes on if no symbol is missed. */
    if (!log_find(it->log, CLUE_UNDEFINED, NULL) && !log_find(it->log, CLUE_GAVE_UP, NULL))
        return NULL;
    g_autoptr(GPtrArray) problems = LIST_OWNING(field_list_destroy);
    g_autoptr(GPtrArray) needs = log_list(it->log, CLUE_MISSING_NEED);
    bool is_driver = g_str_equal(clue->parts[0], "libcuda.so.1");
    FOR_EACH(struct clue *, need, needs) {
        if (g_str_equal(need->parts[0], "libcuda.so.1") != is_driver)
            continue;
        g_ptr_array_add(problems, problem_unexamined("missing", need->parts[0], need->parts[1]));
        g_hash_table_add(it->explained, need);
    }
    struct finding *finding = NULL;
    if (is_driver) {
        finding = finding_create(
            &rule_link_library_missing, SEVERITY_ERROR,
            "%s needs the driver's libcuda.so.1, which the machine that links does not have",
            path_file_name(clue->parts[1]));
        finding_add_fix(finding, "link with -Wl,--allow-shlib-undefined, or add -lcuda with the "
                                 "toolkit's lib64/stubs on LIBRARY_PATH");
    } else {
        finding = log_finding_for_missing(it, problems, SEVERITY_ERROR);
        finding_add_evidence(finding, "linker",
                             "the linker looks for a library's dependencies in -rpath-link and "
                             "LD_LIBRARY_PATH, and not in -L");
    }
    uint64_t count = log_explain_kind(it, CLUE_UNDEFINED);
    if (count)
        finding_add_evidence(finding, "then",
                             "%" PRIu64 " undefined reference%s, because of the missing library",
                             count, text_plural(count));
    return finding;
}

/* The name that -l takes for a function of CUDA's, or NULL. */
static const char *library_with(const char *symbol)
{
    g_autofree char *start = g_strconcat(symbol, " ", NULL);
    for (int library = 0; library < CUDA_LIBRARY_COUNT; library++) {
        const char *name = library == CUDA_LIBRARY_CUPTI ? NULL : cuda_library_link_name(library);
        for (const char *row = function_table_rows(library); name && *row; row = next_row(row)) {
            if (g_str_has_prefix(row, start))
                return g_str_has_prefix(symbol, "cublasLt") ? "cublasLt" : name;
        }
    }
    return NULL;
}

struct finding *log_undefined(struct log_case *it, const struct clue *clue)
{
    const char *library = library_with(clue->parts[0]);
    if (!library)
        return NULL;
    g_autoptr(GPtrArray) linked = command_values(clue->command, "-l");
    bool is_named = g_ptr_array_find_with_equal_func(linked, library, g_str_equal, NULL);
    struct finding *finding = finding_create(
        &rule_library_not_linked, SEVERITY_ERROR, "%s is in lib%s, which %s", clue->parts[0],
        library, is_named ? "comes too early on the link line, or is too old" : "is not linked");
    finding->confidence = CONFIDENCE_LIKELY;
    finding_add_fix(finding,
                    "put -l%s after the files that use it; if it is there already, check that the "
                    "library is of the same release as the headers",
                    library);
    FOR_EACH(struct clue *, other, it->log->symptoms) {
        if (other->kind == CLUE_UNDEFINED && g_strcmp0(library_with(other->parts[0]), library) == 0)
            g_hash_table_add(it->explained, other);
    }
    return finding;
}
