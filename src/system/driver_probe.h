/* Starts the driver in a child process, so that one that crashes or hangs does no harm. */
#pragma once

#include <stddef.h>

#define MAX_PROBED_GPUS 64

enum probe_ending {
    PROBE_NOT_RUN,
    PROBE_ANSWERED,
    PROBE_NOT_LOADED,
    PROBE_CRASHED,
    PROBE_HUNG,
};

struct probed_gpu {
    char name[96];
    int capability; /* 90 for 9.0 */
    size_t memory;
};

struct driver_probe {
    enum probe_ending ending;
    unsigned seconds;
    char load_error[512];
    int version;
    int init_result;
    int gpu_count;
    struct probed_gpu gpus[MAX_PROBED_GPUS];
};

void driver_probe_run(struct driver_probe *probe, const char *path, unsigned seconds);
