/* Takes the preload and its settings into a child whose environment lacks them. They travel in
 * extra variables, which the child's preload removes before the program can look. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#define MAX_HANDED_OVER 48

/* Tells a child what its parent's seccomp filter forbids. */
#define HANDED_SANDBOX "CUDATRACE_SANDBOX"

/* Gives this process the environment that its parent meant, and remembers the settings. */
void handover_take(void);

/* A setting as it was when this process started, visible or not. NULL if it was unset or empty. */
const char *handover_setting(const char *name);

/* The value that a program with this environment would see, or NULL. `environment` may be NULL. */
const char *handover_find(char *const *environment, const char *name);

/* The preload's own file. */
const char *handover_preload(void);
bool handover_has_preload(char *const *environment);

/* Entries of the form NAME=VALUE, each of which adds a variable or replaces one. */
struct handover {
    char *entries[MAX_HANDED_OVER];
    size_t count;
    char *text; /* the caller's, of handover_text_size bytes */
    const char *text_end;
};

/* None of these allocates, since the caller may be a child of vfork. */
size_t handover_text_size(char *const *given);
void handover_add_tracing(struct handover *handover, char *const *given);
void handover_add_sandbox(struct handover *handover, unsigned forbidden);

/* `merged` has room for the given entries, the handover's and a NULL. */
void handover_merge(const struct handover *handover, char *const *given, char **merged);
