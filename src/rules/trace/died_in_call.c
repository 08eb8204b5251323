/* A crash inside a CUDA call returns no code, so no other rule sees it. */
#include "model/ending.h"
#include "model/stack.h"
#include "rules/trace/detectors.h"

/* Threads spend their time in waits, and a job that is killed is in one of the calls that it makes
 * all the time. */
static bool is_usual_place(const struct process *process, const struct unfinished_call *call)
{
    const struct function *function = call->function;
    return function->class == CLASS_SYNC || function->class == CLASS_POLL ||
           (process->outcome == OUTCOME_VANISHED && function->total.calls > 1);
}

/* An abort may well be another thread's, and a process that vanished may have been killed. */
static enum severity severity_of(const struct process *process)
{
    if (process->outcome != OUTCOME_FAILED)
        return SEVERITY_NOTE;
    return process_has_crashed(process) ? SEVERITY_ERROR : SEVERITY_WARNING;
}

static void add_fixes(const struct process *process, struct finding *finding)
{
    if (process->outcome == OUTCOME_VANISHED)
        finding_add_fix(
            finding,
            "run it again under cudatrace run, which records whether it crashed or was killed");
    finding_add_fix(finding, "check the call's host pointers, sizes and handles: a freed handle or "
                             "a buffer that is too short can crash CUDA");
}

void detect_died_in_call(struct diagnosis *diagnosis)
{
    const struct process *process = diagnosis->process;
    if (!process_may_have_failed(process) || process->header.ending == CUDATRACE_ENDING_EXIT ||
        process->exception)
        return;
    FOR_EACH(const struct unfinished_call *, call, process->unfinished) {
        if (call->depth > 0 || diagnosis_is_explained(diagnosis, call) ||
            is_usual_place(process, call))
            continue;
        g_autofree char *ending = process_describe_ending(process);
        struct finding *finding = finding_create(&rule_died_in_call, severity_of(process),
                                                 "the process %s while a thread was inside %s",
                                                 ending, call->function->name);
        finding->confidence = CONFIDENCE_LIKELY;
        finding_add_text(finding, "function", call->function->name);
        g_ptr_array_unref(finding->stack);
        finding->stack = stack_of_address(process, call->caller, process->last_seen);
        g_autofree char *caller = stack_describe(finding->stack, FRAMES_ON_A_LINE);
        finding_add_evidence(finding, "from", "%s",
                             *caller ? caller : "a statically linked runtime's caller");
        finding->may_follow_other_rank = !process_has_crashed(process);
        add_fixes(process, finding);
        diagnosis_report(diagnosis, finding, process->last_seen);
    }
}
