"""Asks the cudatrace command about this process's own trace, while it is being written."""

from __future__ import annotations

import contextlib
import dataclasses
import functools
import os
from collections.abc import Sequence

# These are bound now, since a test may have mocked them by the time they are needed.
from io import FileIO
from json import loads
from os import POSIX_SPAWN_DUP2, close, getpid, listdir, pipe, posix_spawn, waitpid
from typing import Any

from . import _advice, _interpreter, _preload
from ._install import Error, find_command

_ENVIRONMENT = {name: value for name, value in os.environ.items() if name != "LD_PRELOAD"}


@dataclasses.dataclass(frozen=True)
class Finding:
    rule: str
    severity: str
    title: str
    json: dict[str, Any] = dataclasses.field(repr=False)

    def __str__(self) -> str:
        rows = [line.partition(": ")[::2] for line in self.json["evidence"]]
        rows += [("fix", fix) for fix in self.json["fix"]]
        if self.json["scopes"]:
            rows.insert(0, ("in", " > ".join(self.json["scopes"])))
        lines = [f"  {label:<8} {text}" for label, text in rows]
        headline = f"{self.severity}[{self.rule}]: {self.title}"
        return _interpreter.name_cells("\n".join([headline, *lines]))


@dataclasses.dataclass(frozen=True, repr=False)
class Report:
    findings: list[Finding]
    gaps: list[str]

    @property
    def errors(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.severity == "error"]

    def __repr__(self) -> str:
        parts = [str(finding) for finding in self.findings] or ["No findings."]
        parts += [f"About this recording: {gap}" for gap in self.gaps]
        return "\n\n".join(parts)


@functools.cache
def command_of(preload: _preload.Preload) -> str:
    """The command that came with the loaded preload is the one that is sure to read its traces."""
    return find_command(os.path.join(os.path.dirname(os.path.dirname(preload.path)), "bin"))


def list_traces(preload: _preload.Preload) -> set[str]:
    try:
        return set(listdir(preload.folder))
    except OSError:
        return set()


def _output_of(arguments: list[str]) -> bytes:
    reading, writing = pipe()
    with FileIO(reading) as output:
        try:
            actions = [(POSIX_SPAWN_DUP2, writing, target) for target in (1, 2)]
            child = posix_spawn(arguments[0], arguments, _ENVIRONMENT, file_actions=actions)
        finally:
            close(writing)
        answer = output.readall()
    with contextlib.suppress(ChildProcessError):
        waitpid(child, 0)
    return answer


def ask(options: Sequence[str]) -> Report:
    preload = _preload.find()
    if not preload:
        raise Error(_advice.how_to_record())
    if not list_traces(preload):
        return Report([], [])
    preload.publish()
    arguments = ["report", "--format=json", f"--pid={getpid()}", *options, preload.folder]
    output = _output_of([command_of(preload), *arguments]).decode(errors="replace")
    # A process has no trace until it touches CUDA.
    if output.startswith("cudatrace: no trace of the "):
        return Report([], [])
    try:
        answer = loads(output)
    except ValueError:
        reason = output.strip().removeprefix("cudatrace: ")[:1000] or "it printed nothing"
        raise Error(f"`cudatrace report` failed on {preload.folder}: {reason}") from None
    return Report(
        [
            Finding(item["rule"], item["severity"], item["title"], item)
            for item in answer["findings"]
        ],
        [gap["text"] for gap in answer["coverage"]["gaps"]],
    )
