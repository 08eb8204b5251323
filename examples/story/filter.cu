#include "story.h"

__global__ void blur_rows(float *frame)
{
    float *row = frame + threadIdx.y * FRAME_WIDTH;
    float mean = (row[threadIdx.x] + row[(threadIdx.x + 1) % FRAME_WIDTH]) / 2;
    __syncthreads();
    row[threadIdx.x] = mean;
}

float *frame_create(void)
{
    float *frame = nullptr;
    cudaMalloc(&frame, sizeof(float) * FRAME_WIDTH * FRAME_HEIGHT);
    return frame;
}

void filter_frame(float *frame)
{
    // The mistake: one thread for each pixel is 2048 in a block, and nothing checks the launch.
    blur_rows<<<1, dim3(FRAME_WIDTH, FRAME_HEIGHT)>>>(frame);
}
