"""Runs pytest's collected tests against a mutant, in a fork of this process, so that nothing is imported twice."""

import json
import os
import signal
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from types import FrameType
from typing import Any

import pytest
from _pytest.runner import runtestprotocol

INSTALLING = "installing"  # in place of a test, if the mutant raises an error before any runs

Report = Callable[[Any], None]


@dataclass(frozen=True)
class Baseline:
    """What a test does with the checker as it is."""

    seconds: float
    lines: dict[str, list[int]]  # by file
    modules: list[str]  # that it imports only when it runs


class _FirstFailure:
    """Ends the fork before pytest spends time on a traceback."""

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_makereport(self, call: pytest.CallInfo[None]) -> None:
        if call.excinfo is not None:
            os._exit(1)


def _forked(work: Callable[[Report], None]) -> tuple[int, list[Any]]:
    """The exit code, which is negative for a signal, and what `work` reported until then."""
    reading, writing = os.pipe()
    if (child := os.fork()) == 0:
        try:
            os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
            with os.fdopen(writing, "w") as pipe:
                work(lambda value: print(json.dumps(value), file=pipe, flush=True))
            os._exit(0)
        finally:
            os._exit(2)
    os.close(writing)
    with os.fdopen(reading) as pipe:
        reports = [json.loads(line) for line in pipe]
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), reports


class Runner:
    def __init__(self, session: pytest.Session, folder: Path) -> None:
        self._folder = str(folder)
        session.config.pluginmanager.register(_FirstFailure())

    def baseline(self, test: pytest.Item) -> Baseline:
        lines: dict[str, set[int]] = {}

        def trace(frame: FrameType, _event: str, _argument: object) -> Any:
            if not (file := frame.f_code.co_filename).startswith(self._folder):
                return None
            lines.setdefault(file, set()).add(frame.f_lineno)
            return trace

        def work(report: Report) -> None:
            known, start = set(sys.modules), time.process_time()
            sys.settrace(trace)
            runtestprotocol(test, log=False)
            sys.settrace(None)
            modules = [name for name in sys.modules if name not in known]
            report([time.process_time() - start, {file: sorted(each) for file, each in lines.items()}, modules])

        code, reports = _forked(work)
        if code:
            pytest.exit(f"{test.nodeid} fails without a mutant")
        return Baseline(*reports[0])

    def killer(
        self, install: Callable[[], None], tests: Sequence[tuple[pytest.Item, float]]
    ) -> tuple[str, bool] | None:
        """The first test that fails or takes more than its seconds of processor time, and whether it was the second."""

        def work(report: Report) -> None:
            install()
            for test, seconds in tests:
                report(test.nodeid)
                signal.setitimer(signal.ITIMER_PROF, seconds)
                runtestprotocol(test, log=False)

        code, started = _forked(work)
        if not code:
            return None
        return started[-1] if started else INSTALLING, code == -signal.SIGPROF
