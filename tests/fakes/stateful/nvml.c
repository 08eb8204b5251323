/* Stands in for NVML. GPU_USERS is pairs of a process id, or 0 for the caller's, and its MiB. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct process {
    unsigned pid;
    uint64_t bytes;
    unsigned instances[2];
};

int nvmlInit_v2(void)
{
    return !getenv("GPU_USERS");
}

int nvmlShutdown(void)
{
    return 0;
}

int nvmlDeviceGetHandleByUUID(const char *uuid, void **device)
{
    *device = NULL;
    return strcmp(uuid, "GPU-a0a0a0a0-a0a0-a0a0-a0a0-a0a0a0a0a0a0") != 0;
}

int nvmlDeviceGetComputeRunningProcesses_v3(void *device, unsigned *count,
                                            struct process *processes)
{
    char *at = getenv("GPU_USERS");
    for (*count = 0; at && *at; ++*count) {
        unsigned pid = (unsigned)strtoul(at, &at, 10);
        processes[*count] =
            (struct process){pid ?: (unsigned)getpid(), strtoull(at, &at, 10) << 20, {0}};
    }
    return device != NULL;
}

/* Each of them draws as well. */
int nvmlDeviceGetGraphicsRunningProcesses_v3(void *device, unsigned *count,
                                             struct process *processes)
{
    return nvmlDeviceGetComputeRunningProcesses_v3(device, count, processes);
}
