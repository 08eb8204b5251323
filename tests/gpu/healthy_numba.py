"""A Numba kernel on a stream of its own."""

import numpy
from numba import cuda


@cuda.jit
def double(values):
    place = cuda.grid(1)
    if place < values.size:
        values[place] *= 2


stream = cuda.stream()
values = cuda.to_device(numpy.ones(100000), stream)
double[400, 256, stream](values)
print(values.copy_to_host().sum())
