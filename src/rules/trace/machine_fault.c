/* A fault of the hardware looks like any other to the program. The driver's Xids tell them apart.
 */
#include "rules/causes/gpu_findings.h"
#include "rules/evidence/machine_effects.h"
#include "rules/evidence/machine_state.h"
#include "rules/evidence/xid_ties.h"
#include "rules/trace/detectors.h"
#include "support/text.h"
#include "system/gpu_health.h"

#define SECONDS_UNTIL_DRIVER_GIVES_UP 120 /* on a GPU that does not answer, while callers wait */
#define SECONDS_OF_SURVIVAL 60            /* a process that works for longer has got over it */
#define MAX_OTHER_XIDS 3

static double start_of(const struct process *process)
{
    return process_unix_time(process, process->header.start_ticks);
}

static bool has_ended_before(const struct process *process, const struct field_list *xid)
{
    return process_end_time(process) + SECONDS_OF_XID_DELAY < xid_time(xid);
}

static bool has_survived(const struct process *process, const struct field_list *xid)
{
    return process_worked_after(process,
                                process_ticks_at(process, xid_time(xid) + SECONDS_OF_SURVIVAL));
}

/* The process of the run that the Xid hit, or NULL if it is none of the run's business. */
static const struct process *victim_of(const struct run *run, const struct field_list *xid,
                                       const GPtrArray *xids, enum xid_reach reach)
{
    const struct process *victim = NULL;
    bool has_run_begun = false;
    bool has_run_ended = true;
    FOR_EACH(const struct process *, process, run->processes) {
        if (reach == XID_CONTAINED && xid_tie_to_fault(xid, xids, process) != TIE_NONE)
            return process;
        if (reach == XID_CONTAINED || !record_is_from_machine_of(xid, process))
            continue;
        has_run_begun |= start_of(process) <= xid_time(xid);
        has_run_ended &= has_ended_before(process, xid);
        bool is_better = !victim || has_ended_before(victim, xid) ||
                         (victim->outcome == OUTCOME_SUCCEEDED && !has_ended_before(process, xid));
        if (is_better && record_device_in(xid, process))
            victim = process;
    }
    return has_run_begun && !has_run_ended ? victim : NULL;
}

/* A process also suffers if it talks to the GPU's user, or tries to start CUDA afterwards. */
static bool is_exposed(const struct process *process, const struct field_list *xid,
                       const struct process *victim, enum xid_reach reach)
{
    if (!record_is_from_machine_of(xid, process) || has_ended_before(process, xid) ||
        has_survived(process, xid))
        return false;
    if (reach == XID_CONTAINED)
        return process == victim;
    return record_device_in(xid, process) ||
           (process->communicators->len && victim->communicators->len) ||
           !process_first_record(process, CUDATRACE_RECORD_CONTEXT);
}

/* The caller frees the array. */
static GPtrArray *effects_of(const struct diagnosis *diagnosis, const struct field_list *xid,
                             const struct xid_meaning *meaning, const struct process *victim)
{
    GPtrArray *effects = g_ptr_array_new();
    FOR_EACH(struct finding *, finding, diagnosis->findings) {
        bool is_wait = finding_is_hang(finding) || finding->rule == &rule_died_in_call;
        double lead = is_wait ? SECONDS_UNTIL_DRIVER_GIVES_UP : SECONDS_OF_XID_DELAY;
        bool is_hit = false;
        FOR_EACH(const struct process *, process, finding->processes) {
            bool matters = finding->severity == SEVERITY_ERROR ||
                           (process->outcome != OUTCOME_SUCCEEDED &&
                            run_leader(diagnosis->run)->outcome != OUTCOME_SUCCEEDED);
            is_hit |= matters && is_exposed(process, xid, victim, meaning->reach);
        }
        if (is_hit && finding->first_time >= xid_time(xid) - lead &&
            finding_may_be_machines(finding))
            g_ptr_array_add(effects, finding);
    }
    return effects;
}

