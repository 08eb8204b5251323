/* What a status code of the runtime or the driver means. */
#pragma once

#include <stdbool.h>

#include "cuda/abi.h"
#include "cuda/library_names.h"

/* The code's name in that library, or NULL. */
const char *status_name(enum cuda_library library, int code);

/* "cudaErrorInvalidValue (1)". The caller frees it. */
char *status_describe(enum cuda_library library, int code);

/* A clause in plain words, or NULL. */
const char *status_meaning(int code);

/* What usually mends it, or NULL. */
const char *status_fix(int code);
