"""Profiles a kernel with JAX's or Triton's profiler, and prints whether that saw it on the GPU."""

import gzip
import sys
from pathlib import Path


def with_jax():
    import jax

    square = jax.jit(lambda x: x @ x)
    matrix = square(jax.numpy.ones((256, 256))).block_until_ready()
    with jax.profiler.trace("profile", create_perfetto_trace=True):
        square(matrix).block_until_ready()
    (trace,) = Path("profile").rglob("perfetto_trace.json.gz")
    return b"kernel_details" in gzip.decompress(trace.read_bytes())


def with_triton():
    import torch
    from triton import profiler

    vector = torch.ones(1024, device="cuda")
    profiler.start("profile")
    (vector + vector).sum().item()
    profiler.finalize()
    return "elementwise_kernel" in Path("profile.hatchet").read_text()


print("saw the kernel:", {"jax": with_jax, "triton": with_triton}[sys.argv[1]]())
