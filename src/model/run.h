/* The traces of one run, read. */
#pragma once

#include "model/bulk_load.h"
#include "model/heartbeats.h"
#include "model/process.h"
#include "trace/launcher_file.h"
#include "trace/selection.h"

/* What the loader exits with when it cannot find a library or a symbol. */
#define EXIT_LOADER_FAILED 127

struct run {
    GPtrArray *processes; /* oldest first */
    GPtrArray *launchers;
    GPtrArray *annexes;     /* of a pack: what its machine knew */
    GPtrArray *skipped;     /* why files were passed over */
    GPtrArray *field_pools; /* which have the texts of all those files */
    struct symbolizer *symbolizer;
    unsigned other_runs; /* that were passed over for this one */
    unsigned other_troubled_runs;
    bool is_one_family; /* so the traces of other processes were left out on purpose */
    GPtrArray *communicators;
    GPtrArray *disagreements;          /* between their ranks */
    const struct process *failed_rank; /* that leads in place of a first one that succeeded */

    /* Rules ask these again for each process. */
    bool is_summed_up;
    bool used_gpu;
    bool touched_cuda;
};

/* NULL if a selected file cannot be read. */
struct run *run_load(const struct selection *selection, enum heartbeat_test test,
                     load_progress *report_progress, GError **error);
void run_destroy(struct run *run);

/* What stands for the run as a whole: its launcher, or else its first process. If that is only one
 * of a job's ranks, its success does not hide another's failure. */
const struct process *run_leader(const struct run *run);

/* Whether some process of it was running at that Unix time, or later. */
bool run_reaches(const struct run *run, double time);

bool run_used_gpu(const struct run *run);
bool run_ran_kernel(const struct run *run);
uint64_t run_call_count(const struct run *run);
bool run_touched_cuda(const struct run *run);

/* Stores what a reader of the run's pack could not find out: which processes were running, and
 * which files were passed over. */
void run_store(const struct run *run, struct launcher_file *annex);
