/* How TensorRT's objects are laid out. A public object has its own class for its destructor, and
 * then a pointer to an implementation, whose virtual methods the headers' inline ones call. So
 * their slots are part of the ABI, and stay put within a major version. The ONNX parser has no
 * such inner object.
 *
 * tests/unit/tensorrt_abi_check.cu holds this file against NVIDIA's headers. */
#pragma once

#include <stdint.h>

#define NO_SLOT (-1)

/* X(method, its slot in 8.5 to 9, in 10, in 11, the first version that has that slot in 10) */
#define TENSORRT_METHODS(X) \
    X(LOGGER_LOG, 0, 0, 4, 0) \
    X(RECORDER_REPORT_ERROR, 7, 9, 9, 0) \
    X(PUBLIC_DELETE, 1, 1, 1, 0) \
    X(REFITTER_SET_RECORDER, 10, 11, 7, 0) \
    X(BUILDER_SET_RECORDER, 13, 10, 8, 0) \
    X(BUILDER_BUILD_ENGINE, 10, 20, 17, 100600) \
    X(BUILDER_BUILD_PLAN, 17, 14, 11, 0) \
    X(BUILDER_BUILD_TO_STREAM, NO_SLOT, 21, 18, 101300) \
    X(RUNTIME_SET_RECORDER, 7, 9, 8, 0) \
    X(RUNTIME_LOAD, 2, 3, 3, 0) \
    X(RUNTIME_LOAD_STREAM, NO_SLOT, 4, NO_SLOT, 0) \
    X(RUNTIME_LOAD_STREAM_V2, NO_SLOT, 23, 22, 100700) \
    X(ENGINE_SET_RECORDER, 28, 13, 10, 0) \
    X(ENGINE_CREATE_CONTEXT, 11, 5, 5, 0) \
    X(ENGINE_CREATE_BARE_CONTEXT, 13, 6, NO_SLOT, 0) \
    X(ENGINE_CREATE_CONFIGURED_CONTEXT, NO_SLOT, 55, 47, 101100) \
    X(ENGINE_HAS_IMPLICIT_BATCH, 30, NO_SLOT, NO_SLOT, 0) \
    X(ENGINE_COUNT_BINDINGS, 2, NO_SLOT, NO_SLOT, 0) \
    X(ENGINE_BINDING_SHAPE, 6, NO_SLOT, NO_SLOT, 0) \
    X(ENGINE_COUNT_TENSORS, 45, 30, 26, 0) \
    X(ENGINE_TENSOR_NAME, 46, 31, 27, 0) \
    X(ENGINE_TENSOR_SHAPE, 34, 19, 15, 0) \
    X(ENGINE_TENSOR_TYPE, 35, 20, 16, 0) \
    X(ENGINE_TENSOR_LOCATION, 36, 21, 17, 0) \
    X(ENGINE_TENSOR_MODE, 38, 23, 19, 0) \
    X(ENGINE_PROFILE_SHAPE, 44, 29, 25, 0) \
    X(CONTEXT_SET_RECORDER, 21, 14, 13, 0) \
    X(CONTEXT_EXECUTE, 2, NO_SLOT, NO_SLOT, 0) \
    X(CONTEXT_ENQUEUE, 3, NO_SLOT, NO_SLOT, 0) \
    X(CONTEXT_EXECUTE_V2, 23, 16, 15, 0) \
    X(CONTEXT_ENQUEUE_V2, 24, NO_SLOT, NO_SLOT, 0) \
    X(CONTEXT_ENQUEUE_V3, 44, 37, 36, 0) \
    X(CONTEXT_SET_BINDING_SHAPE, 15, NO_SLOT, NO_SLOT, 0) \
    X(CONTEXT_SET_SHAPE, 29, 21, 20, 0) \
    X(CONTEXT_SET_ADDRESS, 32, 24, 23, 0) \
    X(CONTEXT_SET_INPUT_ADDRESS, 34, 26, 25, 0) \
    X(CONTEXT_SET_OUTPUT_ADDRESS, NO_SLOT, 27, 26, 0) \
    X(CONTEXT_PROFILE, 14, 11, 11, 0) \
    X(CONTEXT_BINDING_SHAPE, 16, NO_SLOT, NO_SLOT, 0) \
    X(CONTEXT_TENSOR_SHAPE, 30, 22, 21, 0) \
    X(CONTEXT_TENSOR_ADDRESS, 33, 25, 24, 0) \
    X(CONTEXT_OUTPUT_ALLOCATOR, 40, 33, 32, 0) \
    X(PARSER_PARSE, 0, 0, 0, 0) \
    X(PARSER_COUNT_ERRORS, 6, 5, 3, 0) \
    X(PARSER_ERROR, 7, 6, 4, 0) \
    X(PARSER_ERROR_CODE, 0, 0, 0, 0) \
    X(PARSER_ERROR_TEXT, 1, 1, 1, 0) \
    X(PARSER_ERROR_FUNCTION, 4, 4, 4, 0) \
    X(PARSER_ERROR_NODE, 5, 5, 5, 0) \
    X(PARSER_ERROR_NODE_NAME, NO_SLOT, 6, 6, 0) \
    X(PARSER_ERROR_OPERATOR, NO_SLOT, 7, 7, 0)

