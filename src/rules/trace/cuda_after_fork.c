#include <inttypes.h>

#include "model/places.h"
#include "rules/evidence/chain.h"
#include "rules/evidence/verdict.h"
#include "rules/trace/detectors.h"
#include "support/text.h"

static bool is_not_initialised(int status)
{
    return status == STATUS_NOT_INITIALIZED;
}

static const struct process *find_initialiser(const struct diagnosis *diagnosis)
{
    const struct process *child = diagnosis->process;
    const struct process *found = NULL;
    FOR_EACH(const struct process *, process, diagnosis->run->processes) {
        if (process_id(process) == field_number(child->identity, FIELD_initialiser, 0) &&
            process->header.start_unix_ns <= child->header.start_unix_ns &&
            processes_share_boot(process, child))
            found = process;
    }
    return found;
}

/* A parent that worked on, and was stopped one day, has vanished too. */
static bool may_have_ended_run(const struct diagnosis *diagnosis, const struct site *site)
{
    const struct process *leader = run_leader(diagnosis->run);
    return leader->outcome == OUTCOME_FAILED ||
           (process_may_have_failed(leader) &&
            !process_worked_after(find_initialiser(diagnosis) ?: leader, site->last));
}

/* A worker often hands its exception to its parent, and ends well itself. False for silence. */
static bool judge(const struct diagnosis *diagnosis, const struct site *site,
                  enum severity *severity)
{
    const struct process *process = diagnosis->process;
    const struct function *function = site_function(site);
    bool is_question = text_matches(function->name, "^cuInit|Count|Version", 0);
    *severity = SEVERITY_ERROR;
    if (site_releases(site))
        return process->header.ending != CUDATRACE_ENDING_EXIT && site_was_last_call(process, site);
    if (process->outcome == OUTCOME_FAILED)
        return true;
    if (is_question ||
        (function->class <= CLASS_PEEK_ERROR && !may_have_ended_run(diagnosis, site)))
        *severity = SEVERITY_NOTE;
    return true;
}

static void report(struct diagnosis *diagnosis, const struct chain *chain, enum severity severity)
{
    const struct process *parent = find_initialiser(diagnosis);
    g_autoptr(GPtrArray) starts =
        parent ? process_records(parent, CUDATRACE_RECORD_INITIALISED) : g_ptr_array_new();
    const struct field_list *origin =
        starts->len ? process_record(parent, CUDATRACE_RECORD_ORIGIN,
                                     field_number(starts->pdata[0], FIELD_origin, 0))
                    : NULL;
    g_autofree char *function = origin ? origin_function(parent, origin) : g_strdup("");
    g_autofree char *subject = chain_subject(diagnosis->process, chain);
    struct finding *finding =
        finding_create(&rule_cuda_after_fork, severity,
                       "%s was called in a forked child, whose parent had already started CUDA%s%s",
                       subject, origin ? " with " : "", function);
    chain_add_evidence(diagnosis, finding, chain);
    if (origin) {
        g_autofree char *place = origin_describe(parent, origin);
        finding_add_evidence(finding, "parent", "process %" PRIu64 " started CUDA with %s",
                             process_id(parent), place);
        finding_add_text(finding, "initialised_by", place);
    }
    finding_add_fix(finding,
                    "start the workers with %s, or fork before the parent's first CUDA call; even "
                    "counting the GPUs starts CUDA",
                    finding->python_stack->len ? "multiprocessing.get_context(\"spawn\")" : "exec");
    evidence_repeats(diagnosis, finding, chain->site, STATUS_NOT_INITIALIZED);
    chain_report(diagnosis, finding, chain);
}

void detect_cuda_after_fork(struct diagnosis *diagnosis)
{
    const struct process *process = diagnosis->process;
    if (!field_bytes(process->identity, FIELD_initialiser))
        return;
    struct chain worst = {0};
    enum severity worst_severity = SEVERITY_NOTE;
    FOR_EACH(const struct site *, site, process->sites) {
        struct chain chain;
        enum severity severity = SEVERITY_NOTE;
        if (chain_find(diagnosis, site, is_not_initialised, &chain) &&
            judge(diagnosis, site, &severity) && (!worst.site || severity > worst_severity)) {
            worst = chain;
            worst_severity = severity;
        }
    }
    if (worst.site)
        report(diagnosis, &worst, worst_severity);
}
