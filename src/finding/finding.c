#include "finding/finding.h"

#include "model/python_stack.h"
#include "support/lists.h"
#include "support/text.h"

#define FORMAT_ARGUMENTS(format) \
    ({ \
        va_list arguments; \
        va_start(arguments, format); \
        g_autofree char *formatted = g_strdup_vprintf(format, arguments); \
        va_end(arguments); \
        text_clean(formatted, -1); \
    })

static void evidence_destroy(struct evidence *evidence)
{
    g_free(evidence->text);
    g_free(evidence);
}

static void fact_destroy(struct fact *fact)
{
    g_free(fact->text);
    g_free(fact);
}

static void suspect_destroy(struct suspect *suspect)
{
    g_free(suspect->name);
    g_free(suspect->caller);
    g_free(suspect);
}

struct finding *finding_create(const struct rule *rule, enum severity severity, const char *title,
                               ...)
{
    struct finding *finding = g_new(struct finding, 1);
    *finding = (struct finding){
        .rule = rule,
        .severity = severity,
        .blame = rule->blame,
        .title = FORMAT_ARGUMENTS(title),
        .evidence = LIST_OWNING(evidence_destroy),
        .fixes = LIST_OWNING(g_free),
        .facts = LIST_OWNING(fact_destroy),
        .stack = g_ptr_array_new(),
        .python_stack = g_ptr_array_new(),
        .suspects = LIST_OWNING(suspect_destroy),
        .processes = g_ptr_array_new(),
        .count = 1,
    };
    return finding;
}

void finding_destroy(struct finding *finding)
{
    g_free(finding->title);
    g_ptr_array_unref(finding->evidence);
    g_ptr_array_unref(finding->fixes);
    g_ptr_array_unref(finding->facts);
    g_ptr_array_unref(finding->stack);
    g_ptr_array_unref(finding->python_stack);
    g_ptr_array_unref(finding->suspects);
    g_ptr_array_unref(finding->processes);
    g_free(finding->identity);
    g_free(finding);
}

void finding_add_evidence(struct finding *finding, const char *label, const char *format, ...)
{
    struct evidence evidence = {label, FORMAT_ARGUMENTS(format)};
    g_ptr_array_add(finding->evidence, g_memdup2(&evidence, sizeof evidence));
}

void finding_prepend_evidence(struct finding *finding, const char *label, const char *format, ...)
{
    struct evidence evidence = {label, FORMAT_ARGUMENTS(format)};
    g_ptr_array_insert(finding->evidence, 0, g_memdup2(&evidence, sizeof evidence));
}

void finding_add_fix(struct finding *finding, const char *format, ...)
{
    g_ptr_array_add(finding->fixes, FORMAT_ARGUMENTS(format));
}

void finding_add_number(struct finding *finding, const char *key, int64_t number)
{
    struct fact fact = {.key = key, .number = number};
    g_ptr_array_add(finding->facts, g_memdup2(&fact, sizeof fact));
}

void finding_add_text(struct finding *finding, const char *key, const char *text)
{
    struct fact fact = {.key = key, .text = text_clean(text, -1)};
    g_ptr_array_add(finding->facts, g_memdup2(&fact, sizeof fact));
}

const char *finding_text_fact(const struct finding *finding, const char *key)
{
    FOR_EACH(const struct fact *, fact, finding->facts) {
        if (fact->text && g_str_equal(fact->key, key))
            return fact->text;
    }
    return "";
}

char *finding_describe_place(const struct finding *finding)
{
    g_autofree char *python = python_describe_own(finding->python_stack, 1);
    if (*python || !finding->stack->len)
        return g_steal_pointer(&python);
    return frame_describe(finding->stack->pdata[stack_first_own(finding->stack)]);
}

const char *finding_stack_subject(const struct finding *finding)
{
    if (!finding->is_met_by_chance || (!finding->stack->len && !finding->python_stack->len))
        return NULL;
    return *finding_evidence(finding, "noticed") ? "the call that noticed the error"
                                                 : "the place where the failure came to light";
}

void finding_extend(struct finding *finding, double time)
{
    finding->last_time = MAX(finding->last_time, time);
}

void finding_excuse(struct finding *finding, const char *excuse, const char *reason)
{
    finding->severity = SEVERITY_NOTE;
    finding->excuse = excuse;
    finding_add_evidence(finding, excuse, "%s", reason);
}

const char *severity_name(enum severity severity)
{
    static const char *const names[] = {"note", "warning", "error"};
    return names[severity];
}

const char *confidence_name(enum confidence confidence)
{
    return confidence == CONFIDENCE_CERTAIN ? "certain" : "likely";
}

static int compare_findings(const void *left, const void *right)
{
    const struct finding *a = *(struct finding *const *)left;
    const struct finding *b = *(struct finding *const *)right;
    if (a->severity != b->severity)
        return a->severity > b->severity ? -1 : 1;
    return (a->first_time > b->first_time) - (a->first_time < b->first_time);
}

void findings_sort(GPtrArray *findings)
{
    g_ptr_array_sort(findings, compare_findings);
}

bool findings_have_error_in(const GPtrArray *findings, const struct process *process)
{
    FOR_EACH(const struct finding *, finding, findings) {
        if (finding->severity == SEVERITY_ERROR &&
            g_ptr_array_find(finding->processes, process, NULL))
            return true;
    }
    return false;
}

unsigned findings_count(const GPtrArray *findings, enum severity severity)
{
    unsigned count = 0;
    FOR_EACH(const struct finding *, finding, findings) {
        if (finding->severity == severity)
            count++;
    }
    return count;
}

static int decisiveness(const struct finding *finding)
{
    enum fault_owner fault = blame_fault(finding->blame);
    if (fault == FAULT_MACHINE)
        return 2;
    return fault == FAULT_UNKNOWN ? 0 : 1;
}

const struct finding *findings_decisive_error(const GPtrArray *findings)
{
    const struct finding *decisive = NULL;
    FOR_EACH(const struct finding *, finding, findings) {
        if (finding->severity == SEVERITY_ERROR &&
            (!decisive || decisiveness(finding) > decisiveness(decisive)))
            decisive = finding;
    }
    return decisive;
}

void finding_set_stacks(struct finding *finding, const struct process *process,
                        const struct field_list *record)
{
    g_ptr_array_unref(finding->stack);
    g_ptr_array_unref(finding->python_stack);
    finding->stack = stack_own_frames(process, record);
    finding->python_stack = python_frames(process, record);
}

const char *finding_evidence(const struct finding *finding, const char *label)
{
    FOR_EACH(const struct evidence *, evidence, finding->evidence) {
        if (g_str_equal(evidence->label, label))
            return evidence->text;
    }
    return "";
}
