#include "rules/machine/engine_findings.h"

#include "rules/causes/plan_findings.h"
#include "support/text.h"

/* From 8.6 on, an engine can be built to run in later releases too. Its header does not show that.
 */
static bool may_run_in(const struct plan_facts *plan, const char *version)
{
    const unsigned *built = plan->header.version;
    g_autofree char *own = plan_version(plan);
    return (built[0] > 8 || (built[0] == 8 && built[1] >= 6)) && strverscmp(version, own) > 0;
}

static struct finding *for_no_comparison(const struct plan_facts *plan, const char *reason)
{
    g_autofree char *built = plan_version(plan);
    return built ? finding_create(&rule_tensorrt_engine_version, SEVERITY_NOTE,
                                  "%s needs TensorRT %s, and %s", plan->subject, built, reason)
                 : NULL;
}

/* NULL if some installed TensorRT is the plan's own. */
static struct finding *for_version(const struct plan_facts *plan, const GPtrArray *installed)
{
    const struct field_list *newest = NULL;
    bool has_vague_match = false;
    FOR_EACH(const struct field_list *, library, installed) {
        const char *version = field_text(library, FIELD_version, "");
        if (!*version ||
            !text_matches(field_text(library, FIELD_soname, ""), "^libnvinfer(_lean)?\\.so", 0))
            continue;
        if (!plan_differs_from(plan, version) && strchr(version, '.'))
            return NULL;
        has_vague_match |= !plan_differs_from(plan, version);
        if (!newest || strverscmp(version, field_text(newest, FIELD_version, "")) > 0)
            newest = library;
    }
    if (has_vague_match)
        return for_no_comparison(plan, "only the major version of the installed one is known");
    if (!newest)
        return for_no_comparison(plan, "no TensorRT was found here to compare with");
    const char *version = field_text(newest, FIELD_version, "");
    bool may_run = may_run_in(plan, version);
    struct finding *finding = finding_for_plan_version(plan, version, "installed",
                                                       may_run ? SEVERITY_WARNING : SEVERITY_ERROR);
    finding_add_evidence(finding, "installed", "%s", field_text(newest, FIELD_path, "?"));
    if (may_run)
        finding_add_evidence(finding, "note",
                             "it loads only if it was built with --versionCompatible");
    return finding;
}

void diagnose_engine(const struct plan_facts *plan, const GPtrArray *installed, GPtrArray *findings)
{
    struct finding *found[] = {finding_for_plan_file(plan, SEVERITY_ERROR),
                               for_version(plan, installed)};
    for (size_t i = 0; i < G_N_ELEMENTS(found); i++) {
        if (found[i])
            g_ptr_array_add(findings, found[i]);
    }
}
