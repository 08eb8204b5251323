#include "rules/evidence/exchanges.h"

#include <inttypes.h>

#include "model/places.h"
#include "model/ranks.h"

#define FRAMES_OF_A_CALLER 2

#define NAME_IN(names, index) \
    ((size_t)(index) < G_N_ELEMENTS(names) && (names)[index] ? (names)[index] : "unknown")

const char *exchange_function(const struct sequence *sequence, const struct cudatrace_terms *terms)
{
    static const char *const names[] = {
        [CUDATRACE_ALL_REDUCE] = "ncclAllReduce",
        [CUDATRACE_ALL_GATHER] = "ncclAllGather",
        [CUDATRACE_ALL_TO_ALL] = "ncclAlltoAll",
        [CUDATRACE_BROADCAST] = "ncclBroadcast",
        [CUDATRACE_GATHER] = "ncclGather",
        [CUDATRACE_REDUCE] = "ncclReduce",
        [CUDATRACE_REDUCE_SCATTER] = "ncclReduceScatter",
        [CUDATRACE_SCATTER] = "ncclScatter",
        [CUDATRACE_SPLIT] = "ncclCommSplit",
    };
    if (terms->operation == CUDATRACE_TRANSFER)
        return sequence->record.direction == CUDATRACE_SENDS ? "ncclSend" : "ncclRecv";
    return NAME_IN(names, terms->operation);
}

static const struct {
    const char *name;
    uint64_t size;
} types[] = {{"int8", 1},    {"uint8", 1},    {"int32", 4},       {"uint32", 4},
             {"int64", 8},   {"uint64", 8},   {"float16", 2},     {"float32", 4},
             {"float64", 8}, {"bfloat16", 2}, {"float8_e4m3", 1}, {"float8_e5m2", 1}};

static bool has_known_type(const struct cudatrace_terms *terms)
{
    return (size_t)terms->type < G_N_ELEMENTS(types);
}

uint64_t terms_size(const struct cudatrace_terms *terms)
{
    return has_known_type(terms) ? (uint64_t)terms->count * types[terms->type].size : 0;
}

bool terms_are_bytes(const struct cudatrace_terms *terms)
{
    return has_known_type(terms) && g_str_has_suffix(types[terms->type].name, "int8");
}

const char *terms_reduction_name(const struct cudatrace_terms *terms)
{
    static const char *const names[] = {"sum", "product", "max", "min", "average", "scaled sum"};
    return NAME_IN(names, terms->reduction);
}

char *terms_describe_data(const struct cudatrace_terms *terms)
{
    return g_strdup_printf("%" PRId64 " x %s", terms->count,
                           has_known_type(terms) ? types[terms->type].name : "an unknown type");
}

char *terms_describe_root(const struct communicator *communicator,
                          const struct cudatrace_terms *terms)
{
    const struct member *root = communicator_member(communicator, terms->root);
    return root ? g_strdup_printf("rank %d", member_job_rank(root))
                : g_strdup_printf("the communicator's rank %d", terms->root);
}

char *exchange_describe(const struct sequence *sequence, const struct cudatrace_terms *terms)
{
    GString *text = g_string_new(exchange_function(sequence, terms));
    g_autofree char *data = terms_describe_data(terms);
    g_autofree char *root = terms_describe_root(sequence->member->communicator, terms);
    if (terms->count >= 0)
        g_string_append_printf(text, " of %s", data);
    if (terms->reduction >= 0)
        g_string_append_printf(text, " (%s)", terms_reduction_name(terms));
    if (terms->root >= 0)
        g_string_append_printf(text, " with %s as the root", root);
    return g_string_free(text, FALSE);
}

static struct field_list *exchange_place(const struct sequence *sequence,
                                         const struct cudatrace_exchange *exchange)
{
    const struct cudatrace_stacks stacks = {.start = exchange->ticks,
                                            .origin = exchange->origin,
                                            .python = exchange->python,
                                            .waiting_python = exchange->waiting_python};
    return place_of_own_stacks(sequence->member->process, &stacks);
}

bool exchange_is_in_backward_pass(const struct cudatrace_exchange *exchange)
{
    return exchange->waiting_python != 0;
}

char *exchange_describe_caller(const struct sequence *sequence,
                               const struct cudatrace_exchange *exchange)
{
    g_autoptr(field_list) place = exchange_place(sequence, exchange);
    g_autofree char *caller =
        place_describe_frames(sequence->member->process, place, FRAMES_OF_A_CALLER);
    if (!*caller)
        return g_strdup("");
    return g_strconcat(exchange_is_in_backward_pass(exchange) ? ", in the backward pass from "
                                                              : ", from ",
                       caller, NULL);
}

void exchange_attach(struct finding *finding, const struct sequence *sequence,
                     const struct cudatrace_exchange *exchange)
{
    g_autoptr(field_list) place = exchange_place(sequence, exchange);
    finding_set_stacks(finding, sequence->member->process, place);
    finding_add_text(finding, "function", exchange_function(sequence, &exchange->terms));
}

void exchange_add_batches_fix(struct finding *finding, const struct process *process)
{
    if (process_uses_pytorch(process))
        finding_add_fix(finding,
                        "for equal numbers of batches, split the data with DistributedSampler, "
                        "which pads it, or trims it with drop_last=True; or run DDP's loop inside "
                        "torch.distributed.algorithms.Join([model])");
}

static void add_rank(GArray *ranks, const struct member *member)
{
    int rank = member_job_rank(member);
    if (rank >= 0)
        g_array_append_val(ranks, rank);
}

char *sequences_describe(const GPtrArray *sequences)
{
    g_autoptr(GArray) ranks = g_array_new(FALSE, FALSE, sizeof(int));
    FOR_EACH(const struct sequence *, sequence, sequences)
        add_rank(ranks, sequence->member);
    return ranks_describe_numbers(ranks) ?: g_strdup("a rank");
}

char *sequence_describe(const struct sequence *sequence)
{
    g_autoptr(GPtrArray) one = g_ptr_array_new();
    g_ptr_array_add(one, (void *)sequence);
    return sequences_describe(one);
}

char *communicator_describe(const struct communicator *communicator)
{
    g_autoptr(GArray) ranks = g_array_new(FALSE, FALSE, sizeof(int));
    FOR_EACH(const struct member *, member, communicator->members)
        add_rank(ranks, member);
    g_autofree char *known = ranks_describe_numbers(ranks);
    int missing = communicator->size - (int)communicator->members->len;
    if (!known)
        return g_strdup("a communicator");
    return missing > 0 ? g_strdup_printf("the communicator of %s and %d more", known, missing)
                       : g_strdup_printf("the communicator of %s", known);
}
