/* Failures that cudatrace was asked to make. No other rule sees them. */
#include <inttypes.h>

#include "common/injection.h"
#include "cuda/status.h"
#include "model/places.h"
#include "model/sites.h"
#include "rules/evidence/evidence.h"
#include "rules/trace/detectors.h"
#include "support/lists.h"

static bool is_injected(const struct site *site)
{
    return site_first(site)->call.record.flags & CUDATRACE_CALL_INJECTED;
}

static void add_consequences(const struct process *process, struct finding *finding,
                             const struct site *site)
{
    const struct site *seen = site;
    FOR_EACH(const struct site *, other, process->injected_sites) {
        const struct call *call = &site_first(other)->call;
        g_autofree char *status = status_describe(call->function->library, call->record.result);
        if (site_is_outermost(other) && occurrence_encloses(site_first(other), site_first(site))) {
            finding_add_evidence(finding, "then", "%s returned %s", call->function->name, status);
            seen = other;
        } else if (seen->id &&
                   field_number(site_first(other)->details, FIELD_origin_site, 0) == seen->id) {
            g_autofree char *reader = place_describe(process, site_first(other)->details);
            finding_add_evidence(finding, "noticed", "%s read the error with %s", reader,
                                 call->function->name);
        }
    }
}

static void report(struct diagnosis *diagnosis, const struct site *site)
{
    const struct occurrence *failure = site_first(site);
    const struct function *function = site_function(site);
    g_autofree char *status = status_describe(function->library, failure->call.record.result);
    struct finding *finding =
        finding_create(&rule_injected, SEVERITY_NOTE, "%s was made to fail with %s, as was asked",
                       function->name, status);
    evidence_call(diagnosis, finding, "call", failure);
    evidence_failure(diagnosis, finding, failure);
    add_consequences(diagnosis->process, finding, site);
    evidence_outcome(diagnosis, finding, site);
    diagnosis_report(diagnosis, finding, failure->call.record.end);
}

void detect_injected(struct diagnosis *diagnosis)
{
    FOR_EACH(const struct site *, site, diagnosis->process->injected_sites) {
        if (is_injected(site) && !site_reads_last_error(site))
            report(diagnosis, site);
    }
}

static bool has_fired(const struct run *run, const char *pattern)
{
    FOR_EACH(const struct process *, process, run->processes) {
        FOR_EACH(const struct site *, site, process->injected_sites) {
            if (is_injected(site) && injection_names(pattern, site_function(site)->name))
                return true;
        }
    }
    return false;
}

static uint64_t calls_of(const struct process *process, const char *pattern)
{
    uint64_t count = 0;
    for (guint id = 0; id < process->functions->len; id++) {
        const struct function *function = process_function(process, id);
        if (function && injection_names(pattern, function->name))
            count += function->total.calls;
    }
    return count;
}

static void report_unused(struct diagnosis *diagnosis, const struct field_list *injection)
{
    const char *pattern = field_text(injection, FIELD_function, "");
    uint64_t first = field_number(injection, FIELD_first, 1);
    uint64_t calls = 0;
    FOR_EACH(const struct process *, process, diagnosis->run->processes)
        calls = MAX(calls, calls_of(process, pattern));
    struct finding *finding = finding_create(&rule_injection_unused, SEVERITY_WARNING,
                                             "no call of %s was made to fail", pattern);
    finding_add_text(finding, "function", pattern);
    finding_add_evidence(finding, "calls",
                         "no process called it more than %" PRIu64
                         " times, and the first call to fail was to be number %" PRIu64,
                         calls, first);
    if (g_str_has_prefix(pattern, "cuda") && (!calls || calls >= first))
        finding_add_fix(finding,
                        "a statically linked runtime, which is nvcc's default, cannot be made to "
                        "fail: name the driver's function, such as cuMemAlloc for cudaMalloc, or "
                        "build with -cudart=shared");
    else
        finding_add_fix(finding, "cudatrace dump -c shows how often each function is called");
    diagnosis_report(diagnosis, finding, diagnosis->process->header.start_ticks);
}

void detect_injection_unused(struct diagnosis *diagnosis)
{
    g_autoptr(GHashTable) judged = g_hash_table_new(g_str_hash, g_str_equal);
    FOR_EACH(const struct process *, process, diagnosis->run->processes) {
        g_autoptr(GPtrArray) injections = process_records(process, CUDATRACE_RECORD_INJECTION);
        diagnosis->process = process;
        FOR_EACH(const struct field_list *, injection, injections) {
            const char *pattern = field_text(injection, FIELD_function, "");
            if (process->outcome != OUTCOME_RUNNING && g_hash_table_add(judged, (void *)pattern) &&
                !has_fired(diagnosis->run, pattern))
                report_unused(diagnosis, injection);
        }
    }
}
