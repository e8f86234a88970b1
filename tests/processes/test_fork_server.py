"""Callers with threads, each in an interpreter of its own."""

import os
import signal
import subprocess
import sys
import textwrap

import pytest

from support.processes import eventually, interruptible, linux_only, living

THREADED = """
import os, sys, threading, time
import uhatsmt
from uhatsmt.processes.workers import Budget, confined

threading.Thread(target=time.sleep, args=(600,), daemon=True).start()
os.register_at_fork(before=lambda: print("forked"))
"""


def output_of(code, folder, prelude=THREADED):
    (script := folder / "script.py").write_text(prelude + textwrap.dedent(code))
    done = subprocess.run([sys.executable, script], cwd=folder, capture_output=True, text=True, timeout=120)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout.splitlines()


@pytest.mark.slow
def test_different_first_calls_from_eight_threads(tmp_path):
    code = """
    from concurrent.futures import ThreadPoolExecutor
    calls = [
        lambda: uhatsmt.equivalent("G(x > 0)", "!F(x <= 0)", 3).to_json()["verdict"],
        lambda: uhatsmt.empty("x > 1", 2).to_json()["verdict"],
        lambda: uhatsmt.robust("G(x > 0)", [2, 3], 1).to_json()["verdict"],
        lambda: uhatsmt.feasible("x > 0 & x < 1").to_json()["verdict"],
        lambda: uhatsmt.run("bundled:double.uhat", [1, 3], timeout=60),
        lambda: uhatsmt.minimal_dfa("F(p)").states,
        lambda: uhatsmt.constraints("G(x > 0)", 2).length,
        lambda: uhatsmt.similar("sqrt(2)", "3", 4).to_json()["verdict"],
    ]
    together = threading.Barrier(8)
    with ThreadPoolExecutor(8) as pool:
        print(*pool.map(lambda call: (together.wait(), call())[1], calls))
    """
    assert output_of(code, tmp_path) == ["holds refuted holds holds True 2 2 refuted"]


@pytest.mark.slow
def test_a_thread_that_multiplies_matrices_does_not_hang_a_query(tmp_path):
    code = """
    os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "2"
    import numpy
    done, matrix = threading.Event(), numpy.ones((300, 300))
    def multiply():
        while not done.is_set():
            matrix @ matrix
    threading.Thread(target=multiply).start()
    lock = threading.Lock()  # a callback need not be one that can be pickled
    print(uhatsmt.empty("x > 1 & x < 0", 2, progress=lambda text: lock.locked()))
    done.set()
    """
    assert output_of(code, tmp_path)[0] == "holds for length 2"


@linux_only
def test_a_thread_that_python_does_not_know_counts(tmp_path):
    code = """
    import ctypes
    from uhatsmt.processes.workers import may_fork
    libc = ctypes.CDLL(None)
    print(may_fork())
    libc.pthread_create(ctypes.byref(ctypes.c_ulong()), None, libc.pause, None)
    print(may_fork())
    """
    assert output_of(code, tmp_path, prelude="") == ["True", "False"]


def test_a_worker_follows_the_caller_but_never_runs_its_script(tmp_path):
    (tmp_path / "later").mkdir()
    (tmp_path / "later" / "extra.py").write_text("VALUE = 7")
    code = """
    from uhatsmt import files
    open("runs", "a").write("once")
    confined(int, Budget())
    os.chdir("later")
    os.environ["COLOUR"] = "red"
    sys.path.append(os.getcwd())
    def look():
        import extra
        return os.path.basename(os.getcwd()), os.environ["COLOUR"], extra.VALUE, len(files.current_access().outputs)
    with files.writing_to("out.txt"):
        print(*confined(look, Budget()))
    print(confined(lambda: len(files.current_access().outputs), Budget()))
    """
    assert output_of(code, tmp_path) == ["later red 7 1", "0"]
    assert (tmp_path / "runs").read_text() == "once"


def test_limits_and_failures_are_those_of_a_fork(tmp_path):
    code = """
    large, lock = "x" * 3_000_000, threading.Lock()
    for job, budget in [
        (lambda: len(large + large), {}),
        (lambda: time.sleep(600), {"seconds": 0.2}),
        (lambda: bytearray(400 << 20), {"memory": 50}),
        (lambda: os.kill(os.getppid(), 9) or time.sleep(3) or os._exit(0), {}),  # the server, which must come back
        (lambda: 1 / 0, {}),
        (lambda: lock.locked(), {}),
    ]:
        try:
            print(confined(job, Budget(**budget)))
        except Exception as error:
            print(type(error).__name__, str(error)[:24])
    """
    assert output_of(code, tmp_path) == [
        "6000000",
        "UndecidedError timed out after 0.2 s",
        "UndecidedError reached the memory cap o",
        "UndecidedError the worker process was k",
        "InternalError Traceback (most recent c",
        "InputError in a program with thread",
    ]


@linux_only
@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGKILL])
def test_neither_server_nor_worker_outlives_the_caller(sent):
    code = """
try:
    confined(lambda: time.sleep(600), Budget())
except KeyboardInterrupt:
    print(confined(lambda: "still serving", Budget()))
"""
    options = {"start_new_session": True, "preexec_fn": interruptible, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", THREADED + code], **options) as process:
        assert eventually(lambda: len(living(process.pid)) == 3)
        (os.killpg if sent == signal.SIGINT else os.kill)(process.pid, sent)
        assert process.communicate()[0] == ("still serving\n" if sent == signal.SIGINT else "")
    assert eventually(lambda: not living(process.pid))
