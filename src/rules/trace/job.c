/* When one rank fails, the others wait for it, lose their connection, or are ended by the
 * launcher. What they report is put under the cause. */
#include "model/ending.h"
#include "model/ranks.h"
#include "rules/evidence/agreement.h"
#include "rules/evidence/job_waits.h"
#include "rules/evidence/killed_ranks.h"
#include "rules/evidence/waits.h"
#include "rules/evidence/whereabouts.h"
#include "rules/trace/detectors.h"

#define MAX_CONSEQUENCES 6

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
        if (finding->rule->in_job == NAMES_ABSENT_RANK && is_from_a_rank(finding))
            return finding;
    }
    return NULL;
}

/* Those whose own findings may follow from another rank's end. */
static GHashTable *followers_among(const GPtrArray *findings)
{
    GHashTable *followers = g_hash_table_new(NULL, NULL);
    FOR_EACH(const struct finding *, finding, findings) {
        FOR_EACH(struct process *, process, finding->processes) {
            if (finding->may_follow_other_rank && finding->rule->in_job != NAMES_ABSENT_RANK)
                g_hash_table_add(followers, process);
        }
    }
    return followers;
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
    g_autoptr(GHashTable) followers = followers_among(diagnosis->findings);
    const struct process *first = NULL;
    FOR_EACH(const struct process *, process, diagnosis->run->processes) {
        if (process->rank >= 0 && process->outcome == OUTCOME_FAILED &&
            (!first || process_end_time(process) < process_end_time(first)) &&
            !g_hash_table_contains(followers, process) &&
            !outlived_an_error(diagnosis->findings, process))
            first = process;
    }
    return first;
}

static struct finding *report_rank(struct diagnosis *diagnosis, struct finding *finding,
                                   const struct process *process)
{
    finding->confidence = CONFIDENCE_LIKELY;
    diagnosis->process = process;
    return diagnosis_report(diagnosis, finding, process->last_seen);
}

static struct finding *blame_rank(struct diagnosis *diagnosis, const struct process *process)
{
    g_autofree char *ending = process_describe_ending(process);
    struct finding *finding =
        finding_create(&rule_rank_failed, SEVERITY_NOTE,
                       "rank %d was the first to fail: it %s, and no CUDA failure explains that",
                       process->rank, ending);
    if (process->exception)
        finding_set_stacks(finding, process, process->exception);
    else
        whereabouts_set_stacks(finding, process, "where");
    finding_add_fix(
        finding, "read that rank's own output; the other ranks failed only because it had ended");
    return report_rank(diagnosis, finding, process);
}

static struct finding *blame_killed_ranks(struct diagnosis *diagnosis, const GPtrArray *killed)
{
    const struct process *first = killed->pdata[0];
    const char *verb = killed->len > 1 ? "were" : "was";
    g_autofree char *ranks = ranks_describe(killed);
    struct finding *finding = finding_create(
        &rule_rank_failed, SEVERITY_ERROR, "%s %s %s while the other ranks were running", ranks,
        verb, rank_was_killed(first) ? "killed with SIGKILL" : "killed, or crashed,");
    finding->variant = "killed";
    finding->is_met_by_chance = true;
    whereabouts_set_stacks(finding, first, "where");
    finding_add_fix(finding,
                    "a host that runs out of RAM kills a process without a message: look "
                    "for \"Killed process\" in dmesg -T, and give the job more RAM (Slurm: "
                    "--mem; Docker: --memory)");
    finding_add_fix(finding,
                    "otherwise look in the scheduler's log for who killed the rank, or whether its "
                    "host went down");
    finding = report_rank(diagnosis, finding, first);
    for (guint i = 1; i < killed->len; i++)
        g_ptr_array_add(finding->processes, killed->pdata[i]);
    return finding;
}

static bool waits_for_ranks(const struct finding *finding)
{
    return *finding_text_fact(finding, "waits_for") != '\0';
}

/* A rank that is stuck in a kernel of its own is what the others wait for. */
static struct finding *first_hang(const GPtrArray *findings)
{
    struct finding *first = NULL;
    FOR_EACH(struct finding *, finding, findings) {
        if (finding->rule == &rule_hang && is_from_a_rank(finding) &&
            (!first || (waits_for_ranks(first) && !waits_for_ranks(finding) &&
                        finding->severity == first->severity)))
            first = finding;
    }
    return first;
}

