"""A benchmark worker: for each line read, times some steps and prints the nanoseconds for one.

The network is so small that a step's time is all launch overhead: the worst case for a tracer.
"""

import sys
import time

import torch

STEPS = 20


def main() -> None:
    layers = [m for _ in range(6) for m in (torch.nn.Conv2d(8, 8, 3, padding=1), torch.nn.ReLU())]
    model = torch.nn.Sequential(*layers).cuda()
    optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
    batch = torch.randn(4, 8, 8, 8, device="cuda")
    for _ in sys.stdin:
        start = time.perf_counter_ns()
        for _ in range(STEPS):
            optimizer.zero_grad()
            model(batch).square().mean().backward()
            optimizer.step()
        torch.cuda.synchronize()
        print((time.perf_counter_ns() - start) / STEPS, flush=True)


if __name__ == "__main__":
    main()
