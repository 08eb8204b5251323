#include "rules/evidence/memory_verdict.h"

#include <inttypes.h>

#include "model/memory_growth.h"
#include "support/text.h"

#define SHARE_OF_FRAGMENTS 10

struct inquiry {
    const struct process *process;
    const struct shortage *shortage;
    const struct memory_account *account;
    struct finding *finding;
    bool is_pytorch;
};

/* Each returns the end of the title, or NULL if it is not the reason. */
typedef char *reason_test(const struct inquiry *inquiry);

static uint64_t capacity_of(const struct inquiry *inquiry)
{
    return inquiry->account->total
               ?: field_number(inquiry->shortage->device, FIELD_memory, UINT64_MAX);
}

static char *judge_request(const struct inquiry *inquiry)
{
    uint64_t asked = inquiry->shortage->asked;
    uint64_t capacity = capacity_of(inquiry);
    if (asked <= capacity - MIN(capacity, inquiry->account->context))
        return NULL;
    finding_add_fix(
        inquiry->finding,
        "check the sizes at this line, or split the work into chunks; freeing memory cannot help");
    g_autofree char *total = text_bytes(capacity);
    return g_strdup_printf(": that is more than the whole GPU has, %s", total);
}

static void add_fix_for_others(const struct inquiry *inquiry)
{
    const GArray *neighbours = inquiry->account->neighbours.list;
    const struct neighbour *largest =
        neighbours->len ? &g_array_index(neighbours, struct neighbour, 0) : NULL;
    if (!largest)
        finding_add_fix(inquiry->finding, "see with nvidia-smi what else runs on this GPU, and end "
                                          "it or choose another GPU with CUDA_VISIBLE_DEVICES");
    else if (largest->is_of_run)
        finding_add_fix(inquiry->finding,
                        "give each process of this run a GPU of its own%s, or run fewer at once",
                        inquiry->is_pytorch
                            ? " (torch.cuda.set_device, and map_location for a checkpoint)"
                            : "");
    else
        finding_add_fix(
            inquiry->finding,
            "wait for %s or end it if it is yours, or choose another GPU with CUDA_VISIBLE_DEVICES",
            largest->name);
}

/* Whether the request would have fitted without them, and they are more than a small part. */
static bool are_others_in_the_way(const struct inquiry *inquiry)
{
    const struct memory_account *account = inquiry->account;
    return account->others + account->free >= inquiry->shortage->asked &&
           account->others >= capacity_of(inquiry) / 4;
}

static bool is_largest_neighbour_of_run(const struct inquiry *inquiry)
{
    const GArray *neighbours = inquiry->account->neighbours.list;
    return neighbours->len && g_array_index(neighbours, struct neighbour, 0).is_of_run;
}

static char *judge_neighbours(const struct inquiry *inquiry)
{
    const struct memory_account *account = inquiry->account;
    bool has_nothing =
        shortage_is_for_context(inquiry->shortage) && !account->total && !account->held;
    if (!has_nothing && (!are_others_in_the_way(inquiry) || account->others < account->held))
        return NULL;
    add_fix_for_others(inquiry);
    inquiry->finding->is_met_by_chance = true;
    if (!is_largest_neighbour_of_run(inquiry))
        inquiry->finding->blame = (struct blame){FAULT_ENVIRONMENT, RETRY_ELSEWHERE};
    const GArray *neighbours = account->neighbours.list;
    g_autofree char *all = text_bytes(account->others);
    if (!neighbours->len)
        return account->others ? g_strdup_printf(": other processes held about %s", all)
                               : g_strdup("");
    const struct neighbour *largest = &g_array_index(neighbours, struct neighbour, 0);
    finding_add_number(inquiry->finding, "neighbour", (int64_t)largest->pid);
    if (largest->bytes < account->others / 2)
        return g_strdup_printf(": other processes held %s", all);
    g_autofree char *bytes = text_bytes(MIN(largest->bytes, account->others));
    return g_strdup_printf(": another process, %s, held %s", largest->name, bytes);
}

/* A framework that was told not to takes what it needs, in several pieces. */
static char *judge_preallocation(const struct inquiry *inquiry)
{
    const struct holder *holder =
        inquiry->account->libraries->len ? inquiry->account->libraries->pdata[0] : NULL;
    if (!holder || !holder->framework || !holder->framework->growth_setting || holder->count > 1 ||
        holder->bytes < capacity_of(inquiry) / 3)
        return NULL;
    finding_add_fix(inquiry->finding, "export %s, so that %s takes only what it needs",
                    holder->framework->growth_setting, holder->name);
    g_autofree char *bytes = text_bytes(holder->bytes);
    return g_strdup_printf(": %s had taken %s in advance", holder->name, bytes);
}

static bool has_expandable_segments(const struct inquiry *inquiry)
{
    return function_is(inquiry->shortage->chain.cause->call.function, "cuMemCreate");
}

