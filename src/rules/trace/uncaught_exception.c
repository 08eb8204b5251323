/* A failure that never reached CUDA shows only in the framework's exception. Signatures know the
 * words, and give the rule. */
#include "model/exceptions.h"
#include "rules/causes/messages.h"
#include "rules/evidence/evidence.h"
#include "rules/trace/detectors.h"
#include "support/text.h"

/* As Python prints them: the first cause first. */
static char *join_messages(const struct process *process, const struct field_list *exception)
{
    g_autoptr(GPtrArray) chain = exception_chain(process, exception);
    GString *text = g_string_new(NULL);
    for (guint i = chain->len; i-- > 0;) {
        g_autofree char *type = exception_type(chain->pdata[i]);
        const char *message = field_bytes(chain->pdata[i], FIELD_text);
        if (message)
            g_string_append_printf(text, "%s: %s\n", type, message);
    }
    return g_string_free(text, FALSE);
}

static void add_evidence(const struct process *process, struct finding *finding,
                         const struct field_list *exception, const struct field_list *cause)
{
    guint worded = finding->evidence->len;
    g_autofree char *type = exception_type(cause);
    g_autofree char *headline = exception_headline(cause);
    evidence_stack(process, finding, cause);
    finding_add_evidence(finding, "raised", "%s", headline);
    finding_add_text(finding, "exception", type);
    if (exception_has_fate(cause, FATE_WORKER)) {
        g_autofree char *place = place_describe(process, exception);
        finding_add_evidence(finding, "worker",
                             "it was raised in a worker process, and reached the parent in %s",
                             place);
    }
    /* The user's line leads. */
    while (worded-- > 0)
        g_ptr_array_add(finding->evidence, g_ptr_array_steal_index(finding->evidence, 0));
}

/* The CPU's solvers have the same messages. */
static bool has_solved_on_gpu(const struct process *process)
{
    for (guint id = 0; id < process->functions->len; id++) {
        const struct function *function = process->functions->pdata[id];
        if (function && function->total.calls &&
            text_matches(function->name, "^cusolver|^cublas.get[ri]", 0))
            return true;
    }
    return false;
}

static void report(struct diagnosis *diagnosis, const struct field_list *exception)
{
    const struct process *process = diagnosis->process;
    const struct field_list *cause = exception_gpu_cause(process, exception);
    g_autofree char *messages = join_messages(process, exception);
    struct finding *finding = finding_for_message(messages, RANK_GENERAL, SEVERITY_ERROR);
    if (!finding)
        return;
    if (g_str_equal(finding->rule->name, "solver-failed") && !has_solved_on_gpu(process)) {
        finding_destroy(finding);
        return;
    }
    add_evidence(process, finding, exception, cause);
    finding->may_follow_other_rank = strcasestr(messages, "nccl") != NULL;
    diagnosis_report(diagnosis, finding, exception->ticks);
}

/* A worker's own trace knows more than the text that it passed on. */
static bool is_accounted_for(const GPtrArray *errors, const struct process *process,
                             const struct field_list *exception)
{
    FOR_EACH(const struct finding *, finding, errors) {
        if (g_ptr_array_find(finding->processes, process, NULL) ||
            exception_source(process, exception) != exception)
            return true;
    }
    return false;
}

void detect_uncaught_exception(struct diagnosis *diagnosis)
{
    g_autoptr(GPtrArray) errors = g_ptr_array_new();
    FOR_EACH(struct finding *, finding, diagnosis->findings) {
        if (finding->severity == SEVERITY_ERROR)
            g_ptr_array_add(errors, finding);
    }
    FOR_EACH(const struct process *, process, diagnosis->run->processes) {
        diagnosis->process = process;
        FOR_EACH(const struct field_list *, record, process->records) {
            bool is_uncaught =
                record == process->exception || exception_has_fate(record, FATE_THREAD);
            if (is_uncaught && !is_accounted_for(errors, process, record))
                report(diagnosis, record);
        }
    }
}
