/* A rank that has made fewer of a channel's exchanges than the others, long after them, is the one
 * that they wait for. That rank may itself wait for another, so the chain is followed to its end.
 */
#include <inttypes.h>

#include "model/ranks.h"
#include "rules/evidence/exchanges.h"
#include "rules/evidence/job_waits.h"
#include "rules/evidence/waits.h"
#include "rules/evidence/whereabouts.h"
#include "rules/trace/detectors.h"
#include "support/text.h"

#define MISSING_RECEIVE_FIX \
    "give each send a matching receive on the other rank, at the same point in the order of its " \
    "calls"

static const struct process *process_of(const struct sequence *sequence)
{
    return sequence->member->process;
}

/* A watchdog's abort frees the rank, which then works on for a moment before it dies. */
static double seconds_waited(const struct sequence *sequence)
{
    const struct process *process = process_of(sequence);
    uint64_t aborted = process->outcome == OUTCOME_FAILED ? sequence->member->record.aborted : 0;
    return MAX(seconds_idle_after(process, sequence_ticks(sequence)),
               aborted ? process_seconds(process, sequence_ticks(sequence), aborted) : 0);
}

/* Without a launcher, the first process is only one rank among the others. */
static bool has_ended_well(const struct run *run, const struct process *process)
{
    const struct process *leader = run_leader(run);
    return process->outcome == OUTCOME_SUCCEEDED ||
           (leader->outcome == OUTCOME_SUCCEEDED && leader->rank < 0);
}

static bool is_open(const struct run *run, const struct sequence *sequence)
{
    return !has_ended_well(run, process_of(sequence)) &&
           !member_has_moved_on(sequence->member, sequence_ticks(sequence));
}

static bool have_all_left(const GPtrArray *sequences)
{
    FOR_EACH(const struct sequence *, sequence, sequences) {
        if (process_of(sequence)->outcome != OUTCOME_SUCCEEDED)
            return false;
    }
    return true;
}

/* A framework's watchdog, whose message has this rule too, ends a rank that has waited too long. */
static bool has_given_up(const struct diagnosis *diagnosis, const struct process *process)
{
    FOR_EACH(const struct finding *, finding, diagnosis->findings) {
        if (finding->rule == &rule_collective_hang &&
            g_ptr_array_find(finding->processes, process, NULL))
            return true;
    }
    return false;
}

/* -1 if it is not worth a finding. */
static int severity_after(const struct diagnosis *diagnosis, const struct process *process,
                          double seconds)
{
    if (process->outcome == OUTCOME_FAILED &&
        (seconds >= SECONDS_OF_PATIENCE || has_given_up(diagnosis, process)))
        return SEVERITY_ERROR;
    return seconds >= (process->timeout ? SECONDS_WORTH_A_FINDING : SECONDS_OF_PATIENCE)
               ? (int)severity_of_wait(process, seconds)
               : -1;
}

static int severity_of(const struct diagnosis *diagnosis, const struct job_wait *wait)
{
    bool is_hopeless = have_all_left(wait->behind);
    int worst = -1;
    FOR_EACH(const struct sequence *, sequence, wait->ahead) {
        const struct process *process = process_of(sequence);
        if (worst == SEVERITY_ERROR || !is_open(diagnosis->run, sequence))
            continue;
        worst = is_hopeless && process->outcome == OUTCOME_FAILED
                    ? SEVERITY_ERROR
                    : MAX(worst, severity_after(diagnosis, process, seconds_waited(sequence)));
    }
    bool is_shown = worst < 0 || channel_is_exact(wait->channel, UINT64_MAX) ||
                    process_is_blocked(process_of(wait->first));
    return is_shown ? worst : -1;
}

/* Those that are behind, and wait for nobody themselves. The caller frees the array. */
static GPtrArray *absentees_of(const struct job_wait *wait, GHashTable *waiting)
{
    GPtrArray *absentees = g_ptr_array_new();
    FOR_EACH(struct sequence *, sequence, wait->behind) {
        if (sequence->member->shares_process ||
            !g_hash_table_contains(waiting, process_of(sequence)))
            g_ptr_array_add(absentees, sequence);
    }
    return absentees;
}

