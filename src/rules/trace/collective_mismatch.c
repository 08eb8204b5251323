/* The ranks of a communicator must make the same collectives in the same order, and each send needs
 * a receive of its size. NCCL checks none of it: the job hangs, or goes on with wrong data. */
#include <inttypes.h>

#include "model/disagreements.h"
#include "rules/evidence/exchanges.h"
#include "rules/evidence/job_waits.h"
#include "rules/evidence/waits.h"
#include "rules/trace/detectors.h"

#define MAX_SIDES_DESCRIBED 4

enum difference {
    OF_OPERATION,
    OF_DATA,
    OF_TYPE,
    OF_ROOT,
    OF_REDUCTION,
};

static const struct {
    const char *name;
    const char *fix;
} differences[] = {
    [OF_OPERATION] = {"operation",
                      "make every rank call the same collectives in the same order: look for a "
                      "branch that only some ranks take, just before these lines"},
    [OF_DATA] = {"count", "give every rank a tensor of the same size: pad it, or exchange the "
                          "sizes first"},
    [OF_TYPE] = {"type", "convert the tensor to the same type on every rank before the call"},
    [OF_ROOT] = {"root", "pass the same root (src or dst in PyTorch) on every rank: it names the "
                         "one rank that sends or collects, not the caller"},
    [OF_REDUCTION] = {"reduction", "pass the same reduction on every rank"},
};

static enum difference difference_of(const struct cudatrace_terms *a,
                                     const struct cudatrace_terms *b)
{
    if (a->operation != b->operation)
        return OF_OPERATION;
    if (a->count != b->count)
        return OF_DATA;
    if (a->type != b->type)
        return OF_TYPE;
    return a->root != b->root ? OF_ROOT : OF_REDUCTION;
}

static const struct sequence *speaker(const struct side *side)
{
    return side->sequences->pdata[0];
}

static char *describe_part(const struct side *side, enum difference difference)
{
    const struct cudatrace_terms *terms = &side->exchange.terms;
    if (difference == OF_OPERATION)
        return g_strdup(exchange_function(speaker(side), terms));
    if (difference == OF_REDUCTION)
        return g_strdup_printf("the reduction %s", terms_reduction_name(terms));
    if (difference != OF_ROOT)
        return terms_describe_data(terms);
    g_autofree char *root = terms_describe_root(speaker(side)->member->communicator, terms);
    return g_strdup_printf("%s as the root", root);
}

static char *title_of_transfer(const struct side *odd, const struct side *usual)
{
    bool is_sender = speaker(odd)->record.direction == CUDATRACE_SENDS;
    g_autofree char *sender = sequences_describe((is_sender ? odd : usual)->sequences);
    g_autofree char *receiver = sequences_describe((is_sender ? usual : odd)->sequences);
    g_autofree char *sent = describe_part(is_sender ? odd : usual, OF_DATA);
    g_autofree char *expected = describe_part(is_sender ? usual : odd, OF_DATA);
    return g_strdup_printf("%s sent %s to %s, which expected %s", sender, sent, receiver, expected);
}

static char *title_of(const struct side *odd, const struct side *usual, enum difference difference)
{
    if (odd->exchange.terms.operation == CUDATRACE_TRANSFER)
        return title_of_transfer(odd, usual);
    g_autofree char *few = sequences_describe(odd->sequences);
    g_autofree char *most = sequences_describe(usual->sequences);
    g_autofree char *odd_part = describe_part(odd, difference);
    g_autofree char *usual_part = describe_part(usual, difference);
    if (difference == OF_OPERATION)
        return g_strdup_printf("%s called %s where %s called %s", few, odd_part, most, usual_part);
    return g_strdup_printf("%s called %s with %s, and %s with %s", few,
                           exchange_function(speaker(odd), &odd->exchange.terms), odd_part, most,
                           usual_part);
}

static void add_side(struct finding *finding, const char *label, const struct side *side,
                     uint64_t number)
{
    g_autofree char *ranks = sequences_describe(side->sequences);
    g_autofree char *exchange = exchange_describe(speaker(side), &side->exchange.terms);
    g_autofree char *caller = exchange_describe_caller(speaker(side), &side->exchange);
    bool is_example = *caller && side->exchange.number != number;
    finding_add_evidence(finding, label, "%s: %s%s%s", ranks, exchange, caller,
                         is_example ? " (this line is from an earlier call with the same arguments)"
                                    : "");
}

