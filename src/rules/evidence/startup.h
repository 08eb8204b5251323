/* What the rules about a CUDA that never started have in common. */
#pragma once

#include "rules/causes/driver.h"
#include "rules/evidence/evidence.h"

enum severity startup_severity(const struct diagnosis *diagnosis);

/* Whether the GPU was hidden on purpose, or the machine shows no sign of one; and the program did
 * not die of that. */
bool startup_does_without_gpu(const struct process *process);

/* As startup_severity, for a driver or a device that is not there. */
enum severity startup_severity_of_absence(const struct diagnosis *diagnosis);

/* Whether the process exited with 0, in a run that never used a GPU. */
bool startup_succeeded_without_gpu(const struct diagnosis *diagnosis);

/* Adds the first call that failed with `code`, and the rest as its repeats. Returns when that call
 * was made, or `otherwise` if there was none. */
uint64_t startup_add_failures(struct diagnosis *diagnosis, struct finding *finding, int code,
                              uint64_t otherwise);

struct gpu_access gpu_access_of(const struct process *process);
struct driver_state driver_state_of(const struct diagnosis *diagnosis, int init_result);
