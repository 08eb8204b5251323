/* Who in a process held its GPU memory, from a failure's record of holdings. */
#pragma once

#include "cuda/frameworks.h"
#include "model/process.h"

struct holder {
    char *name;
    uint64_t bytes;
    uint64_t count;                    /* of allocations */
    const struct framework *framework; /* if it is one */
    char *line;                        /* for a place, without the function that was called there */
};

bool holder_is_pytorch(const struct holder *holder);

/* Each gives a list of struct holder, the largest first, which the caller frees. */

/* A framework, one of NVIDIA's products, or else a file. */
GPtrArray *holders_by_library(const struct process *process, const struct field_list *holdings);

/* Stacks that differ only inside a framework are one place to the user. */
GPtrArray *holders_by_place(const struct process *process, const struct field_list *holdings);
