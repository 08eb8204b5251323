#include "common/path.h"
#include "model/ending.h"
#include "model/exceptions.h"
#include "rules/evidence/startup.h"
#include "rules/trace/detectors.h"
#include "support/text.h"
#include "system/loader_message.h"

static const struct load *failed_driver_load(const struct process *process)
{
    FOR_EACH(const struct load *, load, process->loads) {
        if (load_has_outcome(load, "failed") &&
            loader_message_names_driver(field_text(load->result, FIELD_error, "")))
            return load;
    }
    return NULL;
}

/* A driver that is there, but off the path or broken, is for the library rules to explain. */
static bool is_installed(const struct diagnosis *diagnosis, const struct load *load)
{
    struct library_context context = {.installed = diagnosis->survey->installed};
    g_autoptr(GPtrArray) problems =
        run_survey_problems(diagnosis->survey, diagnosis->process, load);
    FOR_EACH(const struct field_list *, problem, problems) {
        if (g_str_equal(field_text(problem, FIELD_kind, ""), "broken") ||
            installed_copy(&context, problem, "libcuda.so.1"))
            return true;
    }
    return false;
}

/* Libraries look for the driver as they are imported, and the program fails only when it uses one.
 */
static void add_later_death(const struct process *process, struct finding *finding)
{
    if (finding->severity != SEVERITY_ERROR || !exception_gpu_cause(process, process->exception))
        return;
    g_autofree char *ending = process_describe_ending(process);
    finding_add_evidence(finding, "outcome", "the process then %s", ending);
}

/* What a static runtime answered shows only in an exception, if at all. */
static void add_meaning(const struct process *process, struct finding *finding, bool has_call)
{
    const char *message =
        field_text(exception_gpu_cause(process, process->exception), FIELD_text, NULL);
    if (has_call || (message && text_matches(message, "insufficient", G_REGEX_CASELESS)))
        finding_add_evidence(finding, "meaning",
                             "the runtime calls the driver \"insufficient\" when there is no "
                             "driver at all; this is not a matter of versions");
    else if (!message)
        finding_add_evidence(finding, "meaning",
                             "if the program says that the driver's version is \"insufficient\", "
                             "that only means that there is no driver");
}

void detect_no_driver(struct diagnosis *diagnosis)
{
    const struct process *process = diagnosis->process;
    const struct load *load = failed_driver_load(process);
    const struct site *site = first_unexplained(diagnosis, STATUS_INSUFFICIENT_DRIVER);
    /* The record of a later load that succeeded could be among the lost ones. */
    if (process_library(process, CUDA_LIBRARY_DRIVER) ||
        (!site && (!load || process_has_lost_records(process))))
        return;
    if (load && is_installed(diagnosis, load))
        return;

    struct finding *finding = no_driver_create(startup_severity_of_absence(diagnosis));
    if (load)
        finding_add_evidence(
            finding, "loader", "%s, when %s first looked for the driver",
            field_text(load->result, FIELD_error, ""),
            path_file_name(field_text(load->request, FIELD_caller_path, "the program")));
    if (load && !site)
        evidence_stack(diagnosis->process, finding, load->result);
    uint64_t ticks = startup_add_failures(diagnosis, finding, STATUS_INSUFFICIENT_DRIVER,
                                          load ? load->request->ticks : 0);
    if (!site)
        add_later_death(process, finding);
    add_meaning(process, finding, site != NULL);
    no_driver_add_machine(finding, gpu_access_of(process));
    /* Whatever else failed to load for want of the driver has the same cause. */
    FOR_EACH(const struct load *, other, process->loads) {
        if (loader_message_names_driver(field_text(other->result, FIELD_error, "")))
            diagnosis_explain(diagnosis, other);
    }
    diagnosis_report(diagnosis, finding, ticks);
}
