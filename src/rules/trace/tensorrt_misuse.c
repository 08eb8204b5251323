/* Mistakes that TensorRT does not refuse: it runs on, and faults, crashes or gives wrong results.
 */
#include "common/abi.h"
#include "model/ending.h"
#include "model/places.h"
#include "rules/evidence/fault_aftermath.h"
#include "rules/evidence/tensor_buffers.h"
#include "rules/evidence/tensor_refusals.h"
#include "rules/evidence/tensor_text.h"
#include "rules/trace/detectors.h"

#define SECONDS_FOR_DESTRUCTOR 1

static bool was_launched_by(const struct work *work, const struct method_call *call)
{
    return work->thread == call->record->thread && work->start >= call->start &&
           work->start <= call->record->ticks;
}

/* Whether what the call launched is among the suspects, and no other has evidence against it. */
static bool may_have_faulted(const struct fault *fault, const struct method_call *call)
{
    const struct suspect_group *culprit = fault_culprit(fault);
    FOR_EACH(const struct work *, work, culprit ? culprit->works : fault->works) {
        if (was_launched_by(work, call))
            return true;
    }
    return false;
}

static bool has_engine_as_suspect(const struct fault *fault)
{
    FOR_EACH(const struct work *, work, fault->works) {
        /* Only under CUPTI is the caller not known. */
        const struct object *caller = process_object_at(fault->process, work->caller, work->start);
        if (!caller || caller->name.library == CUDA_LIBRARY_TENSORRT)
            return true;
    }
    return false;
}

static struct finding *for_tensor(const struct process *process, const struct method_call *call,
                                  const struct field_list *tensor, int status)
{
    struct finding *finding = finding_for_buffer(process, call, tensor, status);
    if (!finding && status == STATUS_ILLEGAL_ADDRESS)
        finding = finding_for_unbound(process, call, tensor);
    return finding || !status ? finding : finding_for_buffer(process, call, tensor, 0);
}

/* `fault` is NULL if there is none left to explain. */
static void examine_buffers(struct diagnosis *diagnosis, const struct method_call *call,
                            const struct fault *fault)
{
    const struct process *process = diagnosis->process;
    int status = process->pending_at_fault ? 0 : method_call_logged_fault(call);
    if (fault && may_have_faulted(fault, call))
        status = fault->status;
    FOR_EACH(const struct field_list *, tensor, call->tensors) {
        struct finding *finding = for_tensor(process, call, tensor, status);
        if (!finding)
            continue;
        bool covers_others = finding->rule == &rule_tensorrt_address_not_set;
        if (fault && status && !diagnosis_is_explained(diagnosis, process->pending_at_fault))
            fault_add_aftermath(diagnosis, fault, finding);
        else if (!process->pending_at_fault && !status)
            finding_add_evidence(finding, "outcome", "nothing faulted, but the engine %s",
                                 tensor_is_input(tensor)
                                     ? "read memory that is not the tensor's"
                                     : "wrote over memory that is not the tensor's");
        diagnosis_report(diagnosis, finding, call->start);
        if (covers_others)
            break;
    }
}

static struct finding *for_sharing(const struct process *process, const struct method_call *call)
{
    struct finding *finding =
        tensor_finding_create(&rule_tensorrt_context_shared, process, call, NULL,
                              "two threads ran one execution context at the same time");
    struct moment used = moment_of(process, call->record, MOMENT_KEYS(used));
    struct cudatrace_stacks stacks = {
        .python = (uint32_t)field_number(call->record, FIELD_used_python, 0)};
    g_autoptr(field_list) stack = place_of_stacks(&stacks, used.origin);
    g_autofree char *place = place_describe(process, stack);
    finding_add_evidence(finding, "overlap", "thread %u was still inside its run, from %s",
                         used.thread, place);
    finding_add_evidence(
        finding, "outcome",
        "the runs share their working memory, so the results of both may be wrong");
    finding_add_fix(finding,
                    "make an execution context for each thread, or hold a lock from setting the "
                    "tensors until the run has finished");
    return finding;
}

/* Programs often delete the two in the wrong order as they exit, and get away with it. */
static bool is_harmless_deletion(const struct process *process, const struct method_call *call)
{
    bool has_died = process_may_have_failed(process) &&
                    process->header.ending != CUDATRACE_ENDING_EXIT &&
                    !process_worked_after(process, call->start);
    return method_call_has_class(call, "context") &&
           !(has_died &&
             process_seconds(process, call->start, process->last_seen) < SECONDS_FOR_DESTRUCTOR);
}

static struct finding *for_orphan(const struct process *process, const struct method_call *call)
{
    if (is_harmless_deletion(process, call))
        return NULL;
    struct finding *finding = tensor_finding_create(
        &rule_tensorrt_destroy_order, process, call, NULL,
        method_call_has_class(call, "context")
            ? "an execution context was deleted after its engine"
            : "an execution context was used after its engine had been destroyed");
    g_autofree char *gone = moment_describe(
        process, moment_of(process, call->record, MOMENT_KEYS(gone)),
        &(struct cudatrace_call){.thread = call->record->thread, .end = call->start});
    g_autofree char *ending = process_describe_ending(process);
    finding_add_evidence(finding, "released", "by %s", gone);
    if (process_may_have_failed(process))
        finding_add_evidence(finding, "outcome", "the process %s", ending);
    finding_add_fix(finding, "keep the engine for as long as its contexts; in a class, declare the "
                             "engine before the contexts");
    return finding;
}

/* After either of these nothing that TensorRT does can be trusted. */
static void report_broken_context(struct diagnosis *diagnosis, const struct method_call *call,
                                  struct finding *finding, const struct fault *fault)
{
    const struct process *process = diagnosis->process;
    if (!finding)
        return;
    if (fault && process_fault_time(process) >= call->start && has_engine_as_suspect(fault))
        fault_add_aftermath(diagnosis, fault, finding);
    FOR_EACH(const struct unfinished_call *, unfinished, process->unfinished) {
        if (unfinished->thread == call->record->thread)
            diagnosis_explain(diagnosis, unfinished);
    }
    diagnosis_report(diagnosis, finding, call->start);
}

void detect_tensorrt_misuse(struct diagnosis *diagnosis)
{
    const struct process *process = diagnosis->process;
    if (!process_first_record(process, CUDATRACE_RECORD_TENSORRT_CALL))
        return;
    struct method_calls calls;
    struct fault fault = {0};
    method_calls_init(&calls, process);
    if (process->pending_at_fault)
        fault_init(&fault, process);
    FOR_EACH(const struct method_call *, call, calls.calls) {
        const struct fault *open =
            fault.process && !diagnosis_is_explained(diagnosis, process->pending_at_fault) ? &fault
                                                                                           : NULL;
        if (method_call_has_outcome(call, "shared"))
            report_broken_context(diagnosis, call, for_sharing(process, call), open);
        else if (method_call_has_outcome(call, "orphaned"))
            report_broken_context(diagnosis, call, for_orphan(process, call), open);
        else if (method_call_has_outcome(call, "odd") || field_bytes(call->record, FIELD_running))
            examine_buffers(diagnosis, call, open);
    }
    if (fault.process)
        fault_deinit(&fault);
    method_calls_deinit(&calls);
}
