/* The other processes on a GPU that ran out of memory. */
#pragma once

#include "rules/evidence/shortage.h"

struct neighbour {
    char *name; /* "python3[41]", or "the host's process 41" */
    uint64_t pid;
    uint64_t bytes;
    bool is_of_run;
};

struct neighbours {
    GArray *list; /* as they were at the failure, the largest first; empty if that is not known */
    uint64_t own; /* all that this process had, its context included; or 0 */
};

void neighbours_init(struct neighbours *neighbours, const struct diagnosis *diagnosis,
                     const struct shortage *shortage);
void neighbours_deinit(struct neighbours *neighbours);

/* "others": where there is no such list, who else is known to have used the GPU at some time. */
void neighbours_add_hints(const struct diagnosis *diagnosis, struct finding *finding,
                          const struct shortage *shortage);
