/* Memory or an event that one process shares with another goes with the process that shared it. */
#include <inttypes.h>

#include "model/ending.h"
#include "rules/evidence/evidence.h"
#include "rules/evidence/verdict.h"
#include "rules/trace/detectors.h"
#include "support/text.h"

struct exporters {
    const struct process *last_gone; /* or NULL */
    unsigned gone;
    unsigned alive;
};

static bool opens_shared_handle(const struct site *site)
{
    return text_matches(site_function(site)->name, "IpcOpen(Mem|Event)Handle", 0) &&
           site_result(site) != STATUS_OUT_OF_MEMORY && !status_is_fatal(site_result(site));
}

static struct exporters find_exporters(const struct diagnosis *diagnosis, double when)
{
    struct exporters found = {0};
    FOR_EACH(const struct process *, other, diagnosis->run->processes) {
        if (other == diagnosis->process || !processes_share_boot(other, diagnosis->process) ||
            (double)other->header.start_unix_ns / 1e9 > when ||
            process_call_count(other, "cuIpcGetMemHandle") +
                    process_call_count(other, "cuIpcGetEventHandle") ==
                0)
            continue;
        if (!other->is_end_known || process_end_time(other) > when) {
            found.alive++;
            continue;
        }
        found.gone++;
        if (!found.last_gone || other->last_seen > found.last_gone->last_seen)
            found.last_gone = other;
    }
    return found;
}

static void report(struct diagnosis *diagnosis, const struct site *site, struct exporters exporters,
                   enum severity severity)
{
    const struct process *exporter = exporters.last_gone;
    const struct occurrence *failure = site_telling(diagnosis->process, site);
    struct finding *finding = finding_create(
        &rule_exporter_exited, severity,
        "shared GPU memory could not be opened, because the process that shared it had exited");
    if (exporters.alive || exporters.gone > 1)
        finding->confidence = CONFIDENCE_LIKELY;
    evidence_failure(diagnosis, finding, failure);
    g_autofree char *ending = process_describe_ending(exporter);
    g_autofree char *delay =
        text_duration(process_unix_time(diagnosis->process, failure->call.record.end) -
                      process_end_time(exporter));
    finding_add_evidence(finding, "exporter", "%s[%" PRIu64 "] %s, %s earlier",
                         process_title(exporter), process_id(exporter), ending, delay);
    finding_add_number(finding, "exporter", (int64_t)process_id(exporter));
    evidence_call(diagnosis, finding, "call", failure);
    finding_add_fix(
        finding,
        "keep the process that shares the memory alive until the receiver is done with the memory: "
        "let it wait for a reply or an event before it returns");
    finding_add_fix(finding, "or send a copy in host memory%s",
                    process_uses_pytorch(diagnosis->process) ? ", such as tensor.cpu().numpy()"
                                                             : "");
    evidence_explain(diagnosis, site);
    diagnosis_report(diagnosis, finding, failure->call.record.end);
}

void detect_exporter_exited(struct diagnosis *diagnosis)
{
    const struct process *process = diagnosis->process;
    FOR_EACH(const struct site *, site, process->sites) {
        enum severity severity = SEVERITY_NOTE;
        if (diagnosis_is_explained(diagnosis, site) || !site_is_outermost(site) ||
            !opens_shared_handle(site) || !site_matters(diagnosis->run, process, site, &severity))
            continue;
        struct exporters exporters =
            find_exporters(diagnosis, process_unix_time(process, site->last));
        if (exporters.gone)
            report(diagnosis, site, exporters, severity);
    }
}
