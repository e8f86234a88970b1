"""Looks for a witness without a solver: random words rich in ties, then bisection.

Between a word that a model accepts and one that it rejects lies its boundary, and that is where a nearly equal model
disagrees with it. Floats run thousands of words at once and only make suggestions. Models that differ in a tie rule
disagree only on the boundary itself, which floats never hit, so the solver finds it exactly inside a tiny box.
"""

from collections.abc import Generator, Iterator
from math import isqrt

import numpy as np
from gmpy2 import mpq

from uhatsmt.decide.findings import Replaying
from uhatsmt.decide.search.short_words import solve_nearby
from uhatsmt.decide.search.stretching import stretched
from uhatsmt.decide.task import Task, ladder
from uhatsmt.evidence.verdicts import Witness
from uhatsmt.languages.word import Word
from uhatsmt.programs.floats import Batch, Floats
from uhatsmt.programs.nodes import Positive
from uhatsmt.programs.unroll import columns, evaluate

_ROUNDS = {False: 6, True: 90}  # by whether the solver is weak on this task
_LETTERS, _SCORES = 1 << 13, 1 << 22  # in one batch
_MIN_WORDS, _MAX_WORDS = 64, 1024
_MAX_LENGTH, _BISECTED_LENGTH, _BRED_LENGTH, _TIED_LENGTH = 10_000, 64, 12, 4
_HALVINGS, _GENERATIONS = 36, 12
_SUGGESTIONS, _BOUNDARY_POINTS = 4, 8
_GRID, _JUMP = 1 << 14, 1e-4


