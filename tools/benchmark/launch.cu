// A benchmark worker: for each line read, times a block of empty launches and prints the
// nanoseconds for one. With an argument, the time includes the wait for the GPU to finish them.
#include "bursts.h"

__global__ void empty()
{
}

int main(int count, char **)
{
    const int launches = 500;
    auto burst = [&] {
        for (int i = 0; i < launches; i++)
            empty<<<1, 1>>>();
        if (count > 1)
            cudaDeviceSynchronize();
        return true;
    };
    return time_bursts(launches, burst, [] {
        return cudaGetLastError() == cudaSuccess && cudaDeviceSynchronize() == cudaSuccess;
    });
}
