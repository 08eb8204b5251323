/* Every rank of a communicator must make the same collective calls. One that has made fewer than
 * the others, long after them, is the one that they wait for. */
#include <inttypes.h>

#include "model/ending.h"
#include "model/ranks.h"
#include "rules/evidence/waits.h"
#include "rules/trace/detectors.h"
#include "support/text.h"

#define MAX_ABSENTEES_DESCRIBED 3

struct member {
    const struct process *process;
    const struct cudatrace_communicator *state;
};

static double seconds_waited(const struct member *member)
{
    return process_seconds(member->process, member->state->entered, member->process->last_seen);
}

/* A job that recovers from a failure leaves its communicator as it was, and makes another. */
static bool has_moved_on(const struct member *member)
{
    double patience = MIN(seconds_waited(member) / 2, SECONDS_OF_PATIENCE);
    FOR_EACH(const struct cudatrace_communicator *, other, member->process->communicators) {
        if (process_seconds(member->process, member->state->entered, other->entered) > patience)
            return true;
    }
    return false;
}

static bool is_waiting(const struct run *run, const struct member *member)
{
    const struct process *process = member->process;
    if (process->outcome == OUTCOME_SUCCEEDED || run_leader(run)->outcome == OUTCOME_SUCCEEDED ||
        has_moved_on(member))
        return false;
    return seconds_waited(member) >=
           (process->timeout ? SECONDS_WORTH_A_FINDING : SECONDS_OF_PATIENCE);
}

static const char *function_of(const struct member *member)
{
    const struct function *function = process_function(member->process, member->state->function);
    return function ? function->name : "a collective";
}

static void add_absentee(struct finding *finding, const struct process *process)
{
    g_autofree char *rank = rank_describe(process);
    g_autofree char *ending = process_describe_ending(process);
    const struct unfinished_call *call =
        process->unfinished->len ? process->unfinished->pdata[0] : NULL;
    finding_add_evidence(finding, "absent", "%s %s, %s %s", rank, ending,
                         call ? "inside" : "outside",
                         call ? call->function->name : "any CUDA call");
}

static void report(struct diagnosis *diagnosis, const struct member *leader,
                   const GPtrArray *members)
{
    g_autoptr(GPtrArray) behind = g_ptr_array_new();
    g_autoptr(GPtrArray) waiting = g_ptr_array_new();
    uint64_t fewest = UINT64_MAX;
    FOR_EACH(const struct member *, member, members)
        fewest = MIN(fewest, member->state->collectives);
    FOR_EACH(const struct member *, member, members)
        g_ptr_array_add(member->state->collectives == fewest ? behind : waiting,
                        (void *)member->process);
    g_autofree char *absentees = ranks_describe(behind);
    g_autofree char *others = ranks_describe(waiting);
    if (!absentees || !others)
        return;
    bool is_next = leader->state->collectives == fewest + 1;
    struct finding *finding = finding_create(
        &rule_collective_hang, severity_of_wait(leader->process, seconds_waited(leader)),
        "%s never entered collective %" PRIu64 " of a communicator%s%s", absentees, fewest + 1,
        is_next ? ", " : "", is_next ? function_of(leader) : "");
    finding->confidence = CONFIDENCE_LIKELY;
    finding->may_follow_other_rank = true;
    g_autofree char *duration = text_duration(seconds_waited(leader));
    finding_add_evidence(finding, "waiting", "%s had entered it, and had been in %s for %s", others,
                         function_of(leader), duration);
    for (guint i = 0; i < MIN(behind->len, MAX_ABSENTEES_DESCRIBED); i++)
        add_absentee(finding, behind->pdata[i]);
    finding_add_text(finding, "function", function_of(leader));
    finding_add_number(finding, "collective", (int64_t)(fewest + 1));
    finding_add_fix(finding, "find what keeps that rank from the call: a branch that only some "
                             "ranks take, a shard with fewer batches, or a slow load or save");
    diagnosis->process = behind->pdata[0];
    diagnosis_report(diagnosis, finding, diagnosis->process->last_seen);
}

static void examine(struct diagnosis *diagnosis, const GPtrArray *members)
{
    const struct member *first = members->pdata[0];
    const struct member *leader = first;
    bool differ = false;
    FOR_EACH(const struct member *, member, members) {
        differ |= member->state->collectives != first->state->collectives;
        if (member->state->collectives > leader->state->collectives)
            leader = member;
    }
    if (differ && is_waiting(diagnosis->run, leader))
        report(diagnosis, leader, members);
}

void detect_collective_hang(struct diagnosis *diagnosis)
{
    g_autoptr(GPtrArray) groups = LIST_OWNING(g_ptr_array_unref);
    g_autoptr(GHashTable) by_id = g_hash_table_new(g_int64_hash, g_int64_equal);
    FOR_EACH(const struct process *, process, diagnosis->run->processes) {
        FOR_EACH(struct cudatrace_communicator *, state, process->communicators) {
            GPtrArray *members = g_hash_table_lookup(by_id, &state->id);
            if (!members) {
                members = LIST_OWNING(g_free);
                g_ptr_array_add(groups, members);
                g_hash_table_insert(by_id, &state->id, members);
            }
            g_ptr_array_add(members,
                            g_memdup2(&(struct member){process, state}, sizeof(struct member)));
        }
    }
    FOR_EACH(const GPtrArray *, members, groups)
        examine(diagnosis, members);
}
