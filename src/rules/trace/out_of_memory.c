#include <inttypes.h>

#include "rules/evidence/catching.h"
#include "rules/evidence/memory_verdict.h"
#include "rules/evidence/verdict.h"
#include "rules/trace/detectors.h"
#include "support/text.h"

static bool is_out_of_memory(int status)
{
    return rule_has_status(&rule_out_of_memory, status);
}

static struct finding *create(const struct process *process, const struct shortage *shortage,
                              enum severity severity)
{
    g_autofree char *subject =
        shortage->thrown ? g_strdup("PyTorch") : chain_subject(process, &shortage->chain);
    g_autofree char *asked = text_bytes(shortage->asked);
    g_autoptr(GString) title = g_string_new(subject);
    if (shortage->is_on_host)
        g_string_append_printf(title, " could not get %s of pinned host memory", asked);
    else if (shortage->asked)
        g_string_append_printf(title, " could not get %s of GPU memory", asked);
    else if (shortage_is_for_context(shortage))
        g_string_append(title, " found too little GPU memory to make a context");
    else
        g_string_append(title, " ran out of GPU memory");
    struct finding *finding = finding_create(&rule_out_of_memory, severity, "%s", title->str);
    finding->identity = g_steal_pointer(&subject);
    if (shortage->asked)
        finding_add_number(finding, "asked", (int64_t)MIN(shortage->asked, (uint64_t)INT64_MAX));
    return finding;
}

/* Returns the end of the title. */
static char *add_account(const struct diagnosis *diagnosis, struct finding *finding,
                         const struct shortage *shortage)
{
    if (shortage->is_on_host) {
        finding_add_fix(
            finding,
            "pin less host memory, or raise the process's limits on memory and locked memory");
        return g_strdup("");
    }
    struct memory_account account;
    memory_account_init(&account, diagnosis, shortage);
    char *reason = memory_verdict_apply(diagnosis->process, shortage, &account, finding);
    memory_account_add_evidence(&account, diagnosis, shortage, finding);
    memory_account_deinit(&account);
    return reason;
}

static bool uses_null_pointer(const struct call *call)
{
    return call->function->class == CLASS_COPY && call->record.value_count >= 2 &&
           (!call_value(call, 0) ||
            (g_str_equal(call->function->value_types[1], "pointer") && !call_value(call, 1)));
}

/* Other allocations that failed, and copies that were given the pointer that never came. */
static void add_related(struct diagnosis *diagnosis, struct finding *finding,
                        const struct shortage *shortage)
{
    const struct chain *chain = &shortage->chain;
    uint64_t count = 0;
    FOR_EACH(const struct site *, site, diagnosis->process->sites) {
        const struct call *call = &site_first(site)->call;
        struct chain other;
        enum severity severity = SEVERITY_NOTE;
        if (site != chain->site && chain_find(diagnosis, site, is_out_of_memory, &other) &&
            site_matters(diagnosis->run, diagnosis->process, site, &severity)) {
            count += shortage_includes(diagnosis->process, shortage, site) ? 0 : site->count;
            finding_extend(finding, process_unix_time(diagnosis->process, site->last));
        } else if (diagnosis_has_in_view(diagnosis, site) && site_is_outermost(site) &&
                   site_result(site) == STATUS_INVALID_VALUE &&
                   call->record.start > site_first(chain->site)->call.record.end &&
                   uses_null_pointer(call)) {
            finding_add_evidence(finding, "later", "%s was given a null pointer, and failed",
                                 call->function->name);
            finding->severity = SEVERITY_ERROR;
        } else {
            continue;
        }
        evidence_explain(diagnosis, site);
    }
    if (count)
        finding_add_evidence(finding, "also", "%" PRIu64 " other call%s ran out of memory", count,
                             text_plural(count));
}

static void report(struct diagnosis *diagnosis, struct chain chain, enum severity severity)
{
    const struct process *process = diagnosis->process;
    const struct shortage shortage = shortage_of(process, chain);
    struct finding *finding = create(process, &shortage, severity);
    /* A framework's call to the driver is not the request that its user made. */
    if (shortage.thrown) {
        evidence_failure(diagnosis, finding, chain.seen);
        finding->count = shortage_count(process, &shortage);
    } else {
        chain_add_evidence(diagnosis, finding, &chain);
    }
    g_autofree char *reason = add_account(diagnosis, finding, &shortage);
    add_related(diagnosis, finding, &shortage);
    /* The program caught it, and then chose to fail: most likely for that. */
    if (evidence_outcome(diagnosis, finding, chain.site) && shortage.thrown &&
        !site_uncaught_exception(process, chain.site))
        finding->confidence = CONFIDENCE_LIKELY;
    g_autofree char *start = finding->title;
    finding->title = g_strconcat(
        start, finding->severity == SEVERITY_NOTE ? ", and the program went on" : reason, NULL);
    chain_report(diagnosis, finding, &chain);
}

/* One shortage makes many calls fail. The worst stands for them, and of those the last. */
void detect_out_of_memory(struct diagnosis *diagnosis)
{
    struct chain worst = {0};
    enum severity worst_severity = SEVERITY_NOTE;
    FOR_EACH(const struct site *, site, diagnosis->process->sites) {
        struct chain chain;
        enum severity severity = SEVERITY_NOTE;
        if (chain_find(diagnosis, site, is_out_of_memory, &chain) &&
            site_matters(diagnosis->run, diagnosis->process, site, &severity) &&
            severity >= worst_severity) {
            worst = chain;
            worst_severity = severity;
        }
    }
    if (worst.site)
        report(diagnosis, worst, worst_severity);
}
