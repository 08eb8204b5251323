/* A toolkit and a host compiler that are missing, or do not belong together. */
#include <inttypes.h>

#include "common/path.h"
#include "cuda/releases.h"
#include "rules/causes/toolchain.h"
#include "rules/log/rules.h"
#include "support/lists.h"
#include "support/text.h"
#include "survey/log_survey.h"

static unsigned number_in(const char *text)
{
    return text ? (unsigned)g_ascii_strtoull(text, NULL, 10) : 0;
}

/* The newest that is installed, up to a version. */
static const char *compiler_up_to(const struct log_survey *survey, const char *name, unsigned limit)
{
    const char *best = NULL;
    FOR_EACH(const char *, path, survey->compilers) {
        unsigned version = number_in(strrchr(path, '-') + 1);
        if (g_str_has_prefix(path_file_name(path), name) && version <= limit &&
            (!best || version > number_in(strrchr(best, '-') + 1)))
            best = path;
    }
    return best;
}

static void add_compiler_fixes(const struct log_case *it, struct finding *finding, const char *name,
                               unsigned limit)
{
    host_compiler_add_fixes(finding, name, limit,
                            limit ? compiler_up_to(it->survey, name, limit) : NULL);
}

struct finding *log_compiler_rejected(struct log_case *it, const struct clue *clue)
{
    bool is_gcc = g_str_equal(clue->detail, "gcc");
    unsigned limit = number_in(clue->parts[0]);
    /* For clang, the message names the first version that is refused. */
    if (!is_gcc && limit > 0)
        limit--;
    const struct clue *version = is_gcc ? log_find(it->log, CLUE_GCC_VERSION, NULL) : NULL;
    bool shows_version = version && number_in(version->parts[0]) > limit;
    const struct compiler_mismatch mismatch = {log_release(it->survey, clue), clue->detail, limit,
                                               shows_version ? version->parts[0] : NULL};
    struct finding *finding = host_compiler_create(&mismatch, SEVERITY_ERROR);
    if (shows_version)
        finding_add_evidence(finding, "compiler", "gcc %s, from line %" PRIu64, version->parts[0],
                             version->line);
    if (limit)
        finding_add_number(finding, "limit", limit);
    log_add_release(it, finding, clue);
    log_explain_kind(it, CLUE_COMPILER_REJECTED);
    log_explain_kind(it, CLUE_UNPARSED_HEADER);
    add_compiler_fixes(it, finding, is_gcc ? "g++" : "clang++", limit);
    return finding;
}

struct finding *log_unparsed_header(struct log_case *it, const struct clue *clue)
{
    g_autofree char *gcc = text_match(clue->parts[0], "/(?:c\\+\\+|gcc/[^/]+)/(\\d+)");
    if (log_find(it->log, CLUE_UNPARSED_HEADER, NULL)->detail && gcc &&
        number_in(gcc) <= release_newest_gcc(log_release(it->survey, clue)))
        return NULL;
    struct finding *finding =
        finding_create(&rule_host_compiler_unsupported, SEVERITY_ERROR,
                       "nvcc cannot parse the headers of %s%s, which are too new for it",
                       gcc ? "gcc " : "this system's C library", gcc ?: "");
    finding->confidence = CONFIDENCE_LIKELY;
    finding_add_evidence(finding, "header", "%s is a system header, and not your code",
                         clue->parts[0]);
    log_add_release(it, finding, clue);
    log_explain_kind(it, CLUE_UNPARSED_HEADER);
    if (gcc)
        add_compiler_fixes(it, finding, "g++", MAX(number_in(gcc), 1) - 1);
    else
        finding_add_fix(finding, "build with a newer CUDA toolkit, or with an older gcc and glibc, "
                                 "as in a container whose system is as old as the toolkit");
    if (clue->detail)
        finding_add_fix(finding, "if only one file fails, look before its #include for a missing "
                                 "semicolon, or a macro with a common name");
    return finding;
}

