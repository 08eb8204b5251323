#include "cuda/cudnn_names.h"

#include <glib.h>

const struct cudnn_type *cudnn_type(uint64_t number)
{
    static const struct cudnn_type types[] = {
        {"float32", 0},    {"float64", 0},    {"float16", 0},
        {"int8", 61},      {"int32", 0},      {"int8x4", 61},
        {"uint8", 0},      {"uint8x4", 61},   {"int8x32", 72},
        {"bfloat16", 80},  {"int64", 0},      {"bool", 0},
        {"fp8 e4m3", 89},  {"fp8 e5m2", 89},  {"fast float for fp8", 89},
        {"fp8 e8m0", 100}, {"fp4 e2m1", 100}, {"int4", 0},
        {"uint4", 0},      {"uint32", 0},
    };
    return number < G_N_ELEMENTS(types) ? &types[number] : NULL;
}

const char *cudnn_operation(uint64_t kind)
{
    static const char *const names[] = {
        [10] = "convolution",
        [11] = "convolution's gradient for the filter",
        [12] = "convolution's gradient for the input",
        [13] = "pointwise",
        [14] = "statistics",
        [19] = "matrix product",
        [22] = "reduction",
        [25] = "pooling",
        [26] = "pooling's gradient",
        [27] = "concatenation",
        [29] = "normalization",
        [30] = "normalization's gradient",
        [31] = "reshape",
        [33] = "random numbers",
        [35] = "paged cache load",
        [36] = "quantization",
        [37] = "dequantization",
        [41] = "attention",
        [43] = "attention's gradient",
    };
    return kind < G_N_ELEMENTS(names) ? names[kind] : NULL;
}

const char *cudnn_role(uint64_t attribute)
{
    static const struct {
        unsigned attribute;
        const char *name;
    } roles[] = {
        {703, "w"},  {704, "x"},  {705, "y"},  {709, "w"},  {710, "dx"}, {711, "dy"},
        {715, "dw"}, {716, "x"},  {717, "dy"}, {751, "x"},  {752, "b"},  {753, "y"},
        {756, "dx"}, {757, "dy"}, {758, "t"},  {1520, "A"}, {1521, "B"}, {1522, "C"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(roles); i++) {
        if (roles[i].attribute == attribute)
            return roles[i].name;
    }
    return NULL;
}
