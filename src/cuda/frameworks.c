#include "cuda/frameworks.h"

#include "support/text.h"

static const struct framework frameworks[] = {
    {"PyTorch", "(^|/)lib(torch|c10)[^/]*$", NULL},
    {"JAX", "xla_cuda_plugin|/jax(lib|_cuda\\w+)/", "XLA_PYTHON_CLIENT_PREALLOCATE=false"},
    {"TensorFlow", "libtensorflow|/tensorflow/", "TF_FORCE_GPU_ALLOW_GROWTH=true"},
    {"CuPy", "/cupy(_backends)?/", NULL},
    {"Triton", "__triton_launcher|/cuda_utils\\.", NULL},
};

const struct framework *framework_of(const char *path)
{
    for (size_t i = 0; i < G_N_ELEMENTS(frameworks); i++) {
        if (text_matches(path, frameworks[i].pattern, 0))
            return &frameworks[i];
    }
    return NULL;
}
