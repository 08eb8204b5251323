/* Recorded Python stacks. */
#pragma once

#include "model/stack.h"

/* The struct frame of the stack that the "python" field of `record` names, innermost first. They
 * have no object. The caller frees the array. */
GPtrArray *python_frames(const struct process *process, const struct field_list *record);

/* Those that are the user's own. The caller frees the array, and `frames` keeps the frames. */
GPtrArray *python_own_frames(const GPtrArray *frames);

/* Up to `limit` of the user's own frames, and with a limit over 1 the packages that they went
 * through. The caller frees it. */
char *python_describe(const GPtrArray *frames, guint limit);
