"""Gives each test a scope. Under `cudatrace check`, also fails the test that caused an error."""

from __future__ import annotations

import contextlib
import dataclasses
import gc
import hashlib
import os
import sys
from collections.abc import Generator, Iterator
from typing import Any

import pytest

import cudatrace

from . import _preload, _report

MARKER = "cudatrace_expect"
MAX_NAME_BYTES = 500


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addini(
        "cudatrace_settle",
        "under cudatrace check, wait for the GPU and clear CUDA's last error around each test",
        type="bool",
        default=True,
    )


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers", f"{MARKER}(*rules): cudatrace findings that this test is meant to cause"
    )
    if preload := _preload.find():
        config.pluginmanager.register(Watcher(preload, config), "cudatrace-watcher")


def scope_name(node_id: str) -> str:
    name = node_id.replace("\0", "").encode(errors="backslashreplace")
    if len(name) > MAX_NAME_BYTES:
        name = name[: MAX_NAME_BYTES - 20] + b"..." + hashlib.sha256(name).hexdigest()[:16].encode()
    return name.decode(errors="ignore")


@contextlib.contextmanager
def variable(name: str, value: str) -> Iterator[None]:
    before = os.environ.get(name)
    os.environ[name] = value
    try:
        yield
    finally:
        os.environ.pop(name, None)
        if before is not None:
            os.environ[name] = before


def empty_caches() -> None:
    """What a framework keeps for later would count against whichever test came first."""
    gc.collect()
    torch = sys.modules.get("torch")
    # These fail once a kernel has faulted.
    with cudatrace.scope("emptying caches", shared=True), contextlib.suppress(Exception):
        if torch and torch.cuda.is_initialized():
            torch._C._cuda_clearCublasWorkspaces()
            torch.cuda.empty_cache()
        if cupy := sys.modules.get("cupy"):
            cupy.get_default_memory_pool().free_all_blocks()


@dataclasses.dataclass
class Test:
    name: str
    expected: tuple[str, ...]
    findings: list[_report.Finding] = dataclasses.field(default_factory=list)


class Watcher:
    def __init__(self, preload: _preload.Preload, config: pytest.Config) -> None:
        mode = os.environ.get("CUDATRACE_CHECK")
        usage = os.environ.get("CUDATRACE_USAGE", "")
        self.preload = preload
        self.is_checked = bool(mode)
        self.fails_tests = mode == "judge"
        self.settles = self.is_checked and config.getini("cudatrace_settle")
        self.measures_memory = "peak" in usage or "leaked" in usage
        self.options = [
            f"--{name}={os.environ[f'CUDATRACE_{name.upper()}']}"
            for name in ("baseline", "suppressions")
            if self.fails_tests and os.environ.get(f"CUDATRACE_{name.upper()}")
        ]
        self.test: Test | None = None
        self.troubles = 0
        self.traces: set[str] = set()
        self.killer: str | None = None  # the test whose fault has left this process no context

    def settle(self) -> None:
        if self.settles:
            cudatrace.settle()

    def list_traces(self) -> set[str]:
        with contextlib.suppress(OSError):
            return set(os.listdir(self.preload.folder))
        return set()

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Generator[None, Any, None]:
        expected = tuple(rule for mark in item.iter_markers(MARKER) for rule in mark.args or ["*"])
        if not self.test:
            self.settle()
            if self.measures_memory:
                empty_caches()
        self.test = Test(scope_name(item.nodeid), expected)
        self.troubles = self.preload.troubles()
        self.traces = self.list_traces()
        with (
            cudatrace.scope(self.test.name),
            variable("CUDATRACE_SCOPE", self.test.name),
            variable("CUDATRACE_EXPECT", ",".join(expected)),
        ):
            if expected:
                cudatrace.expect(*expected)
            yield
            if self.measures_memory:
                empty_caches()

    @pytest.hookimpl(hookwrapper=True)
    def pytest_fixture_setup(
        self, fixturedef: Any, request: pytest.FixtureRequest
    ) -> Generator[None, Any, None]:
        """Which test sets up a shared fixture, and which tears it down, is a matter of chance."""
        if fixturedef.scope == "function":
            yield
            return
        name = f"fixture {fixturedef.argname}"
        # Finalisers run last first, so these two enclose the fixture's own.
        request.addfinalizer(self.preload.end)
        with cudatrace.scope(name, shared=True):
            yield
            if self.measures_memory:
                empty_caches()
        request.addfinalizer(lambda: self.preload.begin(name, True))

    def new_findings(self, test: Test) -> list[_report.Finding]:
        """Asking takes a process, so it is done only after a failure or a child's trace."""
        troubles, traces = self.preload.troubles(), self.list_traces()
        if troubles == self.troubles and traces <= self.traces:
            return []
        self.troubles, self.traces = troubles, traces
        findings = _report.ask([f"--scope={test.name}", *self.options]).findings
        told = [(old.rule, old.severity, old.title) for old in test.findings]
        test.findings = findings
        return [new for new in findings if (new.rule, new.severity, new.title) not in told]

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, item: pytest.Item) -> Generator[None, Any, None]:
        outcome = yield
        report: pytest.TestReport = outcome.get_result()
        if not self.is_checked or not self.test:
            return
        if hasattr(report, "wasxfail") and report.skipped:
            cudatrace.expect()
        met_error = self.preload.troubles() != self.troubles
        self.settle()
        try:
            findings = self.new_findings(self.test)
        except _report.Error as error:
            self.fail(report, f"cudatrace could not judge this test: {error}")
            return
        if self.killer and report.failed and met_error:
            report.outcome = "skipped"
            reason = f"a kernel of {self.killer} faulted, and CUDA cannot be used after that"
            report.longrepr = (item.location[0], (item.location[1] or 0) + 1, reason)
        else:
            self.judge(report, self.test, findings)

    def judge(self, report: pytest.TestReport, test: Test, findings: list[_report.Finding]) -> None:
        errors = [finding for finding in findings if finding.severity == "error"]
        if self.fails_tests and any(is_own_fault(finding) for finding in errors):
            self.killer = test.name
        seen = {finding.rule for finding in test.findings} | {"*"}
        missing = [rule for rule in test.expected if rule not in seen]
        if findings and (report.failed or (errors and self.fails_tests)):
            self.fail(report, "\n\n".join(map(str, findings if report.failed else errors)))
        elif missing and report.when == "call" and report.passed:
            self.fail(report, f"cudatrace found no {' and no '.join(missing)}, as {MARKER} expects")

    @staticmethod
    def fail(report: pytest.TestReport, text: str) -> None:
        if report.failed:
            report.sections.append(("cudatrace", text))
            return
        report.outcome = "failed"
        report.longrepr = text
        vars(report).pop("wasxfail", None)


def is_own_fault(finding: _report.Finding) -> bool:
    pids = [process["pid"] for process in finding.json["processes"]]
    return finding.rule == "device-fault" and os.getpid() in pids
