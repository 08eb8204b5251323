// libraries CASE: failures that show in cuDNN, cuBLAS and the other libraries of CUDA 13.
#include <cassert>

#include "cases.h"

#define CUBLAS "libcublas.so.13"
#define CUDNN "libcudnn.so.9"
#define CUFFT "libcufft.so.12"

template <typename... Arguments>
static auto find(const char *library, const char *name, Arguments...)
{
    return (int (*)(Arguments...))function_of(library, name);
}

// A macro, so that the case itself is the caller.
#define CALL(library, name, ...) find(library, name, __VA_ARGS__)(__VA_ARGS__)

__global__ void look_up(int index)
{
    assert(index < 10);
}

static void *handle;
static void *const none = nullptr;

static int cublas_on_full_gpu()
{
    function_of(CUBLAS, "cublasCreate_v2");
    fill_the_gpu();
    pass_time();
    return CALL(CUBLAS, "cublasCreate_v2", &handle) != 0;
}

static int cudnn_on_full_gpu()
{
    fill_the_gpu();
    pass_time();
    return CALL(CUDNN, "cudnnCreate", &handle) != 0;
}

static int cufft_on_full_gpu()
{
    int plan = 0;
    fill_the_gpu();
    return CALL(CUFFT, "cufftPlan1d", &plan, 1 << 26, 0x29, 4) != 0;
}

static int cublas_after_assert()
{
    function_of(CUBLAS, "cublasCreate_v2");
    look_up<<<1, 1>>>(12);
    return CALL(CUBLAS, "cublasCreate_v2", &handle) != 0;
}

static int multiply(int rows)
{
    static float *matrix;
    float one = 1;
    if (!matrix)
        cudaMalloc(&matrix, 3 * 64 * 64 * sizeof *matrix);
    return CALL(CUBLAS, "cublasSgemm_v2", handle, 0, 0, 64, 64, 64, &one, matrix, rows,
                matrix + 4096, 64, &one, matrix + 8192, 64);
}

static int cublas_bad_argument()
{
    CALL(CUBLAS, "cublasCreate_v2", &handle);
    return multiply(operand ? 64 : 32) != 0;
}

static int cublas_handle_destroyed()
{
    CALL(CUBLAS, "cublasCreate_v2", &handle);
    multiply(64);
    CALL(CUBLAS, "cublasDestroy_v2", handle);
    pass_time();
    return multiply(64) != 0;
}

static int cudnn_bad_argument()
{
    void *tensor = nullptr;
    CALL(CUDNN, "cudnnCreate", &handle);
    CALL(CUDNN, "cudnnCreateTensorDescriptor", &tensor);
    return CALL(CUDNN, "cudnnSetTensor4dDescriptor", tensor, 0, 0, 0, 3, 8, 8) != 0;
}

static int cufft_bad_size()
{
    int plan = 0;
    return CALL(CUFFT, "cufftPlan1d", &plan, 0, 0x29, 1) != 0;
}

static int cusparse_bad_argument()
{
    void *vector = nullptr;
    CALL("libcusparse.so.12", "cusparseCreate", &handle);
    return CALL("libcusparse.so.12", "cusparseCreateDnVec", &vector, -1L, none, 0) != 0;
}

static int cusolver_bad_argument()
{
    CALL("libcusolver.so.12", "cusolverDnCreate", &handle);
    return CALL("libcusolver.so.12", "cusolverDnSgetrf", handle, -1, 4, none, 4, none, none,
                none) != 0;
}

static int nccl_bad_root()
{
    struct {
        char bytes[128];
    } id;
    float *buffer = nullptr;
    cudaMalloc(&buffer, 64);
    CALL("libnccl.so.2", "ncclGetUniqueId", &id);
    CALL("libnccl.so.2", "ncclCommInitRank", &handle, 1, id, 0);
    return CALL("libnccl.so.2", "ncclBroadcast", buffer, buffer, 4UL, 7, 5, handle, none) != 0;
}

static int nvrtc_bad_source()
{
    CALL("libnvrtc.so.13", "nvrtcCreateProgram", &handle, "__global__ void broken(", "broken.cu", 0,
         none, none);
    return CALL("libnvrtc.so.13", "nvrtcCompileProgram", handle, 0, none) != 0;
}

static int nvjitlink_bad_option()
{
    const char *option = "-no-such-option";
    return CALL("libnvJitLink.so.13", "__nvJitLinkCreate_13_0", &handle, 1, &option) != 0;
}

static int cublas_row_major()
{
    float *matrix = nullptr;
    float one = 1;
    cudaMalloc(&matrix, 1 << 22);
    CALL(CUBLAS, "cublasCreate_v2", &handle);
    return CALL(CUBLAS, "cublasSgemm_v2", handle, 0, 0, 512, 256, 128, &one, matrix, 128, matrix,
                256, &one, matrix, 256) != 0;
}

static int cufft_misaligned()
{
    float *samples = nullptr;
    int plan = 0;
    cudaMalloc(&samples, 1 << 20);
    CALL(CUFFT, "cufftPlan1d", &plan, 1024, 0x2a, 4);
    return CALL(CUFFT, "cufftExecR2C", plan, samples + (operand ? 2 : 1), samples + 8192) != 0;
}

static int cusolver_wide_svd()
{
    float *matrix = nullptr;
    cudaMalloc(&matrix, 1 << 24);
    CALL("libcusolver.so.12", "cusolverDnCreate", &handle);
    return CALL("libcusolver.so.12", "cusolverDnSgesvd", handle, 'A', 'A', 128, 256, matrix, 128,
                matrix, matrix, 128, matrix, 256, matrix, 1 << 20, matrix, matrix) != 0;
}

int main(int, char **words)
{
    return run_case({CASE(cublas_on_full_gpu), CASE(cudnn_on_full_gpu), CASE(cufft_on_full_gpu),
                     CASE(cublas_after_assert), CASE(cublas_bad_argument),
                     CASE(cublas_handle_destroyed), CASE(cudnn_bad_argument), CASE(cufft_bad_size),
                     CASE(cusparse_bad_argument), CASE(cusolver_bad_argument), CASE(nccl_bad_root),
                     CASE(nvrtc_bad_source), CASE(nvjitlink_bad_option), CASE(cublas_row_major),
                     CASE(cufft_misaligned), CASE(cusolver_wide_svd)},
                    words);
}
