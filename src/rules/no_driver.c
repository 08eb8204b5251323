#include "rules/startup.h"

static const struct load *failed_driver_load(const struct process *process)
{
    FOR_EACH(const struct load *, load, process->loads) {
        if (load_has_outcome(load, "failed") &&
            g_regex_match_simple(
                "(^|/)libcuda\\.so[.0-9]*: ", field_text(load->result, "error", ""), 0, 0))
            return load;
    }
    return NULL;
}

void rule_no_driver(struct diagnosis *diagnosis)
{
    const struct process *process = diagnosis->process;
    const struct load *load = failed_driver_load(process);
    const struct site *site = first_unexplained(diagnosis, STATUS_INSUFFICIENT_DRIVER);
    /* The record of a later load that succeeded could be among the lost ones. */
    if (process_library(process, CUDA_LIBRARY_DRIVER) ||
        (!site && (!load || process_has_lost_records(process))))
        return;

    struct finding *finding =
        finding_create("no-driver", startup_severity(diagnosis),
                       "there is no NVIDIA driver: libcuda.so.1 could not be loaded");
    if (load)
        finding_add_evidence(
            finding, "loader", "%s, for %s", field_text(load->result, "error", ""),
            path_file_name(field_text(load->request, "caller_path", "the program")));
    if (load && !site)
        evidence_stack(diagnosis, finding, load->result);
    uint64_t ticks = startup_add_failures(diagnosis, finding, STATUS_INSUFFICIENT_DRIVER,
                                          load ? load->request->ticks : 0);
    if (site)
        finding_add_evidence(
            finding, "meaning",
            "the runtime calls a missing driver insufficient; no version is at fault");
    if (!startup_add_machine(diagnosis, finding)) {
        finding_add_evidence(
            finding, "machine",
            "the GPU's device files are there, so only the driver's library is out of reach");
        finding_add_fix(finding, "install the driver's libcuda.so.1, of the kernel module's "
                                 "version, or add its folder to LD_LIBRARY_PATH");
        if (field_number(process->identity, "container", 0))
            finding_add_fix(finding,
                            "start the container with NVIDIA_DRIVER_CAPABILITIES=compute,utility, "
                            "so that the library is mounted");
    }
    /* Whatever else failed to load for want of the driver has the same cause. */
    FOR_EACH(const struct load *, other, process->loads) {
        if (strstr(field_text(other->result, "error", ""), "libcuda.so"))
            diagnosis_explain(diagnosis, other);
    }
    diagnosis_report(diagnosis, finding, ticks);
}
