#include "rules/evidence/startup.h"

#include "common/machine_signs.h"
#include "model/exceptions.h"
#include "rules/evidence/verdict.h"
#include "support/text.h"

enum severity startup_severity(const struct diagnosis *diagnosis)
{
    return start_up_matters(diagnosis->run, diagnosis->process) ? SEVERITY_ERROR : SEVERITY_NOTE;
}

/* A Python program that needs a GPU says so in its exception, or asserts it. */
static bool has_died_for_lack_of_gpu(const struct process *process)
{
    if (process->outcome != OUTCOME_FAILED || process_died_of_own_mistake(process))
        return false;
    if (!process_shows_exceptions(process) || process->header.ending == CUDATRACE_ENDING_SIGNAL)
        return true;
    const char *message =
        field_text(exception_gpu_cause(process, process->exception), FIELD_text, "");
    return text_matches(message,
                        "\\b(no|not|without|requires?|needs?|must)\\b|available|driver|libcu|NO_?"
                        "DEVICE|cuInit",
                        G_REGEX_CASELESS) ||
           g_str_equal(field_text(process->exception, FIELD_type, ""), "AssertionError");
}

bool startup_does_without_gpu(const struct process *process)
{
    struct gpu_access access = gpu_access_of(process);
    bool is_hidden = variable_hides_all_devices(
        field_variable_text(process->environment, "CUDA_VISIBLE_DEVICES", NULL));
    return (is_hidden || (!access.module && !access.has_device_files)) &&
           !has_died_for_lack_of_gpu(process);
}

enum severity startup_severity_of_absence(const struct diagnosis *diagnosis)
{
    return startup_does_without_gpu(diagnosis->process) ? SEVERITY_NOTE
                                                        : startup_severity(diagnosis);
}

bool startup_succeeded_without_gpu(const struct diagnosis *diagnosis)
{
    return diagnosis->process->outcome == OUTCOME_SUCCEEDED && !run_used_gpu(diagnosis->run);
}

uint64_t startup_add_failures(struct diagnosis *diagnosis, struct finding *finding, int code,
                              uint64_t otherwise)
{
    const struct site *site = first_unexplained(diagnosis, code);
    if (site) {
        evidence_call(diagnosis, finding, "call", site_first(site));
        evidence_failure(diagnosis, finding, site_first(site));
        finding->count = 1;
    }
    evidence_repeats(diagnosis, finding, site, code);
    finding->succeeded_without_gpu = startup_succeeded_without_gpu(diagnosis);
    if (finding->succeeded_without_gpu)
        finding_add_evidence(finding, "outcome",
                             "the program exited with status 0, but never used a GPU");
    return site ? site_first(site)->call.record.end : otherwise;
}

struct gpu_access gpu_access_of(const struct process *process)
{
    return (struct gpu_access){field_text(process->identity, FIELD_kernel_module, NULL),
                               field_number(process->identity, FIELD_device_node, 1),
                               field_number(process->identity, FIELD_container, 0)};
}

struct driver_state driver_state_of(const struct diagnosis *diagnosis, int init_result)
{
    const struct process *process = diagnosis->process;
    const struct object *driver = process_library(process, CUDA_LIBRARY_DRIVER);
    const char *path = driver ? driver->path : "libcuda.so.1";
    return (struct driver_state){
        .path = path,
        .file = driver ? object_file(driver) : path,
        .module = field_text(process->identity, FIELD_kernel_module, NULL),
        .library_path = field_text(process->identity, FIELD_library_path, NULL),
        .is_wsl = kernel_is_wsl(field_text(process->identity, FIELD_linux, "")),
        .init_result = init_result,
        .installed = diagnosis->survey->installed,
    };
}
