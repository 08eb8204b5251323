/* Asks TensorRT about a context's inputs and outputs. Only getters are called, with names that the
 * engine gave, so nothing changes and nothing is logged. Called inside the guard, without the lock,
 * and only while the engine lives. */
#pragma once

#include "watch/tensorrt_objects.h"

#define MAX_TENSOR_NAME_BYTES 256

/* What may be wrong with a tensor's memory, as bits. The rules decide whether it is. */
enum oddity {
    ODD_TOO_SMALL = 1,
    ODD_FREED = 2,
    ODD_UNKNOWN_MEMORY = 4,
    ODD_MISALIGNED = 8,
    ODD_OTHER_DEVICE = 16,
    ODD_NULL = 32,
    ODD_UNCHECKED = 64, /* the search for its memory must wait for a later run */
};

struct tensor_query {
    const struct execution_context *context;
    void *const *bindings; /* NULL where addresses are set by name */
    const char *subject;   /* the name that a setter was given, or NULL */
    bool has_bindings;
    /* Asking for an output's shape has TensorRT work it out, which can fail and log. */
    bool knows_outputs;
};

/* Sets the counts of a new context. */
void tensorrt_tensors_count(struct execution_context *context);

/* After a run that succeeded: a hash of all that a check depends on, but for the setters. */
uint64_t tensorrt_tensors_state(const struct tensor_query *query);

unsigned tensorrt_tensors_check(const struct tensor_query *query);

/* Writes a record for each tensor, for the call that began at `start`. */
void tensorrt_tensors_record(const struct tensor_query *query, uint64_t start);

struct tensorrt_shape tensorrt_shape_widen(const struct tensorrt_narrow_shape *narrow);
void tensorrt_shape_add_field(struct record_builder *record, enum field key,
                              const struct tensorrt_shape *shape);
