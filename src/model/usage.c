#include "model/usage.h"

#include <inttypes.h>

#include "model/scopes.h"
#include "support/lists.h"
#include "support/text.h"

static struct scope_usage *usage_create(const struct process *process, const struct scope *scope)
{
    struct scope_usage *usage = g_new(struct scope_usage, 1);
    *usage = (struct scope_usage){
        .name = scope ? scope->name : NULL, .process = process, .scope = scope};
    for (int metric = 0; metric < METRIC_COUNT; metric++)
        usage->shares[metric] = g_array_new(FALSE, FALSE, sizeof(struct share));
    return usage;
}

static void usage_destroy(struct scope_usage *usage)
{
    for (int metric = 0; metric < METRIC_COUNT; metric++)
        g_array_unref(usage->shares[metric]);
    g_free(usage);
}

static GHashTable *table_by_name(GDestroyNotify destroy)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, NULL, destroy);
}

static struct scope_usage *usage_named(GHashTable *table, const struct scope_usage *like)
{
    if (!g_hash_table_contains(table, like->name))
        g_hash_table_insert(table, (void *)like->name, usage_create(like->process, like->scope));
    return g_hash_table_lookup(table, like->name);
}

static void combine(struct scope_usage *sum, const struct scope_usage *part, bool takes_larger)
{
    for (int metric = 0; metric < METRIC_COUNT; metric++) {
        if (takes_larger && part->amounts[metric] <= sum->amounts[metric])
            continue;
        if (takes_larger) {
            sum->amounts[metric] = 0;
            g_array_set_size(sum->shares[metric], 0);
        }
        sum->amounts[metric] += part->amounts[metric];
        g_array_append_vals(sum->shares[metric], part->shares[metric]->data,
                            part->shares[metric]->len);
    }
}

/* By the id of the scope, which is 0 for the process. */
static GHashTable *usages_of_process(const struct process *process)
{
    GHashTable *by_id = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)usage_destroy);
    FOR_EACH(const struct scope *, scope, process->scopes)
        g_hash_table_insert(by_id, GUINT_TO_POINTER(scope->record.id),
                            usage_create(process, scope));
    g_hash_table_insert(by_id, NULL, usage_create(process, NULL));
    FOR_EACH(const struct cudatrace_usage *, record, process->usage) {
        struct scope_usage *usage = g_hash_table_lookup(by_id, GUINT_TO_POINTER(record->scope));
        struct share share = {process, record};
        if (usage && record->metric < METRIC_COUNT && record->amount) {
            usage->amounts[record->metric] += record->amount;
            g_array_append_val(usage->shares[record->metric], share);
        }
    }
    return by_id;
}

static void add_process(struct scope_usage *whole, GHashTable *sums, const struct process *process)
{
    g_autoptr(GHashTable) by_id = usages_of_process(process);
    g_autoptr(GHashTable) largest = table_by_name((GDestroyNotify)usage_destroy);
    combine(whole, g_hash_table_lookup(by_id, NULL), false);
    FOR_EACH(const struct scope *, scope, process->scopes) {
        const struct scope_usage *own =
            g_hash_table_lookup(by_id, GUINT_TO_POINTER(scope->record.id));
        bool is_hosts = process->host && scope->record.flags & CUDATRACE_SCOPE_INHERITED;
        if (own->name && !is_hosts && !(scope->record.flags & CUDATRACE_SCOPE_SHARED))
            combine(usage_named(largest, own), own, true);
    }
    /* All that a child uses counts against the scopes that it was started in. */
    struct scope_usage all = *(struct scope_usage *)g_hash_table_lookup(by_id, NULL);
    for (all.scope = process->host ? process_scope_at(process->host, process->header.start_ticks)
                                   : NULL;
         all.scope && !(all.scope->record.flags & CUDATRACE_SCOPE_SHARED);
         all.scope = all.scope->parent)
        combine(usage_named(largest, &(struct scope_usage){.name = all.scope->name,
                                                           .process = process,
                                                           .scope = all.scope}),
                &all, true);
    g_autoptr(GList) parts = g_hash_table_get_values(largest);
    for (const GList *part = parts; part; part = part->next)
        combine(usage_named(sums, part->data), part->data, false);
}

static int compare_shares(const void *left, const void *right)
{
    uint64_t a = ((const struct share *)left)->record->amount;
    uint64_t b = ((const struct share *)right)->record->amount;
    return (a < b) - (a > b);
}

static int compare_usages(const void *a, const void *b)
{
    return g_strcmp0((*(struct scope_usage *const *)a)->name,
                     (*(struct scope_usage *const *)b)->name);
}

GPtrArray *run_usages(const struct run *run)
{
    GPtrArray *usages = LIST_OWNING(usage_destroy);
    g_autoptr(GHashTable) sums = table_by_name(NULL);
    g_ptr_array_add(usages, usage_create(run_leader(run), NULL));
    FOR_EACH(const struct process *, process, run->processes)
        add_process(usages->pdata[0], sums, process);
    g_autoptr(GList) named = g_hash_table_get_values(sums);
    for (const GList *usage = named; usage; usage = usage->next)
        g_ptr_array_add(usages, usage->data);
    g_ptr_array_sort(usages, compare_usages);
    FOR_EACH(struct scope_usage *, usage, usages) {
        for (int metric = 0; metric < METRIC_COUNT; metric++)
            g_array_sort(usage->shares[metric], compare_shares);
    }
    return usages;
}

/* An allocation reaches CUDA only if no earlier scope has left memory in a cache. */
bool usage_is_of_active_scope(const struct scope_usage *usage, unsigned metrics)
{
    for (int metric = 0; usage->name && *usage->name && metric < METRIC_COUNT; metric++) {
        if (usage->amounts[metric] && (metric < CUDATRACE_METRIC_PEAK || metrics & 1U << metric))
            return true;
    }
    return false;
}

char *metric_describe(enum cudatrace_metric metric, uint64_t amount)
{
    return metric_is_bytes(metric) ? text_bytes(amount) : g_strdup_printf("%" PRIu64, amount);
}
