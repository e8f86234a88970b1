import multiprocessing
import os
import signal
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial
from pathlib import Path

import pytest

import uhatsmt
from support.claims import FAILS, HOLDS, write_claims
from support.paths import ENCODINGS
from support.processes import eventually
from uhatsmt.errors import InputError
from uhatsmt.processes.executors import open_tasks, scheduler
from uhatsmt.processes.workers import Budget, Ended


@pytest.fixture(scope="module")
def cluster():
    distributed = pytest.importorskip("distributed")
    options = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}
    with distributed.LocalCluster(n_workers=1, threads_per_worker=2, **options) as running:
        yield running.scheduler_address


@pytest.fixture(params=["children", "threads", "processes", "dask"])
def executor(request):
    if request.param == "children":
        yield None
    elif request.param == "dask":
        with scheduler(request.getfixturevalue("cluster")) as pool:
            yield pool
    else:
        spawning = partial(ProcessPoolExecutor, mp_context=multiprocessing.get_context("spawn"))
        with (ThreadPoolExecutor if request.param == "threads" else spawning)(2) as pool:
            yield pool


def is_alive(pid):
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return False
    return True


@pytest.mark.slow_after(1)
def test_a_task_dies_alone_and_none_is_left(executor, tmp_path):
    note = tmp_path / "pid"
    # Built from what any worker can import, as this module is not on their path.
    linger = partial(
        exec, f"import os, time, pathlib; pathlib.Path({str(note)!r}).write_text(str(os.getpid())); time.sleep(90)"
    )
    doomed = {"killed": partial(signal.raise_signal, signal.SIGKILL), "greedy": partial(bytearray, 1 << 30)}
    with open_tasks(2, executor, Budget(90, 200)) as tasks:
        tasks.start("lingering", linger)
        for key, function in doomed.items():
            tasks.start(key, function)
            ended, result = tasks.wait()
            assert (ended, type(result)) == (key, Ended)
        tasks.start("fine", partial(pow, 2, 5))
        assert tasks.wait() == ("fine", 32)
        assert eventually(lambda: note.exists() and Path(note).read_text())
        assert is_alive(int(note.read_text()))
    assert eventually(lambda: not is_alive(int(note.read_text())))


@pytest.mark.slow_after(1)
def test_queries_on_any_executor(executor):
    options = {"jobs": 2, "executor": executor, "strategy": "cube and conquer"}
    verdict = uhatsmt.equivalent(ENCODINGS / "double.json", ENCODINGS / "double.ltl", "1..8", **options)
    assert (len(verdict.witness.word), verdict.lengths) == (3, (1, 2))
    with pytest.raises(InputError, match="by zero"):
        uhatsmt.empty("G(x > 1/(n - 2)) & x < -9", "2..3", **options)


@pytest.mark.slow
def test_commands_on_a_cluster(cli, cluster, tmp_path):
    path = write_claims(tmp_path / "a.toml", HOLDS, FAILS)
    for cached in (False, True):
        claims = cli("check", path, "--scheduler", cluster, "--cache", tmp_path / "cache", "--json").json["claims"]
        assert [(claim["result"], claim["cached"]) for claim in claims] == [("passed", cached), ("failed", False)]
    assert cli("empty", "X(x > 0)", "--scheduler", cluster).status == 1


def test_an_executor_that_breaks_gives_unknown():
    with ProcessPoolExecutor(1, mp_context=multiprocessing.get_context("spawn")) as pool:
        pool.submit(os._exit, 1).exception()
        assert "lost the task" in uhatsmt.empty("x > 0", 1, executor=pool, strategy="cube and conquer").reason


@pytest.mark.slow_after(1)
@pytest.mark.parametrize("address", ["", "nonsense://127.0.0.1:1"])
def test_a_bad_address_is_bad_input(address):
    pytest.importorskip("distributed")
    with pytest.raises(InputError), scheduler(address):
        pass
