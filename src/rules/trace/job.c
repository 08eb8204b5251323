/* When one rank fails, the others wait for it, lose their connection, or are ended by the
 * launcher. What they report is put under the cause. */
#include "model/ending.h"
#include "model/ranks.h"
#include "rules/trace/detectors.h"

#define SECONDS_OF_SKEW 5 /* by which two hosts' clocks may differ without anyone noticing */

static const struct process *first_process(const struct finding *finding)
{
    return finding->processes->pdata[0];
}

static bool is_from_a_rank(const struct finding *finding)
{
    return finding->processes->len && first_process(finding)->rank >= 0;
}

/* The findings are sorted. One that may follow from another is never the cause of the rest, even
 * if its host's clock says that it came first. */
static struct finding *first_cause(const GPtrArray *findings, const struct finding *after)
{
    FOR_EACH(struct finding *, finding, findings) {
        if (finding != after && finding->severity == SEVERITY_ERROR && is_from_a_rank(finding) &&
            !finding->may_follow_other_rank)
            return finding;
    }
    return NULL;
}

static struct finding *first_naming_absent_rank(const GPtrArray *findings)
{
    FOR_EACH(struct finding *, finding, findings) {
        if (finding->rule->in_job == NAMES_ABSENT_RANK)
            return finding;
    }
    return NULL;
}

static bool has_finding(const GPtrArray *findings, const struct process *process)
{
    FOR_EACH(const struct finding *, finding, findings) {
        if (finding->may_follow_other_rank && finding->rule->in_job != NAMES_ABSENT_RANK &&
            g_ptr_array_find(finding->processes, process, NULL))
            return true;
    }
    return false;
}

/* A rank that began or worked after another's error did not cause it. Its end alone says nothing,
 * since it may close its connections long before it is gone. */
static bool outlived_an_error(const GPtrArray *findings, const struct process *process)
{
    FOR_EACH(const struct finding *, finding, findings) {
        if (!finding->may_follow_other_rank || finding->rule->in_job != MEETS_PEERS_FAILURE ||
            !is_from_a_rank(finding) || !processes_share_boot(first_process(finding), process))
            continue;
        double seconds =
            finding->first_time - process_unix_time(process, process->header.start_ticks);
        if (seconds < 0 || process_worked_after(process, process->header.start_ticks +
                                                             process_ticks_in(process, seconds)))
            return true;
    }
    return false;
}

/* The first rank to fail by itself, for a reason that is not CUDA's. */
static const struct process *first_to_fail(const struct diagnosis *diagnosis)
{
    const struct process *first = NULL;
    FOR_EACH(const struct process *, process, diagnosis->run->processes) {
        if (process->rank >= 0 && process->outcome == OUTCOME_FAILED &&
            !has_finding(diagnosis->findings, process) &&
            !outlived_an_error(diagnosis->findings, process) &&
            (!first || process_unix_time(process, process->last_seen) <
                           process_unix_time(first, first->last_seen)))
            first = process;
    }
    return first;
}

static struct finding *blame_rank(struct diagnosis *diagnosis, const struct process *process)
{
    g_autofree char *ending = process_describe_ending(process);
    struct finding *finding =
        finding_create(&rule_rank_failed, SEVERITY_NOTE,
                       "rank %d was the first to fail: it %s, and no CUDA failure explains that",
                       process->rank, ending);
    finding->confidence = CONFIDENCE_LIKELY;
    finding_add_fix(finding,
                    "read that rank's own output; the other ranks' errors follow from its end");
    diagnosis->process = process;
    return diagnosis_report(diagnosis, finding, process->last_seen);
}

static bool follows(const struct finding *finding, const struct finding *cause)
{
    if (finding == cause || !finding->may_follow_other_rank || !is_from_a_rank(finding))
        return false;
    /* A wait begins before what it waits for fails. An error cannot, unless the clocks differ. */
    return finding->rule->in_job != MEETS_PEERS_FAILURE ||
           cause->rule->in_job == NAMES_ABSENT_RANK ||
           !processes_share_boot(first_process(finding), first_process(cause)) ||
           finding->first_time >= cause->first_time - SECONDS_OF_SKEW;
}

