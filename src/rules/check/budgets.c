#include "rules/check/budgets.h"

#include <inttypes.h>

#include "finding/finding.h"
#include "model/kernels.h"
#include "model/places.h"
#include "model/usage.h"
#include "support/lists.h"
#include "support/pattern_set.h"
#include "support/text.h"

#define MAX_SOURCES_NAMED 8

static const struct {
    const char *verb;
    const char *one;
    const char *several;
    const char *fix;
} wording[METRIC_COUNT] = {
    {"made", " launch", " launches", "fuse or batch the new work"},
    {"waited for the GPU", " time", " times",
     "remove the new wait, which often comes from reading a value back from the GPU too early"},
    {"copied", "", "", "keep that data on the device"},
    {"held", " of device memory at its peak", " of device memory at its peak",
     "free or reuse memory sooner"},
    {"leaked", " of device memory", " of device memory",
     "free that memory, or drop the reference that keeps it"},
};

static const struct field_list *origin_of(const struct share *share)
{
    return share->record->metric == CUDATRACE_METRIC_LAUNCHES
               ? NULL
               : process_record(share->process, CUDATRACE_RECORD_ORIGIN, share->record->source);
}

static char *describe_source(const struct share *share)
{
    if (share->record->metric != CUDATRACE_METRIC_LAUNCHES)
        return origin_describe(share->process, origin_of(share));
    return share->record->source
               ? describe_kernel(share->process, share->record->source, UINT64_MAX)
               : g_strdup("graphs, and kernels that were not counted separately");
}

struct source {
    char *text;
    uint64_t amount;
};

static int compare_sources(const void *left, const void *right)
{
    const struct source *a = *(struct source *const *)left;
    const struct source *b = *(struct source *const *)right;
    return (a->amount < b->amount) - (a->amount > b->amount) ?: strcmp(a->text, b->text);
}

/* One line of the user's can be reached by many stacks. */
static void add_sources(struct finding *finding, const GArray *shares, enum cudatrace_metric metric)
{
    g_autoptr(GHashTable) by_text = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GPtrArray) sources = LIST_OWNING(g_free);
    for (guint i = 0; i < shares->len; i++) {
        const struct share *share = &g_array_index(shares, struct share, i);
        g_autofree char *text = describe_source(share);
        struct source *source = g_hash_table_lookup(by_text, text);
        if (!source) {
            source = g_memdup2(&(struct source){g_steal_pointer(&text), 0}, sizeof *source);
            g_hash_table_insert(by_text, source->text, source);
            g_ptr_array_add(sources, source);
        }
        source->amount += share->record->amount;
    }
    g_ptr_array_sort(sources, compare_sources);
    for (guint i = 0; i < MIN(sources->len, MAX_SOURCES_NAMED); i++) {
        const struct source *source = sources->pdata[i];
        g_autofree char *amount = metric_describe(metric, source->amount);
        if (metric == CUDATRACE_METRIC_PEAK)
            finding_add_evidence(finding, "peak", "was reached at %s", source->text);
        else
            finding_add_evidence(finding, i ? "and" : "of these", "%s %s %s", amount,
                                 metric == CUDATRACE_METRIC_LAUNCHES ? "of" : "by", source->text);
    }
    if (sources->len > MAX_SOURCES_NAMED)
        finding_add_evidence(finding, "and", "%u more, each smaller",
                             sources->len - MAX_SOURCES_NAMED);
}

static struct finding *over_budget(const struct scope_usage *usage, enum cudatrace_metric metric,
                                   const struct entry *budget)
{
    uint64_t value = usage->amounts[metric];
    g_autofree char *amount = metric_describe(metric, value);
    g_autofree char *limit = metric_describe(metric, budget->limits[metric]);
    g_autofree char *excess = metric_describe(metric, value - budget->limits[metric]);
    struct finding *finding = finding_create(
        &rule_over_budget, SEVERITY_ERROR, "%s %s %s%s, which is %s over its budget of %s",
        usage->name ?: "the run", wording[metric].verb, amount,
        value == 1 ? wording[metric].one : wording[metric].several, excess, limit);
    add_sources(finding, usage->shares[metric], metric);
    finding_add_evidence(finding, "budget", "%s", budget->place ?: "--budget");
    finding_add_text(finding, "metric", metric_name(metric));
    finding_add_number(finding, "value", (int64_t)value);
    finding_add_number(finding, "limit", (int64_t)budget->limits[metric]);
    const struct share *largest = &g_array_index(usage->shares[metric], struct share, 0);
    finding_set_stacks(finding, largest->process, origin_of(largest));
    finding->scope = usage->scope;
    g_ptr_array_add(finding->processes, (void *)largest->process);
    finding_add_fix(finding, "%s; if the increase is intended, raise the budget%s",
                    wording[metric].fix, budget->place ? ", or run the check with --update" : "");
    return finding;
}

static struct finding *without_budget(const GPtrArray *names)
{
    struct finding *finding =
        finding_create(&rule_no_budget, SEVERITY_NOTE, "%u scope%s used the GPU without a budget",
                       names->len, text_plural(names->len));
    for (guint i = 0; i < MIN(names->len, MAX_SOURCES_NAMED); i++)
        finding_add_evidence(finding, "scope", "%s", (const char *)names->pdata[i]);
    finding_add_fix(finding, "run the check with --update, or give every scope a limit with this "
                             "line in the baseline: budget scope=* ...");
    return finding;
}

