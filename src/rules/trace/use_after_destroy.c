/* use-after-destroy, double-free and copy-overrun: calls that do not fit what was allocated. */
#include <inttypes.h>

#include "model/ending.h"
#include "model/places.h"
#include "rules/evidence/resource_evidence.h"
#include "rules/evidence/verdict.h"
#include "rules/trace/detectors.h"
#include "support/text.h"

static bool is_about_arguments(int status)
{
    return status == STATUS_INVALID_VALUE || status == STATUS_INVALID_HANDLE ||
           status == STATUS_INVALID_CONTEXT || status == STATUS_CONTEXT_DESTROYED;
}

static bool is_memory(const struct field_list *resource)
{
    return field_bytes(resource, FIELD_size) != NULL;
}

static bool went_with_context(const struct process *process, const struct field_list *resource)
{
    const char *function =
        field_text(moment_of(process, resource, MOMENT_KEYS(gone)).origin, FIELD_function, "");
    return strstr(function, "Reset") || strstr(function, "Ctx");
}

static bool was_pinned(const struct process *process, const struct field_list *resource)
{
    return strstr(
        field_text(moment_of(process, resource, MOMENT_KEYS(made)).origin, FIELD_function, ""),
        "Host");
}

static struct finding *create_late_use(const struct process *process, const char *subject,
                                       const struct field_list *resource, enum severity severity)
{
    bool with_context = went_with_context(process, resource);
    struct finding *finding = finding_create(
        &rule_use_after_destroy, severity, "%s was given %s that had been %s%s", subject,
        resource_noun(resource), is_memory(resource) ? "freed" : "destroyed",
        with_context ? " with its context" : "");
    finding_add_fix(
        finding, "%s",
        with_context
            ? "create it again after the reset, or keep the context until its last use"
            : "free it only after its last use; look for a copy of the object that owns it");
    return finding;
}

static struct finding *create_double_free(const char *subject, const struct field_list *resource,
                                          enum severity severity)
{
    g_autofree char *size = text_bytes(field_number(resource, FIELD_size, 0));
    struct finding *finding = finding_create(
        &rule_double_free, severity, "%s freed %s that had been freed already", subject, size);
    finding_add_fix(finding, "free it once: set the pointer to null afterwards, and look for a "
                             "copy of the object that owns it");
    return finding;
}

/* 0 for a copy that is not of one run of bytes. */
static uint64_t bytes_copied(const struct call *call)
{
    g_autofree char *bits = text_match(call->function->name, "^cuMemsetD(\\d+)");
    if (bits)
        return call_named(call, "N", 0) * (g_ascii_strtoull(bits, NULL, 10) / 8);
    return call_named(call, "ByteCount", call_named(call, "count", 0));
}

static struct finding *create_overrun(const char *subject, const struct call *call,
                                      const struct field_list *resource, enum severity severity)
{
    uint64_t size = field_number(resource, FIELD_size, 0);
    uint64_t offset =
        field_number(resource, FIELD_argument, 0) - field_number(resource, FIELD_handle, 0);
    uint64_t bytes = bytes_copied(call);
    if (offset >= size || bytes <= size - offset)
        return NULL;
    g_autofree char *place =
        offset ? g_strdup_printf("at offset %" PRIu64 " of", offset) : g_strdup("of");
    struct finding *finding = finding_create(
        &rule_copy_overrun, severity,
        "%s would %s %" PRIu64 " bytes %s an allocation of %" PRIu64 " bytes", subject,
        call_value(call, 0) == field_number(resource, FIELD_argument, 0) ? "write" : "read", bytes,
        place, size);
    finding_add_number(finding, "value", (int64_t)MIN(bytes, (uint64_t)INT64_MAX));
    finding_add_number(finding, "limit", (int64_t)(size - offset));
    finding_add_fix(finding,
                    "copy at most %" PRIu64
                    " bytes, or allocate more; both calls count bytes, not elements",
                    size - offset);
    return finding;
}

static struct finding *create(const struct diagnosis *diagnosis, const struct chain *chain,
                              const struct field_list *resource)
{
    const struct process *process = diagnosis->process;
    const struct call *call = &chain->cause->call;
    g_autofree char *subject = chain_subject(process, chain);
    bool is_gone = field_bytes(resource, FIELD_gone) != NULL;
    bool with_context = is_gone && went_with_context(process, resource);
    enum severity severity = SEVERITY_WARNING;
    bool matters = site_matters(diagnosis->run, diagnosis->process, chain->site, &severity);
    /* The next free from the same place succeeds, but that is no retry. */
    if (is_gone && !with_context && call->function->class == CLASS_FREE &&
        (matters || !site_is_internal(process, chain->site)))
        return create_double_free(subject, resource, MAX(severity, SEVERITY_WARNING));
    /* The address of pinned memory may since have become ordinary memory's. */
    if (matters && is_gone)
        return was_pinned(process, resource)
                   ? NULL
                   : create_late_use(process, subject, resource, severity);
    return matters && is_memory(resource) && call->function->class == CLASS_COPY
               ? create_overrun(subject, call, resource, severity)
               : NULL;
}

static void examine(struct diagnosis *diagnosis, const struct chain *chain)
{
    g_autoptr(GPtrArray) resources = chain_resources(chain);
    FOR_EACH(const struct field_list *, resource, resources) {
        struct finding *finding = create(diagnosis, chain, resource);
        if (!finding)
            continue;
        chain_add_evidence(diagnosis, finding, chain);
        resource_add_history(diagnosis->process, finding, resource, &chain->seen->call.record);
        chain_report(diagnosis, finding, chain);
        return;
    }
}

static void examine_crash(struct diagnosis *diagnosis, const struct unfinished_call *call)
{
    const struct process *process = diagnosis->process;
    const struct field_list *resource = process_find_record(
        process, CUDATRACE_RECORD_RESOURCE, FIELD_used_thread, call->thread, UINT64_MAX);
    struct moment used = moment_of(process, resource, MOMENT_KEYS(used));
    if (!resource ||
        used.ticks < MAX(call->start, process_activity(process, call->thread)->last_call) ||
        !g_str_equal(field_text(used.origin, FIELD_function, ""), call->function->name))
        return;
    struct finding *finding =
        create_late_use(process, call->function->name, resource, SEVERITY_ERROR);
    finding_add_text(finding, "function", call->function->name);
    evidence_stack(process, finding, used.origin);
    resource_add_history(process, finding, resource,
                         &(struct cudatrace_call){.thread = used.thread, .end = used.ticks});
    g_autofree char *ending = process_describe_ending(process);
    finding_add_evidence(finding, "outcome", "the call never returned, and the process %s", ending);
    diagnosis_explain(diagnosis, call);
    diagnosis_report(diagnosis, finding, used.ticks);
}

void detect_use_after_destroy(struct diagnosis *diagnosis)
{
    const struct process *process = diagnosis->process;
    FOR_EACH(const struct site *, site, process->sites) {
        struct chain chain = {site, site_telling(process, site), site_telling(process, site)};
        /* A library may notice by itself that its handle is gone. */
        if (chain_find(diagnosis, site, is_about_arguments, &chain) ||
            (site_result(site) == STATUS_OF_LIBRARY && site_is_outermost(site) &&
             !diagnosis_is_explained(diagnosis, site)))
            examine(diagnosis, &chain);
    }
    FOR_EACH(const struct unfinished_call *, call, process->unfinished) {
        if (call->depth == 0 && process_may_have_failed(process))
            examine_crash(diagnosis, call);
    }
}
