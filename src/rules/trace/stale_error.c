#include "cuda/status.h"
#include "rules/evidence/evidence.h"
#include "rules/trace/detectors.h"

static void report(struct diagnosis *diagnosis, const struct site *site, struct reading reading)
{
    const struct process *process = diagnosis->process;
    const struct occurrence *failure = site_first(site);
    const char *name = failure->call.function->name;
    g_autofree char *status = status_describe(CUDA_LIBRARY_RUNTIME, site_result(site));
    g_autofree char *reader = place_describe(process, reading.read->details);
    g_autofree char *culprit = place_describe(process, failure->details);
    struct finding *finding =
        finding_create(&rule_stale_error, SEVERITY_ERROR,
                       "%s only read %s; it was left by %s in %s", reader, status, name, culprit);
    evidence_call(diagnosis, finding, "call", failure);
    if (status_find(CUDA_LIBRARY_RUNTIME, site_result(site))->meaning)
        finding_add_evidence(finding, "meaning", "%s",
                             status_find(CUDA_LIBRARY_RUNTIME, site_result(site))->meaning);
    evidence_failure(diagnosis, finding, failure);
    evidence_driver_log(diagnosis, finding, failure);
    evidence_reading(diagnosis, finding, site);
    finding_add_fix(finding,
                    "check the result of %s where it is called; if it is allowed to fail, call "
                    "cudaGetLastError "
                    "right there to clear the error",
                    name);
    if (status_find(CUDA_LIBRARY_RUNTIME, site_result(site))->fix)
        finding_add_fix(finding, "if it should not fail: %s",
                        status_find(CUDA_LIBRARY_RUNTIME, site_result(site))->fix);
    diagnosis_report(diagnosis, finding, failure->call.record.end);
}

void detect_stale_error(struct diagnosis *diagnosis)
{
    const struct process *process = diagnosis->process;
    FOR_EACH(const struct site *, site, process->sites) {
        /* A dead or unloaded context fails the reader's own calls too. */
        if (diagnosis_is_explained(diagnosis, site) || status_is_fatal(site_result(site)) ||
            site_result(site) == STATUS_UNLOADING)
            continue;
        if (site_was_misread(process, site))
            report(diagnosis, site, site_reading(process, site));
    }
}
