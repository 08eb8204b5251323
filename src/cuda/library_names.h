/* What a library's name says about it. The preload uses it too: glibc only, no allocation. */
#pragma once

#include <stdbool.h>

enum cuda_library {
    CUDA_LIBRARY_NONE,
    CUDA_LIBRARY_DRIVER,
    CUDA_LIBRARY_RUNTIME,
    CUDA_LIBRARY_CUPTI,
    CUDA_LIBRARY_OTHER, /* cuDNN, cuBLAS, TensorRT and the rest */
};

struct cuda_library_name {
    enum cuda_library library;
    unsigned major; /* 0 where the name has no version */
    unsigned minor;
};

/* Reads a soname or a path. Copies that a wheel renamed (libcudart-9335f6a2.so.12) count. */
struct cuda_library_name cuda_library_identify(const char *name);

/* Whether a CUDA library is named anywhere in `text`, such as a loader's error message. */
bool cuda_library_is_mentioned(const char *text);

/* "driver", "runtime", "cupti", "other" or "none", as traces spell them. */
const char *cuda_library_label(enum cuda_library library);
enum cuda_library cuda_library_from_label(const char *label);

/* The part of `path` after its last slash. */
const char *path_file_name(const char *path);
