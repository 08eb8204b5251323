/* Chooses a copy of CUPTI. The first copy loaded also serves the program's later requests for
 * that soname, so it should be the one that the program would have chosen. */
#pragma once

#include <stdint.h>

/* Returns a dlopen handle, or NULL. Changes the loader's pending error. */
void *cupti_search(uintptr_t caller, unsigned driver_major);
