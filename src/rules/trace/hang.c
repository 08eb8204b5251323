/* hang, slow-compilation and timeout: a process that is, or was, waiting. */

#include <inttypes.h>

#include "model/ending.h"
#include "model/places.h"
#include "model/ranks.h"
#include "model/stack.h"
#include "model/unfinished.h"
#include "rules/causes/core_findings.h"
#include "rules/evidence/narrowing.h"
#include "rules/evidence/suspects.h"
#include "rules/evidence/waits.h"
#include "rules/evidence/whereabouts.h"
#include "rules/evidence/work_text.h"
#include "rules/trace/detectors.h"
#include "support/text.h"

#define MAX_THREADS_NAMED 4
#define WAITS_OF_USUAL_LENGTH 3

/* Whether the process is running, or was ended from outside or by an abort, in a run that did not
 * end well. */
static bool may_be_stuck(const struct run *run, const struct process *process)
{
    if (process->outcome == OUTCOME_RUNNING)
        return true;
    return (process->outcome == OUTCOME_VANISHED || process->outcome == OUTCOME_INTERRUPTED ||
            process_has_aborted(process)) &&
           !process->was_replaced && run_leader(run)->outcome != OUTCOME_SUCCEEDED;
}

static const struct unfinished_call *longest_wait(const struct diagnosis *diagnosis)
{
    const struct unfinished_call *longest = NULL;
    FOR_EACH(const struct unfinished_call *, call, diagnosis->process->unfinished) {
        if (call->depth == 0 && !diagnosis_is_explained(diagnosis, call) &&
            (!longest || unfinished_seconds(diagnosis->process, call) >
                             unfinished_seconds(diagnosis->process, longest)))
            longest = call;
    }
    return longest;
}

static bool is_compiling(const struct process *process, const struct unfinished_call *outermost)
{
    const char *name = unfinished_innermost(process, outermost)->function->name;
    if (text_matches(name, "^(nvrtcCompile|nvJitLink(Complete|Add))", 0))
        return true;
    return process_has_object(process, "libnvidia-ptxjitcompiler") &&
           text_matches(
               name,
               "^cu(Module(Load|GetFunction)|Library(Load|Get)|KernelGetFunction|FuncLoad|Link)",
               0);
}

static double seconds_running(const struct process *process, const struct work *work)
{
    return work->checked ? process_seconds(process, work->running_since, work->checked) : 0;
}

static const struct work *longest_running(const struct process *process, const GPtrArray *works)
{
    const struct work *longest = NULL;
    FOR_EACH(const struct work *, work, works) {
        if (seconds_running(process, work) > (longest ? seconds_running(process, longest) : 0))
            longest = work;
    }
    return longest;
}

static char *describe_wait(const struct process *process, const struct unfinished_call *call)
{
    double seconds = unfinished_seconds(process, call);
    g_autofree char *duration = text_duration(seconds);
    if (!call->start || (!process->is_end_known && seconds < SECONDS_WORTH_A_FINDING))
        return g_strdup(call->function->name);
    return g_strdup_printf("%s for %s%s", call->function->name,
                           process->is_end_known ? "" : "at least ", duration);
}

static void add_threads(struct diagnosis *diagnosis, struct finding *finding)
{
    const struct process *process = diagnosis->process;
    guint count = 0;
    FOR_EACH(const struct unfinished_call *, call, process->unfinished) {
        diagnosis_explain(diagnosis, call);
        if (call->depth > 0 || ++count > MAX_THREADS_NAMED)
            continue;
        g_autofree char *wait = describe_wait(process, call);
        g_autofree char *caller = place_of_unfinished(process, call);
        finding_add_evidence(finding, "waiting", "thread %" PRIu32 ", in %s%s%s", call->thread,
                             wait, caller ? ", from " : "", caller ?: "");
    }
    if (count > MAX_THREADS_NAMED)
        finding_add_evidence(finding, "waiting", "and %u more threads", count - MAX_THREADS_NAMED);
    g_autofree char *ending = process_describe_ending(process);
    finding_add_evidence(finding, "outcome", "the process %s", ending);
}

