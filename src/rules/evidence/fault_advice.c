#include "rules/evidence/fault_advice.h"

#include "cuda/status.h"
#include "rules/causes/core_findings.h"
#include "rules/evidence/bad_access.h"
#include "rules/evidence/suspects.h"
#include "rules/evidence/work_text.h"
#include "support/text.h"

#define MAX_EXPRESSION_IN_TITLE 80
#define OF_A_KERNEL "a kernel "

static char *subject_of(const struct suspect_group *group)
{
    if (!group)
        return g_strdup("a kernel");
    const struct work *work = group_first(group);
    if (group->names->len == 1)
        return g_strdup(group->names->pdata[0]);
    return work_is_of_library(work) ? g_strconcat("a kernel of ", work->outermost->name, NULL)
                                    : g_strdup("a kernel");
}

static char *describe_deed(const struct fault *fault)
{
    const char *meaning = status_find(CUDA_LIBRARY_RUNTIME, fault->status)->meaning;
    g_autofree char *expression =
        text_shorten(field_text(fault->assertion, FIELD_expression, ""), MAX_EXPRESSION_IN_TITLE);
    if (fault->assertion || fault->status == STATUS_ASSERT)
        return g_strconcat("failed an assert", *expression ? ": " : "", expression, NULL);
    if (!fault->status)
        return g_strdup("faulted");
    char *access = bad_access_deed(&fault->judge);
    if (access)
        return access;
    return g_str_has_prefix(meaning, OF_A_KERNEL) ? g_strdup(meaning + strlen(OF_A_KERNEL)) : NULL;
}

static char *describe_bad_argument(const struct fault *fault, const struct suspect_group *culprit)
{
    const struct bad_argument *argument = culprit->bad_arguments->pdata[0];
    const struct work *work = group_first(culprit);
    /* Of several NULLs, all but one may be legal. */
    bool is_one_of_several =
        argument->defect == ARGUMENT_IS_NULL && culprit->bad_arguments->len > 1;
    g_autofree char *kernel = core_kernel(fault->judge.core);
    g_autofree char *name = kernel ? kernel_short_name(kernel) : g_strdup(culprit->names->pdata[0]);
    return g_strdup_printf("%s was given %s as %s",
                           work_is_of_library(work) ? work->outermost->name : name,
                           argument_defect_noun(argument->defect),
                           is_one_of_several ? "one of its arguments" : argument->name);
}

static char *describe_cause(const struct fault *fault)
{
    const struct suspect_group *culprit = fault_culprit(fault);
    if (fault->operation)
        return g_strdup(fault->operation->title);
    if (culprit && culprit->bad_arguments)
        return describe_bad_argument(fault, culprit);
    if (core_exception(fault->core) && !fault->assertion)
        return core_describe_fault(fault->core);
    g_autofree char *deed = describe_deed(fault);
    g_autofree char *dumped = core_kernel(fault->core);
    g_autofree char *subject = dumped ? kernel_short_name(dumped) : subject_of(culprit);
    return deed ? g_strjoin(" ", subject, deed, NULL)
                : g_strdup(status_find(CUDA_LIBRARY_RUNTIME, fault->status)->meaning);
}

static guint count_with_bad_arguments(const struct fault *fault)
{
    guint count = 0;
    FOR_EACH(const struct suspect_group *, group, fault->groups)
        count += group->bad_arguments ? group->works->len : 0;
    return count;
}

char *fault_title(const struct fault *fault)
{
    g_autofree char *cause = describe_cause(fault);
    GString *title = g_string_new(cause);
    if (fault->status)
        g_string_append_printf(title, " (error %d)", fault->status);
    if (fault_culprit(fault) || fault->works->len < 2 || !fault_is_kernels_doing(fault))
        return g_string_free(title, FALSE);
    g_string_append_printf(title, "; there are %u suspects", fault->works->len);
    guint accused = count_with_bad_arguments(fault);
    if (accused)
        g_string_append_printf(title, ", and %u of them were given a bad pointer", accused);
    return g_string_free(title, FALSE);
}

static void add_graph_fix(const struct fault *fault, struct finding *finding)
{
    if (process_uses_pytorch(fault->process))
        finding_add_fix(finding,
                        "a graph keeps the addresses that it was captured with: keep those tensors "
                        "alive, and put new data into them with copy_, and not by assigning to the "
                        "name. Also check any indices among the new data");
    else
        finding_add_fix(finding,
                        "a graph keeps the addresses that it was captured with: keep that memory "
                        "allocated, and check any indices that have been put into it since");
}

static bool is_only_one_of_its_rank(const struct fault *fault)
{
    const struct suspect_group *first = fault->groups->pdata[0];
    return fault->groups->len == 1 ||
           ((const struct suspect_group *)fault->groups->pdata[1])->suspicion != first->suspicion;
}

