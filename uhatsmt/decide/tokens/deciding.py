"""The strategy for models over tokens: one length after another, from the shortest."""

import time
from collections.abc import Iterator

from uhatsmt.decide.findings import Counted, Finding, Progress, Proved, Undecided
from uhatsmt.decide.task import Task
from uhatsmt.decide.tokens.comparing import Comparison
from uhatsmt.errors import UndecidedError

_BETWEEN_REPORTS = 0.2  # seconds


def decide_by_cubes(task: Task) -> Iterator[Finding]:
    comparison = Comparison(task.question)
    for length in task.lengths:
        try:
            if (word := comparison.counterexample(length)) is not None:
                yield task.question.replay(word)
                return
            yield Proved(range(length, length + 1))
        except UndecidedError as error:
            yield Undecided(length, str(error))


def count_by_cubes(task: Task) -> Iterator[Finding]:
    if task.prefix:
        raise UndecidedError("cubes are counted for whole lengths only")
    comparison, reported = Comparison(task.question), time.monotonic()
    for length in task.lengths:
        total = 0
        for total, done in comparison.counts(length):
            if time.monotonic() > reported + _BETWEEN_REPORTS:
                reported = time.monotonic()
                yield Progress(length, done, at_least=total)
        yield Counted(length, total)
