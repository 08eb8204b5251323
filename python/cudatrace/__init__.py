"""Labels parts of a program for cudatrace, and reports on the program while it runs.

To record a script, start it with `python -m cudatrace SCRIPT`. In a process that is not being
recorded, `report` raises an error that says how to turn recording on, and the rest does nothing.
"""

from __future__ import annotations

from . import _own_imports  # noqa: F401

# isort: split
import contextlib
from collections.abc import Iterator

from . import _preload
from ._install import Error
from ._report import Finding, Report, ask

try:
    from ._version import __version__
except ImportError:  # a source tree that pip has not built
    __version__ = "unknown"

__all__ = [
    "Error",
    "Finding",
    "Report",
    "__version__",
    "expect",
    "failed_calls",
    "is_loaded",
    "note",
    "report",
    "scope",
    "settle",
]


def is_loaded() -> bool:
    """Whether cudatrace is recording this process."""
    return _preload.find() is not None


@contextlib.contextmanager
def scope(name: str, *, shared: bool = False) -> Iterator[None]:
    """Gives a name to what the process does inside the `with` block, on any thread."""
    preload = _preload.find()
    number = preload.begin(name, shared) if preload else 0
    try:
        yield
    finally:
        if preload:
            preload.close(number)


def note(text: str) -> None:
    """Records a text. A finding shows the notes that came just before it in its scope."""
    if preload := _preload.find():
        preload.note(text)


def expect(*rules: str) -> None:
    """Marks findings of these rules as intended in this scope. No rules means every rule."""
    if preload := _preload.find():
        preload.expect(",".join(rules) or "*")


def settle() -> None:
    """Waits for the GPU, and clears this thread's last error in each shared runtime."""
    if preload := _preload.find():
        preload.settle()


def failed_calls() -> int:
    """How many of the program's own calls have failed in this scope, not counting getters."""
    preload = _preload.find()
    return preload.failed_calls() if preload else 0


def report(scope: str | None = None) -> Report:
    """The findings so far, of this process and of the processes that it started.

    Raises Error if cudatrace is not recording this process.
    """
    return ask([] if scope is None else [f"--scope={scope}"])
