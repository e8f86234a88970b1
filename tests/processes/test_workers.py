import os
import resource
import signal
import subprocess
import sys
import time

import pytest

from support.processes import GROWING_TIMEOUTS, eventually, interruptible, linux_only, living
from uhatsmt import InputError, InternalError, UndecidedError
from uhatsmt.processes.workers import Budget, Workers, confined

# The plain encoding of a product of inputs does not finish at this length.
ENDLESS = ["empty", "G(x*x*y > y*y*x + 1) & G(wnext(x)*y > x*x + 1) & F(x*y*y*y == 7*x*x + 3)", "-n", "60"]


def test_a_result_comes_back_whole():
    assert confined(lambda: "x" * 3_000_000, Budget()) == "x" * 3_000_000


def test_the_deadline_kills_the_child():
    for timeout in GROWING_TIMEOUTS:
        with Workers(Budget(timeout)) as workers:
            workers.start(lambda: (time.sleep(pause) or os.getpid() for pause in (0, 600)))
            if received := workers.receive():
                assert workers.receive() is None
                break
    with pytest.raises(ProcessLookupError):
        os.kill(received[1], 0)


def test_the_memory_cap_is_an_unknown():
    with pytest.raises(UndecidedError, match="memory cap of 50 MiB"):
        confined(lambda: len(bytearray(400 << 20)), Budget(memory=50))


def test_work_goes_on_where_the_memory_cap_is_refused(monkeypatch):
    def refuse(kind, _limit):
        if kind == resource.RLIMIT_AS:
            raise ValueError("current limit exceeds maximum limit")

    monkeypatch.setattr(resource, "setrlimit", refuse)
    assert confined(lambda: len(bytearray(20 << 20)), Budget(memory=100)) == 20 << 20


def test_a_crash_is_an_unknown():
    with pytest.raises(UndecidedError, match="killed"):
        confined(lambda: os.kill(os.getpid(), signal.SIGKILL), Budget())


def test_a_bug_in_the_child_is_an_internal_error():
    with pytest.raises(InternalError, match="ZeroDivisionError"):
        confined(lambda: 1 / 0, Budget())


@pytest.mark.parametrize(
    "limits", [{"seconds": 0}, {"seconds": float("nan")}, {"seconds": float("inf")}, {"memory": 0}]
)
def test_there_is_no_unlimited_budget(limits):
    with pytest.raises(InputError):
        Budget(**limits)


@pytest.mark.slow_after(1)
@linux_only
@pytest.mark.parametrize(("sent", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, -15), (signal.SIGKILL, -9)])
def test_no_solver_outlives_its_parent(sent, status):
    command = [sys.executable, "-m", "uhatsmt", *ENDLESS]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, start_new_session=True, preexec_fn=interruptible, **pipes) as process:
        assert eventually(lambda: len(living(process.pid)) > 3)
        process.send_signal(sent)
        assert b"Traceback" not in process.communicate()[1]
    assert process.returncode == status
    assert eventually(lambda: not living(process.pid))
