// endings CASE: C++ programs that run out of memory, lose shared memory, or die of something else.
#include <stdexcept>
#include <sys/wait.h>
#include <unistd.h>
#include <vector>

#include "cases.h"

__global__ void clear(float *target)
{
    *target = 0;
}

static void check(cudaError_t status)
{
    if (status != cudaSuccess)
        throw std::runtime_error(std::string("CUDA error: ") + cudaGetErrorString(status));
}

static int holds_most()
{
    void *memory = nullptr;
    size_t free_bytes = 0;
    size_t total_bytes = 0;
    check(cudaMemGetInfo(&free_bytes, &total_bytes));
    check(cudaMalloc(&memory, free_bytes - (3L << 30)));
    puts("holding");
    return getchar() != EOF;
}

static int leaks_frames()
{
    for (;;) {
        float *frame = nullptr;
        check(cudaMalloc(&frame, 512 << 20)); // BUG
        for (int pass = 0; pass < 3; pass++)
            clear<<<1, 1>>>(frame);
    }
}

static int opens_late()
{
    int channel[2];
    cudaIpcMemHandle_t handle;
    void *memory = nullptr;
    if (pipe(channel) != 0)
        return 99;
    if (fork() == 0) {
        check(cudaMalloc(&memory, 4 << 20));
        check(cudaIpcGetMemHandle(&handle, memory));
        exit(write(channel[1], &handle, sizeof handle) < 0);
    }
    wait(nullptr);
    return read(channel[0], &handle, sizeof handle) < 0 ||
           cudaIpcOpenMemHandle(&memory, handle, cudaIpcMemLazyEnablePeerAccess) != 0; // BUG
}

// With an operand, it is stopped while it waits for the next request.
static int refuses_request()
{
    void *memory = nullptr;
    if (cudaMalloc(&memory, 1L << 42) != cudaSuccess)
        puts("too large");
    if (operand) {
        alarm(4);
        pause();
    }
    return std::vector<int>().at(1);
}

int main(int, char **words)
{
    return run_case({CASE(holds_most), CASE(leaks_frames), CASE(opens_late), CASE(refuses_request)},
                    words);
}
