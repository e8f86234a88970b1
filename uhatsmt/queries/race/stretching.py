"""Long witnesses from short ones. Most differences survive when a letter, a block or a trend is repeated."""

import os
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from random import Random
from typing import TypeAlias

from gmpy2 import mpq

from uhatsmt.errors import UndecidedError
from uhatsmt.evidence.verdicts import Witness
from uhatsmt.exact.numbers import ZERO, Number
from uhatsmt.languages.word import Word
from uhatsmt.programs.nodes import Id
from uhatsmt.queries.encoding import Arrangement, simplified_encoding
from uhatsmt.queries.race.task import Task, ladder
from uhatsmt.terms.plain import Plain

# From a column and a number of letters to add, the longer column.
Stretch: TypeAlias = Callable[[Sequence[Number], int], list[Number]]

_PERIOD = 12  # a trial length keeps the remainders of the real one for the usual moduli
_MAX_FAILURES = 4  # at the real length, for one word
_SECONDS = 1.0
_LINES = {False: 100, True: 2000}  # by whether the solver is weak on this task


def stretched(task: Task, word: Word) -> Iterator[Witness]:
    """A witness at the shortest wanted length that is not below that of `word`, if one is found."""
    place = bisect_left(task.lengths, len(word))
    if place == len(task.lengths) or not task.looks_refuting(word):
        return
    word, extra, failures = task.simplified(word), task.lengths[place] - len(word), 0
    if not extra:
        yield task.question.replay(word)
        return
    for stretch in _stretches(len(word)):
        trial, longer = (partial(_lengthened, word, stretch, added) for added in (_PERIOD + extra % _PERIOD, extra))
        if (extra < 2 * _PERIOD or task.looks_refuting(trial())) and failures < _MAX_FAILURES:
            if task.is_in_domain(candidate := longer()) and (witness := task.question.witness(candidate)) is not None:
                yield witness
                return
            failures += extra >= 2 * _PERIOD


def _lengthened(word: Word, stretch: Stretch, added: int) -> Word:
    return Word(word.inputs, tuple(stretch(column, added) for column in word.columns), len(word) + added)


def _stretches(length: int) -> Iterator[Stretch]:
    cuts = dict.fromkeys([length, 1, length // 2, *range(min(length, 6)), *range(max(0, length - 6), length)])
    for block in sorted({1, 2, 3, length}):
        yield from (partial(_repeating, cut, block) for cut in cuts if block <= cut)
    yield from (partial(_zeros, cut) for cut in cuts)
    for trend in (_arithmetic, _geometric) if length > 1 else ():
        yield from (trend, partial(_backwards, trend))


def _repeating(cut: int, block: int, column: Sequence[Number], added: int) -> list[Number]:
    return [*column[:cut], *(column[cut - block + k % block] for k in range(added)), *column[cut:]]


def _zeros(cut: int, column: Sequence[Number], added: int) -> list[Number]:
    return [*column[:cut], *[ZERO] * added, *column[cut:]]


def _backwards(stretch: Stretch, column: Sequence[Number], added: int) -> list[Number]:
    return stretch(column[::-1], added)[::-1]


def _arithmetic(column: Sequence[Number], added: int) -> list[Number]:
    return [*column, *(column[-1] + (column[-1] - column[-2]) * (k + 1) for k in range(added))]


def _geometric(column: Sequence[Number], added: int) -> list[Number]:
    result = list(column)
    ratio = column[-1] / column[-2] if column[-2] != 0 and added < 10_000 else ZERO
    for _ in range(added):
        result.append(result[-1] * ratio)
    return result


def search_short_words(task: Task) -> Iterator[Witness]:
    """Solves at lengths well below those wanted, freely and with a run of equal letters, and stretches the result."""
    for length in ladder(task.lengths[0] // 2):
        for arrange in (None, _stuttering) if length > 3 else (None,):
            for witness in _try(task, length, arrange, None):
                yield witness
                return


def search_along_lines(task: Task) -> Iterator[Witness]:
    """Pins all of a short word but one or two numbers. That is quick to solve, and hits ties that sampling misses."""
    random = Random(0)

    def pinned(graph: Plain, letters: list[list[Id]]) -> list[list[Id]]:
        free = random.choice([*zip(*letters, strict=True)])
        kept, spread = random.sample(free, min(len(free), random.choice([1, 1, 2]))), random.choice([1, 3, 10])
        return [
            [x if x in kept else graph.constant(mpq(random.randint(-spread, spread))) for x in xs] for xs in letters
        ]

    longest = min(4, task.lengths[-1])
    for attempt in range(_LINES[task.is_nonlinear]):
        if longest == 0:
            return
        os.nice(attempt % 20 == 19)  # each miss makes a hit less likely
        for witness in _try(task, 1 + attempt % longest, pinned, _SECONDS):
            yield witness
            longest = min(longest, len(witness.word) - 1)


def _stuttering(_graph: Plain, letters: list[list[Id]]) -> list[list[Id]]:
    """The middle third, and then some, is one letter many times."""
    return [
        [*xs[: len(xs) // 3], *[xs[len(xs) // 3]] * (len(xs) - 2 * (len(xs) // 3)), *xs[len(xs) - len(xs) // 3 :]]
        for xs in letters
    ]


def _try(task: Task, length: int, arrange: Arrangement | None, seconds: float | None) -> Iterator[Witness]:
    with suppress(UndecidedError):
        word = task.solve(simplified_encoding(task.question, length, task.normal, arrange), length, seconds)
        if word is not None:
            yield from stretched(task, word)
