// A benchmark worker: for each line read, times a block of empty launches and prints the
// nanoseconds for one. With an argument, the time includes the wait for the GPU to finish them.
#include <chrono>
#include <cstdio>

__global__ void empty()
{
}

int main(int count, char **)
{
    // Few enough that the driver's queue never fills, which would time the GPU and not the call.
    const int launches = 500;
    const int bursts = 20;
    char line[16];
    while (fgets(line, sizeof line, stdin)) {
        std::chrono::duration<double, std::nano> spent{};
        for (int burst = 0; burst < bursts; burst++) {
            auto start = std::chrono::steady_clock::now();
            for (int i = 0; i < launches; i++)
                empty<<<1, 1>>>();
            if (count > 1)
                cudaDeviceSynchronize();
            spent += std::chrono::steady_clock::now() - start;
            if (cudaGetLastError() != cudaSuccess || cudaDeviceSynchronize() != cudaSuccess)
                return 1;
        }
        printf("%f\n", spent.count() / (launches * bursts));
        fflush(stdout);
    }
    return 0;
}
