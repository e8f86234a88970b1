"""Runs a program on many words at once, in floating point. That only suggests words: exact replay judges them."""

from collections.abc import Iterable, Sequence
from functools import reduce
from typing import Any, TypeAlias

import numpy as np
from gmpy2 import mpq

from uhatsmt.exact import functions
from uhatsmt.exact.numbers import Number
from uhatsmt.programs.graph import table_entry
from uhatsmt.programs.nodes import Tie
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
        count = len(scoring.keys)
        scores = np.zeros((len(scoring.asking), count, self.words))
        for queries, keys in zip(zip(*scoring.queries, strict=True), zip(*scoring.keys, strict=True), strict=True):
            scores += self._stacked(queries)[:, None] * self._stacked(keys)
        visible = np.zeros((len(scoring.asking), count, 1), bool)
        for row, i in zip(visible, scoring.asking, strict=True):
            row[(allowed := scoring.mask.allowed(i, count)).start : allowed.stop] = True
        eligible = visible & (self._stacked(scoring.among) > 0)
        scores[~eligible] = -np.inf
        found = eligible.any(axis=1)
        tied = scores == scores.max(axis=1, keepdims=True)
        winners = count - 1 - tied[:, ::-1].argmax(axis=1) if scoring.tie is Tie.RIGHTMOST else tied.argmax(axis=1)

        def select(values: Sequence[Batch], fallbacks: Sequence[Batch]) -> list[Batch]:
            rows = self._stacked(values)
            if scoring.tie is Tie.AVERAGE:
                picked = (tied * rows).sum(axis=1) / tied.sum(axis=1)
            else:
                picked = np.take_along_axis(rows, winners, axis=0)
            return list(np.where(found, picked, self._stacked(fallbacks)))

        return select
