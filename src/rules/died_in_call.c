/* A crash inside a CUDA call returns no code, so no other rule sees it. */
#include <signal.h>

#include "model/stack.h"
#include "rules/diagnosis.h"

/* Threads spend their time waiting in these, so one that is found there proves nothing. */
static bool is_waiting(const struct function *function)
{
    return function->class == CLASS_SYNC || function->class == CLASS_POLL;
}

void rule_died_in_call(struct diagnosis *diagnosis)
{
    const struct process *process = diagnosis->process;
    bool has_crashed = process->header.ending == CUDATRACE_ENDING_SIGNAL &&
                       (process->header.status == SIGSEGV || process->header.status == SIGBUS);
    if (!has_crashed && process->outcome != OUTCOME_VANISHED)
        return;
    FOR_EACH(const struct unfinished_call *, call, process->unfinished) {
        if (call->depth > 0 || is_waiting(call->function))
            continue;
        g_autofree char *ending = process_describe_ending(process);
        struct finding *finding = finding_create(
            "died-in-call", has_crashed ? SEVERITY_ERROR : SEVERITY_NOTE,
            "the process %s while a thread was inside %s", ending, call->function->name);
        finding->confidence = CONFIDENCE_LIKELY;
        finding_add_text(finding, "function", call->function->name);
        g_ptr_array_unref(finding->stack);
        finding->stack = stack_of_address(process, call->caller, call->start);
        g_autofree char *caller = stack_describe(finding->stack);
        finding_add_evidence(finding, "from", "%s",
                             *caller ? caller : "a statically linked runtime's caller");
        if (!has_crashed)
            finding_add_fix(finding,
                            "use cudatrace run, which sees whether it crashed or was killed");
        finding_add_fix(finding, "check the call's host pointers, sizes and handles: CUDA crashes "
                                 "on ones that are freed or too short");
        diagnosis_report(diagnosis, finding,
                         call->start ? call->start : process->header.start_ticks);
    }
}
