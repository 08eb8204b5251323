#include "rules/evidence/machine_state.h"

#include "rules/causes/gpu_findings.h"
#include "rules/evidence/machine_effects.h"
#include "rules/evidence/xid_ties.h"
#include "survey/gpu_survey.h"
#include "system/gpu_health.h"

#define MAX_STATES_SHOWN 2

/* A process that could not start CUDA has no context to tell its GPU by. */
static bool may_have_wanted(const struct process *process, const struct field_list *health)
{
    if (process_first_record(process, CUDATRACE_RECORD_CONTEXT))
        return record_device_in(health, process);
    g_autoptr(GPtrArray) devices = process_records(process, CUDATRACE_RECORD_DEVICE);
    bool is_visible = devices->len == 0;
    FOR_EACH(const struct field_list *, device, devices) {
        g_autofree char *address = device_address(device);
        is_visible |= g_strcmp0(address, field_text(health, FIELD_gpu, "")) == 0;
    }
    return is_visible && record_is_from_machine_of(health, process);
}

typedef bool effect_test(const struct finding *finding, const struct field_list *health);

static bool follows_from_fabric(const struct finding *finding, const struct field_list *health)
{
    (void)health;
    return finding_status(finding) == STATUS_FABRIC_NOT_READY;
}

/* Nothing says since when the GPU has been so, and a bad address is a program's usual bug. So such
 * a fault stays the program's, unless the GPU is gone. */
static bool follows_from_state(const struct finding *finding, const struct field_list *health)
{
    int64_t status = finding_status(finding);
    if (!health_stops_work(health))
        return status == STATUS_ECC_ERROR;
    bool may_be_bug = finding->rule == &rule_device_fault && status >= STATUS_ILLEGAL_ADDRESS &&
                      status < STATUS_LAUNCH_FAILED && status != STATUS_LAUNCH_TIMEOUT;
    return !may_be_bug || field_number(health, FIELD_lost, 0);
}

/* The caller frees the array. */
static GPtrArray *effects_of(const struct diagnosis *diagnosis, const struct field_list *health,
                             effect_test *follows)
{
    GPtrArray *effects = g_ptr_array_new();
    FOR_EACH(struct finding *, finding, diagnosis->findings) {
        const struct process *process = finding->processes->pdata[0];
        if ((finding->severity == SEVERITY_ERROR || finding_is_hang(finding)) &&
            finding_may_be_machines(finding) && follows(finding, health) &&
            may_have_wanted(process, health))
            g_ptr_array_add(effects, finding);
    }
    return effects;
}

/* The first process that used the GPU, or else one that may have looked for it in vain. */
static const struct process *first_user(const struct diagnosis *diagnosis,
                                        const struct field_list *health)
{
    FOR_EACH(const struct process *, process, diagnosis->run->processes) {
        if (record_device_in(health, process))
            return process;
    }
    FOR_EACH(const struct finding *, finding, diagnosis->findings) {
        const struct process *process = finding->processes->pdata[0];
        if (health_stops_work(health) && finding_may_be_machines(finding) &&
            may_have_wanted(process, health))
            return process;
    }
    return NULL;
}

/* Takes the finding. Without effects it is a warning, and only if `user` is not NULL. */
static void report(struct diagnosis *diagnosis, struct finding *finding,
                   const struct field_list *health, effect_test *follows,
                   const struct process *user)
{
    g_autoptr(GPtrArray) effects = effects_of(diagnosis, health, follows);
    const struct finding *first = effects->len ? effects->pdata[0] : NULL;
    const struct process *process = first ? first->processes->pdata[0] : user;
    if (!process) {
        finding_destroy(finding);
        return;
    }
    bool has_succeeded = run_leader(diagnosis->run)->outcome == OUTCOME_SUCCEEDED;
    finding->severity = has_succeeded ? SEVERITY_NOTE : SEVERITY_WARNING;
    if (first && follows != follows_from_fabric)
        finding->confidence = CONFIDENCE_LIKELY;
    machine_add_place(finding, health, process);
    diagnosis->process = process;
    finding =
        diagnosis_report(diagnosis, finding,
                         first ? process_ticks_at(process, first->first_time) : process->last_seen);
    machine_absorb(diagnosis, finding, effects);
}

