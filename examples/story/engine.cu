#include <stdio.h>

#include "story.h"

__global__ void infer(float *frame)
{
    frame[blockIdx.x * FRAME_WIDTH + threadIdx.x] += 1;
}

int engine_execute(float *frame)
{
    infer<<<FRAME_HEIGHT, FRAME_WIDTH>>>(frame);
    cudaError_t status = cudaGetLastError();
    if (status == cudaSuccess)
        status = cudaDeviceSynchronize();
    if (status != cudaSuccess)
        fprintf(stderr, "engine: Cuda Error in execute: %d\n", status);
    return status;
}
