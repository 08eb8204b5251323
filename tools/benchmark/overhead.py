"""Measures what tracing costs on a GPU, as traced time over untraced time.

Two runs of one program differ by more than tracing costs. So several long-lived processes of each
kind take turns, a short block at a time, on the same cores.
"""

import argparse
import os
import random
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

WARM_UP_BLOCKS = 3
RESAMPLES = 2000


class Worker:
    def __init__(self, command: list[str], variables: dict[str, str]) -> None:
        self.process = subprocess.Popen(
            command,
            env=os.environ | variables,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        self.times: list[float] = []

    def pin(self, cores: set[int]) -> None:
        for thread in os.listdir(f"/proc/{self.process.pid}/task"):
            os.sched_setaffinity(int(thread), cores)

    def start_block(self) -> None:
        print(file=self.process.stdin, flush=True)

    def finish_block(self) -> float:
        assert self.process.stdout
        line = self.process.stdout.readline()
        if not line:
            sys.exit(f"{self.process.args!r} failed; is there a GPU?")
        return float(line)


def ratio_interval(traced: list[float], untraced: list[float]) -> tuple[float, float]:
    """A 95% bootstrap interval over processes, which vary far more than blocks do."""
    ratios = sorted(
        statistics.mean(random.choices(traced, k=len(traced)))
        / statistics.mean(random.choices(untraced, k=len(untraced)))
        for _ in range(RESAMPLES)
    )
    return ratios[RESAMPLES // 40], ratios[-RESAMPLES // 40]


def measure(name: str, command: list[str], preload: Path, processes: int, blocks: int) -> None:
    cores = set(sorted(os.sched_getaffinity(0))[-2:])
    with tempfile.TemporaryDirectory() as folder:
        tracing = {"LD_PRELOAD": str(preload), "CUDATRACE_DIR": folder, "CUDATRACE_QUIET": "1"}
        untraced = [Worker(command, {}) for _ in range(processes)]
        traced = [Worker(command, tracing) for _ in range(processes)]
        workers = untraced + traced
        for _ in range(WARM_UP_BLOCKS):
            for worker in workers:
                worker.start_block()
            for worker in workers:
                worker.finish_block()
                worker.pin(cores)
        for _ in range(blocks):
            for worker in random.sample(workers, len(workers)):
                worker.start_block()
                worker.times.append(worker.finish_block())
        for worker in workers:
            worker.process.communicate()
        if len(os.listdir(folder)) < processes:
            sys.exit("the traced workers left no traces")

    before, after = ([statistics.median(w.times) for w in group] for group in (untraced, traced))
    low, high = ratio_interval(after, before)
    slow, fast = statistics.mean(after) / 1000, statistics.mean(before) / 1000
    print(f"{name:24} {fast:9.3f} us {slow:9.3f} us  {slow / fast:.3f}x ({low:.3f} to {high:.3f})")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="a build folder with the benchmark target built")
    parser.add_argument("--processes", type=int, default=8, help="of each kind")
    parser.add_argument("--blocks", type=int, default=20, help="for each process")
    options = parser.parse_args()
    build = options.build.resolve()
    works = {
        "launch, shared runtime": [str(build / "examples/benchmark/launch")],
        "launch, static runtime": [str(build / "examples/benchmark/launch-static")],
        "PyTorch training step": [sys.executable, str(Path(__file__).with_name("training_step.py"))],
    }
    print(f"{'':24} {'untraced':>12} {'traced':>12}  ratio (95% interval)")
    for name, command in works.items():
        measure(name, command, build / "lib/libcudatrace.so", options.processes, options.blocks)


if __name__ == "__main__":
    main()