static bool waits_for_nccl(const struct unfinished_call *call, const GPtrArray *works,
                           const struct work *stuck)
{
    if (call && call->function->library == CUDA_LIBRARY_NCCL)
        return true;
    FOR_EACH(const struct work *, work, works) {
        if (work->outermost->library == CUDA_LIBRARY_NCCL && (!stuck || work == stuck))
            return true;
    }
    return false;
}

/* What to do about a wait for other ranks depends on their traces, and is left to the job's rule.
 */
static void add_fixes(const struct process *process, struct finding *finding,
                      const GPtrArray *works, bool waits_for_ranks)
{
    bool uses_peers = process_call_count(process, "cuCtxEnablePeerAccess") > 0;
    if (uses_peers)
        finding_add_evidence(finding, "peers",
                             "the process had enabled access to another GPU's memory");
    if (works->len > 1 && !suspects_are_marked(works) && !process_core(process, false))
        finding_add_fix(finding, "run again with cudatrace run --pinpoint, which names the kernel "
                                 "that each stream is running");
    if (waits_for_ranks)
        finding_add_text(finding, "waits_for", "ranks");
    else if (works->len)
        finding_add_fix(finding, "look for a loop that never ends, or for a flag or a barrier that "
                                 "the kernel waits for in vain");
    else
        finding_add_fix(finding, "see with gdb -p what the thread waits for, and read the kernel "
                                 "log for NVRM or Xid lines");
    if (process_core(process, false))
        core_add_fixes(finding, process_core(process, false));
    else if (works->len && process->timeout && !waits_for_ranks)
        finding_add_fix(finding, "to see the source line that the kernel is stuck on, run again "
                                 "and add --core to cudatrace run");
}

static struct finding *create_for_compilation(const struct process *process,
                                              const struct unfinished_call *call)
{
    g_autofree char *wait = describe_wait(process, call);
    struct finding *finding = finding_create(
        &rule_slow_compilation, severity_of_wait(process, unfinished_seconds(process, call)),
        "device code %s being compiled for this GPU, in %s",
        process->outcome == OUTCOME_RUNNING ? "is" : "was", wait);
    finding->confidence = CONFIDENCE_LIKELY;
    finding->identity = g_strdup(call->function->name);
    finding_add_fix(finding, "let it finish: PTX is compiled when there is no machine code for the "
                             "GPU, which can take many minutes");
    finding_add_fix(finding, "build machine code for this GPU; or keep the result, with a "
                             "CUDA_CACHE_PATH that lasts and a large CUDA_CACHE_MAXSIZE");
    return finding;
}

static struct finding *create_for_work(const struct process *process, const GPtrArray *groups,
                                       const struct work *stuck)
{
    g_autofree char *name = work_name(process, stuck);
    g_autofree char *duration = text_duration(seconds_running(process, stuck));
    struct finding *finding =
        finding_create(&rule_hang, severity_of_wait(process, seconds_running(process, stuck)),
                       "%s %s not finished after %s", name,
                       process->outcome == OUTCOME_RUNNING ? "has" : "had", duration);
    finding->identity = g_steal_pointer(&name);
    if (groups->len == 1)
        suspects_add_one(process, finding, groups->pdata[0]);
    else
        suspects_add_list(process, finding, "running", groups, 0);
    return finding;
}

static struct finding *create_for_call(const struct process *process, const GPtrArray *groups,
                                       const struct unfinished_call *call)
{
    g_autofree char *wait = describe_wait(process, call);
    struct finding *finding = finding_create(
        &rule_hang, severity_of_wait(process, unfinished_seconds(process, call)),
        "a thread %s in %s",
        process->outcome == OUTCOME_RUNNING ? "has been waiting" : "was waiting", wait);
    finding->identity = g_strdup(call->function->name);
    suspects_add_list(process, finding, "pending", groups, 0);
    if (!process->is_end_known && finding->severity == SEVERITY_NOTE)
        finding_add_evidence(finding, "doubt",
                             "the trace does not show how long it waited, and a healthy program is "
                             "often killed in such a call");
    return finding;
}

