#include "rules/diagnosis.h"

#include "model/stack.h"

/* The most specific first. */
static void (*const rules[])(struct diagnosis *diagnosis) = {
    rule_stub_driver,          rule_driver_mismatch,        rule_no_driver,   rule_failed_load,
    rule_command_did_not_load, rule_driver_too_old,         rule_no_device,   rule_bad_ordinal,
    rule_launch_config,        rule_launch_config_from_log, rule_stale_error, rule_failed_call,
    rule_died_in_call,         rule_mixed_install,
};

void diagnosis_report(struct diagnosis *diagnosis, struct finding *finding, uint64_t ticks)
{
    const struct process *process = diagnosis->process;
    g_autofree char *place =
        finding->stack->len ? frame_describe(finding->stack->pdata[0]) : g_strdup("");
    char *identity = g_strjoin("\n", finding->rule, finding->title, place, NULL);
    struct finding *known = g_hash_table_lookup(diagnosis->by_identity, identity);
    if (known) {
        known->count += finding->count;
        known->severity = MAX(known->severity, finding->severity);
        if (list_last(known->processes) != process)
            g_ptr_array_add(known->processes, (void *)process);
        finding_destroy(finding);
        g_free(identity);
        return;
    }
    finding->first_time = (double)process->header.start_unix_ns / 1e9 +
                          process_seconds(process, process->header.start_ticks, ticks);
    g_ptr_array_add(finding->processes, (void *)process);
    g_ptr_array_add(diagnosis->findings, finding);
    g_hash_table_insert(diagnosis->by_identity, identity, finding);
}

void diagnosis_explain(struct diagnosis *diagnosis, const void *item)
{
    g_hash_table_add(diagnosis->explained, (void *)item);
}

bool diagnosis_is_explained(const struct diagnosis *diagnosis, const void *item)
{
    return g_hash_table_contains(diagnosis->explained, item);
}

GPtrArray *diagnose_run(const struct run *run, const struct survey *survey)
{
    g_autoptr(GHashTable) by_identity =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) explained = g_hash_table_new(NULL, NULL);
    struct diagnosis diagnosis = {run,         survey,   NULL, LIST_OWNING(finding_destroy),
                                  by_identity, explained};
    FOR_EACH(const struct process *, process, run->processes) {
        diagnosis.process = process;
        for (size_t i = 0; i < G_N_ELEMENTS(rules); i++)
            rules[i](&diagnosis);
    }
    FOR_EACH(const struct process *, launcher, run->launchers) {
        diagnosis.process = launcher;
        rule_command_did_not_load(&diagnosis);
    }
    findings_sort(diagnosis.findings);
    return diagnosis.findings;
}
