#include "cuda/products.h"

#include <glib.h>
#include <string.h>

static const struct product products[] = {
    {"driver", "the NVIDIA driver", "libcuda", NULL, NULL, false, false, false},
    {"cudart", "the CUDA runtime", "libcudart", "nvidia-cuda-runtime", "cuda-cudart", true, true,
     false},
    {"cublas", "cuBLAS", "libcublas(Lt)?", "nvidia-cublas", "libcublas", true, false, false},
    {"cufft", "cuFFT", "libcufftw?", "nvidia-cufft", "libcufft", true, false, false},
    {"curand", "cuRAND", "libcurand", "nvidia-curand", "libcurand", true, false, false},
    {"cusolver", "cuSOLVER", "libcusolver(Mg)?", "nvidia-cusolver", "libcusolver", true, false,
     false},
    {"cusparse", "cuSPARSE", "libcusparse", "nvidia-cusparse", "libcusparse", true, false, false},
    {"npp", "NPP", "libnpp[cis][a-z]*", "nvidia-npp", "libnpp", true, false, false},
    {"nvjpeg", "nvJPEG", "libnvjpeg", "nvidia-nvjpeg", "libnvjpeg", true, false, false},
    {"nvrtc", "NVRTC", "libnvrtc(-builtins)?", "nvidia-cuda-nvrtc", "cuda-nvrtc", true, true,
     false},
    {"nvjitlink", "nvJitLink", "libnvJitLink", "nvidia-nvjitlink", "libnvjitlink", true, false,
     false},
    {"cupti", "CUPTI", "libcupti", "nvidia-cuda-cupti", "cuda-cupti", true, true, true},
    {"nvtx", "NVTX", "libnvToolsExt", "nvidia-nvtx", "cuda-nvtx", true, false, true},
    {"cufile", "cuFile", "libcufile(_rdma)?", "nvidia-cufile", "libcufile", true, false, true},
    {"nvvm", "NVVM", "libnvvm", NULL, "cuda-nvvm", true, false, false},
    {"cudnn", "cuDNN", "libcudnn(_(ops|cnn|adv|graph|heuristic|engines|ext)(_\\w+)?)?",
     "nvidia-cudnn", "libcudnn", false, false, false},
    {"nccl", "NCCL", "libnccl", "nvidia-nccl", "libnccl", false, false, false},
    {"tensorrt", "TensorRT",
     "libnv(infer(_(plugin|lean|dispatch|vc_plugin|builder_resource\\w*))?|onnxparser|parsers)",
     "tensorrt", "libnvinfer", false, false, false},
    {"cutensor", "cuTENSOR", "libcutensor(Mg)?", "cutensor", "libcutensor", false, false, true},
    {"cusparselt", "cuSPARSELt", "libcusparseLt", "nvidia-cusparselt", "libcusparselt", false,
     false, true},
};

char *soname_stem(const char *name)
{
    char *stem = g_strndup(path_file_name(name), strcspn(path_file_name(name), "."));
    char *dash = strrchr(stem, '-');
    if (dash && strlen(dash + 1) == 8 && strspn(dash + 1, "0123456789abcdef") == 8)
        *dash = '\0';
    return stem;
}

bool sonames_share_stem(const char *a, const char *b)
{
    g_autofree char *stem_a = soname_stem(a);
    g_autofree char *stem_b = soname_stem(b);
    return g_str_equal(stem_a, stem_b);
}

const char *soname_version(const char *name)
{
    const char *suffix = strstr(path_file_name(name), ".so.");
    return suffix ? suffix + strlen(".so.") : "";
}

const struct product *product_of(const char *name)
{
    static GRegex *patterns[G_N_ELEMENTS(products)];
    if (cuda_library_identify(name).library == CUDA_LIBRARY_NONE)
        return NULL;
    g_autofree char *stem = soname_stem(name);
    for (size_t i = 0; i < G_N_ELEMENTS(products); i++) {
        if (!patterns[i]) {
            g_autofree char *whole = g_strconcat("^", products[i].pattern, "$", NULL);
            patterns[i] = g_regex_new(whole, G_REGEX_RAW, 0, NULL);
        }
        if (g_regex_match(patterns[i], stem, 0, NULL))
            return &products[i];
    }
    return NULL;
}
