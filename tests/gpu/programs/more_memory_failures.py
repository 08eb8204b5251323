"""more_memory_failures.py CASE: other programs of the kinds in memory_failures.py."""

import multiprocessing
import sys
import time
import traceback

import torch

GIB = 1 << 30


class Encoder(torch.nn.Module):
    def __init__(self, layers):
        super().__init__()
        self.embed = torch.nn.Embedding(1000, 512)
        layer = torch.nn.TransformerEncoderLayer(512, 8, batch_first=True)
        self.layers = torch.nn.TransformerEncoder(layer, layers)

    def forward(self, tokens):
        return self.layers(self.embed(tokens))


def predict(model, batches):
    return [model(batch) for batch in batches]  # BUG: no no_grad


def evaluates_with_graphs():
    predict(Encoder(4).cuda(), torch.randint(1000, (2000, 32, 256), device="cuda"))


def has_too_large_a_batch():
    Encoder(48).cuda()(torch.randint(1000, (512, 512), device="cuda"))  # BUG


def keeps_spectra():
    import cupy

    spectra = {}
    for frame in range(100000):
        signal = cupy.full(1 << 26, frame, cupy.float32)
        spectra[frame] = cupy.abs(signal) ** 2  # BUG
        float(signal[0])


def beside_jax():
    import jax.numpy as jnp

    weights = jnp.ones(1000).block_until_ready()
    size = torch.cuda.mem_get_info()[1] // 3
    return weights, torch.zeros(size, dtype=torch.uint8, device="cuda")  # BUG


def load_replica(rank):
    time.sleep(rank)
    size = torch.cuda.mem_get_info()[1] * 6 // 10
    replica = torch.empty(size, dtype=torch.uint8, device="cuda")  # BUG: every rank on GPU 0
    time.sleep(3)
    return replica


def shares_one_gpu():
    torch.multiprocessing.spawn(load_replica, nprocs=2)


def is_capped():
    torch.cuda.set_per_process_memory_fraction(0.02)
    return [torch.empty(GIB // 4, device="cuda") for _ in range(8)]  # BUG


def limits_cupy():
    import cupy

    cupy.get_default_memory_pool().set_limit(size=GIB)
    return [cupy.ones(GIB // 16) for _ in range(8)]  # BUG


def reports_and_exits():
    try:
        points = torch.randn(300_000, 3, device="cuda")
        torch.cdist(points, points)  # BUG
    except Exception:
        traceback.print_exc()
        sys.exit(1)


def factors_covariance():
    samples = torch.randn(8, 256, device="cuda")
    torch.linalg.cholesky(samples.T @ samples)  # BUG


def score():
    torch.ones(4, device="cuda")  # BUG


def forks_scorer():
    torch.ones(4, device="cuda")
    scorer = multiprocessing.get_context("fork").Process(target=score)
    scorer.start()
    scorer.join()


def evicts_every_other_page():
    count = torch.cuda.mem_get_info()[0] // GIB - 1
    torch.empty(count * GIB, dtype=torch.uint8, device="cuda")
    pages = [torch.empty(GIB // 8, dtype=torch.uint8, device="cuda") for _ in range(8 * count)]
    del pages[::2]
    return pages, torch.empty(3 * GIB, dtype=torch.uint8, device="cuda")  # BUG


if __name__ == "__main__":
    globals()[sys.argv[1]]()
