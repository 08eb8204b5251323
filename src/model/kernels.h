#pragma once

#include "model/process.h"

/* The demangled name of what `handle` stood for at that time, or NULL. The caller frees it. */
char *kernel_name(const struct process *process, uint64_t handle, uint64_t ticks);
