/* Tells what an address points at, after a fault. A word that points at nothing known may be the
 * program's data, and must stay out of the trace. Needs the lock. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Host memory, but at so low an address that the word may as well be a number. */
#define REGION_LOW "low"

struct regions;

/* Takes stock of the process's mappings. NULL if there is no memory for that. */
struct regions *regions_create(void);
void regions_destroy(struct regions *regions);

bool regions_is_host(const struct regions *regions, uintptr_t address);

/* "null", "host" for ordinary memory of the process, "allocation" for what CUDA gave it or took
 * back, REGION_LOW, or NULL. The trace describes any such allocation from then on. */
const char *regions_find(struct regions *regions, uintptr_t address);
