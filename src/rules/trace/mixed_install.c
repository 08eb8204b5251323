/* Parts of one product from two installs: as the cause of its failures, and else as a risk. */
#include "rules/causes/mixed_install.h"

#include "model/ending.h"
#include "model/sites.h"
#include "rules/evidence/evidence.h"
#include "rules/evidence/verdict.h"
#include "rules/trace/detectors.h"

static GPtrArray *cuda_files(const struct process *process, uint64_t until)
{
    GPtrArray *files = g_ptr_array_new();
    FOR_EACH(const struct object *, object, process->objects) {
        if (object->name.library != CUDA_LIBRARY_NONE && object->loaded <= until)
            g_ptr_array_add(files, (void *)object_file(object));
    }
    return files;
}

/* After a fault, a lack of memory or a driver that did not start, any library fails. */
static bool has_earlier_cause(const struct diagnosis *diagnosis, uint64_t ticks)
{
    FOR_EACH(const struct finding *, finding, diagnosis->findings) {
        if (finding->severity == SEVERITY_ERROR && finding->rule != &rule_mixed_install &&
            g_ptr_array_find(finding->processes, diagnosis->process, NULL) &&
            finding->first_time <= process_unix_time(diagnosis->process, ticks))
            return true;
    }
    return false;
}

/* NULL unless the library was mixed at that time, and nothing else had gone wrong. */
static struct finding *create_cause(const struct diagnosis *diagnosis, enum cuda_library library,
                                    enum severity severity, uint64_t ticks)
{
    struct library_context context = diagnosis_libraries(diagnosis, severity);
    g_autoptr(GPtrArray) files = cuda_files(diagnosis->process, ticks);
    return cuda_library_is_high_level(library) && !has_earlier_cause(diagnosis, ticks)
               ? finding_for_mixed_library(&context, files, library)
               : NULL;
}

static bool may_follow_from_mixture(const struct diagnosis *diagnosis, const struct site *site,
                                    enum severity *severity)
{
    const struct process *process = diagnosis->process;
    const struct occurrence *inner = occurrence_inner(process, site_first(site));
    int inner_result = inner ? site_result(inner->site) : 0;
    return !diagnosis_is_explained(diagnosis, site) && site_is_outermost(site) &&
           mixed_install_may_cause(site_function(site)->library,
                                   site_first(site)->call.record.result) &&
           inner_result != STATUS_OUT_OF_MEMORY && !status_stops_cuda(inner_result) &&
           site_matters(diagnosis->run, process, site, severity) && *severity > SEVERITY_NOTE;
}

static void blame_for_failure(struct diagnosis *diagnosis, const struct site *site,
                              enum severity severity)
{
    const struct occurrence *failure = site_telling(diagnosis->process, site);
    uint64_t ticks = failure->call.record.end;
    struct finding *finding =
        create_cause(diagnosis, site_function(site)->library, severity, ticks);
    if (!finding)
        return;
    evidence_call(diagnosis, finding, "call", failure);
    evidence_failure(diagnosis, finding, failure);
    evidence_outcome(diagnosis, finding, site);
    evidence_explain(diagnosis, site);
    diagnosis_report(diagnosis, finding, ticks);
}

static void blame_for_crash(struct diagnosis *diagnosis, const struct unfinished_call *call)
{
    const struct process *process = diagnosis->process;
    struct finding *finding =
        create_cause(diagnosis, call->function->library, SEVERITY_ERROR, process->last_seen);
    if (!finding)
        return;
    g_autofree char *ending = process_describe_ending(process);
    g_autofree char *place = place_of_unfinished(process, call);
    finding_add_evidence(finding, "outcome", "the process %s inside %s", ending,
                         call->function->name);
    if (place)
        finding_add_evidence(finding, "from", "%s", place);
    finding_add_text(finding, "function", call->function->name);
    diagnosis_explain(diagnosis, call);
    diagnosis_report(diagnosis, finding, process->last_seen);
}

void detect_failure_of_mixed_install(struct diagnosis *diagnosis)
{
    const struct process *process = diagnosis->process;
    FOR_EACH(const struct site *, site, process->sites) {
        enum severity severity = SEVERITY_NOTE;
        if (may_follow_from_mixture(diagnosis, site, &severity))
            blame_for_failure(diagnosis, site, severity);
    }
    FOR_EACH(const struct unfinished_call *, call, process->unfinished) {
        if (process_has_crashed(process) && call->depth == 0 &&
            !diagnosis_is_explained(diagnosis, call))
            blame_for_crash(diagnosis, call);
    }
}

static bool was_blamed(const struct diagnosis *diagnosis, const struct finding *mixture)
{
    FOR_EACH(const struct finding *, finding, diagnosis->findings) {
        if (g_str_equal(finding->title, mixture->title) && *finding_text_fact(finding, "function"))
            return true;
    }
    return false;
}

void detect_mixed_install(struct diagnosis *diagnosis)
{
    const struct process *process = diagnosis->process;
    bool has_failed = process->outcome == OUTCOME_FAILED &&
                      findings_count(diagnosis->findings, SEVERITY_ERROR) == 0;
    struct library_context context =
        diagnosis_libraries(diagnosis, has_failed ? SEVERITY_ERROR : SEVERITY_WARNING);
    g_autoptr(GPtrArray) files = cuda_files(process, UINT64_MAX);
    g_autoptr(GPtrArray) findings = g_ptr_array_new();
    FOR_EACH(const struct object *, object, process->objects) {
        struct finding *link = finding_for_wrong_link(
            object->path, field_text(object->fields, FIELD_soname, ""), context.severity);
        if (link)
            g_ptr_array_add(findings, link);
    }
    findings_for_mixed(&context, files, findings);
    FOR_EACH(struct finding *, finding, findings) {
        if (was_blamed(diagnosis, finding))
            finding_destroy(finding);
        else
            diagnosis_report(diagnosis, finding, process->header.start_ticks);
    }
}
