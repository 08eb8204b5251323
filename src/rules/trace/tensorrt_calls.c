/* A method of TensorRT returned false or NULL. */
#include "cuda/releases.h"
#include "cuda/status.h"
#include "model/places.h"
#include "model/scopes.h"
#include "model/sites.h"
#include "rules/causes/plan_findings.h"
#include "rules/evidence/evidence.h"
#include "rules/evidence/fault_advice.h"
#include "rules/evidence/tensor_refusals.h"
#include "rules/evidence/tensorrt_messages.h"
#include "rules/trace/detectors.h"

static struct plan_facts plan_of(const struct field_list *record)
{
    unsigned char bytes[PLAN_HEADER_BYTES];
    const char *digits = field_text(record, FIELD_header, "");
    size_t size = 0;
    for (; size < sizeof bytes && digits[0] && digits[1]; digits += 2)
        bytes[size++] =
            (unsigned char)(g_ascii_xdigit_value(digits[0]) * 16 + g_ascii_xdigit_value(digits[1]));
    return (struct plan_facts){
        "the engine file",
        {field_text(record, FIELD_kind, ""), field_number(record, FIELD_offset, 0)},
        field_number(record, FIELD_size, 0),
        plan_header_read(bytes, size)};
}

/* An engine may be built to run in later versions, so another known cause stands. */
static struct finding *for_plan(const struct method_call *call, const struct finding *worded)
{
    if (!field_bytes(call->record, FIELD_kind))
        return NULL;
    struct plan_facts plan = plan_of(call->record);
    struct finding *finding = finding_for_plan_file(&plan, SEVERITY_ERROR);
    g_autofree char *loaded = tensorrt_version_text(field_number(call->record, FIELD_library, 0));
    bool has_other_cause = worded && worded->confidence == CONFIDENCE_CERTAIN &&
                           worded->rule != &rule_tensorrt_engine_version &&
                           worded->rule != &rule_tensorrt_engine_damaged;
    if (finding || has_other_cause || !plan_differs_from(&plan, loaded))
        return finding;
    finding = finding_for_plan_version(&plan, loaded, "loaded", SEVERITY_ERROR);
    if (worded && *finding_text_fact(worded, "detail"))
        finding_add_text(finding, "detail", finding_text_fact(worded, "detail"));
    return finding;
}

static struct finding *for_unknown(const struct method_call *call)
{
    struct finding *finding = finding_create(&rule_tensorrt_error, SEVERITY_ERROR,
                                             "TensorRT's %s failed", call->function);
    finding_add_fix(
        finding,
        call->errors->len
            ? "fix the problem in this first message; later messages usually follow from it"
            : "none of its errors was recorded: read what the program's logger printed");
    return finding;
}

static struct finding *for_fault(const struct method_call *call, int code)
{
    struct finding *finding =
        finding_create(&rule_device_fault, SEVERITY_ERROR,
                       "a kernel faulted in or before TensorRT's %s: %s (error %d)", call->function,
                       status_find(CUDA_LIBRARY_RUNTIME, code)->meaning, code);
    finding->blame = status_find(CUDA_LIBRARY_RUNTIME, code)->blame;
    finding_add_number(finding, "code", code);
    finding_add_fix(finding,
                    "check the kernels of the engine's plugins, and those that the program "
                    "launched before this call");
    fault_suggest_core(finding);
    return finding;
}

static struct finding *create(const struct process *process, const struct method_call *call)
{
    const struct field_list *error = call->errors->len ? call->errors->pdata[0] : NULL;
    struct finding *finding = call->tensors->len ? finding_for_refusal(process, call) : NULL;
    if (finding) {
        evidence_tensorrt_error(finding, error);
        return finding;
    }
    struct finding *worded = finding_for_errors(process, call->errors, call->warnings, &error);
    int fault = method_call_logged_fault(call);
    finding = fault ? for_fault(call, fault) : for_plan(call, worded);
    if (finding && worded)
        finding_destroy(worded);
    finding = finding ?: worded ?: for_unknown(call);
    guint causes = finding->evidence->len;
    finding_add_text(finding, "function", call->function);
    evidence_stack(process, finding, call->record);
    /* The user's line leads. */
    while (causes-- > 0)
        g_ptr_array_add(finding->evidence, g_ptr_array_steal_index(finding->evidence, 0));
    evidence_tensorrt_error(finding, error);
    /* TensorRT leaves the layer before it logs. A fault may be any earlier layer's. */
    if (!fault && !*finding_evidence(finding, "layer"))
        evidence_ranges(finding, field_bytes(call->record, FIELD_ranges));
    evidence_tensorrt_warnings(finding, call->warnings);
    return finding;
}

static bool is_setter(const struct method_call *call)
{
    return method_call_has_class(call, "shape") || method_call_has_class(call, "address");
}

/* Whether the engine then ran with what it had been given before. */
static bool was_ignored(const struct method_call *call)
{
    return is_setter(call) && call->next_run &&
           (!call->recovery || call->next_run->start < call->recovery->start);
}

/* It made one of two engines, and stumbled over the other. */
static bool has_stumbled(const struct process *process, const struct method_call *call)
{
    uint64_t ticks = call->recovery->record->ticks;
    return !method_call_builds(call->recovery) && method_call_has_class(call, "engine") &&
           process_stopped_after(process, ticks) && !process_worked_after(process, ticks);
}