/* Of the GPU's users, the one to name. NULL if none has failed or hung. */
static const struct process *first_to_fail_on_gpu(const GPtrArray *effects,
                                                  const struct field_list *xid)
{
    const struct finding *first = NULL;
    FOR_EACH(const struct finding *, effect, effects) {
        if (record_device_in(xid, effect->processes->pdata[0]) &&
            (!first || (first->may_follow_other_rank && !effect->may_follow_other_rank)))
            first = effect;
    }
    return first ? first->processes->pdata[0] : NULL;
}

/* The driver can take a process down, or leave it waiting, with no call that fails. */
static bool has_unexplained_end(struct diagnosis *diagnosis, const struct field_list *xid)
{
    const struct process *process = diagnosis->process;
    bool has_chosen_to_end =
        process->header.ending == CUDATRACE_ENDING_EXIT &&
        process_worked_after(process, process_ticks_at(process, xid_time(xid)));
    return (process_may_have_failed(process) || process->timeout) && !process->exception &&
           !has_chosen_to_end && !has_ended_before(process, xid) && !has_survived(process, xid) &&
           !diagnosis_has_error(diagnosis);
}

static void add_report(struct finding *finding, const struct field_list *xid,
                       const struct process *victim)
{
    g_autofree char *time = text_time(xid_time(xid));
    const char *words = field_text(xid, FIELD_text, NULL);
    finding_add_evidence(finding, "xid", "%s at %s, according to %s%s%s",
                         field_text(xid, FIELD_number, ""), time ?: "?", xid_source_words(xid),
                         words ? ": " : "", words ?: "");
    machine_add_place(finding, xid, victim);
}

/* Takes the meaning's finding, and returns the one that remains. */
static struct finding *report(struct diagnosis *diagnosis, const struct field_list *xid,
                              const struct xid_meaning *meaning, const GPtrArray *effects)
{
    const struct process *victim = diagnosis->process;
    struct finding *finding = meaning->finding;
    bool has_succeeded = run_leader(diagnosis->run)->outcome == OUTCOME_SUCCEEDED &&
                         !process_may_have_failed(victim);
    finding->severity = has_succeeded ? SEVERITY_NOTE : SEVERITY_WARNING;
    if (!effects->len && !has_succeeded && has_unexplained_end(diagnosis, xid)) {
        finding->severity = SEVERITY_ERROR;
        finding->confidence = CONFIDENCE_LIKELY;
    }
    finding->identity = g_strconcat(field_text(xid, FIELD_boot, ""), finding->title, NULL);
    add_report(finding, xid, victim);
    if (!effects->len && finding->severity == SEVERITY_WARNING)
        finding_add_evidence(finding, "outcome",
                             "no failure of this run is known to follow from it");
    return diagnosis_report(diagnosis, finding, process_ticks_at(victim, xid_time(xid)));
}

static struct finding *cause_on_machine(const GPtrArray *reported, const struct field_list *xid)
{
    FOR_EACH(struct finding *, finding, reported) {
        if (finding->severity == SEVERITY_ERROR &&
            record_is_from_machine_of(xid, finding->processes->pdata[0]))
            return finding;
    }
    return NULL;
}

static void add_later_xid(struct finding *cause, const struct finding *later)
{
    unsigned count = 0;
    bool is_known = g_str_equal(cause->title, later->title);
    FOR_EACH(const struct evidence *, evidence, cause->evidence) {
        count += g_str_equal(evidence->label, "also");
        is_known |= g_str_equal(evidence->text, later->title);
    }
    if (!is_known && count < MAX_OTHER_XIDS)
        finding_add_evidence(cause, "also", "%s", later->title);
}

/* The first Xid that breaks a machine is the cause of all that follows there. */
static void judge_hardware(struct diagnosis *diagnosis, const struct field_list *xid,
                           const GPtrArray *xids, struct xid_meaning *meaning, GPtrArray *reported)
{
    const struct process *victim = victim_of(diagnosis->run, xid, xids, meaning->reach);
    if (!victim)
        return;
    g_autoptr(GPtrArray) effects = effects_of(diagnosis, xid, meaning, victim);
    diagnosis->process = first_to_fail_on_gpu(effects, xid) ?: victim;
    struct finding *cause = cause_on_machine(reported, xid);
    if (cause) {
        add_later_xid(cause, meaning->finding);
    } else {
        cause = report(diagnosis, xid, meaning, effects);
        cause->count = 1; /* the log and NVML tell of the same Xid */
        meaning->finding = NULL;
        g_ptr_array_add(reported, cause);
    }
    machine_absorb(diagnosis, cause, effects);
}

