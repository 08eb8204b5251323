/* CUDA shuts down as the process exits, and a destructor that runs later cannot accept that. */
#include "model/ending.h"
#include "rules/evidence/chain.h"
#include "rules/evidence/verdict.h"
#include "rules/trace/detectors.h"

static bool is_unloading(int status)
{
    return rule_has_status(&rule_call_after_unload, status);
}

static void finish(const struct process *process, struct finding *finding)
{
    g_autofree char *ending = process_describe_ending(process);
    finding_add_evidence(finding, "outcome",
                         "the program's own work was over, but then the process %s", ending);
    finding_add_fix(finding, "release CUDA resources before main returns, or let the destructor "
                             "accept cudaErrorCudartUnloading");
}

/* A static runtime gives its context back as it shuts down. CUPTI reports none of its later calls.
 */
static bool is_static_shutdown(const struct site *site)
{
    return function_is(site_function(site), "cuDevicePrimaryCtxRelease") ||
           function_is(site_function(site), "cuLibraryUnload");
}

static void report_unseen(struct diagnosis *diagnosis, const struct site *site,
                          const struct field_list *late_exit)
{
    struct finding *finding = finding_create(&rule_call_after_unload, SEVERITY_WARNING,
                                             "a destructor or an exit handler ended the process "
                                             "after a static CUDA runtime had shut down");
    finding->confidence = CONFIDENCE_LIKELY;
    if (late_exit)
        evidence_stack(diagnosis->process, finding, late_exit);
    finding_add_evidence(finding, "unseen",
                         "cudatrace cannot see a static runtime's calls during exit; build with "
                         "-cudart=shared, and the report names the call that failed");
    finish(diagnosis->process, finding);
    evidence_explain(diagnosis, site);
    diagnosis_report(diagnosis, finding, site->last);
}

static void report(struct diagnosis *diagnosis, const struct chain *chain)
{
    g_autofree char *subject = chain_subject(diagnosis->process, chain);
    struct finding *finding = finding_create(
        &rule_call_after_unload, SEVERITY_ERROR,
        "%s was called during exit, after CUDA had shut down, and that ended the process", subject);
    finding->confidence = CONFIDENCE_LIKELY;
    chain_add_evidence(diagnosis, finding, chain);
    finish(diagnosis->process, finding);
    chain_report(diagnosis, finding, chain);
}

void detect_call_after_unload(struct diagnosis *diagnosis)
{
    const struct process *process = diagnosis->process;
    g_autoptr(GPtrArray) late_exits = process_records(process, CUDATRACE_RECORD_LATE_EXIT);
    bool may_have_aborted = process_has_aborted(process) || process->outcome == OUTCOME_VANISHED;
    if (!may_have_aborted && late_exits->len == 0)
        return;
    struct chain last = {0};
    FOR_EACH(const struct site *, site, process->sites) {
        struct chain chain;
        if (chain_find(diagnosis, site, is_unloading, &chain) && !site_reads_last_error(site) &&
            !site_is_internal(process, site) && site_was_last_call(process, site) &&
            (!last.site || site->last > last.site->last))
            last = chain;
    }
    if (last.site && !is_static_shutdown(last.site))
        report(diagnosis, &last);
    else if (last.site && !process_has_object(process, "/site-packages/"))
        report_unseen(diagnosis, last.site, list_last(late_exits));
}