/* TensorRT throws nothing, so only what came next tells whether the program had looked. */
static enum severity severity_of(const struct process *process, const struct method_call *call)
{
    uint64_t ticks = call->record->ticks;
    if (was_ignored(call) && refusal_is_of_unknown_name(call))
        return SEVERITY_NOTE;
    if (was_ignored(call))
        return !call->recovery && process_stopped_after(process, ticks) ? SEVERITY_ERROR
                                                                        : SEVERITY_WARNING;
    if (call->recovery)
        return has_stumbled(process, call) ? SEVERITY_ERROR : SEVERITY_NOTE;
    if (process_stopped_after(process, ticks))
        return SEVERITY_ERROR;
    if (call->sibling_recovery)
        return SEVERITY_NOTE;
    if (method_call_has_class(call, "run"))
        return SEVERITY_ERROR;
    return is_setter(call) && !process_worked_after(process, ticks) ? SEVERITY_NOTE
                                                                    : SEVERITY_WARNING;
}

static bool is_about_fault(const struct finding *finding)
{
    return finding->rule == &rule_device_fault || finding->rule == &rule_tensorrt_buffer ||
           finding->rule == &rule_tensorrt_address_not_set;
}

/* Whether an earlier rule has the cause: a dead or broken context, or a failed CUDA call inside. */
static struct finding *find_cause(const struct diagnosis *diagnosis, const struct method_call *call)
{
    const struct process *process = diagnosis->process;
    uint64_t fault = process_fault_time(process);
    bool has_cause = fault && fault <= call->record->ticks;
    FOR_EACH(const struct site *, site, process->sites) {
        has_cause |= diagnosis_is_explained(diagnosis, site) &&
                     site_first(site)->call.record.end <= call->record->ticks &&
                     site->last >= call->start;
    }
    bool has_met_fault = method_call_logged_fault(call);
    struct finding *cause = NULL;
    double end = process_unix_time(process, call->record->ticks);
    FOR_EACH(struct finding *, finding, diagnosis->findings) {
        bool breaks_context = call->context && finding->rule == &rule_tensorrt_context_shared;
        /* The first call that returned the fault may have come after this one. */
        bool explains_fault = has_met_fault && is_about_fault(finding);
        if ((explains_fault || ((has_cause || breaks_context) && finding->first_time <= end)) &&
            finding->severity == SEVERITY_ERROR &&
            g_ptr_array_find(finding->processes, process, NULL) &&
            (!cause || finding->first_time > cause->first_time))
            cause = finding;
    }
    return cause;
}

/* A program that ignores a refused setter meets it again at the run. */
static void add_failed_run(const struct process *process, struct finding *refusal,
                           const struct method_call *run)
{
    g_autofree char *place = place_describe(process, run->record);
    if (!*finding_evidence(refusal, "later"))
        finding_add_evidence(refusal, "later",
                             "the program went on, and %s in %s failed as a result", run->function,
                             place);
    refusal->severity = MAX(refusal->severity, severity_of(process, run));
}

struct judge {
    struct diagnosis *diagnosis;
    GHashTable *refusals; /* context -> the finding of its latest setter that was not made up for */
    GHashTable *repeats;  /* a description of a call -> its finding */
};

/* A server may refuse thousands of requests, and reading a message is slow. */
static struct finding *report(const struct judge *judge, const struct method_call *call)
{
    const struct process *process = judge->diagnosis->process;
    enum severity severity = severity_of(process, call);
    g_autofree char *likeness = g_strdup_printf(
        "%d %p %s %s %s %s", severity, (const void *)process_scope_at(process, call->start),
        field_text(call->record, FIELD_stack, ""), field_text(call->record, FIELD_python, ""),
        field_text(call->record, FIELD_name, ""),
        field_text(call->errors->len ? call->errors->pdata[0] : NULL, FIELD_text, ""));
    struct finding *finding = call->context ? g_hash_table_lookup(judge->repeats, likeness) : NULL;
    if (finding) {
        finding->count++;
        finding_extend(finding, process_unix_time(process, call->start));
        return finding;
    }
    finding = create(process, call);
    finding->severity = severity;
    /* What the program got over must not word what it did not. */
    g_autofree char *identity = finding->identity;
    finding->identity = g_strdup_printf("%d %s", severity, identity ?: finding->title);
    if (severity != SEVERITY_NOTE && was_ignored(call))
        finding_add_evidence(
            finding, "outcome",
            "the program went on, so the engine kept what it had been given before");
    finding = diagnosis_report(judge->diagnosis, finding, call->start);
    g_hash_table_insert(judge->repeats, g_steal_pointer(&likeness), finding);
    return finding;
}

static void examine(const struct judge *judge, const struct method_call *call)
{
    const struct process *process = judge->diagnosis->process;
    void *context = GSIZE_TO_POINTER(call->context);
    struct finding *cause = find_cause(judge->diagnosis, call);
    struct finding *refusal = g_hash_table_lookup(judge->refusals, context);
    if (cause) {
        if (!*finding_evidence(cause, "tensorrt") && call->errors->len)
            evidence_tensorrt_error(cause, call->errors->pdata[0]);
    } else if (!method_call_has_class(call, "run")) {
        struct finding *finding = report(judge, call);
        if (call->context && !refusal)
            g_hash_table_insert(judge->refusals, context, finding);
    } else if (refusal && !field_bytes(call->record, FIELD_running)) {
        add_failed_run(process, refusal, call);
    } else {
        report(judge, call);
    }
}

void detect_tensorrt_calls(struct diagnosis *diagnosis)
{
    struct method_calls calls;
    g_autoptr(GHashTable) refusals = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) repeats = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    const struct judge judge = {diagnosis, refusals, repeats};
    method_calls_init(&calls, diagnosis->process);
    FOR_EACH(const struct method_call *, call, calls.calls) {
        if (method_call_has_outcome(call, "failed"))
            examine(&judge, call);
        else if (method_call_has_outcome(call, "recovered"))
            g_hash_table_remove(refusals, GSIZE_TO_POINTER(call->context));
    }
    method_calls_deinit(&calls);
}
