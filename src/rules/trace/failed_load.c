/* Brings the library diagnoses to a trace: failed loads, and a command that did not start. */
#include "common/path.h"
#include "model/ending.h"
#include "rules/causes/library_findings.h"
#include "rules/causes/messages.h"
#include "rules/evidence/evidence.h"
#include "rules/evidence/load_verdict.h"
#include "rules/evidence/startup.h"
#include "rules/trace/detectors.h"
#include "system/loader_message.h"

static void add_outcome(struct diagnosis *diagnosis, struct finding *finding,
                        const struct load *load)
{
    const struct process *process = diagnosis->process;
    g_autofree char *ending = process_describe_ending(process);
    if (load->result)
        finding_add_evidence(finding, "loader", "%s", field_text(load->result, FIELD_error, ""));
    else
        finding_add_evidence(finding, "loader", "dlopen(\"%s\") never returned",
                             field_text(load->request, FIELD_name, ""));
    evidence_stack(diagnosis->process, finding, load->result);
    /* The runtime calls a driver that it cannot find insufficient. */
    if (loader_message_names_driver(field_text(load->result, FIELD_error, "")))
        evidence_repeats(diagnosis, finding, NULL, STATUS_INSUFFICIENT_DRIVER);
    finding->succeeded_without_gpu = startup_succeeded_without_gpu(diagnosis);
    if (finding->severity == SEVERITY_ERROR || !run_used_gpu(diagnosis->run))
        finding_add_evidence(finding, "outcome", "the process %s%s", ending,
                             process->outcome == OUTCOME_SUCCEEDED ? ", but never used a GPU" : "");
    else
        finding_add_evidence(finding, "outcome", "the run used the GPU without %s",
                             finding->severity == SEVERITY_WARNING ? "TensorRT" : "it");
}

static struct finding *finding_for_loader_error(const struct load *load, enum severity severity)
{
    return finding_for_message(field_text(load->result, FIELD_error, ""), RANK_SPECIFIC, severity);
}

/* The files show what is wrong. A signature may know why, and what this library's users do. */
static void add_signatures_advice(struct finding *finding, const struct load *load)
{
    struct finding *worded = finding_for_loader_error(load, finding->severity);
    if (!worded)
        return;
    if (finding->rule == worded->rule || finding->rule == &rule_library_not_installed) {
        finding_add_evidence(finding, "cause", "%s; %s", worded->title,
                             finding_evidence(worded, "cause"));
        for (gint place = 0; worded->fixes->len; place++)
            g_ptr_array_insert(finding->fixes, place, g_ptr_array_steal_index(worded->fixes, 0));
    }
    finding_destroy(worded);
}

static void report_unknown(struct diagnosis *diagnosis, const struct load *load,
                           enum severity severity)
{
    struct finding *finding = finding_for_loader_error(load, severity);
    if (!finding) {
        finding = finding_create(&rule_failed_load, severity, "%s could not be loaded",
                                 field_text(load->request, FIELD_name, "a library"));
        finding_add_fix(finding, "fix the problem in the loader's message; cudatrace deps LIBRARY "
                                 "shows what the library needs");
    }
    add_outcome(diagnosis, finding, load);
    diagnosis_report(diagnosis, finding, load->request->ticks);
}

/* The loads that matter equally are judged together, so that one finding lists all that is missing.
 */
static void judge_loads(struct diagnosis *diagnosis, enum severity severity)
{
    g_autoptr(GPtrArray) problems = g_ptr_array_new();
    g_autoptr(GPtrArray) loads = g_ptr_array_new();
    FOR_EACH(struct load *, load, diagnosis->process->loads) {
        if (diagnosis_is_explained(diagnosis, load) ||
            !load_matters(diagnosis->run, diagnosis->process, load) ||
            load_severity(diagnosis->run, diagnosis->process, load) != severity)
            continue;
        GPtrArray *own = run_survey_problems(diagnosis->survey, diagnosis->process, load);
        if (own->len > 0)
            g_ptr_array_add(loads, load);
        else if (load->result)
            report_unknown(diagnosis, load, severity);
        g_ptr_array_extend_and_steal(problems, own);
    }
    struct library_context context = diagnosis_libraries(diagnosis, severity);
    g_autoptr(GPtrArray) findings = g_ptr_array_new();
    library_findings(&context, problems, findings);
    FOR_EACH(struct finding *, finding, findings) {
        const struct load *load = loads->pdata[0];
        FOR_EACH(const struct load *, other, loads) {
            g_autofree char *named =
                g_strconcat(path_file_name(finding_text_fact(finding, "library")), ":", NULL);
            if (strstr(field_text(other->result, FIELD_error, ""), named))
                load = other;
        }
        add_signatures_advice(finding, load);
        add_outcome(diagnosis, finding, load);
        diagnosis_report(diagnosis, finding, load->request->ticks);
    }
}

void detect_failed_load(struct diagnosis *diagnosis)
{
    for (int severity = SEVERITY_ERROR; severity >= SEVERITY_NOTE; severity--)
        judge_loads(diagnosis, (enum severity)severity);
}

void detect_command_did_not_load(struct diagnosis *diagnosis)
{
    struct library_context context = diagnosis_libraries(diagnosis, SEVERITY_ERROR);
    g_autoptr(GPtrArray) problems =
        run_survey_problems(diagnosis->survey, diagnosis->process, NULL);
    g_autoptr(GPtrArray) findings = g_ptr_array_new();
    library_findings(&context, problems, findings);
    FOR_EACH(struct finding *, finding, findings)
        diagnosis_report(diagnosis, finding, diagnosis->process->header.start_ticks);
}

void detect_launcher_did_not_load(struct diagnosis *diagnosis)
{
    detect_command_did_not_load(diagnosis);
}
