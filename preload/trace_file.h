/* The trace file: its name, its header, and the space that it grows by. Needs the lock. */
#pragma once

#include <stdbool.h>

#include "cudatrace_format.h"

/* Reads the clocks that the trace's times count from. */
void trace_file_start_clock(void);

/* Creates the file. On failure, says why on standard error and returns NULL. */
struct cudatrace_header *trace_file_create(const char *run);

/* Says on standard error where the trace is, if this is the run's first file. */
void trace_file_announce(void);

/* Adds a chunk. NULL once the file cannot grow, which is said once on standard error. */
struct cudatrace_chunk *trace_file_grow(void);

/* Removes a file that could not be given its first chunk. */
void trace_file_discard(void);

/* Measures the tick rate again, over all the time since the start. Needs no lock. */
void trace_file_calibrate(struct cudatrace_header *header);

/* Tells `cudatrace run` that the preload was loaded, and any error that keeps it from recording.
 * Needs no lock. */
void trace_file_greet_launcher(int error);
