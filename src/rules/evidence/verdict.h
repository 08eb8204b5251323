/* How much a failure matters, whichever rule explains it. docs/rules.md has this as a list. */
#pragma once

#include "finding/finding.h"
#include "model/run.h"
#include "rules/evidence/aftermath.h"

enum verdict {
    VERDICT_SILENT,
    VERDICT_NOTE,
    VERDICT_WARNING,
    VERDICT_ERROR,
};

/* For any verdict but silence. */
enum severity verdict_severity(enum verdict verdict);

/* For a failure that is inside no other call. False if it does not matter at all. */
bool site_matters(const struct run *run, const struct process *process, const struct site *site,
                  enum severity *severity);

/* Whether a framework saw it and raised it, and the program got over that. */
bool site_was_dealt_with(const struct process *process, const struct site *site);

/* For a CUDA that never started. It matters even at exit 0, since programs fall back to the CPU
 * without a word. But a helper process may well do without the GPU that its run uses. */
bool start_up_matters(const struct run *run, const struct process *process);

/* The runtime starts the driver in whichever call comes first, and then repeats its answer. */
bool site_is_start_up(const struct process *process, const struct site *site);

/* Whether the call gives something back: a free, a destruction or an unloading. */
bool site_releases(const struct site *site);

/* Questions that libraries ask in every healthy run, to which an error is the answer "no". */
bool site_is_routine_question(const struct site *site);

bool site_loses_work(const struct site *site);

/* Whether the process failed, and this thread had made no call since this failure. */
bool site_was_last_call(const struct process *process, const struct site *site);
