"""Spreads a count over spare workers: each takes the strings that begin with one prefix."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import product
from math import ceil, log

from uhatsmt.decide.findings import Counted, CountedCase, Finding, Piece
from uhatsmt.decide.letters import number_of_letters
from uhatsmt.decide.strategy import deferred
from uhatsmt.decide.task import Task
from uhatsmt.decide.tokens import scope

_PIECES_PER_WORKER = 8  # pieces are uneven, and each that ends narrows the bounds
_FEW = 1 << 8  # strings, which are not worth sending
_LISTED = 1 << 30  # strings in a piece; for more, diagrams are the only hope


def count_by_prefixes(task: Task) -> Iterator[Finding]:
    for length in task.lengths:
        if number_of_letters(task.question.signature) ** length > _FEW:
            yield Piece((length,), partial(_split, task.settings.spare_workers))
        else:
            yield Counted(length, sum(_count(task, length, prefix) for prefix in _prefixes(task, length, 2)))


def _split(workers: int, task: Task) -> Iterator[Finding]:
    prefixes = _prefixes(task, task.lengths[0], _PIECES_PER_WORKER * workers)
    return (Piece(task.lengths, partial(_case, k, len(prefixes), prefix)) for k, prefix in enumerate(prefixes))


def _prefixes(task: Task, length: int, wanted: int) -> list[tuple[int, ...]]:
    letters = number_of_letters(task.question.signature)
    return list(product(range(letters), repeat=min(length, ceil(log(wanted, max(2, letters))))))


def _case(number: int, cases: int, prefix: tuple[int, ...], task: Task) -> Iterator[Finding]:
    (length,) = task.lengths
    yield CountedCase(length, number, cases, _count(task, length, prefix))


def _count(task: Task, length: int, prefix: tuple[int, ...]) -> int:
    question = task.question
    has_cubes = scope.has_token_model(question) and scope.only_strategy(question) != "listing"
    if has_cubes and scope.has_trained_model(question):
        count = deferred("tokens.deciding:count_by_cubes")
    elif scope.is_enclosed(question):
        count = deferred("tokens.deciding:count_by_listing")
    elif number_of_letters(question.signature) ** (length - len(prefix)) <= _LISTED:
        count = deferred("values.deciding:count_by_listing")
    else:
        count = deferred("values.deciding:count_by_diagrams")
    findings: Iterator[Finding] = count(replace(task, lengths=(length,), prefix=prefix))
    return next(finding.count for finding in findings if isinstance(finding, Counted))