struct finding *log_no_toolkit(struct log_case *it, const struct clue *clue)
{
    (void)clue;
    const char *toolkit = it->survey->is_here && it->survey->release ? it->survey->toolkit : NULL;
    g_autofree char *word = text_shell_word(toolkit ?: "/usr/local/cuda");
    struct finding *finding =
        finding_create(&rule_toolkit_not_found, SEVERITY_ERROR, "the build did not find nvcc%s%s",
                       toolkit ? ", which is in " : "", toolkit ?: "");
    log_explain_kind(it, CLUE_NO_TOOLKIT);
    finding_add_fix(finding, "%sexport CUDA_HOME=%s; export PATH=\"$CUDA_HOME/bin:$PATH\"",
                    toolkit ? "" : "if a toolkit is installed, say where, as in: ", word);
    if (!toolkit)
        finding_add_fix(finding, "or install a toolkit: the driver, PyTorch's wheels and NVIDIA's "
                                 "runtime images have no nvcc, but NVIDIA's devel images do");
    return finding;
}

struct finding *log_not_as_cuda(struct log_case *it, const struct clue *clue)
{
    const char *file = path_file_name(clue->parts[0]);
    struct finding *finding =
        finding_create(&rule_not_compiled_as_cuda, SEVERITY_ERROR,
                       "%s has CUDA code, and was compiled as plain C or C++, which has no %s",
                       file, clue->parts[1]);
    log_explain_kind(it, CLUE_NOT_AS_CUDA);
    if (text_matches(file, "\\.(cu)?h(pp|h)?$", 0))
        finding_add_fix(finding, "include it from .cu files only, or put its device code inside "
                                 "#ifdef __CUDACC__");
    else
        finding_add_fix(finding, "compile it with nvcc, and name it .cu or pass -x cu; in CMake, "
                                 "enable the language CUDA");
    return finding;
}

struct finding *log_framework_mismatch(struct log_case *it, const struct clue *clue)
{
    const struct clue *framework = log_find(it->log, CLUE_FRAMEWORK_RELEASE, NULL);
    unsigned release = log_release(it->survey, clue);
    g_autofree char *logged =
        release ? g_strdup_printf("%u.%u", RELEASE_MAJOR(release), RELEASE_MINOR(release)) : NULL;
    const char *own = *clue->parts[0] ? clue->parts[0] : logged;
    const char *wanted = framework ? framework->parts[0] : NULL;
    struct finding *finding = finding_create(&rule_framework_mismatch, SEVERITY_ERROR,
                                             "nvcc is from %s%s, but PyTorch was built with %s%s",
                                             own ? "CUDA " : "one release of CUDA", own ?: "",
                                             wanted ? "CUDA " : "another", wanted ?: "");
    if (own)
        finding_add_text(finding, "toolkit", own);
    if (wanted)
        finding_add_text(finding, "built_for", wanted);
    if (log_find(it->log, CLUE_ISOLATED_BUILD, NULL)) {
        finding_add_evidence(finding, "pytorch",
                             "this is not the PyTorch that you installed: pip fetched another into "
                             "an isolated build environment");
        finding_add_fix(finding, "build against your own PyTorch, by adding --no-build-isolation "
                                 "to the pip install command");
    }
    log_explain_kind(it, CLUE_FRAMEWORK_MISMATCH);
    finding_add_fix(finding,
                    "set CUDA_HOME to a toolkit of %s%s, or install a PyTorch that was built for "
                    "nvcc's release",
                    wanted ? "CUDA " : "torch.version.cuda", wanted ?: "");
    return finding;
}

static struct finding *create_mixed(const struct log_case *it, const char *how)
{
    struct finding *finding =
        toolkit_mixed_create(how, it->survey->toolkit, it->survey->release, SEVERITY_ERROR);
    finding_add_fix(finding, "cudatrace doctor shows which toolkits are installed");
    return finding;
}

struct finding *log_ptx_version(struct log_case *it, const struct clue *clue)
{
    g_autofree char *how =
        g_strdup_printf("its front end wrote PTX %s, and ptxas reads only up to %s", clue->parts[0],
                        clue->parts[1]);
    struct finding *finding = create_mixed(it, how);
    finding_add_evidence(finding, "driver", "the driver is not the cause");
    log_explain_kind(it, CLUE_PTX_VERSION);
    return finding;
}

struct finding *log_mixed_toolkit(struct log_case *it, const struct clue *clue)
{
    g_autofree char *how = g_strdup_printf("%s are from different releases", clue->detail);
    return create_mixed(it, how);
}