static void add_position(struct finding *finding, const struct disagreement *disagreement)
{
    const char *noun = disagreement->channel->is_transfer ? "send" : "collective";
    g_autofree char *communicator = communicator_describe(disagreement->channel->communicator);
    if (disagreement->number)
        finding_add_evidence(finding, "position", "this was %s number %" PRIu64 " on %s", noun,
                             disagreement->number, communicator);
    if (disagreement->number != disagreement->agreed_until + 1)
        finding_add_evidence(finding, "first",
                             "the first difference is between %s %" PRIu64 " and %" PRIu64
                             " of %s; the sizes vary too much for the traces to keep them all",
                             noun, disagreement->agreed_until + 1, disagreement->differed_by,
                             communicator);
}

/* This is why a rank of a job that hung can be at a later line than the call that differed. */
static void add_later_calls(struct finding *finding, const struct disagreement *disagreement)
{
    g_autoptr(GPtrArray) ahead = g_ptr_array_new();
    FOR_EACH(struct sequence *, sequence, disagreement->channel->sequences) {
        if (sequence->count > disagreement->number &&
            sequence->member->process->outcome != OUTCOME_SUCCEEDED)
            g_ptr_array_add(ahead, sequence);
    }
    if (!disagreement->number || !ahead->len)
        return;
    g_autofree char *ranks = sequences_describe(ahead);
    finding_add_evidence(
        finding, "later",
        "%s went on to queue more calls, since a call of NCCL returns before the GPU has run it",
        ranks);
}

/* A collective of another size from another line is another collective. */
static bool is_from_other_line(const struct side *odd, const struct side *usual, uint64_t number)
{
    g_autofree char *odd_caller = exchange_describe_caller(speaker(odd), &odd->exchange);
    g_autofree char *usual_caller = exchange_describe_caller(speaker(usual), &usual->exchange);
    return odd->exchange.terms.operation != CUDATRACE_TRANSFER && *odd_caller && *usual_caller &&
           odd->exchange.number == number && usual->exchange.number == number &&
           !g_str_equal(odd_caller, usual_caller);
}

/* One side is in a training step, and the other is known to be somewhere else. */
static bool is_only_one_in_backward_pass(const struct cudatrace_exchange *a,
                                         const struct cudatrace_exchange *b)
{
    const struct cudatrace_exchange *other = exchange_is_in_backward_pass(a) ? b : a;
    return a->terms.operation != CUDATRACE_TRANSFER &&
           exchange_is_in_backward_pass(a) != exchange_is_in_backward_pass(b) && other->python;
}

static void add_extra_step_fixes(struct finding *finding, const struct sequence *sequence)
{
    finding_add_fix(finding, "look for a loop that runs more often on some ranks, as when the "
                             "ranks have different numbers of batches: DDP makes collectives in "
                             "each backward pass, to average the gradients");
    exchange_add_batches_fix(finding, sequence->member->process);
    finding_add_fix(
        finding, "or look for a branch that only some ranks take, such as one that skips a batch");
}

static void add_control_flow_fixes(struct finding *finding, const struct sequence *sequence)
{
    finding_add_fix(finding, "%s", differences[OF_OPERATION].fix);
    finding_add_fix(finding, "or look for a loop that runs more often on some ranks, as when the "
                             "ranks have different numbers of batches");
    exchange_add_batches_fix(finding, sequence->member->process);
}

