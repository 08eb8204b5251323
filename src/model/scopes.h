/* The scopes with which a test marked itself, and what it said in them. */
#pragma once

#include "model/process.h"
#include "trace/reader.h"

struct scope {
    struct cudatrace_scope record;
    const struct scope *parent; /* NULL for none; a shared scope is no part of the one around it */
    const struct scope *around;
    const struct process *owner;
    char *name;
    GString *expected; /* ",rule,rule," */
};

/* Takes a SCOPE record. They come in the order in which they began. */
void scopes_add(struct process *process, const struct record *record);
void scope_destroy(struct scope *scope);

/* Gives each process the scopes of the nearest one above it that has its own, and each scope what
 * it expects. */
void scopes_link(const GPtrArray *processes);

/* The innermost scope at that time, or NULL. It may be one of a process above. */
const struct scope *process_scope_at(const struct process *process, uint64_t ticks);

/* How the process fared, as far as an event at that time can have been the reason. A test that ran
 * to its end is not why its runner failed. */
enum outcome process_outcome_after(const struct process *process, uint64_t ticks);

/* The rest accept NULL for no scope. */

/* The innermost scope that holds both, or NULL. */
const struct scope *scopes_common(const struct scope *a, const struct scope *b);

/* Whether it, or a scope around it, has this name. */
bool scope_is_within(const struct scope *scope, const char *name);

/* The outermost scope around it, which stands for a test. */
const struct scope *scope_outermost(const struct scope *scope);

/* "outer > inner", or "". The caller frees it. */
char *scope_path(const struct scope *scope);

/* Whether it, a scope around it or the whole process was told to expect this rule. */
bool scope_expects(const struct process *process, const struct scope *scope, const char *rule);

/* The NOTE records from the start of the outermost scope to that time. The caller frees the array.
 */
GPtrArray *scope_notes(const struct process *process, const struct scope *scope, uint64_t until);

/* Whether it failed in a way that what happened then may explain. A server that worked on, and was
 * stopped one day, has vanished too, and did not. */
bool process_stopped_after(const struct process *process, uint64_t ticks);
