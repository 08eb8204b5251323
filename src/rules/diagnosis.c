#include "rules/diagnosis.h"

#include "model/python_stack.h"

typedef void rule(struct diagnosis *diagnosis);

/* The most specific first. */
static rule *const process_rules[] = {
    rule_stub_driver,
    rule_driver_mismatch,
    rule_no_driver,
    rule_failed_load,
    rule_command_did_not_load,
    rule_driver_too_old,
    rule_no_device,
    rule_cuda_after_fork,
    rule_device_fault,
    rule_capture_broken,
    rule_out_of_memory,
    rule_no_kernel_image,
    rule_use_after_destroy,
    rule_wrong_context,
    rule_bad_ordinal,
    rule_launch_config,
    rule_launch_config_from_log,
    rule_call_after_unload,
    rule_stale_error,
    rule_failed_call,
    rule_tensorrt,
    rule_hang,
    rule_died_in_call,
    rule_mixed_install,
};
static rule *const job_rules[] = {rule_collective_hang, rule_rank_mismatch, rule_job};
static rule *const launcher_rules[] = {rule_command_did_not_load, rule_timeout};

static char *identity_of(const struct finding *finding)
{
    g_autofree char *python = python_describe(finding->python_stack, 1);
    g_autofree char *native =
        finding->stack->len && !*python
            ? frame_describe(finding->stack->pdata[stack_first_own(finding->stack)])
            : NULL;
    return g_strjoin("\n", finding->rule, finding->identity ?: finding->title, python, native,
                     NULL);
}

/* The earliest tells the story, and the other only adds to its numbers. */
static void merge(struct finding *known, struct finding *finding)
{
    if (finding->first_time < known->first_time &&
        finding->processes->pdata[0] != known->processes->pdata[0]) {
        struct finding later = *known;
        *known = *finding;
        *finding = later;
    }
    known->count += finding->count;
    known->severity = MAX(known->severity, finding->severity);
    FOR_EACH(struct process *, process, finding->processes) {
        if (!g_ptr_array_find(known->processes, process, NULL))
            g_ptr_array_add(known->processes, process);
    }
    finding_destroy(finding);
}

void diagnosis_report(struct diagnosis *diagnosis, struct finding *finding, uint64_t ticks)
{
    finding->first_time = process_unix_time(diagnosis->process, ticks);
    g_ptr_array_add(finding->processes, (void *)diagnosis->process);
    g_autofree char *identity = identity_of(finding);
    struct finding *known = g_hash_table_lookup(diagnosis->by_identity, identity);
    if (known) {
        merge(known, finding);
        return;
    }
    g_ptr_array_add(diagnosis->findings, finding);
    g_hash_table_insert(diagnosis->by_identity, g_steal_pointer(&identity), finding);
}

bool diagnosis_has_error(const struct diagnosis *diagnosis)
{
    FOR_EACH(const struct finding *, finding, diagnosis->findings) {
        if (finding->severity == SEVERITY_ERROR &&
            g_ptr_array_find(finding->processes, diagnosis->process, NULL))
            return true;
    }
    return false;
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
        for (size_t i = 0; i < G_N_ELEMENTS(process_rules); i++)
            process_rules[i](&diagnosis);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(job_rules); i++)
        job_rules[i](&diagnosis);
    /* The last of those has removed findings. */
    g_hash_table_remove_all(by_identity);
    FOR_EACH(const struct process *, launcher, run->launchers) {
        diagnosis.process = launcher;
        for (size_t i = 0; i < G_N_ELEMENTS(launcher_rules); i++)
            launcher_rules[i](&diagnosis);
    }
    findings_sort(diagnosis.findings);
    return diagnosis.findings;
}
