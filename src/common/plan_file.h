/* Tells what a file that was meant to be a TensorRT plan is, from its first bytes. The preload uses
 * it too: glibc only. */
#pragma once

#include <stddef.h>

#define PLAN_SEARCH_BYTES ((size_t)256 << 10)
#define PLAN_HEADER_BYTES 96 /* these hold its version and its size, and no weights */

struct plan_file {
    const char *kind; /* "plan", "empty", "git-lfs", "onnx", "zip", "zeros" or "other" */
    size_t offset;    /* where the plan starts */
};

/* `bytes` has the first `size` bytes, of which PLAN_SEARCH_BYTES are enough. */
struct plan_file plan_file_identify(const unsigned char *bytes, size_t size);
