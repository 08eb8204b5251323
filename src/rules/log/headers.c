/* A header that is missing, and a file that is none. */
#include "cuda/headers.h"
#include "common/environment.h"
#include "common/path.h"
#include "cuda/releases.h"
#include "rules/causes/include_path.h"
#include "rules/causes/library_packages.h"
#include "rules/log/rules.h"
#include "support/lists.h"
#include "support/text.h"
#include "survey/log_survey.h"

/* Only a command can show that the toolkit's headers were out of reach. */
static bool misses_toolkit(const struct clue *clue)
{
    return clue->command && !g_str_has_suffix(clue->parts[0], ".cu") &&
           !text_matches(clue->command,
                         "nvcc\\b|(-I|-isystem)[ =]?\\S*(cuda|nvidia)|@\\S|options-file",
                         G_REGEX_RAW | G_REGEX_CASELESS);
}

/* The log may show a checkout without showing the header in it. */
static char *vendored_copy(const struct log_case *it, const char *header)
{
    g_autofree char *top = text_match(header, "^(cub|thrust)/");
    FOR_EACH(const struct clue *, fact, it->log->facts) {
        if (top && fact->kind == CLUE_VENDORED && g_str_equal(fact->parts[1] + 1, top))
            return g_strconcat(fact->parts[0], fact->parts[1], NULL);
    }
    return NULL;
}

static struct finding *create_off_path(const char *header, const char *folder, bool is_sure)
{
    struct finding *finding = finding_create(&rule_header_not_on_path, SEVERITY_ERROR,
                                             "%s %s in %s, which is not on the include path",
                                             header, is_sure ? "is" : "should be", folder);
    g_autofree char *word = text_shell_word(folder);
    finding->confidence = is_sure ? CONFIDENCE_CERTAIN : CONFIDENCE_LIKELY;
    finding_add_text(finding, "folder", folder);
    finding_add_fix(finding, "give the compiler -I%s%s", word,
                    is_sure ? "" : ", and check that the folder is not an empty submodule");
    if (*folder == '/')
        finding_add_fix(finding, "or for one build: export CPATH=%s${CPATH:+:$CPATH}", word);
    return finding;
}

static struct finding *create_missing(const struct log_case *it, const struct clue *clue,
                                      const struct cuda_header *known, unsigned release)
{
    const char *header = clue->parts[1];
    struct finding *finding = NULL;
    if (!known) {
        finding =
            finding_create(&rule_header_not_installed, SEVERITY_ERROR,
                           "%s was not found on the include path; it is not a CUDA header", header);
        finding_add_fix(finding, "install the development package that has the header, fetch the "
                                 "project's submodules, or give the header's folder with -I");
    } else if (known->is_in_toolkit && misses_toolkit(clue) && !it->survey->is_here) {
        finding = finding_create(&rule_header_not_on_path, SEVERITY_ERROR,
                                 "%s is part of the CUDA toolkit, and the host compiler was not "
                                 "given the toolkit's include folder",
                                 header);
        finding->confidence = CONFIDENCE_LIKELY;
        g_autofree char *toolkit = text_shell_word(it->survey->toolkit ?: "/usr/local/cuda");
        finding_add_fix(
            finding, "give the compiler -I%s/include; in CMake, link the target with CUDA::cudart",
            toolkit);
    } else {
        finding = finding_create(&rule_header_not_installed, SEVERITY_ERROR,
                                 "%s is missing: %s's headers are not installed%s", header,
                                 known->product, known->is_in_toolkit ? " with this toolkit" : "");
        finding->confidence = it->survey->is_here ? CONFIDENCE_CERTAIN : CONFIDENCE_LIKELY;
        if (known->history && !release)
            finding_add_evidence(finding, "release", "the log does not give the CUDA version; %s",
                                 known->history);
        finding_add_development_packages(finding, known, release);
        if (!it->survey->is_here)
            finding_add_fix(finding, "if the header is installed, give its folder with -I");
    }
    return finding;
}

struct finding *log_missing_header(struct log_case *it, const struct clue *clue)
{
    const char *header = clue->parts[1];
    unsigned release = log_release(it->survey, clue);
    const struct cuda_header *known = cuda_header_find(header, release);
    const char *folder = g_hash_table_lookup(it->survey->headers, header);
    bool has_moved = cuda_header_is_absent(known, release);
    g_autofree char *vendored = folder || it->survey->is_here ? NULL : vendored_copy(it, header);
    struct finding *finding = NULL;
    if (folder || vendored) {
        finding = create_off_path(header, folder ?: vendored, folder != NULL);
    } else if (has_moved) {
        finding = finding_create(&rule_header_moved, SEVERITY_ERROR, "%s is not there: %s", header,
                                 known->history);
        finding_add_fix(finding, "%s", known->fix);
    } else {
        finding = create_missing(it, clue, known, release);
    }
    if (has_moved && (folder || vendored))
        finding_add_evidence(finding, "release", "%s", known->history);
    if (known && known->is_in_toolkit)
        log_add_release(it, finding, clue);
    finding_add_text(finding, "header", header);
    /* The rest of one library's headers are missing for the same reason. */
    FOR_EACH(struct clue *, other, it->log->symptoms) {
        if (other->kind == CLUE_MISSING_HEADER &&
            (known ? cuda_header_find(other->parts[1], release) == known
                   : g_str_equal(other->parts[1], header)))
            g_hash_table_add(it->explained, other);
    }
    return finding;
}

static const char *variable_with(const struct log_survey *survey, const char *folder)
{
    for (const char *name = NULL; (name = environment_next(FINDS_HEADERS, name));) {
        const char *value = g_hash_table_lookup(survey->variables, name);
        g_auto(GStrv) entries = g_strsplit(value ?: "", ":", -1);
        if (g_strv_contains((const char **)entries, folder) ||
            (value && is_program_folder(folder) &&
             text_matches(value, "\\$\\{?PATH\\b", G_REGEX_RAW)))
            return name;
    }
    return NULL;
}

struct finding *log_not_a_header(struct log_case *it, const struct clue *clue)
{
    const char *file = clue->parts[0];
    const char *name = path_file_name(file);
    g_autofree char *folder = g_path_get_dirname(file);
    log_explain_kind(it, CLUE_NOT_A_HEADER);
    if (strchr(name, '.')) {
        struct finding *finding =
            finding_create(&rule_not_a_header, SEVERITY_ERROR,
                           "%s is a binary file, and was compiled as source", file);
        finding_add_fix(
            finding,
            "give the file to the linker only; if the command has -x, put -x none before the file");
        return finding;
    }
    struct finding *finding =
        finding_create(&rule_not_a_header, SEVERITY_ERROR,
                       "#include <%s> found %s %s, because %s is on the include path", name,
                       is_program_folder(folder) ? "the program" : "the file", file, folder);
    const char *variable = variable_with(it->survey, folder);
    g_autoptr(GPtrArray) given = command_values(clue->command, "-I");
    finding_add_text(finding, "folder", folder);
    if (variable)
        finding_add_evidence(finding, "variable", "%s=%.300s", variable,
                             (char *)g_hash_table_lookup(it->survey->variables, variable));
    if (!is_program_folder(folder))
        finding_add_fix(finding,
                        "rename that file, or give its folder with -iquote in place of -I");
    else if (g_ptr_array_find_with_equal_func(given, folder, g_str_equal, NULL))
        finding_add_fix(finding, "remove -I%s from the compiler's flags", folder);
    else
        finding_add_include_fix(finding, variable, folder);
    return finding;
}
