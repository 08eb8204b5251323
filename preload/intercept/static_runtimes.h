/* Decides when CUPTI must report the launches of statically linked runtimes.
 *
 * From CUDA 13 on, a runtime passes every launch of a kernel that it has found to the driver, where
 * a hook sees it (implied_launch.h). So reports are needed for a while after it looks a kernel up,
 * and until its way to the driver is known. They are needed for good with an older runtime, which
 * refuses some launches itself; once a kernel of the program's has not been found; and once the
 * program has launched one by its address, since a null address never reaches the driver.
 *
 * `caller` is the code that called the driver. Called without the lock, except where stated. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "process/object.h"

/* `object` has called cuGetProcAddress, and may be NULL. Needs the lock. */
void static_runtimes_note_lookup(struct object *object, const char *symbol, unsigned version);

/* For a caller of cuInit: whether it may be a runtime from before CUDA 13. */
bool static_runtimes_may_be_old(uintptr_t caller);

/* A runtime calls both cuInit and cuGetExportTable. */
void static_runtimes_note_init(uintptr_t caller);
void static_runtimes_note_export_table(uintptr_t caller);

void static_runtimes_note_kernel_search(uintptr_t caller, bool has_failed);

/* `address` is the kernel of a cudaLaunchKernel that no hook has seen, or the code that looks it
 * up. One that is in no static runtime's object is ignored. */
void static_runtimes_note_launch_by_address(uintptr_t address);

/* CUPTI has shown where cuLaunchKernel is called for the runtime at that address. Returns whether
 * the runtime passes every launch on, from a place of its own. */
bool static_runtimes_note_way_to_driver(uintptr_t runtime, uintptr_t caller);
