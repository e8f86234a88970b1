"""Looks for a witness without a solver: random words rich in ties, then bisection.

Between a word that a model accepts and one that it rejects lies its boundary, and that is where a nearly equal model
disagrees with it. Floats run thousands of words at once and only make suggestions. Models that differ in a tie rule
disagree only on the boundary itself, which floats never hit, so the solver finds it exactly inside a tiny box.
"""

import os
from collections.abc import Iterator
from contextlib import suppress
from math import isqrt

import numpy as np
from gmpy2 import mpq

from uhatsmt.errors import UndecidedError
from uhatsmt.evidence.verdicts import Witness
from uhatsmt.languages.word import Word
from uhatsmt.programs.floats import Batch, Floats
from uhatsmt.programs.graph import Program
from uhatsmt.programs.nodes import Head, Positive
from uhatsmt.programs.unroll import columns, evaluate
from uhatsmt.queries.encoding import Encoding, encode
from uhatsmt.queries.race.stretching import stretched
from uhatsmt.queries.race.task import Task, ladder
from uhatsmt.terms.affine import Bounds
from uhatsmt.terms.boxes.encoder import BoxEncoder

_ROUNDS = {False: 6, True: 90}  # by whether the solver is weak on this task
_LETTERS, _SCORES = 1 << 13, 1 << 22  # in one batch
_MIN_WORDS, _MAX_WORDS = 64, 1024
_MAX_LENGTH = 10_000
_HALVINGS = 36
_GENERATIONS = 12
_SUGGESTIONS = 4
_EXACT_LENGTH, _BOUNDARY_POINTS, _BOUNDARY_SECONDS = 4, 8, 0.1
_GRID, _LEEWAY, _JUMP = 1 << 14, mpq(1, 1 << 9), 1e-4


def search_by_sampling(task: Task) -> Iterator[Witness]:
    """Where the solver is weak, most rounds stay with short words, which are cheap and usually stretch."""
    random, longest = np.random.default_rng(0), task.lengths[-1]
    limit = _MAX_LENGTH if task.normal and not _has_general_head(task.normal) else isqrt(_SCORES // _MIN_WORDS)
    for attempt in range(_ROUNDS[task.is_nonlinear]):
        os.nice(attempt % 4 == 3)  # each miss makes a hit less likely
        far = min(longest, limit, 16**attempt)
        short = attempt == 0 or (task.is_nonlinear and attempt % 3)
        for length in ladder(6) if short else sorted({far, min(far, task.lengths[0])}):
            if length <= longest and (witness := _witness(task, random, length)) is not None:
                yield witness
                if len(witness.word) == task.lengths[0]:
                    return
                longest = min(longest, len(witness.word) - 1)


def _has_general_head(program: Program) -> bool:
    graph = program.graph
    return any(isinstance(node, Head) and any(graph.number(q) is None for q in node.query) for node in graph.nodes)


def _witness(task: Task, random: np.random.Generator, length: int) -> Witness | None:
    count = max(_MIN_WORDS, min(_MAX_WORDS, _LETTERS // length))
    with np.errstate(all="ignore"):
        for word in _suggestions(task, random, _random_words(random, (task.dimension, length, count))):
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
    few = np.where(random.random(count) < 0.5, np.sort(few, axis=0), few)
    return np.where(random.random(count) < 0.3, np.take_along_axis(words, few[None], axis=1), words)


def _answers(task: Task, words: Batch) -> tuple[Batch, Batch]:
    """For each word, the first language's answer, and whether it seems a counterexample."""
    _, length, count = words.shape
    algebra = Floats(count)
    answers = [evaluate(program, algebra, [list(xs) for xs in words], length) for program in task.programs]
    return np.broadcast_to(answers[0], count), np.broadcast_to(task.question.refutation(algebra, answers), count)


def _margins(task: Task, words: Batch) -> Batch | None:
    """The number whose sign is the first language's answer, if it is a transformer."""
    program, (_, length, count) = task.question.programs[0], words.shape
    if task.has_position_calls or not isinstance(test := program.graph[program.root], Positive):
        return None
    found = columns(program, Floats(count), list(map(list, words)), length, {test.operand: range(1)})
    return np.broadcast_to(found[test.operand][0], count)


def _bred(task: Task, random: np.random.Generator, words: Batch, accepted: bool) -> Batch | None:
    """Where all the words get one answer: variations of those whose margin is nearest to the other."""
    if (margins := _margins(task, words)) is None:
        return None
    count = len(margins)
    nearest = np.argsort(margins if accepted else -margins)[: count // 16]
    parents = words[..., nearest[np.arange(count) % len(nearest)]]
    steps = 2.0 ** random.integers(-5, 2, count) * (np.arange(count) >= len(nearest))
    return parents + np.round(random.normal(size=words.shape) * (1 + abs(parents)) * steps * 64) / 64


def _suggestions(task: Task, random: np.random.Generator, words: Batch) -> Iterator[Word]:
    for generation in range(_GENERATIONS + 1):
        accepted, refuting = _answers(task, words)
        yield from _some(task, words, refuting)
        if accepted.any() and not accepted.all():
            break
        can_breed = task.is_nonlinear and generation < _GENERATIONS and words.shape[1] <= _GENERATIONS
        if not can_breed or (words := _bred(task, random, words, accepted[0])) is None:
            return
    # The rarer answer is used over and over.
    pairs = np.arange(max(_MIN_WORDS, len(accepted) // 4))
    inside, outside = (words[..., side][..., pairs % side.sum()] for side in (accepted, ~accepted))
    for _ in range(_HALVINGS if words.shape[1] <= 64 or task.is_nonlinear else 0):
        middle = (inside + outside) / 2
        accepted, refuting = _answers(task, middle)
        yield from _some(task, middle, refuting)
        inside, outside = np.where(accepted, middle, inside), np.where(accepted, outside, middle)
    if task.dimension and words.shape[1] <= _EXACT_LENGTH and (margins := _margins(task, inside)) is not None:
        jumps = (margins > _JUMP) & (abs(inside).max(axis=(0, 1)) < _GRID)  # there a head switches
        for near in _some(task, np.round(inside * _GRID) / _GRID, jumps, _BOUNDARY_POINTS):
            yield from _on_boundary(task, near, int(random.integers(task.dimension)), int(random.integers(len(near))))


def _some(task: Task, words: Batch, chosen: Batch, most: int = _SUGGESTIONS) -> Iterator[Word]:
    for k in np.flatnonzero(chosen & np.isfinite(words).all(axis=(0, 1)))[:most]:
        letters = tuple(tuple(map(mpq, column)) for column in words[..., k].tolist())
        yield Word(task.question.signature.inputs, letters, words.shape[1])


def _on_boundary(task: Task, near: Word, coordinate: int, position: int) -> Iterator[Word]:
    """Moves one number a little. The bounds then fix every ReLU and every choice but the one that is tied."""
    box: list[list[Bounds]] = [[(x, x) for x in column if isinstance(x, mpq)] for column in near.columns]
    centre = mpq(str(near.columns[coordinate][position]))
    box[coordinate][position] = centre - _LEEWAY, centre + _LEEWAY
    graph = BoxEncoder(box)
    free = graph.letters(len(near), task.dimension)[coordinate][position]
    letters = [list(map(graph.constant, column)) for column in near.columns]
    letters[coordinate][position] = free
    goal = graph.with_lemmas(encode(task.question, graph, letters, len(near)))
    with suppress(UndecidedError):
        if (word := task.solve(Encoding(graph, goal, letters), len(near), _BOUNDARY_SECONDS)) is not None:
            yield word
