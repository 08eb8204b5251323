/* The work that the GPU had been given and is not known to have finished: what may have faulted,
 * or what it is stuck in. It is worked out from waits, polls, events, stream order and marks. */
#pragma once

#include "model/process.h"

struct work {
    const struct function *function;  /* the driver's */
    const struct function *outermost; /* the call that the program made */
    uint64_t caller;                  /* of that call; 0 in a static runtime */
    uint64_t start;
    uint64_t handle; /* of the kernel or the graph */
    uint64_t stream;
    uint32_t thread;
    uint32_t grid[3];
    uint32_t block[3];
    uint16_t context;

    /* From its mark. */
    bool is_marked;
    uint32_t origin;
    const char *ranges;     /* as written; NULL if there are none */
    uint64_t running_since; /* and when it was last seen unfinished */
    uint64_t checked;
};

struct pending_work {
    GArray *items; /* struct work, oldest first; less what a mark shows cannot have started */
    bool is_whole; /* false if earlier work may be missing, because records were lost */
    GStringChunk *texts;
};

/* Reads the trace again. `noticed` is the call that first met a fault, or NULL for the end. */
void pending_work_init(struct pending_work *pending, const struct process *process,
                       const struct call *noticed);
void pending_work_deinit(struct pending_work *pending);
