"""What a set of examples has in common: equations, congruences, and bounds at a few thresholds."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from math import gcd, inf
from operator import mul
from typing import Self

import numpy as np
from gmpy2 import mpq

from uhatsmt.invariants.arrays import Array
from uhatsmt.programs.graph import FALSE, NOUGHT, UNIT
from uhatsmt.programs.nodes import Id
from uhatsmt.rewriting.affine import AffineForms

_LARGEST_WEIGHT = 1 << 20


@dataclass(frozen=True)
class Vocabulary:
    """The columns that a guess may speak of. An example has a value for each of `observed`."""

    graph: AffineForms
    flags: list[Id]
    numbers: list[Id]
    hopes: list[Id]  # guards that fail for good once a word can no longer be a counterexample
    bounded: list[tuple[int, ...]]  # combinations of the numbers
    thresholds: list[int]
    primes: list[int]
    _facts: dict[object, Id] = field(default_factory=dict)  # an example changes only a few, so they are kept

    @property
    def observed(self) -> list[Id]:
        return [*self.flags, *self.numbers, *self.hopes]

    @property
    def width(self) -> int:
        return len(self.flags) + len(self.numbers)

    def equation(self, row: tuple[int, ...], modulus: int) -> Id:
        if (row, modulus) not in self._facts:
            graph = self.graph
            coordinates = [UNIT, *map(graph.indicator, self.flags), *self.numbers]
            form = graph.linear(zip(coordinates, map(mpq, row), strict=True))
            remainder = graph.call("%", form, graph.constant(mpq(modulus))) if modulus else form
            self._facts[row, modulus] = graph.equal(remainder, NOUGHT)
        return self._facts[row, modulus]

    def bound(self, weights: tuple[int, ...], side: int, limit: int) -> Id:
        """That the combination is at least the limit if `side` is 1, and at most that if it is -1."""
        if (weights, side, limit) not in self._facts:
            graph = self.graph
            pair = graph.linear(zip(self.numbers, map(mpq, weights), strict=True)), graph.constant(mpq(limit))
            self._facts[weights, side, limit] = graph.at_least(*pair[::side])
        return self._facts[weights, side, limit]


class AffineHull:
    """The linear equations that some points satisfy, over the integers or modulo a prime.

    Each equation is a row that gives 0 against every point so far. A point's first entry is 1. An equation's last
    nonzero entry is at its own key, so each expresses a later coordinate by earlier ones.
    """

    def __init__(self, width: int, modulus: int = 0) -> None:
        self.modulus = modulus
        self.equations = {k: [int(j == k) for j in range(width)] for k in range(width)}

    @classmethod
    def of(cls, points: Array, modulus: int = 0) -> Self:
        hull = cls(points.shape[1], modulus)
        if not modulus:
            for point in (points.T @ points).tolist():  # these rows span what the points do
                hull.add(point)
        while (
            modulus and hull.equations and (misses := points @ np.array([*hull.equations.values()]).T % modulus).any()
        ):
            hull.add(points[misses.any(axis=1).argmax()].tolist())
        return hull

    def add(self, point: Sequence[int]) -> None:
        values = {key: sum(map(int.__mul__, row, point)) for key, row in self.equations.items()}
        broken = [key for key, value in values.items() if (value % self.modulus if self.modulus else value)]
        if broken:
            pivot, miss = self.equations.pop(broken[0]), values[broken[0]]
            for key in broken[1:]:
                row = [miss * a - values[key] * b for a, b in zip(self.equations[key], pivot, strict=True)]
                divisor = gcd(*row)
                self.equations[key] = [a % self.modulus if self.modulus else a // divisor for a in row]


def _weights(forms: list[tuple[int, ...]]) -> Array:
    """As Python's integers only if machine words might overflow, as those are many times slower."""
    return np.array(
        forms, object if any(abs(weight) > _LARGEST_WEIGHT for form in forms for weight in form) else np.int64
    )


class Region:
    """The examples that have the values of `guard` at its places. It states only what its `parent` does not."""

    def __init__(
        self, words: Vocabulary, guard: dict[int, int], samples: Array, parent: "Region | None" = None
    ) -> None:
        self.words, self.guard, self.parent = words, guard, parent
        self.lows, self.highs = [inf] * len(words.bounded), [-inf] * len(words.bounded)
        rows = samples[(samples[:, list(guard)] == list(guard.values())).all(axis=1), : words.width]
        points = np.hstack([np.ones((len(rows), 1), np.int64), rows])
        self.hulls = [AffineHull.of(points, modulus) for modulus in (0, *words.primes)]
        if words.bounded and len(rows):
            values = rows[:, len(words.flags) :] @ _weights(words.bounded).T
            self._widen(values.min(axis=0).tolist())
            self._widen(values.max(axis=0).tolist())

    def add(self, example: list[int]) -> None:
        if all(example[place] == value for place, value in self.guard.items()):
            for hull in self.hulls:
                hull.add([1, *example[: self.words.width]])
            self._widen([sum(map(mul, form, example[len(self.words.flags) :])) for form in self.words.bounded])

    def _widen(self, values: list[int]) -> None:
        limits = [-inf, *self.words.thresholds, inf]
        for k, value in enumerate(values):
            self.lows[k] = min(self.lows[k], limits[bisect_right(limits, value) - 1])
            self.highs[k] = max(self.highs[k], limits[bisect_left(limits, value)])

    def _own_equations(self, k: int) -> list[list[int]]:
        implied = {*(self.parent.hulls[k].equations if self.parent else ()), *(self.hulls[0].equations if k else ())}
        return [row for key, row in self.hulls[k].equations.items() if key not in implied]

    def own_forms(self) -> Iterator[tuple[int, ...]]:
        """The combinations of numbers that its equations tie to the flags."""
        for row in self._own_equations(0):
            if any(form := row[1 + len(self.words.flags) :]):
                divisor = gcd(*form) * (1 if next(filter(None, form)) > 0 else -1)
                yield tuple(weight // divisor for weight in form)

    def condition(self) -> Id:
        graph, observed = self.words.graph, self.words.observed
        guard = [observed[k] if value else graph.negation(observed[k]) for k, value in self.guard.items()]
        return graph.conjunction(guard)

    def column(self) -> Id:
        graph, is_empty = self.words.graph, 0 in self.hulls[0].equations
        return graph.implication(self.condition(), FALSE if is_empty else graph.conjunction(self._facts()))

    def _facts(self) -> Iterator[Id]:
        words, parent = self.words, self.parent
        for k, hull in enumerate(self.hulls):
            for row in self._own_equations(k):
                yield words.equation(tuple(row), hull.modulus)
        for k, weights in enumerate(words.bounded):
            if self.lows[k] > (parent.lows[k] if parent else -inf):
                yield words.bound(weights, 1, int(self.lows[k]))
            if self.highs[k] < (parent.highs[k] if parent else inf):
                yield words.bound(weights, -1, int(self.highs[k]))
