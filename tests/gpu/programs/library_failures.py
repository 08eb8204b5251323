"""library_failures.py CASE: sizes that PyTorch passes on, and that a library cannot take."""

import sys

import torch
from torch.nn.attention import SDPBackend, sdpa_kernel


def long_sequence():
    lstm = torch.nn.LSTM(8, 16, batch_first=True).cuda()
    for length in (1000, 70_000):
        print(lstm(torch.randn(2, length, 8, device="cuda"))[0].sum().item())  # BUG


def many_windows():
    for batch in (1024, 70_000):
        query = torch.randn(batch, 2, 16, 32, device="cuda", dtype=torch.half, requires_grad=True)
        out = torch.nn.functional.scaled_dot_product_attention(query, query, query)  # BUG
        out.sum().backward()
        print(batch, query.grad.sum().item())


def many_windows_in_flash():
    with sdpa_kernel(SDPBackend.FLASH_ATTENTION):
        many_windows()


if __name__ == "__main__":
    globals()[sys.argv[1]]()