static struct finding *finding_on_gpu(const GPtrArray *findings, const struct field_list *health)
{
    FOR_EACH(struct finding *, finding, findings) {
        if (g_str_equal(finding_text_fact(finding, "gpu"), field_text(health, FIELD_gpu, "?")) &&
            record_is_from_machine_of(health, finding->processes->pdata[0]))
            return finding;
    }
    return NULL;
}

static void judge_gpu(struct diagnosis *diagnosis, const struct field_list *health,
                      const GPtrArray *xid_findings)
{
    struct finding *known = finding_on_gpu(xid_findings, health);
    g_autofree char *state = health_describe(health);
    if (known && *state)
        finding_add_evidence(known, "state", "%s", state);
    if (known && field_bytes(health, FIELD_recovery))
        finding_add_text(known, "recovery", field_text(health, FIELD_recovery, ""));
    struct finding *sick = known ? NULL : finding_for_health(health);
    if (sick)
        report(diagnosis, sick, health, follows_from_state, first_user(diagnosis, health));
    /* CUDA can work without the fabric, as on one GPU of a larger board. */
    struct finding *fabric = finding_for_fabric(health, SEVERITY_ERROR);
    if (fabric)
        report(diagnosis, fabric, health, follows_from_fabric, NULL);
}

/* Whoever wonders whether to fix the code or to move wants to know that the GPU was asked.
 * After a plain bug nobody wonders, unless the GPU has just had memory errors. */
static void add_states(struct finding *finding, const GPtrArray *states)
{
    const struct process *process = finding->processes->pdata[0];
    unsigned shown = 0;
    FOR_EACH(const struct field_list *, health, states) {
        g_autofree char *state = health_describe(health);
        bool matters =
            finding->blame.fault != FAULT_PROGRAM || field_number(health, FIELD_ecc_errors, 0) > 0;
        if (field_bytes(health, FIELD_error) && record_is_from_machine_of(health, process))
            finding_add_evidence(finding, "machine", "after the run, %s, so the GPU may be faulty",
                                 field_text(health, FIELD_error, ""));
        else if (matters && *state && record_device_in(health, process) &&
                 shown++ < MAX_STATES_SHOWN)
            finding_add_evidence(finding, "machine", "GPU %s, after the run: %s",
                                 field_text(health, FIELD_gpu, ""), state);
    }
}

/* Each of a host's launchers has asked. The caller frees the array. */
static GPtrArray *latest_states(const struct diagnosis *diagnosis)
{
    GPtrArray *states =
        run_survey_records(diagnosis->survey, diagnosis->run, CUDATRACE_RECORD_GPU_HEALTH);
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = states->len; i-- > 0;) {
        const struct field_list *health = states->pdata[i];
        const char *subject = field_text(health, FIELD_gpu, field_text(health, FIELD_number, ""));
        if (!g_hash_table_add(seen, g_strconcat(field_text(health, FIELD_boot, ""), subject, NULL)))
            g_ptr_array_remove_index(states, i);
    }
    return states;
}

void machine_state_judge(struct diagnosis *diagnosis, const GPtrArray *xid_findings)
{
    g_autoptr(GPtrArray) states = latest_states(diagnosis);
    if (states->len == 0)
        return;
    FOR_EACH(const struct field_list *, health, states)
        judge_gpu(diagnosis, health, xid_findings);
    FOR_EACH(struct finding *, finding, diagnosis->findings) {
        bool is_open_hang = finding_is_hang(finding) && finding->blame.fault != FAULT_PROGRAM;
        if (finding->severity == SEVERITY_ERROR &&
            (finding->rule == &rule_device_fault || is_open_hang))
            add_states(finding, states);
    }
}
