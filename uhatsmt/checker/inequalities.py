"""Finds linear inequalities that contradict each other, by the elimination of Fourier and Motzkin.

It only ever adds positive multiples of two inequalities, and rounds a sum of integers. It notes which of the given ones
went into each sum. So where a sum says something false about numerals alone, those cannot all hold.
Finding none proves nothing.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import product
from math import ceil, floor
from typing import NamedTuple

from gmpy2 import mpq

from uhatsmt.checker.terms import Sort, Term
from uhatsmt.exact.numbers import coprime


class Inequality(NamedTuple):
    """The weighted sum of the monomials is at least `bound`, or above it if this is strict. No weight is 0."""

    weights: Mapping[Term, mpq]
    bound: mpq
    is_strict: bool
    reasons: frozenset[int]  # it holds wherever all these literals do


class Elimination:
    def __init__(self, steps: int) -> None:
        """Elimination can take exponential time, so all calls together handle only so many inequalities."""
        self._steps = steps

    def contradictions(self, given: Sequence[Inequality]) -> Iterator[frozenset[int]]:
        """Sets of literals that cannot all hold."""
        # Reals go first, so that what is left can be rounded, and then rare monomials, as they give the fewest sums.
        # An inequality waits at the first one that it has.
        counts = Counter(monomial for each in given for monomial in each.weights)
        order = sorted(counts, key=lambda monomial: (monomial.sort is Sort.INT, counts[monomial]))
        waiting = {monomial: list[Inequality]() for monomial in order}
        rank = {monomial: place for place, monomial in enumerate(waiting)}
        for each in given:
            waiting[min(each.weights, key=rank.__getitem__)].append(each)
        self._steps -= len(given)
        for monomial, inequalities in waiting.items():
            below = [each for each in inequalities if each.weights[monomial] > 0]
            above = [each for each in inequalities if each.weights[monomial] < 0]
            for lower, upper in _pairs(_strongest(below), _strongest(above)) if below and above else ():
                self._steps -= 1
                if self._steps < 0:
                    return
                total = _without(monomial, lower, upper)
                if total.weights:
                    waiting[min(total.weights, key=rank.__getitem__)].append(_rounded(total))
                elif total.bound > 0 or (total.bound == 0 and total.is_strict):
                    yield total.reasons


def _pairs(below: Sequence[Inequality], above: Sequence[Inequality]) -> Iterable[tuple[Inequality, Inequality]]:
    """If two of them make an equation, it is enough to put that into the others."""
    opposite = {frozenset((monomial, -weight) for monomial, weight in each.weights.items()): each for each in above}
    for lower in sorted(below, key=lambda each: len(each.weights)):
        if (upper := opposite.get(frozenset(lower.weights.items()))) and lower.bound + upper.bound >= 0:
            return [*product([lower], above), *product(below, [upper])]
    return product(below, above)


def _strongest(inequalities: Sequence[Inequality]) -> list[Inequality]:
    """One of those that have the same weights. Of equally strong ones, that with the fewest reasons."""
    ordered = sorted(inequalities, key=lambda each: (each.bound, each.is_strict, -len(each.reasons)))
    return list({frozenset(each.weights.items()): each for each in ordered}.values())


def _rounded(inequality: Inequality) -> Inequality:
    """Integers with whole weights have a whole sum, so its bound can be raised to a whole number."""
    weights, bound, is_strict, reasons = inequality
    if any(monomial.sort is not Sort.INT for monomial in weights):
        return inequality
    factor = abs(coprime(given := list(weights.values()))[0] / given[0])
    least = floor(bound * factor) + 1 if is_strict else ceil(bound * factor)
    return Inequality({monomial: weight * factor for monomial, weight in weights.items()}, mpq(least), False, reasons)


def _without(monomial: Term, lower: Inequality, upper: Inequality) -> Inequality:
    """The monomial has a positive weight in the first and a negative one in the second, so the factor is positive."""
    factor = -lower.weights[monomial] / upper.weights[monomial]
    weights = dict(lower.weights)
    for other, weight in upper.weights.items():
        weights[other] = weights.get(other, 0) + factor * weight
    return Inequality(
        {other: weight for other, weight in weights.items() if weight},
        lower.bound + factor * upper.bound,
        lower.is_strict or upper.is_strict,
        lower.reasons | upper.reasons,
    )
