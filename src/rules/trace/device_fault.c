/* A kernel's fault kills the context. Whichever call comes next finds out, and all after it fail.
 */
#include "cuda/status.h"
#include "model/scopes.h"
#include "rules/causes/core_findings.h"
#include "rules/evidence/assertions.h"
#include "rules/evidence/bad_access.h"
#include "rules/evidence/evidence.h"
#include "rules/evidence/fault.h"
#include "rules/evidence/fault_advice.h"
#include "rules/evidence/fault_aftermath.h"
#include "rules/evidence/narrowing.h"
#include "rules/evidence/races.h"
#include "rules/evidence/suspects.h"
#include "rules/trace/detectors.h"

/* Where the kernel that a dump names was put into the graph. */
static void add_capture(const struct fault *fault, struct finding *finding)
{
    const struct process *process = fault->process;
    g_autoptr(GPtrArray) works = suspects_all(process->pending_at_fault->captured);
    bool is_found = fault->core ? narrow_by_core(process, fault->core, works)
                                : narrow_by_assertion(process, fault->assertion, works);
    g_autoptr(GPtrArray) groups = is_found ? lineup_create(process, works, NULL) : NULL;
    if (groups)
        suspects_add_list(process, finding, "captured", groups, 0);
}

static bool has_graph(const struct fault *fault)
{
    FOR_EACH(const struct work *, work, fault->works) {
        if (work->function->class == CLASS_GRAPH_LAUNCH)
            return true;
    }
    return false;
}

static void add_suspects(const struct fault *fault, struct finding *finding)
{
    const struct process *process = fault->process;
    const struct suspect_group *culprit = fault_culprit(fault);
    if (culprit)
        suspects_add_one(process, finding, culprit);
    if (!fault_culprit_is_certain(fault))
        suspects_add_list(process, finding, "suspect", fault->groups, culprit ? 1 : 0);
    if (culprit && !fault_culprit_is_certain(fault))
        finding->confidence = CONFIDENCE_LIKELY;
    if ((fault->core || fault->assertion) && has_graph(fault))
        add_capture(fault, finding);
    suspects_attach(process, finding, fault->works, fault->groups);
    if (!culprit && fault->works->len > 1 && suspects_are_marked(fault->works))
        finding_add_evidence(finding, "streams",
                             "the suspects were on different streams and could all have been "
                             "running, so the trace cannot show which of them faulted");
    if (!fault->is_whole && !fault_culprit_is_certain(fault))
        finding_add_evidence(finding, "missing",
                             "the oldest calls in the trace were overwritten, so the list of "
                             "suspects may be incomplete");
}

/* The test that noticed need not be the one that launched. */
static void set_scope(const struct fault *fault, struct finding *finding)
{
    FOR_EACH(const struct work *, work,
             fault_culprit_is_certain(fault) ? fault_culprit(fault)->works : fault->works) {
        const struct scope *scope = process_scope_at(fault->process, work->start);
        finding->scope = finding->has_own_scope ? scopes_common(finding->scope, scope) : scope;
        finding->has_own_scope = true;
    }
}

static struct finding *create(const struct fault *fault)
{
    const struct suspect_group *culprit = fault_culprit(fault);
    g_autofree char *title = fault_title(fault);
    struct finding *finding = finding_create(&rule_device_fault, SEVERITY_ERROR, "%s", title);
    finding->identity = g_strdup_printf("%d %s", fault->status,
                                        culprit ? (const char *)culprit->names->pdata[0] : "");
    if (fault->operation)
        finding_add_text(finding, "operation", fault->operation->name);
    return finding;
}

/* Returns whether another stream was writing. */
static enum race add_kernels_evidence(const struct fault *fault, struct finding *finding)
{
    const struct suspect_group *culprit = fault_culprit(fault);
    add_suspects(fault, finding);
    set_scope(fault, finding);
    assertions_add_evidence(fault->process, finding);
    if (fault->core)
        core_add_evidence(finding, fault->core);
    if (fault->core && !fault->assertion && !(culprit && culprit->bad_arguments))
        core_add_parameters(finding, fault->core);
    bad_access_add_evidence(&fault->judge, finding);
    return races_add_evidence(fault->process, finding, fault->groups);
}

static bool shows_bug(const struct fault *fault, enum race race)
{
    const struct suspect_group *likeliest = fault->groups->len ? fault->groups->pdata[0] : NULL;
    return fault->assertion || core_shows_bug(fault->core) || race == RACE_ON_INPUT ||
           (likeliest && likeliest->bad_arguments) || bad_access_shows_bug(&fault->judge);
}

/* Bad hardware gives illegal accesses too, so the status alone does not accuse the program. */
static void add_blame(const struct fault *fault, struct finding *finding, enum race race)
{
    finding->blame = status_find(CUDA_LIBRARY_RUNTIME, fault->status)->blame;
    if (!fault_is_kernels_doing(fault))
        return;
    if (shows_bug(fault, race))
        finding->blame = (struct blame){.fault = FAULT_PROGRAM};
    else if (blame_fault(finding->blame) == FAULT_UNKNOWN)
        finding_add_fix(
            finding,
            "to rule out a bad GPU, run the program on another GPU, where a bug will fail too; the "
            "command cudatrace runs shows whether a fault happens on only one GPU");
}

void detect_device_fault(struct diagnosis *diagnosis)
{
    const struct process *process = diagnosis->process;
    if (!process->pending_at_fault || diagnosis_is_explained(diagnosis, process->pending_at_fault))
        return;
    struct fault fault;
    fault_init(&fault, process);
    struct finding *finding = create(&fault);
    enum race race =
        fault_is_kernels_doing(&fault) ? add_kernels_evidence(&fault, finding) : RACE_NONE;
    fault_add_aftermath(diagnosis, &fault, finding);
    fault_add_fixes(&fault, finding, race);
    add_blame(&fault, finding, race);
    diagnosis_report(diagnosis, finding, process_fault_time(process));
    fault_deinit(&fault);
}
