/* A launch or a copy that a stream was given. */
#pragma once

#include "model/call.h"

struct work {
    const struct function *function;  /* the driver's */
    const struct function *outermost; /* the call that the program made */
    uint64_t caller;                  /* of that call; 0 in a static runtime */
    uint64_t outermost_start;
    uint64_t start;
    struct cudatrace_stacks stacks; /* zeroed if it has none */
    uint64_t target;                /* what a copy or a memset writes, where that is one range */
    uint64_t target_size;
    guint node;      /* its place in the order of its struct pending_work */
    uint64_t handle; /* of the kernel or the graph */
    uint64_t stream;
    uint32_t thread;
    uint32_t grid[3];
    uint32_t block[3];
    uint16_t context;
    bool is_series; /* TensorRT's launches in a row, with no one kernel, grid or block */

    /* From its mark. */
    bool is_marked;
    const char *ranges;     /* as written; NULL if there are none */
    uint64_t running_since; /* and when it was last seen unfinished */
    uint64_t checked;
};

static inline bool work_is_one_launch(const struct work *work)
{
    return work->function->class == CLASS_LAUNCH && !work->is_series;
}