/* Where all wait for each other, the odd one out is the likeliest to be wrong. */
static bool is_more_telling(const struct job_wait *wait, const struct job_wait *other)
{
    if (wait->ahead->len != other->ahead->len)
        return wait->ahead->len < other->ahead->len;
    return wait->channel->is_transfer && !other->channel->is_transfer;
}

static const char *function_awaited(const struct job_wait *wait)
{
    const struct cudatrace_exchange *exchange = job_wait_exchange(wait);
    if (exchange || wait->channel->is_transfer)
        return exchange_function(wait->first, &(exchange ?: wait->first->last)->terms);
    const struct member *member = wait->first->member;
    const struct function *function = process_function(member->process, member->record.function);
    return function && wait->first->count == job_wait_number(wait) ? function->name : "collective";
}

static void add_waiting(struct finding *finding, const struct job_wait *wait)
{
    const struct cudatrace_exchange *exchange = job_wait_nearest_exchange(wait);
    g_autofree char *ranks = sequences_describe(wait->ahead);
    g_autofree char *duration = text_duration(seconds_waited(wait->first));
    g_autofree char *communicator = communicator_describe(wait->channel->communicator);
    finding_add_evidence(finding, "waiting", "%s, for %s, in %s %" PRIu64 " of %s", ranks, duration,
                         wait->channel->is_transfer ? "transfer" : "collective",
                         job_wait_number(wait), communicator);
    if (!exchange)
        return;
    g_autofree char *call = exchange_describe(wait->first, &exchange->terms);
    g_autofree char *caller = exchange_describe_caller(wait->first, exchange);
    finding_add_evidence(
        finding, "call", "%s%s%s",
        job_wait_exchange(wait) ? "" : "the waiting ranks had queued more calls; the last was ",
        call, caller);
}

static struct finding *create(int severity, const char *variant, const char *title)
{
    struct finding *finding =
        finding_create(&rule_collective_hang, (enum severity)severity, "%s", title);
    finding->identity = g_strdup(variant);
    finding->variant = variant;
    finding->confidence = CONFIDENCE_LIKELY;
    finding->may_follow_other_rank = true;
    return finding;
}

/* It is dated by the start of the wait, and so comes before what a watchdog said of it. */
static void report_on(struct diagnosis *diagnosis, struct finding *finding,
                      const struct process *process, const struct sequence *waiter)
{
    double since = process_unix_time(process_of(waiter), sequence_ticks(waiter));
    finding_extend(finding, process_end_time(process_of(waiter)));
    diagnosis->process = process;
    diagnosis_report(diagnosis, finding, process_ticks_at(process, since));
}

/* PyTorch makes a communicator for each pair at its first send, which waits for the peer before
 * NCCL hears of any send. NULL for a process that is not there. */
static struct finding *create_for_lone_transfer(const struct process *process, int severity)
{
    bool sends = whereabouts_is_in_distributed(process, "^i?send$");
    if (!sends && !whereabouts_is_in_distributed(process, "^i?recv$"))
        return NULL;
    g_autofree char *title = g_strdup_printf(sends ? "rank %d sends, and no rank receives"
                                                   : "rank %d receives, and no rank sends",
                                             process->rank);
    struct finding *finding = create(severity, "transfer", title);
    whereabouts_set_stacks(finding, process, NULL);
    finding_add_text(finding, "function", sends ? "ncclSend" : "ncclRecv");
    finding_add_fix(finding, MISSING_RECEIVE_FIX);
    return finding;
}

static void add_absence_fix(struct finding *finding, const struct process *absentee)
{
    whereabouts_set_stacks(finding, absentee, NULL);
    if (absentee->outcome != OUTCOME_SUCCEEDED) {
        finding_add_fix(finding,
                        "find what keeps the missing rank from the call: a branch that only some "
                        "ranks take, fewer batches on that rank, or a slow load or save");
        return;
    }
    finding->blame.fault = FAULT_PROGRAM;
    finding_add_fix(finding, "give every rank the same number of steps: shards of unequal length "
                             "and an early return on one rank are the usual causes");
    exchange_add_batches_fix(finding, absentee);
}

static struct finding *create_for_absence(const struct job_wait *wait, const GPtrArray *absentees,
                                          int severity)
{
    g_autofree char *few = sequences_describe(absentees);
    g_autofree char *others = sequences_describe(wait->ahead);
    g_autofree char *title =
        g_strdup_printf("%s %s the %s that %s called", few,
                        have_all_left(absentees) ? "exited without joining" : "never joined",
                        function_awaited(wait), others);
    struct finding *finding = create(severity, "absent", title);
    finding_add_text(finding, "function", function_awaited(wait));
    add_absence_fix(finding, process_of(absentees->pdata[0]));
    return finding;
}

