/* An event in words, for each format that lists them. */
#pragma once

#include "model/events.h"

/* Appends a line's worth, such as "cudaFree(devPtr=NULL) = cudaSuccess". */
void event_append(GString *line, const struct process *process, const struct event *event);

/* Its native frames, then Python's, each described. The caller frees the array. */
GPtrArray *event_stack(const struct process *process, const struct event *event);
