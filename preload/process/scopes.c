#include "process/scopes.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "arch/arch.h"
#include "base/handover.h"
#include "common/variables.h"
#include "store/writer.h"

struct scope scopes[SCOPE_LEVELS];
unsigned innermost_level;

static uint32_t last_id;
static unsigned too_deep;     /* scopes that were begun inside the last level */
static char early_note[1024]; /* the latest, until the trace is open */

static void record_expected(const struct scope *scope, const char *rules)
{
    struct record_builder *record = writer_begin(CUDATRACE_RECORD_EXPECTED);
    fields_add(record, FIELD_scope, "%" PRIu32, scope->id);
    fields_add(record, FIELD_rules, "%s", rules);
    writer_end(ALLOTMENT_SCOPES);
}

static void record_scope(unsigned level)
{
    static struct {
        struct cudatrace_scope header;
        char name[SCOPE_NAME_SIZE];
    } record;
    struct scope *scope = &scopes[level];
    size_t size = CUDATRACE_PADDED(sizeof record.header + strlen(scope->name) + 1);
    record.header = (struct cudatrace_scope){CUDATRACE_COMMIT(CUDATRACE_RECORD_SCOPE, size),
                                             scope->id,
                                             scopes[level - 1].id,
                                             scope->flags,
                                             scope->begun,
                                             0};
    strncpy(record.name, scope->name, sizeof record.name);
    scope->shared = writer_keep(ALLOTMENT_SCOPES, &record);
    if (!scope->shared)
        writer_note_gap_once("too-many-scopes");
    /* A check names the test that first called a library. */
    if (!(scope->flags & CUDATRACE_SCOPE_FROM_VARIABLE))
        writer_stretch_ring();
}

/* Masked before it is cut short, since half a secret is hard to recognise. */
static void name_scope(struct scope *scope, const char *name)
{
    static char whole[2 * SCOPE_NAME_SIZE];
    snprintf(whole, sizeof whole, "%s", name);
    secrets_mask_name(whole, sizeof whole);
    memcpy(scope->name, whole, strnlen(whole, sizeof scope->name - 1));
}

uint32_t scopes_begin(const char *name, uint32_t flags)
{
    if (innermost_level + 1 == SCOPE_LEVELS) {
        writer_note_full("nested scopes", false);
        too_deep++;
        return 0;
    }
    struct scope *scope = &scopes[++innermost_level];
    *scope = (struct scope){.id = ++last_id, .flags = flags, .begun = arch_ticks()};
    name_scope(scope, name);
    *early_note = '\0';
    if (writer_is_open())
        record_scope(innermost_level);
    return scope->id;
}

void scopes_end(void)
{
    struct scope *scope = &scopes[innermost_level];
    if (too_deep) {
        too_deep--;
        return;
    }
    if (!innermost_level || scope->flags & CUDATRACE_SCOPE_FROM_VARIABLE)
        return;
    if (scope->shared)
        scope->shared->end = arch_ticks();
    *early_note = '\0';
    innermost_level--;
}

void scopes_close(uint32_t id)
{
    if (!id && too_deep > 0)
        too_deep--;
    for (unsigned level = innermost_level; id && level > 0; level--) {
        if (scopes[level].id != id)
            continue;
        too_deep = 0;
        for (unsigned open = innermost_level; open >= level; open--)
            scopes_end();
    }
}

void scopes_expect(const char *rules)
{
    struct scope *scope = &scopes[innermost_level];
    size_t length = strlen(scope->expected);
    if (length + strlen(rules) + 1 < sizeof scope->expected)
        snprintf(scope->expected + length, sizeof scope->expected - length, "%s,", rules);
    if (writer_is_open())
        record_expected(scope, rules);
}

void scopes_note(const char *text)
{
    if (!writer_is_open()) {
        secrets_copy(early_note, sizeof early_note, text);
        return;
    }
    struct record_builder *record = writer_begin(CUDATRACE_RECORD_NOTE);
    fields_add_at_most(record, FIELD_text, strlen("text=") + sizeof early_note, "%s", text);
    writer_end(ALLOTMENT_NOTES);
}

void scopes_count_failure(void)
{
    for (unsigned level = 0; level <= innermost_level; level++)
        scopes[level].failed_calls++;
}

void scopes_init(void)
{
    const char *name = handover_setting(VARIABLE_SCOPE);
    const char *rules = handover_setting(VARIABLE_EXPECT);
    if (name)
        scopes_begin(name, CUDATRACE_SCOPE_INHERITED | CUDATRACE_SCOPE_FROM_VARIABLE);
    if (rules)
        scopes_expect(rules);
}

void scopes_record_all(void)
{
    for (unsigned level = 0; level <= innermost_level; level++) {
        if (level > 0)
            record_scope(level);
        if (*scopes[level].expected)
            record_expected(&scopes[level], scopes[level].expected);
    }
    if (*early_note)
        scopes_note(early_note);
}

void scopes_reset(void)
{
    for (unsigned level = 0; level <= innermost_level; level++) {
        scopes[level].shared = NULL;
        scopes[level].failed_calls = 0;
        scopes[level].flags |= CUDATRACE_SCOPE_INHERITED;
    }
}
