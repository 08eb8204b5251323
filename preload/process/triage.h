/* All that the preload judges by itself. Deleting a clean trace, printing failures and counting a
 * test's failed calls need a verdict with no command at hand. The rules decide what is an error;
 * this must only never miss one. */
#pragma once

#include "base/stack.h"
#include "process/call.h"

/* Whether a failure leaves the process without a usable GPU. */
bool triage_stops_cuda(const struct call *call);

/* Whether the program itself made the call, and meant it to work. Called without the lock. */
bool triage_is_programs_own(const struct call *call, const struct stack *stack);

/* Clean-up at exit is told this in healthy programs too. */
bool triage_found_cuda_gone(const struct call *call);

/* These mark a trace in which a report may find an error. Called without the lock. */
void triage_judge_failure(const struct call *call, const struct stack *stack, bool is_injected);
void triage_judge_log(const struct stack *stack);
void triage_note_failure(void);
void triage_note_failed_cuda_load(void);
void triage_note_kernel(void);

/* Whether an exception's message is about the GPU. Any other is the program's data, and is not
 * kept.
 */
bool triage_is_about_gpu(const char *text, size_t length);

/* What can be told only at the end. Needs no lock, and is safe in a signal handler. */
void triage_judge_exit(void);

/* Records a failing status that was chosen during the exit itself. `is_handler`: the caller runs
 * inside exit, and not in _exit. Called without the lock. */
void triage_judge_exit_status(int status, bool is_handler);

/* Whether the trace of a process that exits so may be deleted. */
bool triage_is_clean(int status);

/* Counts the records that could give a finding: failures, failed loads and logged messages. */
void triage_count_trouble(void);
uint64_t triage_trouble_count(void);

void triage_reset(void);
