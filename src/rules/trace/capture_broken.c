#include <inttypes.h>

#include "cuda/status.h"
#include "model/places.h"
#include "model/sites.h"
#include "rules/evidence/chain.h"
#include "rules/evidence/verdict.h"
#include "rules/trace/detectors.h"

static bool is_offence(int status)
{
    return status_is_about_capture(status) && status != STATUS_CAPTURE_INVALIDATED;
}

/* The call's stream counts most, then its thread, then a mode that binds every thread. */
static int closeness(const struct field_list *capture, const struct occurrence *failure)
{
    bool is_on_stream =
        field_number(capture, FIELD_stream, 0) == call_typed(&failure->call, "stream", 0);
    bool is_of_thread = field_number(capture, FIELD_begun_thread, 0) == failure->call.record.thread;
    bool is_global = field_number(capture, FIELD_mode, 0) == CAPTURE_MODE_GLOBAL;
    return (is_on_stream ? 4 : 0) + (is_of_thread ? 2 : 0) + (is_global ? 1 : 0);
}

static const struct field_list *capture_around(const struct occurrence *failure)
{
    const struct field_list *best = NULL;
    int best_rank = -1;
    FOR_EACH(const struct field_list *, record, failure->attachments) {
        int rank = closeness(record, failure);
        if (record->kind == CUDATRACE_RECORD_CAPTURE && rank > best_rank) {
            best = record;
            best_rank = rank;
        }
    }
    return best;
}

static bool is_during(const struct site *site, const struct field_list *capture)
{
    FOR_EACH(const struct occurrence *, failure, site->failures) {
        FOR_EACH(const struct field_list *, record, failure->attachments) {
            if (field_number(record, FIELD_begun_ticks, 0) ==
                field_number(capture, FIELD_begun_ticks, 1))
                return true;
        }
    }
    return false;
}

/* Some refusals leave the capture as it was. Returns the first call that found it broken. */
static const struct site *first_victim(const struct process *process,
                                       const struct occurrence *offence,
                                       const struct field_list *capture)
{
    FOR_EACH(const struct site *, site, process->sites) {
        if (site_result(site) == STATUS_CAPTURE_INVALIDATED &&
            site->last > offence->call.record.end && (!capture || is_during(site, capture)))
            return site;
    }
    return NULL;
}

static void add_fix(const struct process *process, struct finding *finding,
                    const struct occurrence *offence, bool is_other_thread)
{
    int status = offence->call.record.result;
    enum function_class class = offence->call.function->class;
    bool uses_pytorch = process_uses_pytorch(process);
    if (status != STATUS_CAPTURE_UNSUPPORTED)
        finding_add_fix(finding, "%s",
                        status_find(CUDA_LIBRARY_RUNTIME, status)->fix
                            ?: "keep this stream's work and events out of the capture");
    else if (is_other_thread)
        finding_add_fix(finding, "begin the capture with %s, or pause the other thread meanwhile",
                        uses_pytorch ? "capture_error_mode=\"thread_local\""
                                     : "cudaStreamCaptureModeThreadLocal");
    else if (class == CLASS_ALLOCATION || class == CLASS_FREE)
        finding_add_fix(finding, "allocate before the capture, for example by running the work "
                                 "once first, or use cudaMallocAsync");
    else
        finding_add_fix(
            finding, "move this call out of the capture: captured code must not wait for the GPU%s",
            uses_pytorch ? ", as .item(), .cpu() and print do" : "");
}

/* A program that gives up the graph and runs the work plainly has lost only speed. */
static enum severity severity_of(const struct process *process, const struct site *last)
{
    if (site_was_dealt_with(process, last))
        return SEVERITY_NOTE;
    bool has_carried_on =
        process_activity(process, site_latest(last)->call.record.thread)->last_work > last->last;
    return !site_preceded_failing(process, last) && has_carried_on ? SEVERITY_WARNING
                                                                   : SEVERITY_ERROR;
}

static void report(struct diagnosis *diagnosis, const struct occurrence *offence,
                   const struct field_list *capture, const struct site *victim)
{
    const struct process *process = diagnosis->process;
    const struct occurrence *seen = occurrence_outer(process, offence, 0);
    const struct chain chain = {seen->site, seen, offence};
    struct moment begun = moment_of(process, capture, MOMENT_KEYS(begun));
    bool is_other_thread = capture && begun.thread != seen->call.record.thread;
    g_autofree char *subject = chain_subject(process, &chain);
    struct finding *finding = finding_create(
        &rule_capture_broken, severity_of(process, victim ? victim : seen->site),
        "%s%s broke a stream capture: %s", subject, is_other_thread ? ", on another thread," : "",
        status_find(CUDA_LIBRARY_RUNTIME, offence->call.record.result)->meaning);
    chain_add_evidence(diagnosis, finding, &chain);
    if (is_other_thread)
        finding_add_evidence(finding, "thread", "the call was made by thread %" PRIu32,
                             seen->call.record.thread);
    if (capture) {
        static const char *const modes[] = {"global", "thread-local", "relaxed"};
        g_autofree char *origin = moment_describe(process, begun, &seen->call.record);
        finding_add_evidence(finding, "capture", "began in %s mode with %s",
                             modes[MIN(field_number(capture, FIELD_mode, 0), CAPTURE_MODE_RELAXED)],
                             origin);
    }
    evidence_driver_log(diagnosis, finding, offence);
    evidence_repeats(diagnosis, finding, NULL, STATUS_CAPTURE_INVALIDATED);
    FOR_EACH(const struct site *, site, process->sites) {
        /* A library's call that fails on the broken capture has a status of its own. */
        if (capture && site->last >= offence->call.record.end && is_during(site, capture))
            evidence_explain(diagnosis, site);
    }
    add_fix(process, finding, offence, is_other_thread);
    chain_report(diagnosis, finding, &chain);
}

void detect_capture_broken(struct diagnosis *diagnosis)
{
    const struct process *process = diagnosis->process;
    FOR_EACH(const struct site *, site, process->sites) {
        const struct occurrence *offence = site_first(site);
        if (!is_offence(site_result(site)) || site_reads_last_error(site) ||
            diagnosis_is_explained(diagnosis, site))
            continue;
        const struct site *outer = occurrence_outer(process, offence, 0)->site;
        if (diagnosis_is_explained(diagnosis, outer))
            continue;
        const struct field_list *capture = capture_around(offence);
        const struct site *victim = first_victim(process, offence, capture);
        bool is_end = strstr(site_function(site)->name, "EndCapture") != NULL;
        if (victim || is_end || (site_is_outermost(outer) && site_was_last_call(process, outer)))
            report(diagnosis, offence, capture, victim);
    }
}
