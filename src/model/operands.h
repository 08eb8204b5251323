/* The tensors of a failed cuDNN call, through the legacy API or the graph API. */
#pragma once

#include "model/process.h"
#include "model/shapes.h"

struct operand {
    char *name;     /* "x", as the call or the operation has it */
    int operation;  /* the type of its descriptor in the graph API, or -1 */
    unsigned place; /* of that operation in its graph */
    uint64_t type;
    struct shape shape;
    struct shape strides;
    uint64_t address;   /* 0 if it is not known */
    uint64_t alignment; /* that the program promised, or 0 */
};

/* Every struct operand, in the order that the program gave. The caller frees the array. */
GPtrArray *operands_of(const struct occurrence *failure);

/* The groups of its legacy convolution, or 0. */
uint64_t operands_groups(const struct occurrence *failure);
