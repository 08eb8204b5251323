// The loop of a benchmark worker that queues work for the GPU.
#pragma once

#include <chrono>
#include <cstdio>

// For each line read, times 5 bursts of `calls` calls and prints the nanoseconds for one call.
// `burst` is timed and `drain` is not; each returns whether it succeeded. Returns the exit status.
// A burst must not fill the driver's queue, which would time the GPU and not the call.
template <typename Burst, typename Drain>
static int time_bursts(int calls, Burst burst, Drain drain)
{
    const int bursts = 5;
    char line[16];
    while (fgets(line, sizeof line, stdin)) {
        std::chrono::duration<double, std::nano> spent{};
        for (int i = 0; i < bursts; i++) {
            auto start = std::chrono::steady_clock::now();
            bool has_succeeded = burst();
            spent += std::chrono::steady_clock::now() - start;
            if (!has_succeeded || !drain())
                return 1;
        }
        printf("%f\n", spent.count() / (calls * bursts));
        fflush(stdout);
    }
    return 0;
}
