/* Any failure that matters and that no other rule has explained. */
#include "cuda/status.h"
#include "model/sites.h"
#include "rules/startup.h"

#define SILENT (-1)

/* The runtime starts the driver in whichever call comes first, and then repeats its answer. */
static bool is_start_up(const struct process *process, const struct site *site)
{
    FOR_EACH(const struct site *, other, process->sites) {
        if (function_is(site_function(other), "cuInit") && site_result(other) == site_result(site))
            return !process_used_gpu(process);
    }
    return false;
}

/* Releasing what has gone anyway: at exit, after a reset, or in a forked child. */
static bool is_late_cleanup(const struct site *site)
{
    int result = site_result(site);
    const struct function *function = site_function(site);
    bool releases = function->class == CLASS_FREE ||
                    g_regex_match_simple("Destroy|Unload|Unregister|Release", function->name, 0, 0);
    return result == STATUS_UNLOADING ||
           (releases && (result == STATUS_NOT_INITIALIZED || result == STATUS_INVALID_CONTEXT ||
                         result == STATUS_CONTEXT_DESTROYED));
}

/* Questions that libraries ask in every healthy run, to which an error is the answer "no". */
static bool is_routine_question(const struct site *site)
{
    const struct function *function = site_function(site);
    return function->class == CLASS_LOOKUP || strstr(function->name, "PointerGetAttribute") ||
           (function->library == CUDA_LIBRARY_DRIVER &&
            g_str_has_prefix(function->name, "cuCtxGet"));
}

/* Calls that are made to find something out, or that fail because their work was done already. */
static bool is_probe(const struct site *site)
{
    const struct function *function = site_function(site);
    if (site_result(site) == STATUS_NOT_READY)
        return false;
    if (site_reads_last_error(site))
        return false;
    return function->class <= CLASS_QUIET ||
           g_regex_match_simple("Get|PeerAccess|HostRegister|ExecUpdate|MemAdvise|Profiler",
                                function->name, 0, 0);
}

static bool loses_work(const struct site *site)
{
    enum function_class class = site_function(site)->class;
    return class == CLASS_LAUNCH || class == CLASS_GRAPH_LAUNCH || class == CLASS_COPY ||
           class == CLASS_SYNC;
}

static bool was_last_call(const struct process *process, const struct site *site)
{
    return site_ended_process(process, site) &&
           process_activity(process, site_latest(site)->call.record.thread)->last_call < site->last;
}

/* A probe that something more serious follows was at most its first sign. */
static bool is_followed_by_failure(const struct process *process, const struct site *site)
{
    FOR_EACH(const struct site *, other, process->sites) {
        if (other->last > site->last && site_is_outermost(other) && !site_reads_last_error(other) &&
            !is_probe(other) && !is_late_cleanup(other))
            return true;
    }
    return false;
}

/* Returns a severity, or SILENT. */
static int judge(const struct diagnosis *diagnosis, const struct site *site)
{
    const struct process *process = diagnosis->process;
    bool is_internal = site_is_internal(process, site);
    if (status_is_fatal(site_result(site)))
        return SEVERITY_ERROR;
    if (is_start_up(process, site))
        return (int)startup_severity(diagnosis);
    /* An exit status is decided before the cleanup starts. An abort is not. */
    if (is_late_cleanup(site))
        return !is_internal && process->header.ending != CUDATRACE_ENDING_EXIT &&
                       was_last_call(process, site)
                   ? SEVERITY_WARNING
                   : SILENT;
    if (is_routine_question(site))
        return !is_internal && was_last_call(process, site) ? SEVERITY_NOTE : SILENT;
    bool is_read = site_reading(process, site).read != NULL;
    if (is_probe(site) && (is_internal || is_followed_by_failure(process, site)))
        return SILENT;
    if (!loses_work(site) && site_was_retried(process, site))
        return SILENT;
    /* A process that vanished may only have been killed, or have called exec. */
    if (is_probe(site) && process->outcome == OUTCOME_VANISHED)
        return was_last_call(process, site) ? SEVERITY_NOTE : SILENT;
    if (site_ended_process(process, site) && !(is_internal && site_reads_last_error(site)))
        return SEVERITY_ERROR;
    /* Whatever left the error that was read is unseen, and may have been a mere probe. */
    if (is_internal || is_probe(site) ||
        (site_reads_last_error(site) && !status_may_be_over_limit(site_result(site))))
        return SILENT;
    bool was_handled = is_read && process->outcome != OUTCOME_FAILED;
    if (loses_work(site))
        return was_handled ? SEVERITY_WARNING : SEVERITY_ERROR;
    return was_handled ? SEVERITY_NOTE : SEVERITY_WARNING;
}

