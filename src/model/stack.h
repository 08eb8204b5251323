/* Recorded stacks, with names. */
#pragma once

#include "model/process.h"

struct frame {
    const struct object *object; /* NULL for generated code */
    uint64_t address;
    const char *function; /* these two may be NULL */
    const char *file;
    int line;
};

/* Every frame of the "stack" field of `record`, innermost first. The caller frees the array. */
GPtrArray *stack_frames(const struct process *process, const struct field_list *record);

/* The same without what is not the program's own doing: CUDA and the code that nvcc generates for
 * a launch at one end, and the start of the thread at the other. */
GPtrArray *stack_own_frames(const struct process *process, const struct field_list *record);

/* The frames at one return address; none if it is 0. */
GPtrArray *stack_of_address(const struct process *process, uint64_t address, uint64_t ticks);

/* "filter_frame at filter.cu:18 (libfilter.so)". The caller frees it. */
char *frame_describe(const struct frame *frame);

/* The first few frames on one line. The caller frees it. */
char *stack_describe(const GPtrArray *frames);

/* Whether any frame of the "stack" field of `record` is in `object`. Reads no symbols. */
bool stack_includes(const struct field_list *record, const struct object *object);
