/* The NVTX ranges that each thread is inside. NVTX hands them to the library that a variable names.
 */
#pragma once

#include "process/threads.h"

#define RANGES_TEXT_SIZE 512

/* Sets that variable, unless another tool has. Only while the process starts. */
void nvtx_offer_injection(void);

/* For a copy of NVTX that has found no variable `name`: the value that has it call the preload, or
 * NULL if that is another variable. Its ranges are named in failures, and not recorded. */
const char *nvtx_offer_to_caller(const char *name);

/* Pops the ranges that were pushed at that time or later. */
void nvtx_end_ranges_since(struct thread *thread, uint64_t start);

/* The innermost ranges, outermost first, each as "domain\tname\n". Returns the length. */
size_t nvtx_write_ranges(const struct thread *thread, char text[RANGES_TEXT_SIZE]);

void nvtx_describe(const struct thread *thread, struct record_builder *details);

/* The range that was last pushed at that depth, from 1. It may have been popped. Nothing for 0. */
void nvtx_describe_ended(const struct thread *thread, unsigned depth,
                         struct record_builder *record);
