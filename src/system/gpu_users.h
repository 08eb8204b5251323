/* The processes that hold memory on a GPU now, as NVML tells it. */
#pragma once

#include <glib.h>

/* Adds a GPU_USER record to `records` for each. `uuid` is in hexadecimal, as a trace has it. */
void gpu_users_find(const char *uuid, GPtrArray *records);
