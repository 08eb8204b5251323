#include "rules/evidence/agreement.h"

#include "rules/evidence/exchanges.h"
#include "rules/evidence/job_waits.h"

/* The last two channels that a process used, unless it used them in one group. */
struct last_two {
    const struct channel *channels[2]; /* the later first */
    const struct sequence *sequences[2];
};

static void note_use(struct last_two *last, const struct channel *channel,
                     const struct sequence *sequence)
{
    for (size_t i = 0; i < G_N_ELEMENTS(last->channels); i++) {
        if (last->sequences[i] && sequence_ticks(sequence) <= sequence_ticks(last->sequences[i]))
            continue;
        if (i == 0) {
            last->channels[1] = last->channels[0];
            last->sequences[1] = last->sequences[0];
        }
        last->channels[i] = channel;
        last->sequences[i] = sequence;
        return;
    }
}

static GHashTable *last_uses(const struct run *run)
{
    GHashTable *uses = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    FOR_EACH(const struct communicator *, communicator, run->communicators) {
        FOR_EACH(const struct channel *, channel, communicator->channels) {
            FOR_EACH(const struct sequence *, sequence, channel->sequences) {
                const struct process *process = sequence->member->process;
                if (!g_hash_table_contains(uses, process))
                    g_hash_table_insert(uses, (void *)process, g_new0(struct last_two, 1));
                if (sequence->last && !sequence->member->shares_process)
                    note_use(g_hash_table_lookup(uses, process), channel, sequence);
            }
        }
    }
    return uses;
}

static bool has_order(const struct last_two *last)
{
    return last && last->sequences[1] &&
           sequence_ticks(last->sequences[0]) > sequence_ticks(last->sequences[1]);
}

static void add_order(struct finding *finding, const struct last_two *last)
{
    const struct sequence *later = last->sequences[0];
    const struct sequence *earlier = last->sequences[1];
    g_autofree char *rank = sequence_describe(later);
    g_autofree char *first = exchange_describe_caller(earlier, earlier->last);
    g_autofree char *second = exchange_describe_caller(later, later->last);
    finding_add_evidence(finding, "order", "%s: %s%s; then %s%s", rank,
                         exchange_function(earlier, &earlier->last->terms), first,
                         exchange_function(later, &later->last->terms), second);
}

/* Two ranks that both send and then receive, or that use two communicators in opposite orders, have
 * made all the right calls and still wait for each other. */
static bool add_crossing(struct finding *finding, const struct run *run)
{
    g_autoptr(GHashTable) uses = last_uses(run);
    g_autoptr(GHashTable) tried =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
    FOR_EACH(const struct process *, process, run->processes) {
        const struct last_two *own = g_hash_table_lookup(uses, process);
        if (!has_order(own))
            continue;
        bool is_earlier_smaller =
            own->channels[1]->sequences->len < own->channels[0]->sequences->len;
        if (!g_hash_table_add(tried, g_bytes_new(own->channels, sizeof own->channels)))
            continue;
        FOR_EACH(const struct sequence *, sequence, own->channels[is_earlier_smaller]->sequences) {
            const struct last_two *other = g_hash_table_lookup(uses, sequence->member->process);
            if (!has_order(other) || other->channels[0] != own->channels[1] ||
                other->channels[1] != own->channels[0])
                continue;
            add_order(finding, own);
            add_order(finding, other);
            return true;
        }
    }
    return false;
}

/* Why the traces cannot show that the ranks agree, or NULL. */
static const char *obstacle_to_comparing(const struct run *run)
{
    FOR_EACH(const struct communicator *, communicator, run->communicators) {
        if (!communicator_is_whole(communicator))
            return "some ranks have no trace here, or never began to create the communicator";
        FOR_EACH(const struct channel *, channel, communicator->channels) {
            const struct sequence *sequence = channel->sequences->pdata[0];
            if (sequence->count && !sequence->last)
                return "these traces only count the collectives";
            if (!channel_is_exact(channel, UINT64_MAX))
                return "some calls went into a CUDA graph, were refused, or are not in the trace";
        }
    }
    g_autoptr(GPtrArray) waits = job_waits_find(run);
    return waits->len || run->disagreements->len ? "some ranks have got further than others" : NULL;
}

void agreement_add(struct finding *finding, const struct run *run)
{
    if (!run->communicators->len)
        return;
    const char *obstacle = obstacle_to_comparing(run);
    if (obstacle) {
        finding_add_evidence(finding, "compared", "the ranks may disagree: %s", obstacle);
        finding_add_fix(finding, "check that every rank makes the same calls of NCCL; cudatrace "
                                 "report compares them, given the traces of all ranks");
    } else if (add_crossing(finding, run)) {
        finding->confidence = CONFIDENCE_LIKELY;
        finding->blame.fault = FAULT_PROGRAM;
        finding_add_fix(finding, "make those two calls in the same order on both ranks, or put "
                                 "them in one group (batch_isend_irecv in PyTorch)");
    } else {
        finding_add_evidence(finding, "compared", "every rank made the same calls of NCCL");
        finding_add_fix(
            finding, "suspect the link between the GPUs. Within a host, try NCCL_P2P_DISABLE=1 as "
                     "a test: if that helps, look at the IOMMU and at PCIe ACS");
        finding_add_fix(finding, "between hosts, rerun with NCCL_DEBUG=INFO, and check the "
                                 "interfaces that it names and the firewall");
    }
}
