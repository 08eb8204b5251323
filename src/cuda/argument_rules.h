/* What cuBLAS, cuSOLVER, cuFFT and cuDNN demand of their arguments. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct broken_argument {
    char *name;
    char *clause; /* "lda is 128 and must be at least m, 512" */
    char *fix;
};

/* False if the call has no argument of that name. */
typedef bool argument_reader(const void *call, const char *name, int64_t *value);

/* A list of struct broken_argument, which the caller frees. */
GPtrArray *argument_rules_broken(const char *function, argument_reader *read, const void *call);