static void absorb_findings(struct diagnosis *diagnosis, struct finding *cause,
                            GHashTable *accounted)
{
    for (guint i = 0; i < diagnosis->findings->len;) {
        const struct finding *finding = diagnosis->findings->pdata[i];
        if (!follows(finding, cause)) {
            i++;
            continue;
        }
        g_autofree char *ranks = ranks_describe(finding->processes);
        if (finding->rule->in_job == NAMES_ABSENT_RANK)
            finding_add_evidence(cause, "then", "%s", finding->title);
        else
            finding_add_evidence(cause, "then", "in %s, %s", ranks, finding->title);
        cause->severity = MAX(cause->severity, finding->severity);
        FOR_EACH(const struct process *, process, finding->processes)
            g_hash_table_add(accounted, GINT_TO_POINTER(process->rank));
        g_ptr_array_remove_index(diagnosis->findings, i);
    }
}

static void add_survivors(const struct diagnosis *diagnosis, struct finding *cause,
                          GHashTable *accounted)
{
    g_autoptr(GPtrArray) ended = g_ptr_array_new();
    g_autoptr(GPtrArray) failed = g_ptr_array_new();
    FOR_EACH(const struct finding *, finding, diagnosis->findings) {
        FOR_EACH(const struct process *, process, finding->processes) {
            if (finding == cause || finding->severity == SEVERITY_ERROR)
                g_hash_table_add(accounted, GINT_TO_POINTER(process->rank));
        }
    }
    FOR_EACH(struct process *, process, diagnosis->run->processes) {
        if (g_hash_table_contains(accounted, GINT_TO_POINTER(process->rank)))
            continue;
        if (process->outcome == OUTCOME_FAILED)
            g_ptr_array_add(failed, process);
        else if (process->outcome == OUTCOME_VANISHED || process->outcome == OUTCOME_INTERRUPTED)
            g_ptr_array_add(ended, process);
    }
    g_autofree char *ended_ranks = ranks_describe(ended);
    g_autofree char *failed_ranks = ranks_describe(failed);
    if (failed_ranks)
        finding_add_evidence(cause, "then", "%s failed too, with no CUDA error", failed_ranks);
    if (ended_ranks)
        finding_add_evidence(
            cause, "then", "%s ended without calling exit, as when a launcher stops the survivors",
            ended_ranks);
}

static void add_doubt(struct finding *cause, const struct finding *next)
{
    if (!next || processes_share_boot(first_process(cause), first_process(next)) ||
        next->first_time - cause->first_time > SECONDS_OF_SKEW)
        return;
    finding_add_evidence(cause, "order",
                         "rank %d failed within %d s of this on another host, whose clock may "
                         "differ, so either may have been first",
                         first_process(next)->rank, SECONDS_OF_SKEW);
}

void detect_job(struct diagnosis *diagnosis)
{
    findings_sort(diagnosis->findings);
    struct finding *cause = first_cause(diagnosis->findings, NULL);
    if (cause)
        add_doubt(cause, first_cause(diagnosis->findings, cause));
    struct finding *hang = first_naming_absent_rank(diagnosis->findings);
    const struct process *failed = cause ? NULL : first_to_fail(diagnosis);
    /* The ranks that wait for an absent one fail in the end, when their watchdog's time is up. */
    if (failed && (!hang || first_process(hang) == failed))
        cause = blame_rank(diagnosis, failed);
    if (!cause)
        cause = hang;
    if (!cause)
        return;
    g_autoptr(GHashTable) accounted = g_hash_table_new(NULL, NULL);
    absorb_findings(diagnosis, cause, accounted);
    if (cause != hang)
        add_survivors(diagnosis, cause, accounted);
}
