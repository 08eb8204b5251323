/* Any failure that matters and that no other rule has explained. */
#include "cuda/argument_rules.h"
#include "cuda/status.h"
#include "model/sites.h"
#include "rules/causes/messages.h"
#include "rules/causes/status.h"
#include "rules/evidence/bad_operands.h"
#include "rules/evidence/catching.h"
#include "rules/evidence/evidence.h"
#include "rules/evidence/verdict.h"
#include "rules/trace/detectors.h"

static void add_inner(const struct diagnosis *diagnosis, struct finding *finding,
                      const struct occurrence *failure)
{
    const struct occurrence *inner = occurrence_inner(diagnosis->process, failure);
    if (!inner || site_is_routine_question(inner->site) || site_reads_last_error(inner->site) ||
        !call_may_pass_failure_on(&failure->call))
        return;
    g_autofree char *status =
        status_describe(inner->call.function->library, inner->call.record.result);
    finding_add_evidence(finding, "inside", "%s returned %s", inner->call.function->name, status);
}

static void add_consequences(struct diagnosis *diagnosis, struct finding *finding,
                             const struct site *site)
{
    int result = site_result(site);
    if (site_is_start_up(diagnosis->process, site) || result == STATUS_NOT_INITIALIZED ||
        result == STATUS_CAPTURE_INVALIDATED)
        evidence_repeats(diagnosis, finding, site, result);
}

/* NULL unless a signature knows the library's own reason, or the driver's. */
static struct finding *finding_for_reasons(const struct diagnosis *diagnosis,
                                           const struct occurrence *failure, enum severity severity)
{
    g_autoptr(GPtrArray) reasons = driver_log_during(diagnosis, failure);
    struct finding *finding = NULL;
    g_ptr_array_insert(reasons, 0, (void *)field_text(failure->details, FIELD_reason, ""));
    for (guint i = 0; i < reasons->len && !finding; i++)
        finding = finding_for_message(reasons->pdata[i], RANK_SPECIFIC, severity);
    return finding;
}

static bool read_argument(const void *data, const char *name, int64_t *value)
{
    *value = (int64_t)call_named(data, name, (uint64_t)INT64_MIN);
    return *value != INT64_MIN;
}

/* NULL unless a library refused the call, and an argument breaks one of its rules. */
static struct finding *finding_for_arguments(const struct call *call, enum severity severity)
{
    const struct function *function = call->function;
    if (!status_is_named_like(function->library, call->record.result,
                              "INVALID_(VALUE|SIZE)|BAD_PARAM|NOT_SUPPORTED"))
        return NULL;
    g_autoptr(GPtrArray) list = argument_rules_broken(function->name, read_argument, call);
    if (list->len == 0)
        return NULL;
    const struct broken_argument *first = list->pdata[0];
    struct finding *finding = finding_create(&rule_failed_call, severity, "%s was refused: %s",
                                             function->name, first->clause);
    finding->blame.fault = FAULT_PROGRAM;
    finding_add_text(finding, "argument", first->name);
    FOR_EACH(const struct broken_argument *, broken, list) {
        if (broken != first)
            finding_add_evidence(finding, "also", "%s", broken->clause);
    }
    finding_add_fix(finding, "%s", first->fix);
    return finding;
}

static void report(struct diagnosis *diagnosis, const struct site *site, enum severity severity)
{
    const struct process *process = diagnosis->process;
    const struct occurrence *failure = site_telling(process, site);
    const struct function *function = site_function(site);
    int code = failure->call.record.result;
    struct finding *worded = finding_for_operands(process, failure, severity)
                                 ?: finding_for_reasons(diagnosis, failure, severity)
                                 ?: finding_for_arguments(&failure->call, severity);
    struct finding *finding =
        worded ?: failed_call_create(function->name, function->library, code, severity);
    evidence_call(diagnosis, finding, "call", failure);
    evidence_failure(diagnosis, finding, failure);
    evidence_operands(finding, failure);
    if (field_bytes(failure->details, FIELD_reason))
        finding_add_evidence(finding, "reason", "%s",
                             field_text(failure->details, FIELD_reason, ""));
    add_inner(diagnosis, finding, failure);
    evidence_driver_log(diagnosis, finding, failure);
    if (site_reads_last_error(site))
        finding_add_evidence(
            finding, "origin",
            "this call only read the error; the call that caused it is not in the trace");
    evidence_reading(diagnosis, finding, site);
    add_consequences(diagnosis, finding, site);
    if (!site_is_start_up(process, site) && evidence_outcome(diagnosis, finding, site) &&
        !site_loses_work(site) && !site_uncaught_exception(process, site))
        finding->confidence = CONFIDENCE_LIKELY;
    finding->may_follow_other_rank =
        function->library == CUDA_LIBRARY_NCCL &&
        status_is_named_like(function->library, code, "System|Remote|Internal|Timeout");
    if (!worded)
        finding_add_fix(
            finding, "%s",
            status_find(function->library, code)->fix
                ?: "check this call's result, and the conditions that its documentation gives");
    diagnosis_report(diagnosis, finding, failure->call.record.end);
}

void detect_failed_call(struct diagnosis *diagnosis)
{
    const struct process *process = diagnosis->process;
    FOR_EACH(const struct site *, site, process->sites) {
        enum severity severity = SEVERITY_NOTE;
        if (!diagnosis_is_explained(diagnosis, site) && site_is_outermost(site) &&
            !site_reads_known_error(process, site) &&
            site_matters(diagnosis->run, diagnosis->process, site, &severity))
            report(diagnosis, site, severity);
    }
}
