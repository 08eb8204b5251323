/* Sorts the traces of a folder into runs, by their headers alone.
 *
 * A run is one launch: what one command started, or the launches on several hosts that make one
 * job. A name does not tell runs apart, since a shell, an allocation, a fixed id or an exported
 * CUDATRACE_RUN gives it to many. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#include "cudatrace_format.h"

struct trace_entry {
    char *path;
    struct cudatrace_header header;
    GError *error; /* why it cannot be read, or NULL */
    gint64 modified_ns;
};

struct run_files {
    char *name;      /* that other runs may have too */
    char *full_name; /* NAME@TIME, which is its own */
    bool shares_name;
    GPtrArray *entries; /* borrowed; none has an error */
    uint64_t start_ns;
    uint64_t latest_start_ns;
};

/* Appends a struct trace_entry for each trace in the folder. */
bool runs_list_traces(const char *folder, GPtrArray *entries, GError **error);
struct trace_entry *trace_entry_create(const char *path);
void trace_entry_destroy(struct trace_entry *entry);

/* The runs of the readable entries; the one whose process started last comes last. */
GPtrArray *runs_sort_out(const GPtrArray *entries);

/* Whether some process of it may have been running at that Unix time, or later. */
bool run_files_may_reach(const struct run_files *run, double time);

/* Whether a report on it may have an error. */
bool run_files_have_trouble(const struct run_files *run);
