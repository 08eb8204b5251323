#include "rules/evidence/verdict.h"

#include "cuda/status.h"
#include "model/sites.h"
#include "rules/evidence/catching.h"
#include "support/text.h"

enum severity verdict_severity(enum verdict verdict)
{
    if (verdict == VERDICT_ERROR)
        return SEVERITY_ERROR;
    return verdict == VERDICT_WARNING ? SEVERITY_WARNING : SEVERITY_NOTE;
}

bool start_up_matters(const struct run *run, const struct process *process)
{
    return process_may_have_failed(process) || !run_used_gpu(run);
}

bool site_is_start_up(const struct process *process, const struct site *site)
{
    FOR_EACH(const struct site *, other, process->sites) {
        if (function_is(site_function(other), "cuInit") && site_result(other) == site_result(site))
            return !process_used_gpu(process);
    }
    return false;
}

bool site_releases(const struct site *site)
{
    const struct function *function = site_function(site);
    return function->class == CLASS_FREE ||
           text_matches(function->name, "Destroy|Unload|Unregister|Release", 0);
}

/* Releasing what has gone anyway: at exit, after a reset, or in a forked child. */
static bool is_late_cleanup(const struct process *process, const struct site *site)
{
    int result = site_result(site);
    if (result == STATUS_OF_LIBRARY) {
        const struct occurrence *inner = occurrence_inner(process, site_first(site));
        /* A static runtime that has shut down fails unseen. */
        result = inner ? site_result(inner->site) : STATUS_CONTEXT_DESTROYED;
    }
    return result == STATUS_UNLOADING ||
           (site_releases(site) &&
            (result == STATUS_NOT_INITIALIZED || result == STATUS_INVALID_CONTEXT ||
             result == STATUS_CONTEXT_DESTROYED));
}

bool site_is_routine_question(const struct site *site)
{
    return function_is_routine_question(site_function(site)->name, site_function(site)->class);
}

/* Calls that are made to find something out, or that fail because their work was done already. */
static bool is_probe(const struct site *site)
{
    const struct function *function = site_function(site);
    if (site_result(site) == STATUS_NOT_READY)
        return false;
    if (site_reads_last_error(site))
        return false;
    /* Frameworks try a library's algorithms until one is supported. */
    if (site_result(site) == STATUS_OF_LIBRARY)
        return function->class <= CLASS_QUIET ||
               status_is_named_like(function->library, site_first(site)->call.record.result,
                                    "NOT_SUPPORTED|NOT_IMPLEMENTED|ARCH_MISMATCH|INSUFFICIENT");
    return function->class <= CLASS_QUIET ||
           text_matches(function->name, "Get|PeerAccess|HostRegister|ExecUpdate|MemAdvise|Profiler",
                        0);
}

bool site_loses_work(const struct site *site)
{
    enum function_class class = site_function(site)->class;
    return class_is_gpu_work(class) || class == CLASS_SYNC || class == CLASS_COLLECTIVE;
}

bool site_was_last_call(const struct process *process, const struct site *site)
{
    return site_ended_process(process, site) &&
           process_activity(process, site_latest(site)->call.record.thread)->last_call < site->last;
}

/* A probe that something more serious follows was at most its first sign. */
static bool is_followed_by_failure(const struct process *process, const struct site *site)
{
    FOR_EACH(const struct site *, other, process->sites) {
        bool is_next_try =
            site_result(site) == STATUS_OF_LIBRARY && site_result(other) == STATUS_OF_LIBRARY;
        if (other->last > site->last && site_is_outermost(other) && !site_reads_last_error(other) &&
            (!is_probe(other) || is_next_try) && !is_late_cleanup(process, other))
            return true;
    }
    return false;
}

/* Nobody can go on without the code or the memory that they asked for. A test may,
 * by failing. */
static bool site_cannot_go_unnoticed(const struct site *site)
{
    const struct function *function = site_function(site);
    return function->library == CUDA_LIBRARY_NVRTC || function->library == CUDA_LIBRARY_NVJITLINK ||
           (function->class == CLASS_ALLOCATION && site_result(site) == STATUS_OUT_OF_MEMORY &&
            !site->scope);
}

bool site_was_dealt_with(const struct process *process, const struct site *site)
{
    /* A launch with <<<>>> returns nothing, so even a framework may miss its error. */
    bool may_be_missed = site_function(site)->library == CUDA_LIBRARY_RUNTIME &&
                         site_function(site)->class == CLASS_LAUNCH;
    struct reading reading = site_reading(process, site);
    return site_was_caught(process, site) && !reading.is_foreign &&
           (reading.read || !may_be_missed);
}

static enum verdict judge(const struct run *run, const struct process *process,
                          const struct site *site)
{
    bool is_internal = site_is_internal(process, site);
    if (site_is_start_up(process, site))
        return start_up_matters(run, process) ? VERDICT_ERROR : VERDICT_NOTE;
    if (is_late_cleanup(process, site))
        return !is_internal && site_result(site) != STATUS_UNLOADING &&
                       process->header.ending != CUDATRACE_ENDING_EXIT &&
                       site_was_last_call(process, site)
                   ? VERDICT_WARNING
                   : VERDICT_SILENT;
    if (site_is_routine_question(site))
        return !is_internal && site_was_last_call(process, site) ? VERDICT_NOTE : VERDICT_SILENT;
    bool is_read = site_reading(process, site).read != NULL;
    if (is_probe(site) && (is_internal || is_followed_by_failure(process, site)))
        return VERDICT_SILENT;
    if (!site_loses_work(site) && site_was_retried(process, site))
        return VERDICT_SILENT;
    /* A process that vanished may only have been killed, or have called exec. */
    if (is_probe(site) && process->outcome == OUTCOME_VANISHED)
        return site_was_last_call(process, site) ? VERDICT_NOTE : VERDICT_SILENT;
    if (site_ended_process(process, site) && !(is_internal && site_reads_last_error(site)))
        return VERDICT_ERROR;
    /* Whatever left the error that was read is unseen, and may have been a mere probe. */
    if (is_internal || is_probe(site) ||
        (site_reads_last_error(site) && !status_may_be_over_limit(site_result(site))))
        return VERDICT_SILENT;
    bool was_handled =
        (is_read || site_cannot_go_unnoticed(site)) && !site_preceded_failing(process, site);
    if (site_was_dealt_with(process, site) || (was_handled && !site_loses_work(site)))
        return site_outcome(process, site) == OUTCOME_INTERRUPTED ? VERDICT_SILENT : VERDICT_NOTE;
    return site_loses_work(site) && !was_handled ? VERDICT_ERROR : VERDICT_WARNING;
}

bool site_matters(const struct run *run, const struct process *process, const struct site *site,
                  enum severity *severity)
{
    enum verdict verdict = judge(run, process, site);
    if (verdict == VERDICT_SILENT)
        return false;
    *severity = site_was_misread(process, site) ? SEVERITY_ERROR : verdict_severity(verdict);
    return true;
}
