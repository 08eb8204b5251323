/* The names of cuDNN's numbers. None is allocated, and each is NULL for a number that is not known.
 */
#pragma once

#include <stdint.h>

struct cudnn_type {
    const char *name;
    unsigned capability; /* the least that has it, as in 80; or 0 */
};

const struct cudnn_type *cudnn_type(uint64_t number);

/* "convolution", for the type of an operation's descriptor. */
const char *cudnn_operation(uint64_t kind);

/* "x" or "dy", for the attribute that a tensor was set as. */
const char *cudnn_role(uint64_t attribute);
