/* What the first bytes of a TensorRT plan say. NVIDIA does not document them: this follows real
 * plans of 8.5, 8.6 and 10.15, and what the runtimes of 10 and 11 accept. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "common/plan_file.h"

struct plan_header {
    unsigned version[4]; /* of the builder; all 0 if that is not known */
    uint64_t size;       /* of the whole plan, or 0 */
};

struct plan_header plan_header_read(const unsigned char *bytes, size_t size);

struct plan_facts {
    const char *subject; /* "the engine file", or its path */
    struct plan_file file;
    uint64_t size;
    struct plan_header header;
};

/* "10.3.0.26", or NULL if the plan does not say. The caller frees it. */
char *plan_version(const struct plan_facts *plan);

/* Whether it is known to be of another version than "10.3.0", as far as that has numbers. */
bool plan_differs_from(const struct plan_facts *plan, const char *version);
