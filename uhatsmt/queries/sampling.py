"""Looks for a witness without a solver: random words rich in ties, then bisection.

Between a word that a model accepts and one that it rejects lies its boundary, and that is where a nearly equal model
disagrees with it. Floats run thousands of words at once and only make suggestions.
"""

import os
from collections.abc import Iterator

import numpy as np
from gmpy2 import mpq

from uhatsmt.evidence.verdicts import Witness
from uhatsmt.languages.word import Word
from uhatsmt.programs.floats import Batch, Floats
from uhatsmt.programs.unroll import evaluate
from uhatsmt.queries.stretching import stretched
from uhatsmt.queries.task import Task, ladder

_ROUNDS = {False: 3, True: 40}  # by whether the solver is weak on this task
_CELLS = 1 << 16  # words times length squared, in one batch
_MAX_WORDS, _MIN_WORDS = 2048, 8
_MAX_LENGTH = 512
_HALVINGS = 36
_SUGGESTIONS = 4


def search_by_sampling(task: Task) -> Iterator[Witness]:
    random, longest = np.random.default_rng(0), min(task.lengths[-1], _MAX_LENGTH)
    for attempt in range(_ROUNDS[task.is_nonlinear]):
        os.nice(attempt % 3 == 2)  # each miss makes a hit less likely
        reach = min(longest, 6 << min(attempt, 7) if attempt % 2 or attempt < 2 else 6)
        for length in sorted({*ladder(reach), min(task.lengths[0], reach)}):
            if length <= longest and (witness := _witness(task, random, length)) is not None:
                yield witness
                if len(witness.word) == task.lengths[0]:
                    return
                longest = min(longest, len(witness.word) - 1)


def _witness(task: Task, random: np.random.Generator, length: int) -> Witness | None:
    count = max(_MIN_WORDS, min(_MAX_WORDS, _CELLS // length**2))
    with np.errstate(all="ignore"):
        for suggestion in _suggestions(task, _random_words(random, (task.dimension, length, count))):
            word = Word(
                task.question.signature.inputs, tuple(tuple(map(mpq, xs)) for xs in suggestion.tolist()), length
            )
            for witness in stretched(task, word):
                return witness
    return None


def _random_words(random: np.random.Generator, shape: tuple[int, int, int]) -> Batch:
    """Dyadic numbers of many scales, by coordinate, position and word. Some words repeat letters or wander."""
    _, length, count = shape
    steps = 2.0 ** random.choice([0, 0, 0, 1, 2, 3, 6], count)
    scales = 2.0 ** random.choice([-2, -1, 0, 0, 0, 0, 1, 1, 2, 3, 4, 6, 10], count)
    drift = random.choice([0, 0, 0, 1, -1], (shape[0], 1, count))
    words = np.round((random.normal(size=shape) + drift) * steps) / steps * scales
    words = np.where(random.random(count) < 0.15, words.cumsum(axis=1), words)
    few = random.integers(0, np.minimum(length, random.integers(1, 5, count)), (length, count))
    return np.where(random.random(count) < 0.3, np.take_along_axis(words, few[None], axis=1), words)


def _answers(task: Task, words: Batch) -> tuple[Batch, Batch]:
    """For each word, the first language's answer, and whether it seems a counterexample."""
    _, length, count = words.shape
    algebra = Floats(count)
    answers = [evaluate(program, algebra, [list(xs) for xs in words], length) for program in task.programs]
    return np.broadcast_to(answers[0], count), np.broadcast_to(task.question.refutation(algebra, answers), count)


def _suggestions(task: Task, words: Batch) -> Iterator[Batch]:
    accepted, refuting = _answers(task, words)
    yield from _some(words, refuting)
    if accepted.all() or not accepted.any():
        return
    # The rarer answer is used over and over.
    pairs = np.arange(max(_MIN_WORDS, len(accepted) // 4))
    inside, outside = (words[..., side][..., pairs % side.sum()] for side in (accepted, ~accepted))
    for _ in range(_HALVINGS):
        middle = (inside + outside) / 2
        accepted, refuting = _answers(task, middle)
        yield from _some(middle, refuting)
        inside, outside = np.where(accepted, middle, inside), np.where(accepted, outside, middle)


def _some(words: Batch, chosen: Batch) -> Iterator[Batch]:
    return (words[..., k] for k in np.flatnonzero(chosen)[:_SUGGESTIONS])
