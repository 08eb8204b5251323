"""Finds the command and the preload that belong to this package."""

from __future__ import annotations

import os
import shutil
import sys


class Error(RuntimeError):
    """There is no report: the preload is not loaded, or the command could not give one."""

    __module__ = "cudatrace"  # as a traceback shows it


def find_command(*preferred_folders: str) -> str:
    """A wheel has both inside the package. Only a package without them falls back on PATH."""
    own = [os.path.join(folder, "bin") for folder in sys.modules["cudatrace"].__path__]
    for folder in [*preferred_folders, *own]:
        if command := shutil.which(os.path.join(folder, "cudatrace")):
            return os.path.abspath(command)
    if command := shutil.which("cudatrace"):
        return os.path.abspath(command)
    raise Error(
        f"the cudatrace command is missing: there is no executable {own[0]}/cudatrace, and none "
        "on PATH. Install cudatrace again with pip."
    )


def preload_of(command: str) -> str:
    prefix = os.path.dirname(os.path.dirname(os.path.realpath(command)))
    return os.path.join(prefix, "lib", "libcudatrace.so")
