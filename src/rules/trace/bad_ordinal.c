#include <inttypes.h>

#include "rules/evidence/evidence.h"
#include "rules/evidence/verdict.h"
#include "rules/trace/detectors.h"

/* The device argument that is out of range. A call may name two. */
static bool find_ordinal(const struct call *call, int64_t count, int64_t *ordinal)
{
    for (guint i = 0; i < call->record.value_count; i++) {
        *ordinal = (int64_t)call_value(call, i);
        if (g_str_equal(call->function->value_types[i], "device") &&
            (*ordinal < 0 || *ordinal >= count))
            return true;
    }
    return false;
}

static const char *visible_devices(const struct process *process)
{
    return field_variable_text(process->environment, "CUDA_VISIBLE_DEVICES", NULL);
}

static void add_visible(const struct process *process, struct finding *finding)
{
    const char *visible = visible_devices(process);
    if (visible)
        finding_add_evidence(
            finding, "visible",
            "CUDA_VISIBLE_DEVICES=%s; the GPUs that it lists are numbered again from 0", visible);
    else
        finding_add_evidence(finding, "visible",
                             "CUDA_VISIBLE_DEVICES was not set, so it hid no GPU");
}

static void add_valid_range(const struct process *process, struct finding *finding, int64_t count)
{
    const char *or_more =
        visible_devices(process) ? ", or list more GPUs in CUDA_VISIBLE_DEVICES" : "";
    if (count == 1)
        finding_add_fix(finding, "use device 0%s", or_more);
    else
        finding_add_fix(finding, "use a device from 0 to %" PRId64 "%s", count - 1, or_more);
}

/* The number that CUDA_VISIBLE_DEVICES gives the machine's GPU `number`, or -1. */
static int64_t renumbered(const struct process *process, const char *number, int64_t count)
{
    g_auto(GStrv) listed = g_strsplit(visible_devices(process) ?: "", ",", -1);
    for (int64_t i = 0; i < count && listed[i]; i++) {
        if (g_str_equal(g_strstrip(listed[i]), number))
            return i;
    }
    return -1;
}

/* A device's number is seldom written in the line that uses it. */
static void add_likely_source(const struct process *process, struct finding *finding,
                              int64_t ordinal, int64_t count)
{
    if (ordinal < 0)
        return;
    g_autofree char *number = g_strdup_printf("%" PRId64, ordinal);
    const char *local_rank =
        field_variable_text(process->environment, "LOCAL_RANK", NULL)
            ?: field_variable_text(process->environment, "SLURM_LOCALID", NULL);
    int64_t device = renumbered(process, number, count);
    if (device >= 0)
        finding_add_fix(finding,
                        "CUDA_VISIBLE_DEVICES makes the machine's GPU %s device %" PRId64
                        " in this process: do not pass the machine's number to CUDA",
                        number, device);
    else if (g_strcmp0(local_rank, number) == 0 && count == 1 && visible_devices(process))
        finding_add_fix(finding,
                        "%s is this process's local rank: if the launcher gives each process a GPU "
                        "of its own, use device 0 in every process; otherwise list more GPUs in "
                        "CUDA_VISIBLE_DEVICES",
                        number);
    else if (g_strcmp0(local_rank, number) == 0)
        finding_add_fix(finding,
                        "%s is this process's local rank: start no more processes on a host than "
                        "it has visible GPUs, which is %" PRId64,
                        number, count);
    else if (local_rank && process->rank == ordinal)
        finding_add_fix(finding,
                        "%s is this process's rank in the whole job: choose the device by the "
                        "local rank, which is %s",
                        number, local_rank);
    else if (process_uses_pytorch(process))
        finding_add_fix(
            finding,
            "find where the number %s comes from: often an option meant for a machine with more "
            "GPUs, or a checkpoint saved from cuda:%s, which torch.load needs a map_location for",
            number, number);
    else
        finding_add_fix(finding,
                        "find where the number %s comes from: often an option meant for a machine "
                        "with more GPUs",
                        number);
}

static void report(struct diagnosis *diagnosis, const struct site *site, int64_t ordinal,
                   int64_t count)
{
    const struct process *process = diagnosis->process;
    const struct occurrence *failure = site_first(site);
    /* A program that ignores the error works on, but on a GPU that it did not ask for. */
    bool has_carried_on =
        !site_preceded_failing(process, site) &&
        process_activity(process, failure->call.record.thread)->last_work > site->last;
    enum severity severity = has_carried_on && !site_reading(process, site).is_foreign
                                 ? SEVERITY_WARNING
                                 : SEVERITY_ERROR;
    struct finding *finding = finding_create(
        &rule_bad_ordinal, site_was_dealt_with(process, site) ? SEVERITY_NOTE : severity,
        "%s asked for device %" PRId64 ", but only %" PRId64 " %s visible",
        failure->call.function->name, ordinal, count, count == 1 ? "GPU is" : "GPUs are");
    finding_add_number(finding, "value", ordinal);
    finding_add_number(finding, "limit", count - 1);
    evidence_call(diagnosis, finding, "call", failure);
    evidence_failure(diagnosis, finding, failure);
    add_visible(process, finding);
    if (has_carried_on)
        finding_add_evidence(finding, "outcome",
                             "the thread ignored the error, and kept using its previous device");
    evidence_reading(diagnosis, finding, site);
    add_valid_range(process, finding, count);
    add_likely_source(process, finding, ordinal, count);
    diagnosis_report(diagnosis, finding, failure->call.record.end);
}

void detect_bad_ordinal(struct diagnosis *diagnosis)
{
    const struct process *process = diagnosis->process;
    g_autoptr(GPtrArray) devices = process_records(process, CUDATRACE_RECORD_DEVICE);
    int64_t count = 0;
    FOR_EACH(const struct field_list *, device, devices)
        count = MAX(count, (int64_t)(field_number(device, FIELD_ordinal, 0) & G_MAXINT) + 1);

    FOR_EACH(const struct site *, site, process->sites) {
        int64_t ordinal = 0;
        if (!rule_has_status(&rule_bad_ordinal, site_result(site)) || !site_is_outermost(site) ||
            count == 0 || !find_ordinal(&site_first(site)->call, count, &ordinal))
            continue;
        /* Asking about each device until one is missing is a way to count them. */
        bool is_probe =
            site_function(site)->class <= CLASS_QUIET || site_is_internal(process, site);
        if (!is_probe || site_ended_process(process, site))
            report(diagnosis, site, ordinal, count);
    }
}
