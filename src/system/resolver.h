/* Works out what glibc's loader would load, and why. Nothing is executed. */
#pragma once

#include "system/elf_file.h"
#include "system/loader_cache.h"

/* One place where a library was looked for. */
struct candidate {
    char *path;
    char *source; /* "the entry /opt/lib of LD_LIBRARY_PATH" */
    char *entry;  /* of LD_LIBRARY_PATH, if that is the source */
    enum elf_status status;
};

/* One request for a library. */
struct dependency {
    char *name;
    struct dependency *parent; /* who asked first; NULL for the program and what was there before */
    GPtrArray *candidates;     /* in order; the last won, or stopped the search */
    char *path;                /* these two are NULL if it was not found */
    struct elf_file *file;
    bool was_loaded; /* before the request that is being examined */
};

struct resolver {
    char *root;
    char *library_path;
    char *folder; /* the working one */
    struct loader_cache cache;
    GPtrArray *dependencies; /* in load order; the first is the program */
    GHashTable *by_name;
    guint next; /* the first whose own needs are not resolved yet */
};

void resolver_init(struct resolver *resolver, const char *root, const char *library_path,
                   const char *folder);
void resolver_deinit(struct resolver *resolver);

/* Starts from a program, or from a library as if a program with no search path had opened it. NULL
 * if the file is of no use; `status` then says why. */
struct dependency *resolver_start(struct resolver *resolver, const char *path,
                                  enum elf_status *status);

/* Adds a library that a process is known to have, without looking for its needs. NULL if the file
 * is of no use. */
struct dependency *resolver_assume_loaded(struct resolver *resolver, const char *path);

/* What dlopen(name) by `caller` gives, which may be a library that is loaded already. */
struct dependency *resolver_request(struct resolver *resolver, struct dependency *caller,
                                    const char *name);

/* Loads the needs of all that was added, breadth first. */
void resolver_finish(struct resolver *resolver);

/* The loaded library that answers to a name, or NULL. */
struct dependency *resolver_find(const struct resolver *resolver, const char *name);

/* Every place where `caller` would look for `name`, past the first hit too. The caller frees it. */
GPtrArray *resolver_search(const struct resolver *resolver, const struct dependency *caller,
                           const char *name);

/* An absolute form of `path`. The caller frees it. */
char *resolver_absolute(const struct resolver *resolver, const char *path);
