/* The cases that run on a real GPU, and whose traces are then kept as fixtures. */
#pragma once

#include <stddef.h>

enum case_flags {
    /* The builds that it runs in: by runtime, and by CUDA's major version. */
    SHARED_12 = 1,
    STATIC_12 = 2,
    SHARED_13 = 4,
    STATIC_13 = 8,
    SHARED = SHARED_12 | SHARED_13,
    STATIC = STATIC_12 | STATIC_13,
    BOTH = SHARED | STATIC,
    PAIR = STATIC_12 | SHARED_13,
    ONCE = STATIC_13,

    WRAPS = 16,       /* it is run again, with the earlier calls pushed out of the ring */
    ALONE = 32,       /* it fills the GPU, keeps it busy, or fails an assert */
    UNSTEADY = 64,    /* two runs may end differently, so none is made untraced */
    LINGERS = 128,    /* it leaves a process behind for a moment */
    DUMPS = 256,      /* it dumps the GPU's core, which must not happen beside other work */
    BARE = 512,       /* it is recorded by the preload alone, with a small ring */
    FILLS = 1024,     /* it runs out of memory, alone */
    OF_REPORT = 2048, /* its needles are in the text report, and not in a finding */
};

struct gpu_case {
    const char *name;
    const char *command; /* in a build's folder */
    unsigned flags;
    const char *verdict; /* NULL for every launch mistake */
    const char *needles[4];
    const char *options; /* of `cudatrace run` */
};

extern const struct gpu_case gpu_cases[];
extern const size_t gpu_case_count;