static struct finding *create_exact(const struct disagreement *disagreement)
{
    const struct side *odd = disagreement->sides->pdata[0];
    const struct side *usual = list_last(disagreement->sides);
    enum difference difference = difference_of(&odd->exchange.terms, &usual->exchange.terms);
    g_autofree char *title = title_of(odd, usual, difference);
    struct finding *finding =
        finding_create(&rule_collective_mismatch, SEVERITY_ERROR, "%s", title);
    finding->variant = differences[difference].name;
    for (guint i = 0; i + 1 < MIN(disagreement->sides->len, MAX_SIDES_DESCRIBED); i++)
        add_side(finding, "call", disagreement->sides->pdata[i], disagreement->number);
    add_side(finding, "call", usual, disagreement->number);
    exchange_attach(finding, speaker(odd), &odd->exchange);
    finding_add_text(finding, "difference", differences[difference].name);
    finding_add_number(finding, "collective", (int64_t)disagreement->number);
    if (is_only_one_in_backward_pass(&odd->exchange, &usual->exchange))
        add_extra_step_fixes(finding, speaker(odd));
    else if (is_from_other_line(odd, usual, disagreement->number))
        add_control_flow_fixes(finding, speaker(odd));
    else if (disagreement->channel->is_transfer)
        finding_add_fix(finding, "receive into a tensor of the size and type that is sent; if the "
                                 "size varies, send it first");
    else
        finding_add_fix(finding, "%s", differences[difference].fix);
    return finding;
}

static struct finding *create_vague(const struct disagreement *disagreement)
{
    g_autofree char *few =
        sequences_describe(((const struct side *)disagreement->sides->pdata[0])->sequences);
    g_autofree char *most =
        sequences_describe(((const struct side *)list_last(disagreement->sides))->sequences);
    struct finding *finding =
        finding_create(&rule_collective_mismatch, SEVERITY_ERROR,
                       "%s and %s did not agree on an earlier call of NCCL", few, most);
    finding_add_fix(finding, "the traces no longer hold the call that differed: run again with a "
                             "larger --ring-mb, or stop the job sooner");
    return finding;
}

static bool is_any_blocked(const struct channel *channel)
{
    FOR_EACH(const struct sequence *, sequence, channel->sequences) {
        const struct process *process = sequence->member->process;
        if (process_is_blocked(process) &&
            seconds_idle_after(process, sequence_ticks(sequence)) >= SECONDS_OF_PATIENCE)
            return true;
    }
    return false;
}

/* Where data is only moved, a rank may treat it as bytes. */
static bool is_only_spelled_otherwise(const struct disagreement *disagreement)
{
    const struct cudatrace_terms *a =
        &((const struct side *)disagreement->sides->pdata[0])->exchange.terms;
    const struct cudatrace_terms *b =
        &((const struct side *)disagreement->sides->pdata[1])->exchange.terms;
    return disagreement->number && disagreement->sides->len == 2 && a->operation == b->operation &&
           a->reduction < 0 && a->root == b->root && (terms_are_bytes(a) || terms_are_bytes(b)) &&
           terms_size(a) == terms_size(b);
}

static void report_at(struct diagnosis *diagnosis, struct finding *finding,
                      const struct sequence *sequence, uint64_t ticks)
{
    finding->identity = g_strdup(finding->variant);
    diagnosis->process = sequence->member->process;
    diagnosis_report(diagnosis, finding, ticks);
}

static void report(struct diagnosis *diagnosis, const struct disagreement *disagreement)
{
    bool is_exact = channel_is_exact(disagreement->channel, disagreement->differed_by);
    if (!is_exact && !is_any_blocked(disagreement->channel))
        return;
    const struct side *odd = disagreement->sides->pdata[0];
    struct finding *finding =
        disagreement->number ? create_exact(disagreement) : create_vague(disagreement);
    add_position(finding, disagreement);
    add_later_calls(finding, disagreement);
    if (!is_exact)
        finding->confidence = CONFIDENCE_LIKELY;
    if (is_only_spelled_otherwise(disagreement)) {
        finding->severity = SEVERITY_NOTE;
        finding_add_evidence(finding, "outcome",
                             "both calls move the same number of bytes, so this works; but "
                             "cudatrace cannot find a later mismatch on this communicator");
    } else if (speaker(odd)->member->process->outcome == OUTCOME_SUCCEEDED)
        finding_add_evidence(finding, "outcome",
                             "the job went on, since NCCL does not check this; that call may have "
                             "given wrong data");
    /* If the trace has only an earlier call like it, the other side has the time. */
    const struct side *timed =
        odd->exchange.number == disagreement->number ? odd : list_last(disagreement->sides);
    const struct process *process = speaker(odd)->member->process;
    double time = process_unix_time(speaker(timed)->member->process,
                                    timed->exchange.ticks ?: sequence_ticks(speaker(timed)));
    report_at(diagnosis, finding, speaker(odd), process_ticks_at(process, time));
}

