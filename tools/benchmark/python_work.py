"""A worker that only runs Python, after it has started the driver that its argument names."""

import contextlib
import copy
import ctypes
import os
import sys
import time

ROUNDS = 200


def main() -> None:
    ctypes.CDLL(sys.argv[1]).cuInit(0)
    table = {str(number): list(range(10)) for number in range(50)}
    with open(os.devnull, "w", buffering=1) as sink:
        for _ in sys.stdin:
            start = time.thread_time_ns()
            for _ in range(ROUNDS):
                print(len(copy.deepcopy(table)), sys._getframe().f_lineno, file=sink)
                with contextlib.suppress(KeyError):
                    table["absent"]
            print((time.thread_time_ns() - start) / ROUNDS, flush=True)


if __name__ == "__main__":
    main()
