#include "blur.h"

__global__ void blur_row(float *row)
{
    float mean = (row[threadIdx.x] + row[(threadIdx.x + 1) % blockDim.x]) / 2;
    __syncthreads();
    row[threadIdx.x] = mean;
}

void blur(unsigned width)
{
    float *row = nullptr;
    cudaMalloc(&row, width * sizeof *row);
    blur_row<<<1, width>>>(row);
    cudaFree(row);
}