static struct finding *create_for_transfer(const struct job_wait *wait, int severity)
{
    g_autofree char *own = sequences_describe(wait->ahead);
    g_autofree char *peer = sequences_describe(wait->behind);
    g_autofree char *title = g_strdup_printf(wait->first->record.direction == CUDATRACE_SENDS
                                                 ? "%s sent to %s, which never received it"
                                                 : "%s waits to receive from %s, which never sent",
                                             own, peer);
    struct finding *finding = create(severity, "transfer", title);
    exchange_attach(finding, wait->first, job_wait_nearest_exchange(wait));
    finding_add_fix(finding, MISSING_RECEIVE_FIX);
    return finding;
}

static struct finding *create_for_circle(const struct job_wait *wait, int severity)
{
    g_autofree char *few = sequences_describe(wait->ahead);
    g_autofree char *others = sequences_describe(wait->behind);
    g_autofree char *title =
        g_strdup_printf("%s called %s on one communicator, and %s waited on another", few,
                        function_awaited(wait), others);
    struct finding *finding = create(severity, "circle", title);
    if (wait->first->last)
        exchange_attach(finding, wait->first, job_wait_nearest_exchange(wait));
    finding_add_fix(finding, "make every rank use the same group (communicator) for this call, and "
                             "use the groups in the same order");
    return finding;
}

/* A server's workers wait for their leader's next broadcast or send for as long as there is no
 * request. If none of them gave up, that cannot be told from a hang. */
static bool may_be_idle(const struct job_wait *wait, const GPtrArray *absentees)
{
    const struct cudatrace_exchange *exchange = job_wait_exchange(wait);
    const struct member *absentee =
        absentees->len == 1 ? ((const struct sequence *)absentees->pdata[0])->member : NULL;
    if (!exchange || !absentee || absentee->process->outcome == OUTCOME_SUCCEEDED ||
        absentee->process->outcome == OUTCOME_FAILED || process_is_blocked(absentee->process))
        return false;
    FOR_EACH(const struct sequence *, sequence, wait->ahead) {
        if (process_of(sequence)->outcome == OUTCOME_FAILED || process_of(sequence)->timeout)
            return false;
    }
    return wait->first->record.direction == CUDATRACE_RECEIVES ||
           (exchange->terms.operation == CUDATRACE_BROADCAST &&
            exchange->terms.root == absentee->record.rank);
}

static void report(struct diagnosis *diagnosis, const struct job_wait *wait,
                   const GPtrArray *absentees, int severity)
{
    const struct process *process = process_of(wait->first);
    struct finding *finding = NULL;
    if (wait->channel->is_transfer) {
        finding = create_for_transfer(wait, severity);
    } else if (absentees->len) {
        process = process_of(absentees->pdata[0]);
        finding = create_for_lone_transfer(process, severity)
                      ?: create_for_absence(wait, absentees, severity);
    } else {
        finding = create_for_circle(wait, severity);
    }
    /* No machine makes ranks wait for each other in a circle. */
    if (!absentees->len ||
        (!wait->channel->is_transfer && g_str_equal(finding->variant, "transfer")))
        finding->blame.fault = FAULT_PROGRAM;
    if (may_be_idle(wait, absentees)) {
        finding->severity = SEVERITY_NOTE;
        finding->variant = VARIANT_IDLE;
        finding_add_evidence(
            finding, "doubt",
            "this may be no hang: the ranks of an idle server wait in the same way");
    }
    add_waiting(finding, wait);
    finding_add_number(finding, "collective", (int64_t)job_wait_number(wait));
    report_on(diagnosis, finding, process, wait->first);
}

static GHashTable *waiting_processes(const struct run *run, const GPtrArray *waits)
{
    GHashTable *waiting = g_hash_table_new(NULL, NULL);
    FOR_EACH(const struct job_wait *, wait, waits) {
        FOR_EACH(const struct sequence *, sequence, wait->ahead) {
            if (is_open(run, sequence))
                g_hash_table_add(waiting, (void *)process_of(sequence));
        }
    }
    return waiting;
}