static char *judge_fragments(const struct inquiry *inquiry)
{
    const struct memory_account *account = inquiry->account;
    uint64_t unused = account->cached_unused + account->pool_unused;
    if (unused + account->free < inquiry->shortage->asked ||
        unused < capacity_of(inquiry) / SHARE_OF_FRAGMENTS)
        return NULL;
    if (account->cached_unused && !has_expandable_segments(inquiry))
        finding_add_fix(inquiry->finding,
                        "export PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True, which reduces "
                        "this fragmentation");
    finding_add_fix(
        inquiry->finding, "%sallocate long-lived buffers before temporary buffers%s",
        inquiry->finding->fixes->len ? "or " : "",
        inquiry->is_pytorch ? ", or call torch.cuda.empty_cache() between those allocations" : "");
    g_autofree char *bytes = text_bytes(unused);
    return g_strdup_printf(": %s was cached and unused, but in pieces that are too small", bytes);
}

static char *judge_growth(const struct inquiry *inquiry)
{
    const struct memory_growth *growth = inquiry->process->growth;
    const GPtrArray *places = inquiry->account->places;
    if (!growth || growth->until != inquiry->shortage->chain.cause->call.record.end || !places->len)
        return NULL;
    struct finding *finding = inquiry->finding;
    const struct holder *largest = places->pdata[0];
    g_autofree char *rate = text_bytes(growth->bytes_per_step);
    double seconds = process_seconds(inquiry->process, growth->since, growth->until);
    g_autofree char *duration = text_duration(seconds);
    finding_add_evidence(finding, "growth",
                         "%s a step, over the last %" PRIu64 " steps, which took %s", rate,
                         growth->steps, duration);
    finding_add_number(finding, "growth_per_step", (int64_t)growth->bytes_per_step);
    finding_add_text(finding, "grew_at", largest->line);
    finding->is_met_by_chance = true;
    if (inquiry->is_pytorch)
        finding_add_fix(
            finding,
            "look for a list, a sum or a cache that keeps each step's results, and with them the "
            "whole autograd graph: keep loss.item() or output.detach().cpu(), and evaluate under "
            "torch.no_grad()");
    else
        finding_add_fix(finding, "free what that line allocates before the next step, or allocate "
                                 "it once and use it again");
    return g_strdup_printf(": memory grew by %s a step, from %s", rate, largest->line);
}

static char *judge_large_request(const struct inquiry *inquiry)
{
    const struct memory_account *account = inquiry->account;
    if (inquiry->shortage->asked <= capacity_of(inquiry) / 2 ||
        inquiry->shortage->asked <= account->held)
        return NULL;
    finding_add_fix(inquiry->finding,
                    "check the sizes at this line, or split the work into chunks");
    g_autofree char *left = text_bytes(account->free);
    return g_strdup_printf(": this one request is for most of the GPU, and %s was free", left);
}

static char *judge_full(const struct inquiry *inquiry)
{
    const struct memory_account *account = inquiry->account;
    bool is_disguised = chain_is_disguised(&inquiry->shortage->chain);
    if (is_disguised && inquiry->is_pytorch)
        finding_add_fix(inquiry->finding,
                        "this library allocates outside PyTorch's cache; call "
                        "torch.cuda.empty_cache() first, or use it once before the GPU fills");
    finding_add_fix(inquiry->finding,
                    "use a smaller batch or model, or free what is no longer needed%s",
                    is_disguised ? "; the install is not at fault" : "");
    if (are_others_in_the_way(inquiry))
        add_fix_for_others(inquiry);
    if (are_others_in_the_way(inquiry) && !is_largest_neighbour_of_run(inquiry))
        inquiry->finding->blame = (struct blame){FAULT_UNKNOWN, RETRY_ELSEWHERE};
    g_autofree char *asked = text_bytes(inquiry->shortage->asked);
    g_autofree char *left = text_bytes(account->free);
    g_autofree char *total = text_bytes(account->total);
    bool looks_enough = inquiry->shortage->asked && g_str_equal(left, asked);
    return account->total
               ? g_strdup_printf("; %s%s of %s was free", looks_enough ? "about " : "", left, total)
               : g_strdup("");
}

/* A process may have loaded PyTorch and work in CuPy. */
static bool is_mostly_pytorch(const struct process *process, const struct memory_account *account)
{
    const struct holder *largest = account->libraries->len ? account->libraries->pdata[0] : NULL;
    return largest && largest->framework ? holder_is_pytorch(largest)
                                         : process_uses_pytorch(process);
}

char *memory_verdict_apply(const struct process *process, const struct shortage *shortage,
                           const struct memory_account *account, struct finding *finding)
{
    static const struct {
        const char *name;
        reason_test *judge;
    } reasons[] = {
        {"too-large", judge_request},
        {"neighbour", judge_neighbours},
        {"preallocation", judge_preallocation},
        {"fragmentation", judge_fragments},
        {"growth", judge_growth},
        {"too-large", judge_large_request},
        {"full", judge_full},
    };
    const struct inquiry inquiry = {process, shortage, account, finding,
                                    is_mostly_pytorch(process, account)};
    finding->blame.fault = FAULT_PROGRAM;
    size_t i = 0;
    char *ending = NULL;
    while (!(ending = reasons[i].judge(&inquiry)))
        i++;
    finding_add_text(finding, "reason", reasons[i].name);
    finding->variant = reasons[i].name;
    return ending;
}
