/* The engines and the execution contexts that the program has. A "context" in the files about
 * TensorRT is an IExecutionContext, and CUDA's are called CUDA contexts. */
#pragma once

#include "common/tensorrt_abi.h"
#include "process/threads.h"
#include "process/virtual_methods.h"

/* An object's method in that version's layout, as a function that takes the object first. */
#define TENSORRT_METHOD(object, method, version, result, ...) \
    ((result(*)(const void *, ##__VA_ARGS__))virtual_method(object, tensorrt_slot(method, version)))

/* A list of these ends with a row that has no replacement. */
struct method_hook {
    enum tensorrt_method method;
    const void *replacement;
};

/* The calls whose success makes up for each other's failure. */
enum method_family {
    FAMILY_ENGINE, /* loading or building one */
    FAMILY_CONTEXT,
    FAMILY_SHAPE,
    FAMILY_ADDRESS,
    FAMILY_RUN,
    FAMILY_COUNT,
};

struct execution_context {
    void *implementation;
    void *engine; /* its implementation */
    int version;
    uint32_t number;       /* from 1, and never reused */
    uint32_t tensor_count; /* 0 if its tensors cannot be asked for by name */
    uint32_t binding_count;
    struct code_range library;
    struct moment made;
    struct moment engine_gone;

    /* These change with its calls. */
    const struct thread *runner; /* that is inside a run of it now */
    struct moment last_run;
    uint64_t changes;         /* a hash of the shapes and addresses that were set since then */
    uint64_t checked_changes; /* the last such hash after which its tensors were checked */
    uint64_t checked_state;   /* a hash of all else that the check depends on */
    uint64_t awaited[FAMILY_COUNT]; /* see tensorrt_calls.c */
    uint32_t last_python;           /* the Python stack of the last run */
    unsigned recorded_oddities;
    uint16_t cuda_context;      /* that it was made in */
    bool was_refused_since_run; /* a setter has failed since the last run that succeeded */
    bool has_shapes_by_index;   /* its last shape was set by setBindingDimensions */
    bool is_orphan_recorded;
    bool is_shared; /* two threads have been inside it at once */
};

/* These take the lock. */
void tensorrt_objects_add_context(const struct execution_context *context);
void tensorrt_objects_end_context(const void *implementation);
void tensorrt_objects_end_engine(const void *implementation, struct moment gone);

/* NULL for one that was not seen being made. Needs no lock. */
struct execution_context *tensorrt_objects_find(const void *implementation);

void tensorrt_objects_reset(void);
