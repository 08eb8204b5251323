/* cuDNN's calls take descriptors, which say nothing as pointers. Asking cuDNN about one could crash
 * or change its last error, so the calls that fill them in are watched. */
#pragma once

#include "process/observer.h"
#include "store/occurrence.h"

/* Attaches each tensor of a failed call. Takes the lock. */
void cudnn_descriptors_describe(const struct thread *thread, const struct call *call,
                                struct occurrence *occurrence);

extern const struct observer descriptor_observers[];
