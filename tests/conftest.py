import gc
import importlib
import json
import os
import threading
from collections import defaultdict
from dataclasses import dataclass
from random import Random
from unittest import mock

import pytest

from uhatsmt.__main__ import cli as commands
from uhatsmt.cli.main import execute
from uhatsmt.decide import asking, net, shares
from uhatsmt.decide.ledger import Ledger
from uhatsmt.processes import child, limits, workers
from uhatsmt.queries.robustness import radius

# Its `recheck` claims name no query. stored/test_released_formats.py runs it, and expects those to be refused.
collect_ignore = ["stored/0.2.0/new_commands.claims.toml"]

QUICK_SEEDS = 3


def pytest_addoption(parser):
    parser.addoption("--fork-server", action="store_true", help="start workers as a program with threads does")
    parser.addoption("--shuffle-shares", metavar="SEED", help="let other strategies win, to find tests that mind")


def pytest_configure(config):
    """A test's own thread forks its workers, whatever threads pytest has, so they inherit what it monkeypatches."""
    config.addinivalue_line("markers", "drops: it plants a fault, for the net to catch")
    config.addinivalue_line("markers", "certifies: a verdict gets its certificate by default, as it does for users")
    config.addinivalue_line("markers", "slow: it is left to `scripts/test --slow`")
    config.addinivalue_line("markers", "slow_after(number): so are its cases, but for the first few")
    limits.collect_rarely()
    with mock.patch.dict(os.environ, limits.ONE_THREAD):  # workers inherit it as they would have loaded it
        importlib.import_module("numpy")
    forks = not config.getoption("--fork-server")
    workers.may_fork = lambda: child.is_worker or (forks and threading.current_thread() is threading.main_thread())


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """A test with the parameter `seed` needs no mark: all its seeds but the first few are slow."""
    cases = defaultdict(list)
    for item in items:
        if hasattr(item, "callspec"):
            cases[item.function].append(item)
    for first, *others in cases.values():
        if mark := first.get_closest_marker("slow_after"):
            slow = [first, *others][mark.args[0] :]
        else:
            seeds = list(dict.fromkeys(item.callspec.params.get("seed") for item in [first, *others]))
            slow = [item for item in others if item.callspec.params.get("seed") in seeds[QUICK_SEEDS:]]
        for item in slow:
            item.add_marker("slow")


def pytest_collection_finish():
    limits.collect_rarely()  # again, so that the collector skips all that the tests have imported


def pytest_runtest_logfinish():
    """A test's garbage may hold a solver or a table of diagrams, which would slow every later fork."""
    gc.collect(1)


@pytest.fixture
def diagrams_are_freed():
    """For a test that makes many tables of diagrams in its own process, as each holds much address space."""
    thresholds = gc.get_threshold()
    gc.set_threshold(700, 2, 2)
    yield
    gc.set_threshold(*thresholds)


@pytest.fixture(autouse=True)
def nothing_is_dropped(request, monkeypatch):
    """The net would hide a wrong finding behind a right verdict, so only a test that plants a fault may meet one."""

    def fail(_ledger, strategy, cause):
        raise AssertionError(f"{strategy} was dropped: {cause}")

    if not request.node.get_closest_marker("drops"):
        monkeypatch.setattr(Ledger, "_drop", fail)


@pytest.fixture(autouse=True)
def the_net_is_brief(request, monkeypatch):
    """It would take a fifth of the time of all the tests, so it has its full time only where a fault is planted."""
    if not request.node.get_closest_marker("drops"):
        for name in ("_FIRST_TRIALS", "_COMPARISON", "_REHEARSAL"):
            monkeypatch.setattr(net, name, getattr(net, name) / 5)


@pytest.fixture(autouse=True)
def shares_are_shuffled_on_request(request, monkeypatch):
    if (seed := request.config.getoption("--shuffle-shares")) is not None:
        random = Random(seed + request.node.nodeid)
        for name, row in shares.TABLE.items():
            share = random.uniform(1, 16)
            monkeypatch.setitem(shares.TABLE, name, row._replace(shares=tuple(own and share for own in row.shares)))


@pytest.fixture(autouse=True)
def certificates_are_made_on_request(request, monkeypatch):
    """Thousands of verdicts would each wait for one. A command that runs as a process of its own is not affected."""
    if not request.node.get_closest_marker("certifies"):
        for module in (asking, radius):
            monkeypatch.setattr(module, "certified_if_cheap", lambda verdict, _budget: verdict)


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def cli(capsys):
    """Runs a command line in this process."""

    def run(*arguments):
        status = execute(commands, [str(argument) for argument in arguments])
        return Outcome(status, *capsys.readouterr())

    return run
