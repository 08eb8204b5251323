/* The CUDATRACE_* variables, as they were when the process started. */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>

struct settings {
    char folder[PATH_MAX];    /* absolute, so that a later chdir does not move the trace */
    char library_path[8192];  /* the loader reads LD_LIBRARY_PATH only once */
    char run[128];            /* empty if nothing in the environment names the run */
    char temporary[PATH_MAX]; /* TMPDIR, for when the default folder cannot be written */
    char registry[PATH_MAX];  /* these two are empty outside `run` and `check` */
    char launcher_file[PATH_MAX];
    unsigned run_flags;      /* for the header */
    unsigned metrics;        /* those that have a budget, as bits */
    size_t ring_bytes;       /* at most */
    size_t usual_ring_bytes; /* until it is stretched */
    size_t folder_bytes;     /* 0 for no limit */
    unsigned file_mode;      /* 0 to leave it */
    bool deletes_clean;
    bool prints_failures;
    bool is_default_folder;
    bool is_quiet;
    bool uses_cupti;
    bool watches_every_runtime; /* those inside NVIDIA's math libraries too */
    bool follows_ranges;
    bool follows_layers; /* the ranges of TensorRT alone */
    bool pinpoints;
    bool pinpoints_stacks;
    bool hears_tensorrt;
    bool follows_tensorrt;
    bool dumps_core;
};

extern struct settings settings;

void settings_init(void);