static void add_inner(const struct diagnosis *diagnosis, struct finding *finding,
                      const struct occurrence *failure)
{
    const struct occurrence *inner = occurrence_inner(diagnosis->process, failure);
    if (!inner || is_routine_question(inner->site))
        return;
    g_autofree char *status =
        status_describe(inner->call.function->library, inner->call.record.result);
    finding_add_evidence(finding, "inside", "%s returned %s", inner->call.function->name, status);
}

static void add_consequences(struct diagnosis *diagnosis, struct finding *finding,
                             const struct site *site)
{
    int result = site_result(site);
    if (status_is_fatal(result))
        finding_add_evidence(finding, "timing",
                             "kernels run in the background, so this call only found out; the "
                             "context is now unusable");
    if (status_is_fatal(result) || is_start_up(diagnosis->process, site) ||
        result == STATUS_NOT_INITIALIZED)
        evidence_repeats(diagnosis, finding, site, result);
    else if (result >= STATUS_CAPTURE_UNSUPPORTED && result <= STATUS_CAPTURE_WRONG_THREAD)
        evidence_repeats(diagnosis, finding, site, STATUS_CAPTURE_INVALIDATED);
}

static void report(struct diagnosis *diagnosis, const struct site *site, enum severity severity)
{
    const struct process *process = diagnosis->process;
    const struct occurrence *failure = site_first(site);
    int result = site_result(site);
    const char *meaning = status_meaning(result);
    g_autofree char *status = status_describe(site_function(site)->library, result);
    struct finding *finding =
        finding_create("failed-call", severity, "%s failed with %s%s%s", site_function(site)->name,
                       status, meaning ? ": " : "", meaning ? meaning : "");
    evidence_call(diagnosis, finding, failure);
    evidence_origin(diagnosis, finding, failure);
    add_inner(diagnosis, finding, failure);
    evidence_driver_log(diagnosis, finding, failure);
    if (site_reads_last_error(site) && !status_is_fatal(result))
        finding_add_evidence(
            finding, "origin",
            "this call only read the error; the call that left it is not in the trace");
    evidence_reading(diagnosis, finding, site);
    add_consequences(diagnosis, finding, site);
    if (!status_is_fatal(result) && !is_start_up(process, site) &&
        site_ended_process(process, site)) {
        g_autofree char *ending = process_describe_ending(process);
        finding_add_evidence(finding, "outcome",
                             "the thread gave the GPU no more work, and the process %s", ending);
        finding->confidence = loses_work(site) ? CONFIDENCE_CERTAIN : CONFIDENCE_LIKELY;
    }
    finding_add_fix(
        finding, "%s",
        status_fix(result)
            ? status_fix(result)
            : "check this call's result, and the conditions that its documentation gives");
    diagnosis_report(diagnosis, finding, failure->call.record.end);
}

void rule_failed_call(struct diagnosis *diagnosis)
{
    const struct process *process = diagnosis->process;
    FOR_EACH(const struct site *, site, process->sites) {
        /* A read of a known failure stands or falls with that failure. */
        if (diagnosis_is_explained(diagnosis, site) || !site_is_outermost(site) ||
            process_site(process, field_number(site_first(site)->details, "origin_site", 0)))
            continue;
        int severity = judge(diagnosis, site);
        if (severity != SILENT)
            report(diagnosis, site, (enum severity)severity);
    }
}