static const char *tie_words(enum xid_tie tie)
{
    if (tie == TIE_BY_PID)
        return "for this process";
    return tie == TIE_BY_NAME ? "for a process of this name, at the time of the fault"
                              : "at the time of the fault";
}

/* A word on the hardware would then only mislead. The row `access` comes from the Xid. */
static bool is_programs_without_xid(const struct finding *fault)
{
    return fault->blame.fault == FAULT_PROGRAM && !*finding_evidence(fault, "access");
}

/* The fault's own fixes are more exact than a signature's for the same rule. */
static void add_to_fault(struct finding *fault, const struct field_list *xid, enum xid_tie tie)
{
    struct xid_meaning meaning = xid_meaning_of(xid);
    const char *number = field_text(xid, FIELD_number, "");
    finding_add_text(fault, "xid", number);
    finding_add_text(fault, "gpu", field_text(xid, FIELD_gpu, ""));
    if (meaning.finding->rule == &rule_device_fault) {
        if (!is_programs_without_xid(fault))
            finding_add_evidence(
                fault, "xid",
                "%s on GPU %s, according to %s, %s. This Xid usually points at the program, and "
                "the GPU needs no reset",
                number, field_text(xid, FIELD_gpu, ""), xid_source_words(xid), tie_words(tie));
    } else {
        finding_add_evidence(fault, "xid", "%s, according to %s, %s; %s", meaning.finding->title,
                             xid_source_words(xid), tie_words(tie),
                             finding_evidence(meaning.finding, "cause"));
        if (meaning.finding->fixes->len)
            finding_add_fix(fault, "for Xid %s: %s", number,
                            (char *)meaning.finding->fixes->pdata[0]);
    }
    finding_destroy(meaning.finding);
}

/* Of the Xids that one fault gives, the first tells most, and is shown with its surest tie. */
static void tie_to_fault(struct finding *fault, const GPtrArray *of_programs, const GPtrArray *xids)
{
    const struct field_list *best = NULL;
    enum xid_tie best_tie = TIE_NONE;
    FOR_EACH(const struct field_list *, xid, of_programs) {
        enum xid_tie tie = xid_tie_to_fault(xid, xids, fault->processes->pdata[0]);
        bool is_same_xid =
            field_number(xid, FIELD_number, 0) == field_number(best, FIELD_number, 0);
        if (tie != TIE_NONE && (!best || (is_same_xid && tie > best_tie))) {
            best = xid;
            best_tie = tie;
        }
    }
    if (best)
        add_to_fault(fault, best, best_tie);
}

void detect_machine_fault(struct diagnosis *diagnosis)
{
    g_autoptr(GPtrArray) xids =
        run_survey_records(diagnosis->survey, diagnosis->run, CUDATRACE_RECORD_XID);
    g_autoptr(GPtrArray) of_programs = g_ptr_array_new();
    g_autoptr(GPtrArray) reported = g_ptr_array_new();
    g_ptr_array_sort(xids, xids_compare);
    FOR_EACH(struct field_list *, xid, xids) {
        struct xid_meaning meaning = xid_meaning_of(xid);
        if (meaning.reach == XID_OF_PROGRAM)
            g_ptr_array_add(of_programs, xid);
        else if (meaning.reach != XID_HARMLESS)
            judge_hardware(diagnosis, xid, xids, &meaning, reported);
        g_clear_pointer(&meaning.finding, finding_destroy);
    }
    FOR_EACH(struct finding *, finding, diagnosis->findings) {
        if (finding->rule == &rule_device_fault)
            tie_to_fault(finding, of_programs, xids);
    }
    machine_state_judge(diagnosis, reported);
}
