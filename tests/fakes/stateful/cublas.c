#include <stdlib.h>

#include "fakes/stateful/stateful.h"

enum {
    NOT_INITIALIZED = 1,
    ALLOC_FAILED = 3,
    INVALID_VALUE = 7,
    EXECUTION_FAILED = 13,
    NOT_SUPPORTED = 15,
};

int cublasCreate_v2(void **handle)
{
    uint64_t memory = 0;
    int result = cuCtxSynchronize() ?: cuMemAlloc_v2(&memory, 64 * MEBIBYTE);
    if (result)
        return result == STATUS_OUT_OF_MEMORY ? ALLOC_FAILED : NOT_INITIALIZED;
    *handle = malloc(1);
    return 0;
}

/* The arguments that are passed on the stack must all have arrived. */
int cublasSgemm_v2(void *handle, int transpose_a, int transpose_b, int m, int n, int k,
                   const float *alpha, const float *a, int lda, const float *b, int ldb,
                   const float *beta, float *c, int ldc)
{
    uint64_t workspace = 0;
    if (k != 0)
        cuMemAlloc_v2(&workspace, 4 * DEVICE_BYTES);
    if (!handle || transpose_a || transpose_b || k < 0 || alpha != beta || a != b || b != c ||
        lda != m || ldb != n || ldc != m)
        return INVALID_VALUE;
    if (k == 0)
        return NOT_SUPPORTED;
    unsigned shared = n == 0; /* which the driver refuses, though it is within the limits */
    return cuLaunchKernel(getenv("FAULTING") ?: "gemm", m != 0, 1, 1, 1, 1, 1, shared, NULL, NULL,
                          NULL)
               ? EXECUTION_FAILED
               : 0;
}

int cublasSgetrfBatched(void)
{
    return 0;
}
