#include "rules/evidence/startup.h"
#include "rules/trace/detectors.h"

void detect_no_device(struct diagnosis *diagnosis)
{
    const struct process *process = diagnosis->process;
    if (!first_unexplained(diagnosis, STATUS_NO_DEVICE) || process_used_gpu(process))
        return;
    const char *visible = field_variable_text(process->environment, "CUDA_VISIBLE_DEVICES", NULL);
    struct finding *finding =
        no_device_create(startup_severity_of_absence(diagnosis), visible, gpu_access_of(process));
    uint64_t ticks = startup_add_failures(diagnosis, finding, STATUS_NO_DEVICE, 0);
    no_device_add_fixes(finding, visible, gpu_access_of(process));
    diagnosis_report(diagnosis, finding, ticks);
}
