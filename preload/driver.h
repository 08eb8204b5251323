/* The preload's own questions to the driver. They go to the real functions, never to the
 * runtime, whose last error they would set. Called without the lock, with guard_busy set. */
#pragma once

#include "calls.h"
#include "kernels.h"

/* After cuInit has succeeded. The first time, records the driver and its devices, and starts
 * listening to its log. */
void driver_initialised(uint32_t provider);

/* An object is gone, and with it any functions that we had from it. Needs the lock. */
void driver_forget(uint32_t provider);

void driver_record_version(uint32_t provider, int version);

/* 13000 for CUDA 13.0, or 0. */
int driver_version(void);

/* NULL if the driver cannot say. */
const char *driver_kernel_name(uintptr_t handle, enum kernel_kind kind);

/* If a launch or a kernel setting was refused, adds the device and the kernel's own limits. */
void driver_describe_limits(const struct call *call, const struct cudatrace_call *record,
                            struct record_builder *details);
