/* What the program has put into cuDNN's descriptors. Descriptors may be destroyed long before the
 * plan that was made of them runs, so a graph is kept as lists of parts that never change, each
 * under a hash of its contents. When the table is full, what was set longest ago goes. Needs the
 * lock. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define CUDNN_MAX_RANK 8
#define NO_FORMAT (-1)

struct cudnn_tensor {
    int64_t extents[CUDNN_MAX_RANK];
    int64_t strides[CUDNN_MAX_RANK];
    int64_t id;
    int64_t alignment;
    int32_t type;
    int32_t format; /* which gives the strides, or NO_FORMAT */
    int32_t rank;   /* 0 if it is no tensor, or has no shape yet */
    int32_t is_virtual;
};

/* A descriptor, or a part: an operation of a graph, or a tensor of an operation. */
struct cudnn_entry {
    uint64_t key; /* a descriptor's address */
    uint64_t age;
    uint64_t parts;    /* the key of its last part, or 0 */
    uint64_t previous; /* of the part before this one, or 0 */
    int32_t
        kind; /* a descriptor's or an operation's type; the attribute that a tensor was set as */
    int32_t groups; /* of a convolution in the legacy API */
    struct cudnn_tensor tensor;
};

/* NULL if it is not known. The pointer lasts until the next entry is put. */
struct cudnn_entry *cudnn_table_find(uint64_t key);

void cudnn_table_put(const struct cudnn_entry *entry);

/* Returns the key that it was given. */
uint64_t cudnn_table_put_part(struct cudnn_entry part);

void cudnn_table_reset(void);
