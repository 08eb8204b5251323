#include "common/library_names.h"

#include <stdlib.h>
#include <string.h>

#include "common/array.h"
#include "common/path.h"

static const char labels[CUDA_LIBRARY_COUNT][12] = {
    "none",  "driver",   "runtime",  "cupti", "other",     "cublas", "cudnn",
    "cufft", "cusolver", "cusparse", "nccl",  "nvjitlink", "nvrtc",  "tensorrt",
};

/* A stem that ends in '_' is continued freely. A library's first is the one to link with. */
static const struct {
    char stem[20];
    enum cuda_library library;
} hooked[] = {
    {"cuda", CUDA_LIBRARY_DRIVER},
    {"cudart", CUDA_LIBRARY_RUNTIME},
    {"cupti", CUDA_LIBRARY_CUPTI},
    {"cublas", CUDA_LIBRARY_CUBLAS},
    {"cublasLt", CUDA_LIBRARY_CUBLAS},
    {"cudnn", CUDA_LIBRARY_CUDNN},
    {"cudnn_", CUDA_LIBRARY_CUDNN},
    {"cufft", CUDA_LIBRARY_CUFFT},
    {"cusolver", CUDA_LIBRARY_CUSOLVER},
    {"cusparse", CUDA_LIBRARY_CUSPARSE},
    {"nccl", CUDA_LIBRARY_NCCL},
    {"nvJitLink", CUDA_LIBRARY_NVJITLINK},
    {"nvrtc", CUDA_LIBRARY_NVRTC},
    {"nvinfer", CUDA_LIBRARY_TENSORRT},
    {"nvinfer_dispatch", CUDA_LIBRARY_TENSORRT},
    {"nvinfer_lean", CUDA_LIBRARY_TENSORRT},
    {"nvonnxparser", CUDA_LIBRARY_TENSORRT},
    {"tensorrt_rtx", CUDA_LIBRARY_TENSORRT},
};

static const char product_stems[] =
#define PRODUCT(stems, ...) stems " "
#include "common/products.def"
    ;

static bool starts_like_a_product(const char *name)
{
    for (const char *stem = product_stems; *stem; stem++) {
        size_t length = strcspn(stem, " ");
        if (length > 0 && strncmp(name, stem, length) == 0)
            return true;
        stem += length;
    }
    return false;
}

static bool is_named(const char *name, const char *stem)
{
    size_t length = strlen(stem);
    return strncmp(name, stem, length) == 0 &&
           (stem[length - 1] == '_' || name[length] == '.' || name[length] == '-');
}

static enum cuda_library library_at(const char *name)
{
    if (strncmp(name, "lib", 3) != 0)
        return CUDA_LIBRARY_NONE;
    name += 3;
    for (size_t i = 0; i < LENGTH(hooked); i++) {
        if (is_named(name, hooked[i].stem))
            return hooked[i].library;
    }
    return starts_like_a_product(name) ? CUDA_LIBRARY_OTHER : CUDA_LIBRARY_NONE;
}

struct cuda_library_name cuda_library_identify(const char *name)
{
    name = path_file_name(name);
    struct cuda_library_name found = {.library = library_at(name)};
    const char *version = strstr(name, ".so.");
    if (version) {
        char *end = NULL;
        found.major = (unsigned)strtoul(version + 4, &end, 10);
        found.minor = *end == '.' ? (unsigned)strtoul(end + 1, NULL, 10) : 0;
    }
    return found;
}

bool cuda_library_is_mentioned(const char *text)
{
    for (const char *at = strstr(text, "lib"); at; at = strstr(at + 1, "lib")) {
        /* A folder may be named after a library without holding one. */
        bool is_file = at[strcspn(at, "/: ")] != '/';
        if (is_file && library_at(at) != CUDA_LIBRARY_NONE)
            return true;
    }
    return false;
}

const char *cuda_library_label(enum cuda_library library)
{
    return labels[library];
}

enum cuda_library cuda_library_from_label(const char *label)
{
    for (size_t i = 0; i < LENGTH(labels); i++) {
        if (strcmp(label, labels[i]) == 0)
            return (enum cuda_library)i;
    }
    return CUDA_LIBRARY_OTHER;
}

const char *cuda_library_link_name(enum cuda_library library)
{
    for (size_t i = 0; i < LENGTH(hooked); i++) {
        if (hooked[i].library == library)
            return hooked[i].stem;
    }
    return NULL;
}
