/* Checks a launch against the limits of its device and its kernel. The code that the launch
 * returned does not tell: the same mistake gives 9 on CUDA 12 and 1 on CUDA 13. */
#pragma once

#include "model/process.h"

#define EMPTY_LAUNCH_FIX \
    "skip the launch when there is no work, and round up when dividing: (n + block - 1) / block"

/* What the program launched with, so that a fix names what its author can call. */
enum launch_api {
    LAUNCH_BY_RUNTIME,
    LAUNCH_BY_DRIVER,
    LAUNCH_BY_CUPY,
    LAUNCH_BY_PYCUDA,
    LAUNCH_BY_NUMBA,
};

struct launch {
    enum launch_api api;
    uint64_t grid[3];
    uint64_t block[3];
    uint64_t cluster[3]; /* zeros unless the launch gives one */
    uint64_t shared;
    int result;
    const struct field_list *device; /* either may be NULL */
    const struct field_list *kernel;
};

struct broken_limit {
    const char *name; /* stable: programs read it */
    uint64_t value;
    uint64_t limit;
    char *clause; /* continues "the kernel was launched with " */
    char *detail; /* or NULL */
    char *fix;
    char *fix_for_caller; /* who cannot change the launch; or NULL */
};

/* Every limit that the launch breaks, the most basic first. The caller frees the array. */
GPtrArray *launch_broken_limits(const struct launch *launch);