def search_by_sampling(task: Task) -> Iterator[Witness | Replaying]:
    """Where the solver is weak, most rounds stay with short words, which are cheap and usually stretch."""
    random, longest = np.random.default_rng(0), task.lengths[-1]
    limit = isqrt(_SCORES // _MIN_WORDS) if any(program.has_varying_query for program in task.programs) else _MAX_LENGTH
    for attempt in range(_ROUNDS[task.is_nonlinear]):
        far = min(longest, limit, 16**attempt)
        short = attempt == 0 or (task.is_nonlinear and attempt % 3)
        for length in ladder(6) if short else sorted({far, min(far, task.lengths[0])}):
            if length <= longest and (witness := (yield from _witness(task, random, length))) is not None:
                yield witness
                if len(witness.word) == task.lengths[0]:
                    return
                longest = min(longest, len(witness.word) - 1)


def _witness(task: Task, random: np.random.Generator, length: int) -> Generator[Replaying, None, Witness | None]:
    count = max(_MIN_WORDS, min(_MAX_WORDS, _LETTERS // length))
    with np.errstate(all="ignore"):
        for word in _suggestions(task, random, _random_words(random, (task.dimension, length, count))):
            for finding in stretched(task, word):
                if isinstance(finding, Witness):
                    return finding
                yield finding
    return None


def _suggestions(task: Task, random: np.random.Generator, words: Batch) -> Iterator[Word]:
    length = words.shape[1]
    generations = _GENERATIONS if task.is_nonlinear and length <= _BRED_LENGTH else 0
    while words is not None:
        accepted, refuting = _answers(task, words)
        yield from _exact_words(task, words, refuting, _SUGGESTIONS)
        if accepted.any() and not accepted.all():
            if task.is_nonlinear or length <= _BISECTED_LENGTH:
                yield from _bisected(task, random, words, accepted)
            return
        words, generations = _bred(task, random, words, accepted[0]) if generations else None, generations - 1


def _bisected(task: Task, random: np.random.Generator, words: Batch, accepted: Batch) -> Iterator[Word]:
    pairs = np.arange(max(_MIN_WORDS, len(accepted) // 4))  # the rarer answer is used over and over
    inside, outside = (words[..., side][..., pairs % side.sum()] for side in (accepted, ~accepted))
    for _ in range(_HALVINGS):
        middle = (inside + outside) / 2
        accepted, refuting = _answers(task, middle)
        yield from _exact_words(task, middle, refuting, _SUGGESTIONS)
        inside, outside = np.where(accepted, middle, inside), np.where(accepted, outside, middle)
    if task.dimension and words.shape[1] <= _TIED_LENGTH and (found := _margins(task, inside)) is not None:
        jumps = (found > _JUMP) & (abs(inside).max(axis=(0, 1)) < _GRID)  # there a head switches
        for near in _exact_words(task, np.round(inside * _GRID) / _GRID, jumps, _BOUNDARY_POINTS):
            yield from solve_nearby(task, near, int(random.integers(task.dimension)), int(random.integers(len(near))))


# Many words at once, as an array of floats by coordinate, position and word.


def _random_words(random: np.random.Generator, shape: tuple[int, int, int]) -> Batch:
    """Dyadic numbers of many scales, by coordinate, position and word. Some words repeat letters or wander."""
    _, length, count = shape
    steps = 2.0 ** random.choice([0, 0, 0, 1, 2, 3, 6], count)
    scales = 2.0 ** random.choice([-2, -1, 0, 0, 0, 0, 1, 1, 2, 3, 4, 6, 10], count)
    drift = random.choice([0, 0, 0, 1, -1], (shape[0], 1, count))
    words = np.round((random.normal(size=shape) + drift) * steps) / steps * scales
    words = np.where(random.random(count) < 0.15, words.cumsum(axis=1), words)
    few = random.integers(0, np.minimum(length, random.integers(1, 5, count)), (length, count))
    few = np.where(random.random(count) < 0.5, np.sort(few, axis=0), few)
    ends = np.minimum(np.arange(length), np.arange(length)[::-1]) < 3
    few = np.where(random.random(count) < 0.3, np.where(ends, np.arange(length), length // 2)[:, None], few)
    return np.where(
        random.random(count) < (0.3 if length < 20 else 0.7), np.take_along_axis(words, few[None], axis=1), words
    )


def _answers(task: Task, words: Batch) -> tuple[Batch, Batch]:
    """For each word, the first language's answer, and whether it seems a counterexample."""
    _, length, count = words.shape
    algebra = Floats(count)
    said = [evaluate(program, algebra, [list(xs) for xs in words], length) for program in task.programs]
    return np.broadcast_to(said[0], count), np.broadcast_to(task.question.refutation(algebra, said), count)


def _margins(task: Task, words: Batch) -> Batch | None:
    """The number whose sign is the first language's answer, if it is a transformer."""
    program, (_, length, count) = task.question.programs[0], words.shape
    if task.has_position_calls or not isinstance(test := program.graph[program.root], Positive):
        return None
    found = columns(program, Floats(count), list(map(list, words)), length, {test.operand: range(1)})
    return np.broadcast_to(found[test.operand][0], count)


def _bred(task: Task, random: np.random.Generator, words: Batch, accepted: bool) -> Batch | None:
    """Where all the words get one answer: variations of those whose margin is nearest to the other."""
    if (found := _margins(task, words)) is None:
        return None
    count = len(found)
    nearest = np.argsort(found if accepted else -found)[: count // 16]
    parents = words[..., nearest[np.arange(count) % len(nearest)]]
    steps = 2.0 ** random.integers(-5, 2, count) * (np.arange(count) >= len(nearest))
    return parents + np.round(random.normal(size=words.shape) * (1 + abs(parents)) * steps * 64) / 64


def _exact_words(task: Task, words: Batch, chosen: Batch, most: int) -> Iterator[Word]:
    for k in np.flatnonzero(chosen & np.isfinite(words).all(axis=(0, 1)))[:most]:
        letters = tuple(tuple(map(mpq, column)) for column in words[..., k].tolist())
        yield Word(task.question.signature.inputs, letters, words.shape[1])