/* NCCL buffers what is small, so a job can end well although nobody took it. Ranks that exit on a
 * signal stop apart too, but they do not get to destroy the communicator. */
static bool is_left_over(const struct job_wait *wait)
{
    if (!wait->first->last || wait->first->record.direction == CUDATRACE_RECEIVES)
        return false;
    FOR_EACH(const struct sequence *, sequence, wait->channel->sequences) {
        const struct member *member = sequence->member;
        if (member->process->outcome != OUTCOME_SUCCEEDED || member->record.aborted ||
            !(member->record.flags & CUDATRACE_COMMUNICATOR_DESTROYED))
            return false;
    }
    return channel_is_exact(wait->channel, UINT64_MAX);
}

static void report_left_over(struct diagnosis *diagnosis, const struct job_wait *wait)
{
    const struct sequence *first = wait->first;
    const struct cudatrace_exchange *exchange = job_wait_nearest_exchange(wait);
    g_autofree char *ahead = sequences_describe(wait->ahead);
    g_autofree char *behind = sequences_describe(wait->behind);
    struct finding *finding =
        finding_create(&rule_collective_mismatch, SEVERITY_ERROR,
                       wait->channel->is_transfer ? "%s sent more than %s received"
                                                  : "%s made more collectives than %s",
                       ahead, behind);
    finding->variant = "number";
    add_side(finding, "call", &(struct side){wait->ahead, *exchange}, exchange->number);
    g_autofree char *communicator = communicator_describe(wait->channel->communicator);
    finding_add_evidence(finding, "missing",
                         "%s made only %" PRIu64 " of the %" PRIu64 " calls on %s", behind,
                         job_wait_number(wait) - 1, first->count, communicator);
    finding_add_evidence(finding, "outcome",
                         "the job ended well only because NCCL buffers small amounts of data");
    exchange_attach(finding, first, exchange);
    finding_add_text(finding, "difference", "number");
    finding_add_number(finding, "collective", (int64_t)job_wait_number(wait));
    if (wait->channel->is_transfer)
        finding_add_fix(finding, "add the matching receive, or remove the send");
    else if (exchange_is_in_backward_pass(exchange))
        add_extra_step_fixes(finding, first);
    else
        add_control_flow_fixes(finding, first);
    report_at(diagnosis, finding, first, exchange->ticks);
}

/* A rank that has failed often goes on to other collectives as it cleans up, and the first
 * disagreement puts the ranks out of step on their other communicators too. */
static void mark_consequences(const GPtrArray *findings)
{
    FOR_EACH(struct finding *, mismatch, findings) {
        if (mismatch->rule != &rule_collective_mismatch)
            continue;
        FOR_EACH(const struct finding *, other, findings) {
            bool is_related =
                other->rule == mismatch->rule ||
                g_ptr_array_find(other->processes, mismatch->processes->pdata[0], NULL);
            if (other->severity == SEVERITY_ERROR && !other->may_follow_other_rank && is_related &&
                other->first_time < mismatch->first_time)
                mismatch->may_follow_other_rank = true;
        }
    }
}

void detect_collective_mismatch(struct diagnosis *diagnosis)
{
    g_autoptr(GHashTable) differing = g_hash_table_new(NULL, NULL);
    FOR_EACH(const struct disagreement *, disagreement, diagnosis->run->disagreements) {
        g_hash_table_add(differing, (void *)disagreement->channel);
        report(diagnosis, disagreement);
    }
    g_autoptr(GPtrArray) waits = job_waits_find(diagnosis->run);
    FOR_EACH(const struct job_wait *, wait, waits) {
        if (!g_hash_table_contains(differing, wait->channel) && is_left_over(wait))
            report_left_over(diagnosis, wait);
    }
    mark_consequences(diagnosis->findings);
}
