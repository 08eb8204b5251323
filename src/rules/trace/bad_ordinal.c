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
    const char *visible = field_variable_text(process->environment, "CUDA_VISIBLE_DEVICES", NULL);
    if (visible)
        finding_add_evidence(
            finding, "visible",
            "CUDA_VISIBLE_DEVICES=%s; the GPUs that it leaves are numbered again from 0", visible);
    if (has_carried_on)
        finding_add_evidence(finding, "outcome",
                             "the thread carried on, on the device that it had before");
    evidence_reading(diagnosis, finding, site);
    if (count == 1)
        finding_add_fix(finding, "use device 0%s",
                        visible ? ", or list more GPUs in CUDA_VISIBLE_DEVICES" : "");
    else
        finding_add_fix(finding, "use a device from 0 to %" PRId64 "%s", count - 1,
                        visible ? ", or list more GPUs in CUDA_VISIBLE_DEVICES" : "");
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
