"""Totals and divisions on exact numbers."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from itertools import accumulate
from typing import TypeAlias, assert_never

from gmpy2 import mpq

from uhatsmt.exact import functions
from uhatsmt.exact.numbers import ZERO, Number
from uhatsmt.programs.nodes import Division, Signs
from uhatsmt.programs.unroll import Selection

Vector: TypeAlias = tuple[Number, ...]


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
    """Equalities sort the positions into classes. So with one other comparison at most, this takes O(n log n)."""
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
    if len(signs) != 1 or len(values) == 1:
        return lambda query: sum((v for key, v in values.items() if all(map(has_sign, key, query, signs))), ZERO)
    keys = sorted(values)
    running = list(accumulate(map(values.__getitem__, keys), initial=ZERO))

    def total(query: Vector) -> Number:
        ends = [0, bisect_left(keys, query), bisect_right(keys, query), len(keys)]  # of the keys below, at and above it
        return sum((running[ends[sign + 2]] - running[ends[sign + 1]] for sign in signs[0]), ZERO)

    return total
