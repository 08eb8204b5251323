#include "rules/check/recording.h"

#include "model/ending.h"
#include "support/lists.h"

#define NOTHING_RECORDED "no CUDA call was recorded"

static struct finding *create(const char *why)
{
    return finding_create(&rule_nothing_recorded, SEVERITY_ERROR, NOTHING_RECORDED ": %s", why);
}

struct finding *finding_for_no_trace(const char *reason)
{
    struct finding *finding = create(reason);
    finding_add_fix(finding, "free some disk space, or name a writable folder with -o");
    return finding;
}

static const struct gap *find_gap(const struct coverage *coverage, const char *reason)
{
    FOR_EACH(const struct gap *, gap, coverage->gaps) {
        if (g_str_equal(gap->reason, reason))
            return gap;
    }
    return NULL;
}

static struct finding *explain_silence(const struct process *launcher,
                                       const struct coverage *coverage)
{
    struct finding *finding = NULL;
    const char *obstacle = field_text(launcher->identity, FIELD_unpreloadable, NULL);
    if (!launcher->header.preload_seen) {
        g_autofree char *why =
            obstacle ? g_strdup_printf("the program is %s, so nothing can be preloaded into it",
                                       obstacle)
                     : g_strdup("the preload never started, as when a program dies before main");
        finding = create(why);
        finding_add_fix(finding, "check a program that is linked dynamically with glibc, and is "
                                 "not set-uid; a static CUDA runtime is fine");
        return finding;
    }
    const struct gap *unseen =
        find_gap(coverage, "untraceable-program") ?: find_gap(coverage, "sandboxed");
    finding = create(unseen ? unseen->text : "the command made none");
    finding_add_fix(finding, "put cudatrace check directly before the program that uses CUDA; it "
                             "cannot follow into a container, or to another machine");
    finding_add_fix(finding, "if the command need not use CUDA, add this line to the baseline or "
                             "to the file of suppressions: suppress nothing-recorded because ...");
    return finding;
}

static struct finding *explain_nothing(const struct run *run, const struct coverage *coverage)
{
    const struct gap *full =
        find_gap(coverage, "untraced-process") ?: find_gap(coverage, "write-failed");
    if (full)
        return finding_for_no_trace(full->text);
    if (!run_touched_cuda(run))
        return explain_silence(run_leader(run), coverage);
    struct finding *finding = create("the command loaded CUDA, or tried to, and did not call it");
    finding_add_fix(finding, "see whether its tests were skipped, or fell back to the CPU");
    return finding;
}

static void check_blindness(const struct coverage *coverage, bool is_allowed, GPtrArray *findings)
{
    struct finding *finding =
        finding_create(&rule_partly_blind, SEVERITY_ERROR,
                       "a part of the run could not be seen, so it may have failed unnoticed");
    FOR_EACH(const struct gap *, gap, coverage->gaps) {
        if (gap->hides_failures)
            finding_add_evidence(finding, "unseen", "%s", gap->text);
    }
    finding_add_fix(finding,
                    "remove the cause of each gap above, or accept the gaps with --allow-partial");
    if (finding->evidence->len && !is_allowed)
        g_ptr_array_add(findings, finding);
    else
        finding_destroy(finding);
}

bool check_recording(const struct run *run, const struct coverage *coverage,
                     const struct check_demands *demands, GPtrArray *findings)
{
    if (!coverage->calls) {
        g_ptr_array_add(findings, explain_nothing(run, coverage));
    } else {
        check_blindness(coverage, demands->allows_partial, findings);
    }
    if (demands->requires_gpu && !run_ran_kernel(run)) {
        struct finding *finding = finding_create(&rule_no_kernel_ran, SEVERITY_ERROR,
                                                 "no kernel ran, and --require-gpu asks for one");
        finding_add_fix(finding, "see whether the tests were skipped, or fell back to the CPU");
        g_ptr_array_add(findings, finding);
    }
    return coverage->calls > 0;
}

void check_command(const struct run *run, GPtrArray *findings)
{
    const struct process *launcher = run_leader(run);
    if (launcher->outcome == OUTCOME_SUCCEEDED)
        return;
    g_autofree char *ending = process_describe_ending(launcher);
    struct finding *finding =
        finding_create(&rule_command_failed, SEVERITY_ERROR, "the command %s", ending);
    finding_add_fix(finding, findings_count(findings, SEVERITY_ERROR)
                                 ? "start with the errors above, then read the command's own output"
                                 : "read the command's own output");
    g_ptr_array_add(findings, finding);
}