/* A job whose kernels are long is nearly always in a long wait. */
static bool is_usual_wait(const struct process *process, const struct unfinished_call *call)
{
    const struct cudatrace_total *total = &call->function->total;
    double mean = total->calls > 1
                      ? process_seconds(process, 0, total->ticks) / (double)(total->calls - 1)
                      : 0;
    return unfinished_seconds(process, call) < WAITS_OF_USUAL_LENGTH * mean;
}

/* Without a heartbeat, a launcher or marks, nothing says when a process was killed. */
static bool is_worth_reporting(const struct process *process, const struct unfinished_call *call)
{
    double seconds = call ? unfinished_seconds(process, call) : 0;
    return call && ((seconds >= SECONDS_WORTH_A_FINDING && !is_usual_wait(process, call)) ||
                    severity_of_wait(process, seconds) == SEVERITY_ERROR ||
                    (!process->is_end_known &&
                     (call->function->class == CLASS_SYNC || is_compiling(process, call))));
}

void detect_hang(struct diagnosis *diagnosis)
{
    const struct process *process = diagnosis->process;
    if (!process->pending_at_end || process_core(process, true) ||
        !may_be_stuck(diagnosis->run, process))
        return;
    const struct unfinished_call *call = longest_wait(diagnosis);
    bool has_long_call = is_worth_reporting(process, call);
    if (!has_long_call &&
        (g_hash_table_size(process->progress) == 0 || diagnosis_has_error(diagnosis)))
        return;
    const struct field_list *core = process_core(process, false);
    g_autoptr(GPtrArray) works = suspects_all(process->pending_at_end->items);
    if (core && !field_bytes(core, FIELD_sibling))
        narrow_by_core(process, core, works);
    const struct work *stuck = longest_running(process, works);
    bool is_work_stuck = stuck && seconds_running(process, stuck) >= SECONDS_WORTH_A_FINDING;
    if (!is_work_stuck && !has_long_call)
        return;
    g_autoptr(GPtrArray) groups = lineup_create(process, works, NULL);
    struct finding *finding = NULL;
    if (is_work_stuck)
        finding = create_for_work(process, groups, stuck);
    else
        finding = is_compiling(process, call) ? create_for_compilation(process, call)
                                              : create_for_call(process, groups, call);
    if (core)
        core_add_evidence(finding, core);
    add_threads(diagnosis, finding);
    finding_extend(finding, process_end_time(process));
    if (call)
        finding_add_text(finding, "function", call->function->name);
    finding->may_follow_other_rank = finding->rule == &rule_hang;
    if (finding->may_follow_other_rank) {
        suspects_attach(process, finding, works, groups);
        add_fixes(process, finding, works,
                  process->rank >= 0 && waits_for_nccl(call, works, is_work_stuck ? stuck : NULL));
    }
    diagnosis_report(diagnosis, finding, call && call->start ? call->start : process->last_seen);
}

void detect_timeout(struct diagnosis *diagnosis)
{
    const struct process *launcher = diagnosis->process;
    if (!launcher->timeout || findings_count(diagnosis->findings, SEVERITY_ERROR) > 0)
        return;
    struct finding *finding = finding_create(
        &rule_timeout, SEVERITY_ERROR,
        "the command did not end within %s s, and no long wait in a CUDA call explains that",
        field_text(launcher->timeout, FIELD_seconds, "?"));
    g_autoptr(GPtrArray) ranks = ranks_list(diagnosis->run->processes);
    if (ranks->len > 1)
        whereabouts_add(finding, ranks);
    else if (launcher->command && launcher->command->live_stack)
        whereabouts_set_stacks(finding, launcher->command, "where");
    finding_add_fix(
        finding,
        "raise --timeout if the command was only slow; cudatrace dump shows its last calls");
    diagnosis_report(diagnosis, finding, launcher->header.end_ticks);
}
