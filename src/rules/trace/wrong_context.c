#include "model/places.h"
#include "rules/evidence/resource_evidence.h"
#include "rules/evidence/verdict.h"
#include "rules/trace/detectors.h"

static bool is_about_handles(int status)
{
    return status == STATUS_INVALID_HANDLE || status == STATUS_INVALID_CONTEXT;
}

static const char *device_of(const struct process *process, uint64_t context)
{
    return field_text(process_record(process, CUDATRACE_RECORD_CONTEXT, context), FIELD_device,
                      "?");
}

/* Returns whether the thread had a context of its own choosing. */
static bool add_switch(const struct process *process, struct finding *finding,
                       const struct chain *chain)
{
    const struct field_list *details = chain->cause->details;
    struct moment switched = moment_of(process, details, MOMENT_KEYS(switched));
    g_autofree char *current = context_describe(process, field_number(details, FIELD_context, 0));
    bool has_another_before = field_number(details, FIELD_previous_context, 0) != 0;
    bool is_default =
        !has_another_before && field_number(process_record(process, CUDATRACE_RECORD_CONTEXT,
                                                           field_number(details, FIELD_context, 0)),
                                            FIELD_primary, 0);
    if (!switched.ticks) {
        finding_add_evidence(finding, "current", "%s; a new thread starts with none", current);
    } else if (is_default) {
        finding_add_evidence(finding, "current",
                             "%s, which is the default for a thread that has set no context",
                             current);
    } else {
        g_autofree char *origin = moment_describe(process, switched, &chain->seen->call.record);
        finding_add_evidence(finding, "current", "%s", current);
        finding_add_evidence(finding, "changed", "by %s", origin);
    }
    return switched.ticks && !is_default;
}

static void report_foreign(struct diagnosis *diagnosis, const struct chain *chain,
                           const struct field_list *resource, enum severity severity)
{
    const struct process *process = diagnosis->process;
    uint64_t own = field_number(resource, FIELD_context, 0);
    uint64_t current = field_number(chain->cause->details, FIELD_context, 0);
    bool is_other_device =
        current && !g_str_equal(device_of(process, own), device_of(process, current));
    g_autofree char *subject = chain_subject(process, chain);
    struct finding *finding =
        is_other_device ? finding_create(&rule_wrong_context, severity,
                                         "%s was given %s of device %s while device %s was current",
                                         subject, resource_noun(resource), device_of(process, own),
                                         device_of(process, current))
                        : finding_create(&rule_wrong_context, severity,
                                         "%s was given %s of another context than the current one",
                                         subject, resource_noun(resource));
    chain_add_evidence(diagnosis, finding, chain);
    resource_add_history(process, finding, resource, &chain->seen->call.record);
    g_autofree char *context = context_describe(process, own);
    finding_add_evidence(finding, "belongs", "to %s", context);
    bool was_changed = add_switch(process, finding, chain);
    if (is_other_device)
        finding_add_fix(finding, "call cudaSetDevice(%s) first, or create %s for each device",
                        device_of(process, own), resource_noun(resource));
    else if (was_changed)
        finding_add_fix(finding, "make the earlier context current again, with cuCtxPopCurrent or "
                                 "cuCtxPushCurrent, before this call");
    else
        finding_add_fix(finding, "make its context current in this thread, with cuCtxPushCurrent "
                                 "(in PyCUDA, context.push()), around the call");
    if (!is_other_device)
        finding_add_fix(
            finding, "or share the primary context: cuDevicePrimaryCtxRetain in place of "
                     "cuCtxCreate (in PyCUDA, pycuda.autoprimaryctx in place of pycuda.autoinit)");
    evidence_repeats(diagnosis, finding, chain->site, chain->cause->call.record.result);
    chain_report(diagnosis, finding, chain);
}

static void report_none(struct diagnosis *diagnosis, const struct chain *chain,
                        const struct field_list *context, enum severity severity)
{
    const struct process *process = diagnosis->process;
    g_autofree char *subject = chain_subject(process, chain);
    struct finding *finding =
        finding_create(&rule_wrong_context, severity,
                       "%s was called by a thread that has no current context", subject);
    chain_add_evidence(diagnosis, finding, chain);
    g_autofree char *origin = moment_describe(
        process, moment_of(process, context, MOMENT_KEYS(made)), &chain->seen->call.record);
    finding_add_evidence(finding, "context", "the process has a context, made by %s", origin);
    add_switch(process, finding, chain);
    finding_add_fix(finding, "make that context current in this thread, with cuCtxPushCurrent or "
                             "cudaSetDevice (in PyCUDA, context.push())");
    evidence_repeats(diagnosis, finding, chain->site, STATUS_INVALID_CONTEXT);
    chain_report(diagnosis, finding, chain);
}

static void examine(struct diagnosis *diagnosis, const struct chain *chain, enum severity severity)
{
    uint64_t current = field_number(chain->cause->details, FIELD_context, 0);
    g_autoptr(GPtrArray) resources = chain_resources(chain);
    FOR_EACH(const struct field_list *, resource, resources) {
        uint64_t own = field_number(resource, FIELD_context, 0);
        if (own && own != current && !field_bytes(resource, FIELD_size)) {
            report_foreign(diagnosis, chain, resource, severity);
            return;
        }
    }
    const struct field_list *first =
        process_record(diagnosis->process, CUDATRACE_RECORD_CONTEXT, 1);
    if (!current && chain->cause->call.record.result == STATUS_INVALID_CONTEXT &&
        field_bytes(first, FIELD_made) && first->ticks < chain->cause->call.record.start)
        report_none(diagnosis, chain, first, severity);
}

void detect_wrong_context(struct diagnosis *diagnosis)
{
    FOR_EACH(const struct site *, site, diagnosis->process->sites) {
        struct chain chain;
        enum severity severity = SEVERITY_NOTE;
        if (chain_find(diagnosis, site, is_about_handles, &chain) &&
            !site_is_routine_question(site) &&
            site_matters(diagnosis->run, diagnosis->process, site, &severity))
            examine(diagnosis, &chain, severity);
    }
}
