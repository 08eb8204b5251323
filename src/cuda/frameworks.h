/* The frameworks that call CUDA for a Python program, and raise its failures as exceptions. */
#pragma once

struct framework {
    const char *name;
    const char *pattern;        /* for the paths of its libraries */
    const char *growth_setting; /* if it takes most of the GPU in advance, what stops that */
};

/* NULL for any other library. */
const struct framework *framework_of(const char *path);