/* Of a budget that matches. A scope's own name comes before any pattern, and a long pattern before
 * a short one. */
static size_t closeness(const struct entry *budget, const char *name)
{
    const char *pattern = budget->keys[KEY_SCOPE];
    if (budget->keys[KEY_NAME] ? g_strcmp0(budget->keys[KEY_NAME], name) == 0
                               : g_strcmp0(pattern, name) == 0)
        return SIZE_MAX;
    return strlen(pattern);
}

static const struct entry *budget_for(const GPtrArray *budgets, const char *name,
                                      enum cudatrace_metric metric)
{
    const struct entry *best = NULL;
    FOR_EACH(struct entry *, budget, budgets) {
        if (!(budget->metrics & 1U << metric))
            continue;
        if (!best || closeness(budget, name) > closeness(best, name) ||
            (closeness(budget, name) == closeness(best, name) &&
             budget->limits[metric] < best->limits[metric]))
            best = budget;
    }
    return best;
}

/* A suite has thousands of lines, and as many scopes. */
struct budgets {
    GHashTable *by_name; /* name -> its entries */
    GPtrArray *of_run;
    GPtrArray *patterned;
    GPtrArray *patterns; /* of those */
    struct pattern_set *pattern_set;
};

static void budgets_init(struct budgets *budgets, const struct baseline *baseline)
{
    *budgets = (struct budgets){
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_ptr_array_unref),
        g_ptr_array_new(), g_ptr_array_new(), LIST_OWNING(g_free), NULL};
    FOR_EACH(struct entry *, entry, baseline->entries) {
        char *scope = (char *)entry_scope_name(entry);
        if (entry->kind != ENTRY_BUDGET)
            continue;
        if (scope && !g_hash_table_contains(budgets->by_name, scope))
            g_hash_table_insert(budgets->by_name, scope, g_ptr_array_new());
        if (scope) {
            g_ptr_array_add(g_hash_table_lookup(budgets->by_name, scope), entry);
        } else if (entry->keys[KEY_SCOPE]) {
            g_ptr_array_add(budgets->patterned, entry);
            /* Where it spells out a secret, which the names no longer have, the mask is a wildcard.
             */
            g_ptr_array_add(budgets->patterns, text_clean(entry->keys[KEY_SCOPE], -1));
        } else {
            g_ptr_array_add(budgets->of_run, entry);
        }
    }
    budgets->pattern_set = pattern_set_create(budgets->patterns);
}

static void budgets_deinit(struct budgets *budgets)
{
    pattern_set_destroy(budgets->pattern_set);
    g_ptr_array_unref(budgets->patterns);
    g_ptr_array_unref(budgets->patterned);
    g_ptr_array_unref(budgets->of_run);
    g_hash_table_unref(budgets->by_name);
}

static GPtrArray *budgets_matching(const struct budgets *budgets, const char *name)
{
    GPtrArray *matching = g_ptr_array_new();
    GPtrArray *own = name ? g_hash_table_lookup(budgets->by_name, name) : budgets->of_run;
    if (own)
        g_ptr_array_extend(matching, own, NULL, NULL);
    g_autoptr(GArray) positions = name ? pattern_set_match(budgets->pattern_set, name) : NULL;
    for (guint i = 0; positions && i < positions->len; i++)
        g_ptr_array_add(matching, budgets->patterned->pdata[g_array_index(positions, guint, i)]);
    FOR_EACH(struct entry *, budget, matching)
        budget->was_used = true;
    return matching;
}

void check_budgets(const struct run *run, const struct baseline *baseline,
                   const struct entry *fallback, GPtrArray *findings)
{
    struct budgets budgets;
    budgets_init(&budgets, baseline);
    g_autoptr(GPtrArray) usages = run_usages(run);
    g_autoptr(GPtrArray) unlimited = g_ptr_array_new();
    unsigned metrics = 0;
    FOR_EACH(const struct entry *, entry, baseline->entries)
        metrics |= entry_scope_name(entry) ? entry->metrics : 0;
    FOR_EACH(const struct scope_usage *, usage, usages) {
        g_autoptr(GPtrArray) matching = budgets_matching(&budgets, usage->name);
        if (metrics & ~fallback->metrics && !matching->len &&
            usage_is_of_active_scope(usage, metrics))
            g_ptr_array_add(unlimited, (void *)usage->name);
        for (int metric = 0; metric < METRIC_COUNT; metric++) {
            const struct entry *budget = budget_for(matching, usage->name, metric);
            if (!budget && fallback->metrics & 1U << metric && (usage->name || usages->len == 1))
                budget = fallback;
            if (budget && usage->amounts[metric] > budget->limits[metric])
                g_ptr_array_add(findings, over_budget(usage, metric, budget));
        }
    }
    budgets_deinit(&budgets);
    if (unlimited->len)
        g_ptr_array_add(findings, without_budget(unlimited));
}
