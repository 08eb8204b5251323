#include "rules/evidence/diagnosis.h"

#include "model/python_stack.h"
#include "model/scopes.h"
#include "support/text.h"

#define MAX_NOTES 3

/* CMake, Meson, autoconf and the compilers run small programs to learn what the machine has. When
 * one finds no GPU, that is an answer. */
static bool is_probe_of_build(const struct process *process)
{
    return text_matches(field_text(process->identity, FIELD_argument, ""),
                        "/meson-private/|(^|/)(CMakeDetermine\\w+\\.bin|cmTC_\\w+|"
                        "conftest|__nvcc_device_query|nvptx-arch|offload-arch)$",
                        0);
}

static char *identity_of(const struct finding *finding)
{
    g_autofree char *python = python_describe(finding->python_stack, 1);
    g_autofree char *native =
        finding->stack->len && !*python
            ? frame_describe(finding->stack->pdata[stack_first_own(finding->stack)])
            : NULL;
    g_autofree char *scope = scope_path(finding->is_about_set_up ? NULL : finding->scope);
    const char *role = is_probe_of_build(finding->processes->pdata[0]) ? "probe" : "";
    return g_strjoin("\n", finding->rule->name, finding->identity ?: finding->title, scope, role,
                     python, native, NULL);
}

/* False if the finding of that identity has the process already. */
static bool note_member(struct diagnosis *diagnosis, const char *identity,
                        const struct process *process)
{
    return g_hash_table_insert(diagnosis->by_identity,
                               g_strdup_printf("%p %s", (const void *)process, identity), NULL);
}

/* The earliest tells the story, and the other only adds to its numbers. */
static void merge(struct finding *known, struct finding *finding)
{
    void *teller = finding->processes->pdata[0];
    if (finding->first_time < known->first_time && teller != known->processes->pdata[0]) {
        struct finding later = *known;
        *known = *finding;
        *finding = later;
        finding->processes = known->processes;
        known->processes = later.processes;
        g_ptr_array_remove(known->processes, teller);
        g_ptr_array_insert(known->processes, 0, teller);
    }
    known->count += finding->count;
    finding_extend(known, finding->last_time);
    known->severity = MAX(known->severity, finding->severity);
    finding_destroy(finding);
}

static void add_notes(const struct process *process, struct finding *finding, uint64_t ticks)
{
    g_autoptr(GPtrArray) notes = scope_notes(process, finding->scope, ticks);
    for (guint i = notes->len > MAX_NOTES ? notes->len - MAX_NOTES : 0; i < notes->len; i++)
        finding_add_evidence(finding, "note", "%s", field_text(notes->pdata[i], FIELD_text, ""));
}

struct finding *diagnosis_report(struct diagnosis *diagnosis, struct finding *finding,
                                 uint64_t ticks)
{
    finding->first_time = process_unix_time(diagnosis->process, ticks);
    finding_extend(finding, finding->first_time);
    g_ptr_array_add(finding->processes, (void *)diagnosis->process);
    if (!finding->has_own_scope)
        finding->scope = process_scope_at(diagnosis->process, ticks);
    finding->is_about_set_up = diagnosis->judges_set_up;
    add_notes(diagnosis->process, finding, ticks);
    if (is_probe_of_build(diagnosis->process)) {
        finding->severity = SEVERITY_NOTE;
        finding_add_evidence(finding, "program",
                             "a build ran this program only to test the machine");
    }
    g_autofree char *identity = identity_of(finding);
    struct finding *known = g_hash_table_lookup(diagnosis->by_identity, identity);
    FOR_EACH(struct process *, process, finding->processes) {
        if (note_member(diagnosis, identity, process) && known)
            g_ptr_array_add(known->processes, process);
    }
    if (known) {
        merge(known, finding);
        return known;
    }
    g_ptr_array_add(diagnosis->findings, finding);
    g_hash_table_insert(diagnosis->by_identity, g_steal_pointer(&identity), finding);
    return finding;
}

bool diagnosis_has_error(const struct diagnosis *diagnosis)
{
    return findings_have_error_in(diagnosis->findings, diagnosis->process);
}

bool diagnosis_has_in_view(const struct diagnosis *diagnosis, const void *item)
{
    return !diagnosis->view || g_hash_table_contains(diagnosis->view, item);
}

void diagnosis_explain(struct diagnosis *diagnosis, const void *item)
{
    if (diagnosis_has_in_view(diagnosis, item))
        g_hash_table_add(diagnosis->explained, (void *)item);
}

bool diagnosis_is_explained(const struct diagnosis *diagnosis, const void *item)
{
    return !diagnosis_has_in_view(diagnosis, item) ||
           g_hash_table_contains(diagnosis->explained, item);
}

struct library_context diagnosis_libraries(const struct diagnosis *diagnosis,
                                           enum severity severity)
{
    return (struct library_context){.installed = diagnosis->survey->installed,
                                    .knows_machine = diagnosis->survey->knows_machine,
                                    .severity = severity};
}
