"""unrelated_deaths.py WORK DEATH: a healthy job, which then dies of something else than CUDA."""

import contextlib
import ctypes
import faulthandler
import json
import os
import signal
import sys
import threading

import torch
from models import convnet


def trains():
    model = convnet().to("cuda" if torch.cuda.is_available() else "cpu")
    images = torch.randn(32, 3, 32, 32).to(next(model.parameters()).device)
    model(images).sum().backward()


def tunes():
    torch.backends.cudnn.benchmark = True
    trains()


def refuses_request():
    trains()
    with contextlib.suppress(torch.OutOfMemoryError):
        torch.empty(1 << 40, device="cuda")


def refuses_and_trains():
    refuses_request()
    trains()


def refuses_in_cupy():
    import cupy

    with contextlib.suppress(cupy.cuda.memory.OutOfMemoryError):
        cupy.empty(1 << 40)


def probes_device():
    trains()
    with contextlib.suppress(RuntimeError):
        torch.cuda.set_device(63)


def tries_solver():
    with contextlib.suppress(torch.linalg.LinAlgError):
        torch.linalg.cholesky(torch.zeros(4, 4, device="cuda"))


def multiplies_for_ever():
    matrix = torch.randn(2048, 2048, device="cuda")
    (matrix @ matrix).sum().item()
    threading.Timer(1, DEATHS[sys.argv[2]]).start()
    while True:
        (matrix @ matrix).sum().item()


class Broken(torch.utils.data.Dataset):
    def __len__(self):
        return 4

    def __getitem__(self, index):
        return 1 // index


def fail_assertion():
    assert torch.ones(1).item() > 2, "the accuracy is too low"


def crash():
    faulthandler.enable()
    ctypes.string_at(8)


DEATHS = {
    "key": lambda: {}["accuracy"],
    "value": lambda: int("best"),
    "type": lambda: len(None),
    "attribute": lambda: sys.config.epochs,
    "file": lambda: os.stat("labels.csv"),
    "import": lambda: __import__("dashboards"),
    "json": lambda: json.loads("{"),
    "assert": fail_assertion,
    "shapes": lambda: torch.ones(2, 3) @ torch.ones(2, 3),
    "singular": lambda: torch.linalg.inv(torch.zeros(3, 3)),
    "loader": lambda: list(torch.utils.data.DataLoader(Broken(), num_workers=1)),
    "exit": lambda: sys.exit(2),
    "crash": crash,
    "interrupt": lambda: os.kill(os.getpid(), signal.SIGINT),
    "terminate": lambda: os.kill(os.getpid(), signal.SIGTERM),
    "kill": lambda: os.kill(os.getpid(), signal.SIGKILL),
}

signal.signal(signal.SIGINT, signal.default_int_handler)
globals()[sys.argv[1]]()
DEATHS[sys.argv[2]]()
