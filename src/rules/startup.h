/* What the rules about a CUDA that never started have in common. */
#pragma once

#include "rules/evidence.h"

/* An error even at exit 0, since programs fall back to the CPU without a word. But a helper
 * process may well do without the GPU that its run uses. */
enum severity startup_severity(const struct diagnosis *diagnosis);

/* Adds the first call that failed with `code`, and the rest as its repeats. Returns when that call
 * was made, or `otherwise` if there was none. */
uint64_t startup_add_failures(struct diagnosis *diagnosis, struct finding *finding, int code,
                              uint64_t otherwise);

/* "machine": whether a kernel module and device files were there, and "fix" for what was not.
 * Returns false if both were. */
bool startup_add_machine(const struct diagnosis *diagnosis, struct finding *finding);
