#include "model/scopes.h"

#include "support/lists.h"
#include "support/text.h"

void scopes_add(struct process *process, const struct record *record)
{
    struct cursor cursor = record->bytes;
    struct scope scope = {.parent = list_last(process->scopes)};
    if (!CURSOR_READ(&cursor, &scope.record))
        return;
    while (scope.parent && scope.parent->record.id != scope.record.parent)
        scope.parent = scope.parent->parent;
    scope.name = text_clean(cursor.at, (gssize)strnlen(cursor.at, cursor.left));
    g_ptr_array_add(process->scopes, g_memdup2(&scope, sizeof scope));
}

void scope_destroy(struct scope *scope)
{
    g_free(scope->name);
    g_free(scope);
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
        scope = scope->parent;
    return scope;
}

enum outcome process_outcome_after(const struct process *process, uint64_t ticks)
{
    const struct scope *test = process_scope_at(process, ticks);
    while (test && test->parent && !(test->parent->record.flags & CUDATRACE_SCOPE_INHERITED))
        test = test->parent;
    return test && test->record.end && process_may_have_failed(process) ? OUTCOME_SUCCEEDED
                                                                        : process->outcome;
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

static bool applies_to(const struct field_list *expected, const struct scope *scope)
{
    uint64_t id = field_number(expected, "scope", 0);
    while (scope && scope->record.id != id)
        scope = scope->parent;
    return scope || id == 0;
}

bool scope_expects(const struct process *process, const struct scope *scope, const char *rule)
{
    g_autoptr(GPtrArray) records = process_records(process, CUDATRACE_RECORD_EXPECTED);
    FOR_EACH(const struct field_list *, expected, records) {
        g_auto(GStrv) rules = g_strsplit(field_text(expected, "rules", ""), ",", -1);
        if (applies_to(expected, scope) && (g_strv_contains((const char **)rules, rule) ||
                                            g_strv_contains((const char **)rules, "*")))
            return true;
    }
    return false;
}

GPtrArray *scope_notes(const struct process *process, const struct scope *scope, uint64_t until)
{
    GPtrArray *notes = g_ptr_array_new();
    FOR_EACH(struct field_list *, note, process->records) {
        if (note->kind != CUDATRACE_RECORD_NOTE || note->ticks > until)
            continue;
        const struct scope *own = process_scope_at(process, note->ticks);
        if (scope_outermost(own) == scope_outermost(scope))
            g_ptr_array_add(notes, note);
    }
    return notes;
}
