"""Gives each test a scope. Under `cudatrace check`, also fails the test that caused an error."""

from __future__ import annotations

import contextlib
import dataclasses
import hashlib
import os
import sys
from collections.abc import Generator, Iterator
from gc import collect
from os import getpid
from typing import Any

import pytest
from _pytest.fixtures import FixtureDef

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
        "markers",
        f"{MARKER}(*rules): this test is meant to cause cudatrace findings of these rules, such as "
        '"out-of-memory"; without rules, any finding is allowed',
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


@dataclasses.dataclass
class Test:
    name: str
    expected: tuple[str, ...]
    findings: list[_report.Finding] = dataclasses.field(default_factory=list)
    is_running: bool = False


class Watcher:
    def __init__(self, preload: _preload.Preload, config: pytest.Config) -> None:
        mode = os.environ.get("CUDATRACE_CHECK")
        usage = os.environ.get("CUDATRACE_USAGE", "")
        self.preload = preload
        self.root = str(config.rootpath)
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
        self.fault: _report.Finding | None = None  # that has left this process no context
        self.victims: list[BaseException] = []
        self.watch_teardowns(config)
        if self.is_checked:
            try:
                _report.command_of(preload)
            except cudatrace.Error as problem:
                raise pytest.UsageError(problem) from None

    def settle(self) -> None:
        if self.settles:
            cudatrace.settle()

    def empty_caches(self) -> None:
        """What a framework keeps for later would count against whichever test came first."""
        if not self.measures_memory or not self.preload.held():
            return
        collect()
        # These fail once a kernel has faulted.
        with cudatrace.scope("emptying caches", shared=True), contextlib.suppress(Exception):
            if (torch := sys.modules.get("torch")) and torch.cuda.is_initialized():
                torch._C._cuda_clearCublasWorkspaces()
                torch.cuda.empty_cache()
            if cupy := sys.modules.get("cupy"):
                cupy.get_default_memory_pool().free_all_blocks()

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Generator[None, Any, None]:
        expected = tuple(rule for mark in item.iter_markers(MARKER) for rule in mark.args or ["*"])
        if self.is_checked and not self.test:
            # A child's findings get their test from this process's trace.
            self.preload.record()
            self.settle()
            self.empty_caches()
            self.traces = _report.list_traces(self.preload)
        self.test = Test(scope_name(item.nodeid.replace(self.root, ".")), expected)
        self.troubles = self.preload.troubles()
        with cudatrace.scope(self.test.name), variable("CUDATRACE_SCOPE", self.test.name):
            if expected:
                cudatrace.expect(*expected)
            yield
            self.empty_caches()

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_call(self) -> Generator[None, Any, None]:
        """Subtests make reports too, before their test has ended."""
        assert self.test
        self.test.is_running = True
        yield
        self.test.is_running = False

    @contextlib.contextmanager
    def around(self, fixturedef: Any) -> Iterator[None]:
        """Which test sets up a shared fixture, and which tears it down, is a matter of chance."""
        if fixturedef.scope == "function":
            yield
            return
        self.settle()
        with cudatrace.scope(f"fixture {fixturedef.argname}", shared=True):
            try:
                yield
            finally:
                self.settle()
                self.empty_caches()

    @pytest.hookimpl(hookwrapper=True)
    def pytest_fixture_setup(self, fixturedef: Any) -> Generator[None, Any, None]:
        with self.around(fixturedef):
            yield

    def watch_teardowns(self, config: pytest.Config) -> None:
        """No hook comes before a fixture's teardown."""
        finish = FixtureDef.finish

        def finish_in_scope(fixturedef: Any, request: Any) -> None:
            with self.around(fixturedef):
                finish(fixturedef, request)

        patch = pytest.MonkeyPatch()
        patch.setattr(FixtureDef, "finish", finish_in_scope)
        config.add_cleanup(patch.undo)

    def new_findings(self, test: Test) -> list[_report.Finding]:
        """Asking takes a process, so it is done only after a failure or a child's trace."""
        troubles, traces = self.preload.troubles(), _report.list_traces(self.preload)
        if troubles == self.troubles and traces <= self.traces:
            return []
        self.troubles, self.traces = troubles, traces
        findings = _report.ask([f"--scope={test.name}", *self.options]).findings
        told = [(old.rule, old.severity, old.title) for old in test.findings]
        test.findings = findings
        return [new for new in findings if (new.rule, new.severity, new.title) not in told]

    def find_fault(self) -> None:
        if not self.fault and self.preload.has_faulted():
            findings = _report.ask(self.options).findings
            self.fault = next(filter(is_own_fault, findings), None)

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, Any, None]:
        outcome = yield
        report: pytest.TestReport = outcome.get_result()
        if not self.is_checked or not self.test or self.test.is_running:
            return
        if hasattr(report, "wasxfail") and report.skipped:
            cudatrace.expect()
        # pytest raises a shared fixture's exception again for each test that asks for it.
        error = call.excinfo.value if call.excinfo else None
        met_error = self.preload.troubles() != self.troubles or any(
            error is old for old in self.victims
        )
        self.settle()
        try:
            self.find_fault()
            findings = self.new_findings(self.test)
        except (cudatrace.Error, OSError) as problem:
            fail(report, f"cudatrace could not check this test for CUDA errors: {problem}")
            return
        if (
            self.fault
            and error
            and report.failed
            and met_error
            and self.test.name not in self.fault.json["scopes"]
        ):
            self.victims.append(error)
            self.excuse_victim(item, report, self.fault)
        else:
            self.judge(report, self.test, findings)

    def excuse_victim(
        self, item: pytest.Item, report: pytest.TestReport, fault: _report.Finding
    ) -> None:
        culprit = next(iter(fault.json["scopes"]), "an earlier test")
        reason = (
            f"a kernel launched by {culprit} faulted, and every later CUDA call in this process "
            "fails; fix or deselect that test, and run this one again"
        )
        # Where the fault itself fails nothing, skipping would lose tests without a word.
        if not self.fails_tests or fault.severity != "error":
            fail(report, reason)
            return
        report.outcome = "skipped"
        report.longrepr = (item.location[0], (item.location[1] or 0) + 1, reason)

    def judge(self, report: pytest.TestReport, test: Test, findings: list[_report.Finding]) -> None:
        errors = [finding for finding in findings if finding.severity == "error"]
        seen = {finding.rule for finding in test.findings} | {"*"}
        missing = [rule for rule in test.expected if rule not in seen]
        if findings and (report.failed or (errors and self.fails_tests)):
            fail(report, "\n\n".join(map(str, findings if report.failed else errors)))
        elif missing and report.when == "call" and report.passed:
            fail(
                report,
                f"this test is marked {MARKER}, but it caused no "
                f"{' finding and no '.join(missing)} finding; "
                "`cudatrace explain --rules` lists the names that the marker takes",
            )


def fail(report: pytest.TestReport, text: str) -> None:
    if report.failed:
        report.sections.append(("cudatrace", text))
        return
    report.outcome = "failed"
    report.longrepr = text
    vars(report).pop("wasxfail", None)


def is_own_fault(finding: _report.Finding) -> bool:
    pids = [process["pid"] for process in finding.json["processes"]]
    return finding.rule == "device-fault" and getpid() in pids
