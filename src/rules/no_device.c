#include "rules/startup.h"
#include "support/text.h"

void rule_no_device(struct diagnosis *diagnosis)
{
    const struct process *process = diagnosis->process;
    if (!first_unexplained(diagnosis, STATUS_NO_DEVICE) || process_used_gpu(process))
        return;

    const char *visible = field_text(process->environment, "CUDA_VISIBLE_DEVICES", NULL);
    bool hides_all = visible && (!*visible || *visible == '-');
    /* With no device files, the variable is not what stands in the way. */
    bool is_cause = visible && (hides_all || field_number(process->identity, "device_node", 1));
    g_autofree char *value = text_shell_word(visible ? visible : "");
    enum severity severity = startup_severity(diagnosis);
    struct finding *finding =
        is_cause
            ? finding_create("no-device", severity, "no GPU is visible: CUDA_VISIBLE_DEVICES=%s %s",
                             value, hides_all ? "hides them all" : "names none that exists")
            : finding_create("no-device", severity,
                             "no GPU is visible: the driver loaded, but found no device");
    if (is_cause && !hides_all)
        finding->confidence = CONFIDENCE_LIKELY;
    uint64_t ticks = startup_add_failures(diagnosis, finding, STATUS_NO_DEVICE, 0);
    if (visible)
        finding_add_text(finding, "visible_devices", visible);
    if (is_cause)
        finding_add_fix(
            finding,
            "unset CUDA_VISIBLE_DEVICES, or set it to numbers that nvidia-smi -L lists, such as 0");
    if (!startup_add_machine(diagnosis, finding) && !is_cause)
        finding_add_fix(finding, "check that nvidia-smi lists a GPU, that this user may open "
                                 "/dev/nvidia*, and that the job was given one");
    diagnosis_report(diagnosis, finding, ticks);
}
