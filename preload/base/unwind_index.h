/* An index of the unwind tables of an object that was linked without one. The unwinder would
 * search them from the start for each frame, which takes milliseconds in TensorRT 8. */
#pragma once

#include <stdint.h>

/* The table (FDE) of the function at `address`, and in `*function` that function's start. NULL if
 * the unwinder should look for itself. Called without the lock. */
const void *unwind_index_find(void *address, uintptr_t *function);
