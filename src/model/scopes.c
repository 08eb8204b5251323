#include "model/scopes.h"

#include "model/exceptions.h"
#include "support/lists.h"
#include "support/text.h"

/* A process that vanishes later than this after a failure did not crash for it. */
#define SECONDS_TO_CRASH 3

void scopes_add(struct process *process, const struct record *record)
{
    struct cursor cursor = record->bytes;
    struct scope scope = {.owner = process, .around = list_last(process->scopes)};
    if (!CURSOR_READ(&cursor, &scope.record))
        return;
    while (scope.around && scope.around->record.id != scope.record.parent)
        scope.around = scope.around->around;
    scope.parent = scope.record.flags & CUDATRACE_SCOPE_SHARED ? NULL : scope.around;
    scope.name = text_clean_name(cursor.at, strnlen(cursor.at, cursor.left));
    scope.expected = g_string_new(",");
    g_ptr_array_add(process->scopes, g_memdup2(&scope, sizeof scope));
}

void scope_destroy(struct scope *scope)
{
    g_string_free(scope->expected, TRUE);
    g_free(scope->name);
    g_free(scope);
}

static bool is_inherited(const struct scope *scope)
{
    return scope->record.flags & CUDATRACE_SCOPE_INHERITED;
}

static bool has_own_scopes(const struct process *process)
{
    return process->scopes->len && !is_inherited(list_last(process->scopes));
}

static const struct process *find_host(const struct process *process, GHashTable *hosts)
{
    g_autoptr(GPtrArray) ancestors = field_texts(process->identity, FIELD_ancestor);
    FOR_EACH(const char *, pid, ancestors) {
        const struct process *host = g_hash_table_lookup(hosts, pid);
        if (host && processes_share_boot(host, process) &&
            host->header.start_ticks < process->header.start_ticks)
            return host;
    }
    return NULL;
}

static void take_expectations(struct process *process)
{
    g_autoptr(GPtrArray) records = process_records(process, CUDATRACE_RECORD_EXPECTED);
    g_autoptr(GHashTable) by_id = g_hash_table_new(NULL, NULL);
    FOR_EACH(struct scope *, scope, process->scopes)
        g_hash_table_insert(by_id, GUINT_TO_POINTER(scope->record.id), scope->expected);
    g_hash_table_insert(by_id, NULL, process->expected);
    FOR_EACH(const struct field_list *, record, records) {
        GString *expected =
            g_hash_table_lookup(by_id, GSIZE_TO_POINTER(field_number(record, FIELD_scope, 0)));
        if (expected)
            g_string_append_printf(expected, "%s,", field_text(record, FIELD_rules, ""));
    }
}

void scopes_link(const GPtrArray *processes)
{
    g_autoptr(GHashTable) hosts = g_hash_table_new(g_str_hash, g_str_equal);
    FOR_EACH(struct process *, process, processes) {
        take_expectations(process);
        process->host = g_hash_table_size(hosts) ? find_host(process, hosts) : NULL;
        if (has_own_scopes(process))
            g_hash_table_insert(hosts, (void *)field_text(process->identity, FIELD_pid, ""),
                                process);
        FOR_EACH(struct scope *, scope, process->scopes) {
            bool is_outermost = !is_inherited(scope) &&
                                !(scope->record.flags & CUDATRACE_SCOPE_SHARED) &&
                                (!scope->parent || is_inherited(scope->parent));
            if (process->host && is_outermost)
                scope->parent = process_scope_at(process->host, scope->record.begin);
        }
        FOR_EACH(struct site *, site, process->sites)
            site->scope = process_scope_at(process, site_first(site)->call.record.end);
    }
}

const struct scope *process_scope_at(const struct process *process, uint64_t ticks)
{
    guint begun = 0;
    for (guint later = process->scopes->len; begun < later;) {
        guint middle = begun + (later - begun) / 2;
        if (((const struct scope *)process->scopes->pdata[middle])->record.begin <= ticks)
            begun = middle + 1;
        else
            later = middle;
    }
    const struct scope *scope = begun ? process->scopes->pdata[begun - 1] : NULL;
    while (scope && scope->record.end && scope->record.end < ticks)
        scope = scope->around;
    /* A worker or a server may outlive the test that started it. */
    return process->host && (!scope || is_inherited(scope)) ? process_scope_at(process->host, ticks)
                                                            : scope;
}

static bool is_in_finished_test(const struct process *process, uint64_t ticks)
{
    const struct scope *test = process_scope_at(process, ticks);
    while (test && test->around && !is_inherited(test->around))
        test = test->around;
    return test && test->owner == process && test->record.end;
}

enum outcome process_outcome_after(const struct process *process, uint64_t ticks)
{
    if (!process_may_have_failed(process))
        return process->outcome;
    if (is_in_finished_test(process, ticks) || process_died_of_own_mistake(process))
        return OUTCOME_SUCCEEDED;
    bool has_lived_on = process->header.flags & CUDATRACE_HAS_HEARTBEAT &&
                        process_seconds(process, ticks, process->last_seen) >= SECONDS_TO_CRASH;
    return process->outcome == OUTCOME_VANISHED && has_lived_on ? OUTCOME_INTERRUPTED
                                                                : process->outcome;
}

bool process_stopped_after(const struct process *process, uint64_t ticks)
{
    enum outcome outcome = process_outcome_after(process, ticks);
    return outcome == OUTCOME_FAILED ||
           (outcome_may_be_failure(outcome) && !process_worked_after(process, ticks));
}

const struct scope *scopes_common(const struct scope *a, const struct scope *b)
{
    for (; a; a = a->parent) {
        for (const struct scope *around = b; around; around = around->parent) {
            if (around == a)
                return a;
        }
    }
    return NULL;
}

bool scope_is_within(const struct scope *scope, const char *name)
{
    while (scope && !g_str_equal(scope->name, name))
        scope = scope->parent;
    return scope != NULL;
}

const struct scope *scope_outermost(const struct scope *scope)
{
    while (scope && scope->parent)
        scope = scope->parent;
    return scope;
}

char *scope_path(const struct scope *scope)
{
    GString *path = g_string_new(NULL);
    for (; scope; scope = scope->parent)
        g_string_prepend(g_string_prepend(path, scope->name), scope->parent ? " > " : "");
    return g_string_free(path, FALSE);
}

static bool lists(const GString *expected, const char *rule)
{
    g_autofree char *entry = g_strconcat(",", rule, ",", NULL);
    return strstr(expected->str, entry) || strstr(expected->str, ",*,");
}

bool scope_expects(const struct process *process, const struct scope *scope, const char *rule)
{
    while (scope && !lists(scope->expected, rule))
        scope = scope->parent;
    return scope || lists(process->expected, rule);
}

GPtrArray *scope_notes(const struct process *process, const struct scope *scope, uint64_t until)
{
    GPtrArray *notes = g_ptr_array_new();
    FOR_EACH(struct field_list *, note, process->notes) {
        if (note->ticks > until)
            continue;
        const struct scope *own = process_scope_at(process, note->ticks);
        if (scope_outermost(own) == scope_outermost(scope))
            g_ptr_array_add(notes, note);
    }
    return notes;
}
