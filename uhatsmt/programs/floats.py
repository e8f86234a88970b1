"""Runs a program on many words at once, in floating point. That only suggests words: exact replay judges them."""

from collections.abc import Iterable, Sequence
from functools import reduce
from typing import Any, TypeAlias

import numpy as np
from gmpy2 import mpq

from uhatsmt.errors import UndecidedError
from uhatsmt.exact import functions
from uhatsmt.exact.numbers import Number
from uhatsmt.programs.graph import table_entry
from uhatsmt.programs.unroll import Scoring, Selector

Batch: TypeAlias = Any  # an array with an entry for each word, or a scalar that all the words share

_HUGE = 10**150


class Floats:
    def __init__(self, words: int) -> None:
        self.words = words

    def constant(self, value: Number) -> Batch:
        return float(max(-_HUGE, min(value, _HUGE)))

    def truth(self, value: bool) -> Batch:
        return np.bool_(value)

    def combine(self, terms: Sequence[tuple[Sequence[Batch], mpq]], constant: mpq) -> list[Batch]:
        total = [self.constant(constant)] * len(terms[0][0])
        for column, weight in terms:
            factor = self.constant(weight)
            total = [part + factor * value for part, value in zip(total, column, strict=True)]
        return total

    def product(self, left: Batch, right: Batch) -> Batch:
        return left * right

    def choice(self, test: Batch, then: Batch, otherwise: Batch) -> Batch:
        return np.where(test, then, otherwise)

    def negation(self, operand: Batch) -> Batch:
        return np.logical_not(operand)

    def relu(self, operand: Batch) -> Batch:
        return np.maximum(operand, 0.0)

    def call(self, function: str, *arguments: Batch) -> Batch:
        if not np.isfinite(arguments).all():
            raise UndecidedError("a position rule is too large for floating point")
        return self.constant(functions.apply(function, *(mpq(float(argument)) for argument in arguments)))

    def lookup(self, table: tuple[Number, ...], index: Batch) -> Batch:
        return self.constant(table_entry(table, mpq(float(index))))

    def positive(self, operand: Batch) -> Batch:
        return np.greater(operand, 0.0)

    def conjunction(self, parts: Iterable[Batch]) -> Batch:
        return reduce(np.logical_and, parts, np.True_)

    def disjunction(self, parts: Iterable[Batch]) -> Batch:
        return reduce(np.logical_or, parts, np.False_)

    def _stacked(self, column: Sequence[Batch]) -> Batch:
        rows = np.empty((len(column), self.words))
        for position, values in enumerate(column):
            rows[position] = values
        return rows

    def attend(self, scoring: Scoring[Batch, Batch]) -> Selector[Batch]:
        count, among = len(scoring.keys), self._stacked(scoring.among) > 0
        queries = [self._stacked(column) for column in zip(*scoring.queries, strict=True)]
        keys = [self._stacked(column) for column in zip(*scoring.keys, strict=True)]
        shared = not scoring.tie.averages and all((query == query[0]).all() for query in queries)
        scores = np.zeros((1 if shared else len(scoring.asking), count, self.words))
        for query, key in zip(queries, keys, strict=True):
            scores += query[: len(scores), None] * key
        scores[:, ~among] = -np.inf
        if shared and scoring.mask.direction:
            winners, found = _running_winners(scoring, scores[0])
        else:
            for row, i in zip(scores, scoring.asking, strict=False):
                allowed = scoring.mask.allowed(i, count)
                row[: allowed.start] = row[allowed.stop :] = -np.inf
            best = scores.max(axis=1, keepdims=True)
            tied, found = scores == best, best[:, 0] > -np.inf
            winners = np.arange(count)[:: scoring.tie.step][tied[:, :: scoring.tie.step].argmax(axis=1)]

        def select(values: Sequence[Batch], fallbacks: Sequence[Batch]) -> list[Batch]:
            rows = self._stacked(values)
            if scoring.tie.averages:
                picked = (tied * rows).sum(axis=1) / tied.sum(axis=1)
            else:
                picked = np.take_along_axis(rows, winners, axis=0)
            return list(np.where(found, picked, self._stacked(fallbacks)))

        return select


def _running_winners(scoring: Scoring[Batch, Batch], scores: Batch) -> tuple[Batch, Batch]:
    """For one row of scores under a mask, each asker's winner and whether it has one, in linear time."""
    order = np.arange(len(scores))[:: -scoring.mask.direction]
    records = np.maximum.accumulate(np.vstack([np.full_like(scores[:1], -np.inf), scores[order]]))
    takes_over = (np.greater_equal if scoring.later_wins_ties else np.greater)(scores[order], records[:-1])
    leaders = order[np.maximum.accumulate(takes_over * np.arange(len(scores))[:, None])]
    seen = np.array([len(scoring.mask.allowed(i, len(scores))) for i in scoring.asking])
    return leaders[seen - 1], records[seen] > -np.inf
