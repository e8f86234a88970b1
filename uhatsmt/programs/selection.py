"""Totals and divisions on exact numbers."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from itertools import accumulate, chain
from typing import TypeAlias, assert_never

from gmpy2 import mpq

from uhatsmt.exact import functions
from uhatsmt.exact.numbers import ZERO, Number
from uhatsmt.programs.nodes import Division, Signs
from uhatsmt.programs.unroll import Selection

Vector: TypeAlias = tuple[Number, ...]

_FEW_KEYS = 2  # trying each is quicker than sorting them
_MOST_SORTED = 3  # comparisons; each costs a factor of log n in time and memory


def divided(part: Division.Part, dividend: Number, divisor: Number) -> Number:
    if divisor == 0:
        return ZERO
    quotient = dividend / divisor
    assert isinstance(quotient, mpq)  # a RASP program has no irrational numbers
    match part:
        case Division.Part.QUOTIENT:
            return quotient
        case Division.Part.REMAINDER:
            return quotient % 1 * divisor
        case Division.Part.NEAREST:
            return functions.apply("round", quotient)
    assert_never(part)


def has_sign(key: Number, query: Number, signs: Signs) -> bool:
    return (key > query) - (key < query) in signs


def totals(selection: Selection[Number]) -> list[Number]:
    """Equalities sort the positions into classes. With k other comparisons, for a small k, this takes O(n logᵏ n)."""
    equalities = [k for k, signs in enumerate(selection.signs) if signs == (0,)]
    others = [k for k, signs in enumerate(selection.signs) if signs != (0,)]

    def split(vector: Vector) -> tuple[Vector, Vector]:
        return tuple([vector[k] for k in equalities]), tuple([vector[k] for k in others])

    classes: defaultdict[Vector, dict[Vector, Number]] = defaultdict(dict)
    for (same, rest), value in zip(map(split, selection.keys), selection.values, strict=True):
        if value != 0:
            classes[same][rest] = classes[same].get(rest, ZERO) + value
    signs = [selection.signs[k] for k in others]
    sums = {same: _summing(members, signs) for same, members in classes.items()}
    asked = {query: split(query) for query in selection.queries}
    found = {query: sums[same](rest) if same in sums else ZERO for query, (same, rest) in asked.items()}
    return [found[query] for query in selection.queries]


def _summing(values: Mapping[Vector, Number], signs: Sequence[Signs]) -> Callable[[Vector], Number]:
    """From a query to the total of the values whose keys it selects."""
    if len(values) <= _FEW_KEYS or len(signs) > _MOST_SORTED:
        return lambda query: sum((v for key, v in values.items() if all(map(has_sign, key, query, signs))), ZERO)
    groups: defaultdict[Number, list[tuple[Vector, Number]]] = defaultdict(list)
    for key, value in values.items():
        groups[key[0]].append((key[1:], value))
    firsts = sorted(groups)
    before = _prefix_summing([groups[first] for first in firsts], signs[1:])

    def total(query: Vector) -> Number:
        first, rest = query[0], query[1:]
        ends = [0, bisect_left(firsts, first), bisect_right(firsts, first), len(firsts)]  # below, at and above it
        return sum((before(ends[sign + 2], rest) - before(ends[sign + 1], rest) for sign in signs[0]), ZERO)

    return total


def _prefix_summing(
    groups: Sequence[Sequence[tuple[Vector, Number]]], signs: Sequence[Signs]
) -> Callable[[int, Vector], Number]:
    """From a number of groups and a query to the total of what it selects in those first groups."""
    if not signs:
        running = list(accumulate((value for ((_, value),) in groups), initial=ZERO))
        return lambda end, query: running[end]

    @cache
    def block(end: int) -> Callable[[Vector], Number]:
        """As in a Fenwick tree, its size is the lowest bit of its end."""
        merged: dict[Vector, Number] = {}
        for key, value in chain.from_iterable(groups[end & (end - 1) : end]):
            merged[key] = merged.get(key, ZERO) + value
        return _summing(merged, signs)

    def before(end: int, query: Vector) -> Number:
        total: Number = ZERO
        while end:
            total, end = total + block(end)(query), end & (end - 1)
        return total

    return before