/* Whether it is about ranks that wait, and not about one that failed. */
static bool is_stall(const struct finding *cause)
{
    return cause->rule == &rule_hang || cause->rule == &rule_collective_hang ||
           (cause->rule == &rule_collective_mismatch &&
            first_process(cause)->outcome != OUTCOME_SUCCEEDED);
}

static bool names_ranks(const struct finding *finding)
{
    return *finding_text_fact(finding, "function") &&
           (finding->rule == &rule_collective_hang || finding->rule == &rule_collective_mismatch);
}

static bool follows(const struct finding *finding, const struct finding *cause)
{
    if (finding == cause || !finding->may_follow_other_rank || !is_from_a_rank(finding))
        return false;
    /* A wait that nothing explains is no cause of an error. */
    if (cause->rule == &rule_hang && finding->rule->in_job == MEETS_PEERS_FAILURE)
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
    guint told = 0;
    for (guint i = 0; i < diagnosis->findings->len;) {
        const struct finding *finding = diagnosis->findings->pdata[i];
        if (!follows(finding, cause)) {
            i++;
            continue;
        }
        g_autofree char *ranks = ranks_describe(finding->processes);
        /* Where each rank waits is told anyway. */
        bool is_news = !is_stall(cause) || !(waits_for_ranks(finding) || names_ranks(finding));
        if (is_news && told++ < MAX_CONSEQUENCES) {
            if (names_ranks(finding))
                finding_add_evidence(cause, "then", "%s", finding->title);
            else
                finding_add_evidence(cause, "then", "in %s, %s", ranks, finding->title);
        }
        /* A long wait for the next request is no worse than a short one. */
        if (!waits_for_ranks(finding) || g_strcmp0(cause->variant, VARIANT_IDLE) != 0)
            cause->severity = MAX(cause->severity, finding->severity);
        FOR_EACH(const struct process *, process, finding->processes)
            g_hash_table_add(accounted, GINT_TO_POINTER(process->rank));
        g_ptr_array_remove_index(diagnosis->findings, i);
    }
    if (told > MAX_CONSEQUENCES)
        finding_add_evidence(cause, "then", "and %u more", told - MAX_CONSEQUENCES);
}

static void add_survivors(const struct diagnosis *diagnosis, const GPtrArray *ranks,
                          struct finding *cause, GHashTable *accounted)
{
    g_autoptr(GPtrArray) ended = g_ptr_array_new();
    g_autoptr(GPtrArray) failed = g_ptr_array_new();
    FOR_EACH(const struct finding *, finding, diagnosis->findings) {
        FOR_EACH(const struct process *, process, finding->processes) {
            if (finding == cause || finding->severity == SEVERITY_ERROR)
                g_hash_table_add(accounted, GINT_TO_POINTER(process->rank));
        }
    }
    FOR_EACH(struct process *, process, ranks) {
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

static struct finding *find_cause(struct diagnosis *diagnosis, const GPtrArray *ranks)
{
    struct finding *cause = first_cause(diagnosis->findings, NULL);
    if (cause) {
        add_doubt(cause, first_cause(diagnosis->findings, cause));
        return cause;
    }
    g_autoptr(GPtrArray) killed = ranks_killed_first(diagnosis->run, ranks);
    if (killed->len)
        return blame_killed_ranks(diagnosis, killed);
    struct finding *absence = first_naming_absent_rank(diagnosis->findings);
    const struct process *failed = first_to_fail(diagnosis);
    /* The ranks that wait for an absent one fail in the end, when their watchdog's time is up. */
    if (failed && (!absence || first_process(absence) == failed))
        return blame_rank(diagnosis, failed);
    return absence ?: first_hang(diagnosis->findings);
}

void detect_job(struct diagnosis *diagnosis)
{
    findings_sort(diagnosis->findings);
    g_autoptr(GPtrArray) ranks = ranks_list(diagnosis->run->processes);
    struct finding *cause = find_cause(diagnosis, ranks);
    if (!cause)
        return;
    if (is_stall(cause) && ranks->len > 1)
        whereabouts_add(cause, ranks);
    if (waits_for_ranks(cause) || (cause->rule == &rule_collective_hang && !names_ranks(cause)))
        agreement_add(cause, diagnosis->run);
    g_autoptr(GHashTable) accounted = g_hash_table_new(NULL, NULL);
    absorb_findings(diagnosis, cause, accounted);
    if (!is_stall(cause))
        add_survivors(diagnosis, ranks, cause, accounted);
}
