#include "rules/log/loader.h"

#include "common/path.h"
#include "cuda/products.h"
#include "rules/causes/library_findings.h"
#include "rules/causes/library_missing.h"
#include "rules/causes/library_symbols.h"
#include "rules/log/rules.h"
#include "support/demangle.h"
#include "support/lists.h"
#include "support/text.h"
#include "system/dangling_links.h"
#include "system/loader_message.h"

#define REBUILD_EXTENSION "rebuild it with pip install --no-build-isolation --no-cache-dir"

/* A log that names its toolkit's release has said which version of each part it has. */
static struct field_list *toolkit_part(const struct log_survey *survey, const char *name)
{
    const struct product *product = product_of(name);
    const char *version = product && product->is_in_toolkit
                              ? soname_version_in_release(product, survey->release)
                              : NULL;
    if (survey->is_here || !version || !*soname_version(name) ||
        g_str_equal(version, soname_version(name)))
        return NULL;
    /* A few parts, such as NVRTC's builtins, have the minor version in their names too. */
    if (g_str_has_prefix(soname_version(name), version) &&
        soname_version(name)[strlen(version)] == '.')
        return NULL;
    FOR_EACH(const struct field_list *, library, survey->installed) {
        if (sonames_share_stem(field_text(library, FIELD_soname, ""), name))
            return NULL;
    }
    g_autofree char *stem = soname_stem(name);
    struct field_list *part = field_list_new(CUDATRACE_RECORD_INSTALLED);
    field_list_add(part, FIELD_soname, "%s.so.%s", stem, version);
    field_list_add(part, FIELD_path, "%s.so.%s, going by the toolkit of %s", stem, version,
                   survey->release_source);
    field_list_add(part, FIELD_release, "%u", survey->release);
    return part;
}

struct library_context log_libraries(const struct log_case *it, const GPtrArray *installed,
                                     enum severity severity)
{
    return (struct library_context){installed, it->survey->is_here, severity, false,
                                    it->survey->release};
}

struct finding *log_finding_for_missing(const struct log_case *it, const GPtrArray *problems,
                                        enum severity severity)
{
    g_autoptr(GPtrArray) parts = LIST_OWNING(field_list_destroy);
    g_autoptr(GPtrArray) installed = g_ptr_array_new();
    FOR_EACH(const struct field_list *, problem, problems) {
        struct field_list *part = toolkit_part(it->survey, field_text(problem, FIELD_name, ""));
        if (part)
            g_ptr_array_add(parts, part);
    }
    g_ptr_array_extend(installed, it->survey->installed, NULL, NULL);
    g_ptr_array_extend(installed, parts, NULL, NULL);
    struct library_context context = log_libraries(it, installed, severity);
    return finding_for_missing(&context, problems);
}

static struct finding *first_finding_of(const struct log_case *it, const GPtrArray *problems,
                                        enum severity severity)
{
    g_autoptr(GPtrArray) findings = LIST_OWNING(finding_destroy);
    struct library_context context = log_libraries(it, it->survey->installed, severity);
    library_findings(&context, problems, findings);
    return g_ptr_array_steal_index(findings, 0);
}

static bool is_driver(const struct clue *clue)
{
    return g_str_equal(clue->detail, "missing") &&
           g_str_equal(path_file_name(clue->parts[1]), "libcuda.so.1");
}

/* Frameworks warn of each library that they can do without, and fall back to the CPU without
 * others. */
static enum severity severity_of(const struct clue *clue)
{
    const struct product *product = product_of(clue->parts[1]);
    bool is_needed = is_driver(clue) ||
                     (product && !product->is_optional && !g_str_equal(product->key, "tensorrt"));
    if (!clue->is_in_warning || is_needed)
        return SEVERITY_ERROR;
    return product ? SEVERITY_WARNING : SEVERITY_NOTE;
}

/* The newest toolkit in the log's listings that has this soname, or NULL. */
static const char *listed_toolkit_with(const struct log_survey *survey, const char *name)
{
    struct release_span span = release_span_of_soname(name);
    const char *best = NULL;
    GHashTableIter iterator;
    void *folder = NULL;
    void *release = NULL;
    g_hash_table_iter_init(&iterator, survey->listed_toolkits);
    while (g_hash_table_iter_next(&iterator, &folder, &release)) {
        if (GPOINTER_TO_UINT(release) >= span.first && GPOINTER_TO_UINT(release) <= span.last) {
            best = folder;
            span.first = GPOINTER_TO_UINT(release);
        }
    }
    return best;
}

static struct field_list *problem_of_missing(const struct log_survey *survey,
                                             const struct clue *clue)
{
    const char *name = is_driver(clue) ? "libcuda.so.1" : clue->parts[1];
    struct field_list *problem = problem_unexamined("missing", name, clue->parts[0]);
    g_autoptr(GPtrArray) links = field_texts(survey->dangling_links, FIELD_link_name);
    g_autoptr(GPtrArray) targets = field_texts(survey->dangling_links, FIELD_target);
    for (guint i = 0; i < links->len; i++) {
        if (!strchr(name, '/') || g_str_has_prefix(name, links->pdata[i]))
            problem_add_link(problem, links->pdata[i], targets->pdata[i]);
    }
    const char *toolkit = listed_toolkit_with(survey, name);
    if (toolkit)
        field_list_add(problem, FIELD_better, "%s", toolkit);
    return problem;
}

