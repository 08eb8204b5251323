/* A driver that is missing, is the wrong one, or sees no GPU. */
#pragma once

#include "finding/finding.h"

/* What a machine had between a program and its GPU. */
struct gpu_access {
    const char *module; /* the kernel module's version, or NULL */
    bool has_device_files;
    bool is_container;
};

struct driver_state {
    const char *path;   /* as the loader found it */
    const char *file;   /* with links followed */
    const char *module; /* the kernel module's version, or NULL */
    const char *library_path;
    bool is_wsl;
    int init_result; /* of cuInit; -1 if it was not called */
    const GPtrArray *installed;
};

/* For a value of CUDA_VISIBLE_DEVICES, which may be NULL. */
bool variable_hides_all_devices(const char *visible);

/* Adds the evidence and the fix for missing device files. Returns false if they were there. */
bool driver_add_device_files(struct finding *finding, struct gpu_access access);

struct finding *no_driver_create(enum severity severity);

struct finding *no_driver_for_library(const char *needed_by, enum severity severity);
void no_driver_add_machine(struct finding *finding, struct gpu_access access);

struct finding *stub_driver_create(const struct driver_state *driver, enum severity severity);

/* `visible` is CUDA_VISIBLE_DEVICES, or NULL. */
struct finding *no_device_create(enum severity severity, const char *visible,
                                 struct gpu_access access);

void no_device_add_fixes(struct finding *finding, const char *visible, struct gpu_access access);

/* driver-mismatch, or NULL if this libcuda belongs with the machine. */
struct finding *finding_for_driver(const struct driver_state *driver, enum severity severity);
