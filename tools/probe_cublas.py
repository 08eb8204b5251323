"""probe_cublas.py LIBCUDART LIBCUBLAS: finds, on a GPU, where cuBLAS refuses each argument.

Prints the calls on both sides of each limit: function, status, the varied argument, all values.
cuBLAS prints lines of its own in between, which start with a space.
"""

import ctypes
import itertools
import sys
from pathlib import Path

TABLE = Path(__file__).parent.parent / "src/cuda/tables/cublas.txt"
ROUTINES = (
    "Sgemm_v2 SgemmStridedBatched Sgemv_v2 Sger_v2 Ssymv_v2 Strmv_v2 Strsv_v2 Ssyr_v2 Ssyr2_v2 "
    "Sgeam Ssymm_v2 Strmm_v2 Strsm_v2 Ssyrk_v2 Ssyr2k_v2 Sdgmm"
)
SIZES = {"m": 6, "n": 4, "k": 3, "batchCount": 2, "incx": 1, "incy": 1}
SWITCHES = ("transa", "transb", "trans", "side")
LEADING_DIMENSION = 16
MATRIX_BYTES = 8 << 20


class Cublas:
    def __init__(self, path: str, memory: int) -> None:
        self.functions = ctypes.CDLL(path)
        self.memory = memory
        self.handle = ctypes.c_void_p()
        self.functions.cublasCreate_v2(ctypes.byref(self.handle))
        rows = map(str.split, TABLE.read_text().splitlines())
        self.parameters = {row[0]: dict(word.split(":") for word in row[5:]) for row in rows}

    def call(self, name: str, values: dict[str, int]) -> int:
        arguments: list[object] = [self.handle]
        for number, parameter in enumerate(self.parameters[name], 1):
            if parameter in ("alpha", "beta"):
                arguments.append(ctypes.byref(ctypes.c_float(1)))
            else:
                matrix = self.memory + number * MATRIX_BYTES
                arguments.append(ctypes.c_int64(values.get(parameter, matrix)))
        return int(self.functions[name](*arguments))


def probe(cublas: Cublas, name: str) -> None:
    usual = {
        parameter: LEADING_DIMENSION if parameter[:2] == "ld" else SIZES.get(parameter, 0)
        for parameter, kind in cublas.parameters[name].items()
        if kind != "pointer"
    }
    switches = [switch for switch in SWITCHES if switch in usual]
    settings = itertools.product((0, 1), repeat=len(switches))
    for setting, varied in itertools.product(settings, usual):
        if varied[:2] != "ld" and (any(setting) or varied not in [*SIZES, *SWITCHES]):
            continue
        switched = usual | dict(zip(switches, setting, strict=True))
        calls = [switched | {varied: value} for value in range(-1, 8)]
        results = [(cublas.call(name, values), values) for values in calls]
        for pair in itertools.pairwise(results):
            for status, values in pair if pair[0][0] != pair[1][0] else ():
                print(name, status, varied, *(f"{key}={values[key]}" for key in values), flush=True)


def main() -> None:
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    memory = ctypes.c_void_p()
    runtime = ctypes.CDLL(sys.argv[1])
    size = ctypes.c_size_t(32 * MATRIX_BYTES)
    if runtime.cudaMalloc(ctypes.byref(memory), size) or runtime.cudaMemset(memory, 0, size):
        sys.exit("there is no usable GPU")
    cublas = Cublas(sys.argv[2], memory.value or 0)
    for routine in ROUTINES.split():
        probe(cublas, "cublas" + routine)


if __name__ == "__main__":
    main()
