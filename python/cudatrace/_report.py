"""Asks the cudatrace command about this process's own trace, while it is being written."""

from __future__ import annotations

import dataclasses
import json
import os
import shutil
import subprocess
from collections.abc import Sequence
from typing import Any

from . import _preload


class Error(RuntimeError):
    """There is no report: the preload is not loaded, or the command could not give one."""


@dataclasses.dataclass(frozen=True)
class Finding:
    rule: str
    severity: str
    title: str
    json: dict[str, Any]

    def __str__(self) -> str:
        rows = [line.partition(": ")[::2] for line in self.json["evidence"]]
        rows += [("fix", fix) for fix in self.json["fix"]]
        if self.json["scopes"]:
            rows.insert(0, ("in", " > ".join(self.json["scopes"])))
        lines = [f"  {label:<8} {text}" for label, text in rows]
        return "\n".join([f"{self.severity}[{self.rule}]: {self.title}", *lines])


@dataclasses.dataclass(frozen=True, repr=False)
class Report:
    findings: list[Finding]
    gaps: list[str]

    @property
    def errors(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.severity == "error"]

    def __repr__(self) -> str:
        parts = [str(finding) for finding in self.findings] or ["No findings."]
        return "\n\n".join(parts + [f"coverage: {gap}" for gap in self.gaps])


def _command(preload: _preload.Preload) -> str:
    beside = os.path.join(os.path.dirname(os.path.dirname(preload.path)), "bin")
    command = shutil.which("cudatrace", path=beside) or shutil.which("cudatrace")
    if not command:
        raise Error(f"the cudatrace command is neither in {beside} nor on PATH")
    return command


def ask(options: Sequence[str]) -> Report:
    preload = _preload.find()
    if not preload:
        raise Error("this process is not traced; start it with: cudatrace run -- PROGRAM")
    if not os.path.isdir(preload.folder):
        return Report([], [])
    arguments = ["report", "--format=json", f"--pid={os.getpid()}", *options, preload.folder]
    environment = {name: value for name, value in os.environ.items() if name != "LD_PRELOAD"}
    result = subprocess.run(
        [_command(preload), *arguments], capture_output=True, env=environment, check=False
    )
    complaint = result.stderr.decode(errors="replace").strip()
    # A process has no trace until it touches CUDA.
    if complaint.startswith("cudatrace: no trace of the "):
        return Report([], [])
    if result.returncode not in (0, 1):
        raise Error(complaint or f"cudatrace report ended with {result.returncode}")
    answer = json.loads(result.stdout)
    return Report(
        [
            Finding(item["rule"], item["severity"], item["title"], item)
            for item in answer["findings"]
        ],
        [gap["text"] for gap in answer["coverage"]["gaps"]],
    )
