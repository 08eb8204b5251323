"""memory_failures.py CASE: ways to run out of memory, and failures that never reach CUDA."""

import os
import subprocess
import sys

import torch
from models import convnet

GIB = 1 << 30


def fragments():
    count = torch.cuda.mem_get_info()[0] // GIB - 2
    warm_up = [torch.empty(GIB, dtype=torch.uint8, device="cuda") for _ in range(count)]
    del warm_up
    size = GIB // 2 + (1 << 21)
    cache = [torch.empty(size, dtype=torch.uint8, device="cuda") for _ in range(count)]
    return cache, torch.empty(4 * GIB, dtype=torch.uint8, device="cuda")


def keeps_losses():
    model = convnet().cuda()
    history = []
    for _ in range(10000):
        images = torch.randn(64, 3, 224, 224, device="cuda")
        history.append(model(images).square().mean())  # BUG


def beside_stranger():
    untraced = {name: value for name, value in os.environ.items() if name != "LD_PRELOAD"}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    stranger = subprocess.Popen(["./endings", "holds_most"], env=untraced, **pipes)
    stranger.stdout.readline()
    convnet().cuda()(torch.randn(512, 3, 224, 224, device="cuda")).sum().backward()


def fills_jax_pool():
    import jax
    import jax.numpy as jnp

    attention = jax.jit(lambda q: jax.nn.softmax(q[:, None, 0] * q[None, :, 1]))
    attention(jnp.ones((400_000, 64))).block_until_ready()  # BUG


def solves_nan():
    matrices = torch.randn(64, 16, 16, device="cuda")
    matrices[3] = float("nan")
    torch.linalg.eigh(matrices @ matrices.mT)  # BUG


class Images(torch.utils.data.Dataset):
    def __len__(self):
        return 64

    def __getitem__(self, index):
        return torch.ones(3, 32, 32).cuda()  # BUG


def moves_in_worker():
    model = convnet().cuda()
    for images in torch.utils.data.DataLoader(Images(), 8, num_workers=2):
        model(images)


def produce(queue):
    queue.put(torch.ones(1 << 20, device="cuda"))


def outlives_producer():
    context = torch.multiprocessing.get_context("spawn")
    queue = context.SimpleQueue()
    producer = context.Process(target=produce, args=(queue,))
    producer.start()
    producer.join()
    queue.get()  # BUG


if __name__ == "__main__":
    globals()[sys.argv[1]]()
