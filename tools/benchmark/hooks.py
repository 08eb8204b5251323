"""Measures cudatrace's own costs, with no GPU: hooks.py BUILD_FOLDER, with the tests built."""

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from overhead import Worker, ratio_interval, tracing_variables

WARM_UP_BLOCKS = 5  # enough to fill the ring
BLOCKS = 15
STARTS = 1000
LOADS = 5
PYTHON_PROCESSES = 16
LOADER = """
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
int main(int count, char **words) {
    char path[4096];
    for (int i = 0; i < atoi(words[2]); i++) {
        snprintf(path, sizeof path, "%s/%d.so", words[1], i);
        if (!dlopen(path, RTLD_NOW))
            return 2;
    }
}
"""
READERS = ("report", "report --format html", "pack -o -", "dump --format jsonl")


def take_turns(workers: list[Worker]) -> None:
    for _ in range(WARM_UP_BLOCKS + BLOCKS):
        for worker in workers:
            worker.start_block()
            worker.times.append(worker.finish_block())
    for worker in workers:
        worker.process.communicate()


def call_nanoseconds(command: list[str], tracing: dict[str, str]) -> tuple[float, float]:
    """Untraced, and what tracing adds."""
    workers = [Worker(command, {}), Worker(command, tracing)]
    take_turns(workers)
    untraced, traced = (statistics.median(w.times[WARM_UP_BLOCKS:]) for w in workers)
    return untraced, traced - untraced


def print_calls(worker: Path, kind: str, tracing: dict[str, str]) -> None:
    """Threads that share a core slow each other with no preload too, so that is shown beside it."""
    plain, added = call_nanoseconds([str(worker), kind, "1"], tracing)
    plain_in_many, added_in_many = call_nanoseconds([str(worker), kind, "16"], tracing)
    print(
        f"{kind:9} {added:+5.1f} ns; with 16 threads {added_in_many:+5.1f} ns, "
        f"{added_in_many / added:.2f}x, where the call itself takes {plain_in_many / plain:.2f}x"
    )


def seconds_to_run(command: list[str], variables: dict[str, str]) -> tuple[float, float]:
    """And its peak memory in MiB, which is at least that of this Python."""
    environment = os.environ | variables
    start = time.perf_counter()
    child = subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    child.returncode = os.waitstatus_to_exitcode(status)
    if child.returncode not in (0, 1):
        sys.exit(f"{command} failed")
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def print_start(tracing: dict[str, str]) -> None:
    added = [
        seconds_to_run(["/bin/true"], tracing)[0] - seconds_to_run(["/bin/true"], {})[0]
        for _ in range(STARTS)
    ]
    print(f"a process that never uses CUDA: {statistics.median(added) * 1000:+.2f} ms")


def print_python(build: Path, tracing: dict[str, str]) -> None:
    script = Path(__file__).with_name("python_work.py")
    command = [sys.executable, str(script), str(build / "tests/fakes/echo/libcuda.so.1")]
    workers = [Worker(command, variables) for variables in [{}, tracing] * PYTHON_PROCESSES]
    take_turns(workers)
    medians = [statistics.median(worker.times[WARM_UP_BLOCKS:]) for worker in workers]
    untraced, traced = medians[::2], medians[1::2]
    low, high = ratio_interval(traced, untraced)
    print(f"Python alone: {sum(traced) / sum(untraced):.3f}x ({low:.3f} to {high:.3f})")


def print_loads(tracing: dict[str, str], count: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        for source, options in (LOADER, ["-o", "loader", "-ldl"]), ("int value;", ["-shared"]):
            subprocess.run(
                ["cc", "-xc", "-", *options], input=source, text=True, cwd=folder, check=True
            )
        for number in range(count):
            shutil.copy(f"{folder}/a.out", f"{folder}/{number}.so")
        command = [f"{folder}/loader", folder, str(count)]
        ratios = [
            seconds_to_run(command, tracing)[0] / seconds_to_run(command, {})[0]
            for _ in range(LOADS)
        ]
    print(f"loading {count} libraries: {statistics.median(ratios):.2f}x")


def print_report(build: Path, calls: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        tracing = tracing_variables(build, folder) | {"CUDATRACE_RING_MB": "1024"}
        seconds_to_run(
            [str(build / "tests/programs/echo/calling"), "long_run", str(calls)], tracing
        )
        report = [str(build / "bin/cudatrace"), "report", folder]
        seconds_to_run(report, {})  # brings the programs into the page cache
        print(f"{calls} calls")
        for command in READERS:
            seconds, memory = seconds_to_run([report[0], *command.split(), folder], {})
            rate = calls / seconds / 1e6
            print(f"  {command:24} {seconds:5.2f} s, {rate:.1f} million a second, {memory:.0f} MiB")


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    build = Path(sys.argv[1])
    with tempfile.TemporaryDirectory() as folder:
        tracing = tracing_variables(build, folder)
        for kind in ("getter", "quiet", "poll", "recorded"):
            print_calls(build / "tests/programs/echo/hooks", kind, tracing)
        print_start(tracing)
        print_python(build, tracing)
        for count in (750, 1500, 3000):
            print_loads(tracing, count)
    print_report(build, 500_000)
    print_report(build, 5_000_000)


if __name__ == "__main__":
    main()
