import itertools
import os
import signal
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from gmpy2 import mpq

import uhatsmt
from uhatsmt.decide.encoding.formulas import plain_encoding
from uhatsmt.decide.task import Task
from uhatsmt.decide.unrolled import cubes
from uhatsmt.errors import UndecidedError
from uhatsmt.evidence.question import Relation
from uhatsmt.evidence.verdicts import Holds, Refuted, Unknown
from uhatsmt.programs.graph import TRUE, Graph
from uhatsmt.queries.compare import pose

TRUE_CLAIM = ("G(X true -> abs(x) < x[1]) & X true", "F(x > 0)")
FALSE_CLAIM = ("G(X true -> abs(x) < x[1])", "!X^3 true | F(abs(x) > 9)")  # from length 4
ALONE = {"strategy": "cube and conquer", "jobs": 3}


def die(*_):
    os.kill(os.getpid(), signal.SIGKILL)


def sabotage(monkeypatch, actions):
    """Before a spare worker solves a length that `actions` lists, it does what is listed."""
    encode = cubes.encoding_at
    monkeypatch.setattr(cubes, "encoding_at", lambda task, n: actions.get(n, int)() or encode(task, n))


def test_an_easy_question_needs_no_spare_worker(monkeypatch):
    monkeypatch.setattr(cubes, "share_out", lambda task: time.sleep(60))
    assert uhatsmt.subset(*TRUE_CLAIM, "1..8", jobs=2).lengths == tuple(range(1, 9))


@pytest.mark.slow
@pytest.mark.parametrize("options", [{}, {"encoding": "plain"}, {"executor": "threads"}])
def test_lengths_are_spread(options):
    with ThreadPoolExecutor(3) as pool:
        options = ALONE | ({"executor": pool} if "executor" in options else options)
        assert uhatsmt.subset(*TRUE_CLAIM, "1..14", **options).lengths == tuple(range(1, 15))
        assert len(uhatsmt.subset(*FALSE_CLAIM, "all", **options).witness.word) == 4


def test_a_longer_witness_that_comes_first_does_not_win(monkeypatch):
    sabotage(monkeypatch, {4: lambda: time.sleep(0.5), 6: lambda: time.sleep(60)})
    verdict = uhatsmt.subset(*FALSE_CLAIM, "1..8", timeout=30, **ALONE)
    assert (len(verdict.witness.word), verdict.shortest, verdict.lengths) == (4, True, (1, 2, 3))


@pytest.mark.slow
def test_one_length_is_split_into_cases():
    assert uhatsmt.subset(*TRUE_CLAIM, 5, **ALONE).methods == ("cube and conquer",)
    assert isinstance(uhatsmt.subset(*FALSE_CLAIM, 5, **ALONE), Refuted)


@pytest.mark.slow
def test_a_slow_length_is_split(monkeypatch):
    solve = Task.solve

    def never_in_time(task, encoding, length, seconds=None):
        if seconds is not None:
            raise UndecidedError("too slow")
        return solve(task, encoding, length)

    monkeypatch.setattr(Task, "solve", never_in_time)
    assert isinstance(uhatsmt.subset(*TRUE_CLAIM, "2..3", **ALONE), Holds)


def test_a_killed_task_leaves_only_its_own_length_open(monkeypatch):
    sabotage(monkeypatch, {2: die})
    verdict = uhatsmt.subset(*TRUE_CLAIM, "1..4", **ALONE)
    assert (type(verdict), verdict.lengths, "killed" in verdict.reason) == (Unknown, (1, 3, 4), True)
    assert not uhatsmt.subset(*FALSE_CLAIM, "1..8", **ALONE).shortest


@pytest.mark.slow
def test_a_killed_case_is_not_taken_as_proved(monkeypatch):
    case = cubes.Split.case
    monkeypatch.setattr(cubes.Split, "case", lambda cases, number: die() if number == 1 else case(cases, number))
    assert isinstance(uhatsmt.subset(*TRUE_CLAIM, 5, **ALONE), Unknown)


def test_each_counterexample_is_in_just_one_case():
    cases = cubes.split(plain_encoding(pose(Relation.EMPTY, ["F(abs(x) > x[1])"]), 3), 3)
    goals = [cases.encoding.goal, *(cases.case(number).goal for number in range(cases.count))]
    assert cases.count == 8
    for word in itertools.product([-1, 0, 1], repeat=3):
        graph = Graph()
        values = {id: graph.constant(mpq(x)) for id, x in zip(cases.encoding.letters[0], word, strict=True)}
        whole, *parts = (truth == TRUE for truth in graph.copy(cases.encoding.graph, goals, values))
        assert sum(parts) == whole