static struct finding *judge_missing(struct log_case *it, const struct clue *clue)
{
    g_autoptr(GPtrArray) problems = LIST_OWNING(field_list_destroy);
    FOR_EACH(struct clue *, other, it->log->symptoms) {
        if (other->kind != CLUE_LOADER || !g_str_equal(other->detail, "missing") ||
            is_driver(other) != is_driver(clue) || severity_of(other) != severity_of(clue))
            continue;
        g_hash_table_add(it->explained, other);
        g_ptr_array_add(problems, problem_of_missing(it->survey, other));
    }
    return is_driver(clue) ? first_finding_of(it, problems, SEVERITY_ERROR)
                           : log_finding_for_missing(it, problems, severity_of(clue));
}

/* A wheel brings the very version that it needs, so another copy must have come first. */
static struct finding *create_shadowed(const struct log_case *it, const char *needer,
                                       const char *name, const char *lacking)
{
    struct finding *finding = library_shadowed_create(name, lacking, SEVERITY_ERROR);
    const char *path = g_hash_table_lookup(it->survey->variables, "LD_LIBRARY_PATH");
    finding->confidence = CONFIDENCE_LIKELY;
    finding_add_text(finding, "library", name);
    finding_add_evidence(finding, "wheel",
                         "%s is from a wheel, which comes with the right copy, but LD_LIBRARY_PATH "
                         "is searched first",
                         path_file_name(needer));
    if (path)
        finding_add_evidence(finding, "variable", "LD_LIBRARY_PATH=%.300s", path);
    finding_add_fix(finding,
                    "take the system's CUDA out of LD_LIBRARY_PATH, or unset the variable; if it "
                    "is not set, reinstall the wheels so that their versions agree");
    finding_add_fix(finding,
                    "to see both copies, run cudatrace deps on the machine that the log is from");
    return finding;
}

static struct finding *create_other_pytorch(const char *needer, const char *symbol)
{
    g_autofree char *name = demangle(symbol);
    g_autofree char *headline = name_for_headline(name);
    bool has_new_string = strstr(symbol, "__cxx11") != NULL;
    if (!has_new_string && !strstr(name, "std::string")) {
        struct finding *finding =
            finding_create(&rule_missing_symbol, SEVERITY_ERROR,
                           "%s was built against another PyTorch: this one lacks %s",
                           path_file_name(needer), headline);
        finding_add_fix(finding,
                        "install its wheel for this version of PyTorch, or " REBUILD_EXTENSION);
        return finding;
    }
    struct finding *finding =
        abi_mismatch_create(needer, "this PyTorch", has_new_string, SEVERITY_ERROR);
    finding->confidence = CONFIDENCE_LIKELY;
    finding_add_evidence(finding, "abi",
                         "this PyTorch lacks %s, and PyTorch changed to the new ABI in 2.6 and "
                         "2.7; CUDA plays no part",
                         headline);
    finding_add_fix(finding, "if torch._C._GLIBCXX_USE_CXX11_ABI shows that both use the same ABI, "
                             "the extension was built against another PyTorch: " REBUILD_EXTENSION);
    return finding;
}

static struct finding *judge_symbols(const struct log_case *it, const struct clue *clue)
{
    bool is_version = g_str_equal(clue->detail, "version");
    const char *needer = clue->parts[is_version ? 2 : 0];
    const char *name = clue->parts[is_version ? 0 : 1];
    const char *lacking = clue->parts[is_version ? 1 : 2];
    if (product_of(name) && strstr(needer, "-packages/") && !strstr(name, "-packages/"))
        return create_shadowed(it, needer, path_file_name(name), lacking);
    if (text_matches(lacking, "^_Z\\D*(3c10|2at|5torch|6caffe2)", G_REGEX_RAW))
        return create_other_pytorch(needer, lacking);
    g_autoptr(GPtrArray) problems = LIST_OWNING(field_list_destroy);
    g_ptr_array_add(problems, problem_unexamined("symbols", name, needer));
    if (is_version)
        field_list_add(problems->pdata[0], FIELD_version, "%s", lacking);
    else
        field_list_add(problems->pdata[0], FIELD_symbol, "%s", lacking);
    return first_finding_of(it, problems, severity_of(clue));
}

struct finding *log_loader(struct log_case *it, const struct clue *clue)
{
    const GPtrArray *examined = g_hash_table_lookup(it->survey->problems, clue);
    if (examined)
        return first_finding_of(it, examined, severity_of(clue));
    if (g_str_equal(clue->detail, "missing"))
        return judge_missing(it, clue);
    if (g_str_equal(clue->detail, "symbol") || g_str_equal(clue->detail, "version"))
        return judge_symbols(it, clue);
    g_autoptr(GPtrArray) problems = LIST_OWNING(field_list_destroy);
    g_ptr_array_add(problems, problem_unexamined("broken", clue->parts[1], clue->parts[0]));
    field_list_add(problems->pdata[0], FIELD_status, "%s", clue->detail);
    return first_finding_of(it, problems, severity_of(clue));
}
