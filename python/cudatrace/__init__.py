"""What cudatrace.h offers, and the report on a running process.

Without the preload, all but `report` do nothing.
"""

from __future__ import annotations

import contextlib
from collections.abc import Iterator

from . import _preload
from ._report import Error, Finding, Report, ask

__all__ = [
    "Error",
    "Finding",
    "Report",
    "expect",
    "failed_calls",
    "is_loaded",
    "note",
    "report",
    "scope",
    "settle",
]


def is_loaded() -> bool:
    return _preload.find() is not None


@contextlib.contextmanager
def scope(name: str, *, shared: bool = False) -> Iterator[None]:
    """Names what every thread of the process does meanwhile."""
    preload = _preload.find()
    number = preload.begin(name, shared) if preload else 0
    try:
        yield
    finally:
        if preload:
            preload.close(number)


def note(text: str) -> None:
    """A finding shows the notes that came just before it in its scope."""
    if preload := _preload.find():
        preload.note(text)


def expect(*rules: str) -> None:
    """Findings of these rules, or with none given of any, are meant to happen in this scope."""
    if preload := _preload.find():
        preload.expect(",".join(rules) or "*")


def settle() -> None:
    """Waits for the GPU, and clears this thread's last error in each shared runtime."""
    if preload := _preload.find():
        preload.settle()


def failed_calls() -> int:
    """How many of the program's own calls have failed in this scope, getters aside."""
    preload = _preload.find()
    return preload.failed_calls() if preload else 0


def report(scope: str | None = None) -> Report:
    """The findings so far, of this process and of those that it started."""
    return ask([] if scope is None else [f"--scope={scope}"])