static void add_fix_for_likeliest(const struct fault *fault, struct finding *finding)
{
    const struct suspect_group *first = fault->groups->pdata[0];
    const char *name = first->names->pdata[0];
    const struct bad_argument *argument =
        first->bad_arguments ? first->bad_arguments->pdata[0] : NULL;
    if (core_exception(fault->core) && !argument)
        return;
    if (group_first(first)->function->class == CLASS_GRAPH_LAUNCH &&
        (!argument || argument->defect == ARGUMENT_IS_FREED))
        add_graph_fix(fault, finding);
    else if (argument)
        bad_argument_add_fix(argument, finding);
    else if (fault->status == STATUS_MISALIGNED_ADDRESS)
        finding_add_fix(finding, "look for a pointer that is cast to a wider type, such as float4, "
                                 "at an offset that is not a multiple of that type's size");
    else if (fault_culprit(fault))
        finding_add_fix(finding, "check the pointers, sizes and indices that this launch is given, "
                                 "and their types; compute-sanitizer can find the exact access");
    else if (first->suspicion == SUSPICION_OWN && is_only_one_of_its_rank(fault))
        finding_add_fix(finding,
                        "start with %s, the only suspect that is not a framework's own kernel: "
                        "check the indices "
                        "and sizes that it is given, and their types, against its buffers",
                        name);
    else if (first->suspicion <= SUSPICION_INDEXES_BY_DATA)
        finding_add_fix(finding, "go through the suspects in this order, and check the indices and "
                                 "sizes that each is given, and their types, against its buffers");
}

/* Whether the first suspect is of a forward pass, and all others of a later backward pass. */
static bool has_only_backward_rivals(const struct fault *fault)
{
    if (fault->groups->len < 2)
        return false;
    const struct suspect_group *first = fault->groups->pdata[0];
    FOR_EACH(const struct suspect_group *, group, fault->groups) {
        const struct work *work = group_first(group);
        bool is_backward = work->stacks.flags & CUDATRACE_STACKS_BACKWARD;
        if (is_backward == (group == first) || work->start < group_first(first)->start)
            return false;
    }
    return true;
}

static void add_assertion_fix(const struct fault *fault, struct finding *finding)
{
    if (fault->operation && has_only_backward_rivals(fault))
        finding_add_fix(finding,
                        "start with the first suspect: it was launched first, and a backward pass "
                        "usually reuses the indices of its forward pass");
    if (fault->operation)
        finding_add_fix(finding, "%s", fault->operation->fix);
    else if (fault->assertion)
        finding_add_fix(
            finding,
            "find out why the assertion does not hold for the data that this launch is given");
    else if (fault->core)
        finding_add_fix(finding, UNPRINTED_ASSERTION_FIX);
    else
        finding_add_fix(finding, "read the assertion, which the kernel printed on standard error%s",
                        process_uses_pytorch(fault->process)
                            ? "; in PyTorch it is usually an index or a label that is out of range"
                            : "");
}

void fault_suggest_core(struct finding *finding)
{
    finding_add_fix(finding, "to see the kernel and its source line, run again with cudatrace run "
                             "--core or CUDATRACE_CORE=1, which costs nothing until a fault");
}

static void add_way_to_learn_more(const struct fault *fault, struct finding *finding)
{
    const struct suspect_group *culprit = fault_culprit(fault);
    bool knows_kernel = fault->core || fault->assertion;
    const char *dump = field_text(fault->core, FIELD_path, NULL);
    if (dump && *dump)
        finding_add_fix(
            finding,
            "your own settings made the driver write a GPU core dump; cudatrace report %s reads "
            "it, and gives the kernel and its source line",
            dump);
    else if (dump)
        finding_add_fix(
            finding, "your own settings made the driver write a GPU core dump; give that file to "
                     "cudatrace report, for the kernel and its source line");
    if (!fault->works->len || dump)
        return;
    if (culprit && (knows_kernel || culprit->bad_arguments))
        return;
    if (!knows_kernel)
        fault_suggest_core(finding);
    else if (suspects_are_marked(fault->works))
        finding_add_fix(finding, "to see which launch failed, run again with "
                                 "CUDA_LAUNCH_BLOCKING=1, which runs one kernel at a time");
    else
        finding_add_fix(finding,
                        "to see which launch failed, run again with cudatrace run --pinpoint");
}

void fault_add_fixes(const struct fault *fault, struct finding *finding, enum race race)
{
    if (!fault_is_kernels_doing(fault) || fault->status == STATUS_LAUNCH_TIMEOUT) {
        const char *fix = status_find(CUDA_LIBRARY_RUNTIME, fault->status)->fix;
        finding_add_fix(finding, "%s", fix ? fix : "read the kernel log for NVRM or Xid lines");
        return;
    }
    const char *way_to_wait = process_uses_pytorch(fault->process)
                                  ? "torch.cuda.current_stream().wait_stream(other)"
                                  : "cudaEventRecord and cudaStreamWaitEvent";
    if (race == RACE_ON_INPUT)
        finding_add_fix(finding, "make the stream that reads wait for the one that writes, with %s",
                        way_to_wait);
    const struct suspect_group *culprit = fault_culprit(fault);
    if (fault->assertion || fault->status == STATUS_ASSERT)
        add_assertion_fix(fault, finding);
    else if (fault->groups->len)
        add_fix_for_likeliest(fault, finding);
    if (fault->core && !(culprit && culprit->bad_arguments))
        core_add_fixes(finding, fault->core);
    if (race == RACE_POSSIBLE)
        finding_add_fix(finding,
                        "if the other stream does write this kernel's input, wait for it, with %s",
                        way_to_wait);
    add_way_to_learn_more(fault, finding);
}
