#include "common/path.h"
#include "rules/evidence/startup.h"
#include "rules/trace/detectors.h"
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
            finding, "loader", "%s, for %s", field_text(load->result, FIELD_error, ""),
            path_file_name(field_text(load->request, FIELD_caller_path, "the program")));
    if (load && !site)
        evidence_stack(diagnosis->process, finding, load->result);
    uint64_t ticks = startup_add_failures(diagnosis, finding, STATUS_INSUFFICIENT_DRIVER,
                                          load ? load->request->ticks : 0);
    /* Nothing shows what a static runtime then answered. */
    finding_add_evidence(finding, "meaning",
                         "the runtime says \"insufficient driver\" when there is no driver at all; "
                         "this is not a matter of versions");
    no_driver_add_machine(finding, gpu_access_of(process));
    /* Whatever else failed to load for want of the driver has the same cause. */
    FOR_EACH(const struct load *, other, process->loads) {
        if (loader_message_names_driver(field_text(other->result, FIELD_error, "")))
            diagnosis_explain(diagnosis, other);
    }
    diagnosis_report(diagnosis, finding, ticks);
}