#define TENSORRT_METHOD_NAME(name, ...) name,
enum tensorrt_method {
    TENSORRT_METHODS(TENSORRT_METHOD_NAME)
};

/* Versions are as getInferLibVersion gives them: 8.6.1 is 8601, and 10.3.0 is 100300. */
enum {
    TENSORRT_8_5 = 8500,
    TENSORRT_10 = 100000,
    TENSORRT_11 = 110000,
    TENSORRT_12 = 120000,
};

static inline int tensorrt_major(int version)
{
    return version / (version >= TENSORRT_10 ? 10000 : 1000);
}

/* NO_SLOT if that version lacks the method. */
static inline int tensorrt_slot(enum tensorrt_method method, int version)
{
#define TENSORRT_METHOD_ROW(name, ...) {__VA_ARGS__},
    static const struct {
        int8_t in_8, in_10, in_11;
        int32_t since;
    } rows[] = {TENSORRT_METHODS(TENSORRT_METHOD_ROW)};
    if (version < TENSORRT_10)
        return rows[method].in_8;
    if (version < rows[method].since)
        return NO_SLOT;
    return version < TENSORRT_11 ? rows[method].in_10 : rows[method].in_11;
}

enum {
    TENSORRT_SEVERITY_ERROR = 1,
    TENSORRT_SEVERITY_WARNING = 2,
    TENSORRT_SEVERITY_INFO = 3,
    TENSORRT_MODE_INPUT = 1,
    TENSORRT_LOCATION_HOST = 1,
    TENSORRT_PROFILE_MINIMUM = 0,
    TENSORRT_PROFILE_MAXIMUM = 2,
    TENSORRT_MAX_RANK = 8,
    TENSORRT_ALIGNMENT = 256,
};

/* X(its name, its bits), in the order of DataType. */
#define TENSORRT_TYPES(X) \
    X("float32", 32) \
    X("float16", 16) \
    X("int8", 8) \
    X("int32", 32) \
    X("bool", 8) \
    X("uint8", 8) \
    X("fp8", 8) \
    X("bfloat16", 16) \
    X("int64", 64) \
    X("int4", 4) \
    X("fp4", 4) \
    X("e8m0", 8)

/* The ONNX parser's ErrorCode, in order. Versions before 10 end with UNSUPPORTED_NODE. */
#define PARSER_ERROR_CODES(X) \
    X(SUCCESS) \
    X(INTERNAL_ERROR) \
    X(MEM_ALLOC_FAILED) \
    X(MODEL_DESERIALIZE_FAILED) \
    X(INVALID_VALUE) \
    X(INVALID_GRAPH) \
    X(INVALID_NODE) \
    X(UNSUPPORTED_GRAPH) \
    X(UNSUPPORTED_NODE) \
    X(UNSUPPORTED_NODE_ATTR) \
    X(UNSUPPORTED_NODE_INPUT) \
    X(UNSUPPORTED_NODE_DATATYPE) \
    X(UNSUPPORTED_NODE_DYNAMIC) \
    X(UNSUPPORTED_NODE_SHAPE)

struct tensorrt_object {
    const void *public_class;
    void *implementation;
};

/* Dims, before 10 and from then on. */
struct tensorrt_narrow_shape {
    int32_t rank;
    int32_t extents[TENSORRT_MAX_RANK];
};

struct tensorrt_shape {
    int32_t rank;
    int64_t extents[TENSORRT_MAX_RANK];
};