static bool report_wait(struct diagnosis *diagnosis)
{
    g_autoptr(GPtrArray) waits = job_waits_find(diagnosis->run);
    g_autoptr(GHashTable) waiting = waiting_processes(diagnosis->run, waits);
    g_autoptr(GPtrArray) chosen_absentees = NULL;
    const struct job_wait *chosen = NULL;
    int worst = -1;
    FOR_EACH(const struct job_wait *, wait, waits) {
        int severity = severity_of(diagnosis, wait);
        if (severity < 0)
            continue;
        worst = MAX(worst, severity);
        g_autoptr(GPtrArray) absentees = absentees_of(wait, waiting);
        if (chosen && (chosen_absentees->len || !(absentees->len || is_more_telling(wait, chosen))))
            continue;
        chosen = wait;
        g_clear_pointer(&chosen_absentees, g_ptr_array_unref);
        chosen_absentees = g_steal_pointer(&absentees);
    }
    if (chosen)
        report(diagnosis, chosen, chosen_absentees, worst);
    return chosen != NULL;
}

/* Whether its ranks are still making it, and some others have not begun to. */
static bool is_unformed(const struct run *run, const struct communicator *communicator)
{
    if (!communicator->channels->len || (int)communicator->members->len >= communicator->size)
        return false;
    FOR_EACH(const struct member *, member, communicator->members) {
        FOR_EACH(const struct sequence *, sequence, member->process->sequences) {
            if (sequence->member == member && sequence->count)
                return false;
        }
        const struct unfinished_call *call = whereabouts_call(member->process);
        bool is_making = member->record.flags & CUDATRACE_COMMUNICATOR_DOES_NOT_BLOCK ||
                         (call && call->function->library == CUDA_LIBRARY_NCCL);
        if (!is_making || !is_open(run, member->collectives))
            return false;
    }
    return true;
}

/* The job's ranks that have not begun to make a communicator for all of them. */
static GPtrArray *latecomers_to(const struct communicator *communicator, const GPtrArray *ranks)
{
    GPtrArray *late = g_ptr_array_new();
    FOR_EACH(const struct member *, member, communicator->members) {
        if (member->record.rank != member->process->rank ||
            !rank_may_be_in_job_of(member->process, communicator->size))
            return late;
    }
    FOR_EACH(struct process *, process, ranks) {
        if ((int)ranks->len == communicator->size &&
            !communicator_member(communicator, process->rank))
            g_ptr_array_add(late, process);
    }
    return late;
}

static bool report_unformed(struct diagnosis *diagnosis, const struct communicator *communicator,
                            const GPtrArray *ranks)
{
    const struct channel *channel = communicator->channels->pdata[0];
    const struct sequence *maker = channel->sequences->pdata[0];
    const struct process *process = process_of(maker);
    int severity = severity_after(diagnosis, process, seconds_waited(maker));
    struct finding *finding = severity >= 0 ? create_for_lone_transfer(process, severity) : NULL;
    g_autoptr(GPtrArray) late = latecomers_to(communicator, ranks);
    g_autofree char *makers = sequences_describe(channel->sequences);
    if (!finding && severity >= 0 && late->len) {
        g_autofree char *few = ranks_describe(late);
        g_autofree char *title = g_strdup_printf(
            "%s never joined the communicator that %s began to create", few, makers);
        process = late->pdata[0];
        finding = create(severity, "unformed", title);
        finding_add_text(finding, "function", "ncclCommInitRank");
        add_absence_fix(finding, process);
    }
    if (!finding)
        return false;
    g_autofree char *duration = text_duration(seconds_waited(maker));
    finding_add_evidence(finding, "waiting", "%s, for %s, to create a communicator of %d ranks",
                         makers, duration, communicator->size);
    report_on(diagnosis, finding, process, maker);
    return true;
}

void detect_collective_hang(struct diagnosis *diagnosis)
{
    if (report_wait(diagnosis))
        return;
    g_autoptr(GPtrArray) ranks = ranks_list(diagnosis->run->processes);
    FOR_EACH(const struct communicator *, communicator, diagnosis->run->communicators) {
        if (is_unformed(diagnosis->run, communicator) &&
            report_unformed(diagnosis, communicator, ranks))
            return;
    }
}
