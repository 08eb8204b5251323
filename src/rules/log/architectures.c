/* An architecture that the toolkit lacks, or that lacks what the code uses. */
#include "cuda/releases.h"
#include "rules/causes/toolchain.h"
#include "rules/log/rules.h"
#include "survey/log_survey.h"

#define OLDEST_IN_EVERY_RECENT_RELEASE 75
#define NEWEST_BEFORE_CUDA_9 21

/* Of "90" or "9.0". */
static unsigned capability_in(const char *number)
{
    g_autoptr(GString) digits = g_string_new(number);
    g_string_replace(digits, ".", "", 0);
    return (unsigned)g_ascii_strtoull(digits->str, NULL, 10);
}

/* Suffixes began with sm_90a and sm_100f. */
static const char *valid_suffix(unsigned capability, const char *suffix)
{
    return capability < (*suffix == 'f' ? 100 : 90) ? "" : suffix;
}

static void add_spelling(struct finding *finding, unsigned capability, const char *suffix)
{
    finding_add_fix(finding, "write sm_%u%s, or compute_%u%s", capability, suffix, capability,
                    suffix);
}

/* NULL if it is spelled well, or if no spelling would help. */
static struct finding *create_misspelt(const struct clue *clue, unsigned capability)
{
    const char *suffix = valid_suffix(capability, clue->parts[1]);
    if ((!strchr(clue->parts[0], '.') && g_str_equal(suffix, clue->parts[1])) ||
        !release_span_of_architecture(capability, 0).last)
        return NULL;
    struct finding *finding =
        finding_create(&rule_gpu_unsupported, SEVERITY_ERROR, "there is no architecture sm_%s%s",
                       clue->parts[0], clue->parts[1]);
    add_spelling(finding, capability, suffix);
    return finding;
}

struct finding *log_misspelt_target(struct log_case *it, const struct clue *clue)
{
    (void)it;
    unsigned capability = capability_in(clue->parts[1]);
    struct finding *finding = finding_create(&rule_gpu_unsupported, SEVERITY_ERROR,
                                             "there is no architecture %s", clue->parts[0]);
    if (release_span_of_architecture(capability, 0).last)
        add_spelling(finding, capability, valid_suffix(capability, clue->parts[2]));
    else
        finding_add_fix(finding, "write one of the names that nvcc --list-gpu-code shows");
    return finding;
}

static bool is_too_old(unsigned capability, struct release_span span, unsigned release)
{
    if (!span.last)
        return capability >= 10 && capability <= NEWEST_BEFORE_CUDA_9;
    if (release && !release_span_has(span, release))
        return release > span.last;
    return capability < OLDEST_IN_EVERY_RECENT_RELEASE;
}

struct finding *log_architecture(struct log_case *it, const struct clue *clue)
{
    unsigned capability = capability_in(clue->parts[0]);
    struct finding *misspelt = create_misspelt(clue, capability);
    if (misspelt)
        return misspelt;
    unsigned release = log_release(it->survey, clue);
    struct release_span span = release_span_of_architecture(capability, *clue->parts[1]);
    g_autofree char *virtual = g_strconcat("compute_", clue->parts[0], NULL);
    g_autofree char *target = g_strconcat(strstr(clue->excerpt, virtual) ? "compute_" : "sm_",
                                          clue->parts[0], clue->parts[1], NULL);
    bool is_contradicted = release && release_span_has(span, release);
    const struct architecture_mismatch mismatch = {target, NULL, capability, span,
                                                   is_too_old(capability, span, release)};
    struct finding *finding = gpu_unsupported_create(&mismatch, SEVERITY_ERROR);
    finding_add_number(finding, "capability", capability);
    log_add_release(it, finding, clue);
    if (is_contradicted)
        finding_add_evidence(finding, "nvcc",
                             "that release supports this architecture, so the nvcc that ran is "
                             "from another toolkit");
    return finding;
}

struct finding *log_old_target(struct log_case *it, const struct clue *clue)
{
    struct finding *finding =
        clue->detail
            ? finding_create(&rule_target_too_old, SEVERITY_ERROR,
                             "the code uses %s, which %s lacks", clue->parts[0], clue->parts[1])
            : finding_create(&rule_target_too_old, SEVERITY_ERROR,
                             "the code uses %s, which needs %s, and is built for an older GPU",
                             clue->parts[0], clue->parts[1]);
    log_explain_kind(it, CLUE_OLD_TARGET);
    finding_add_fix(
        finding,
        "build only for architectures that have this feature, with -arch, CMAKE_CUDA_ARCHITECTURES "
        "or TORCH_CUDA_ARCH_LIST; some instructions need a suffix, as in sm_90a");
    finding_add_fix(finding, "or put that code under #if __CUDA_ARCH__");
    return finding;
}
