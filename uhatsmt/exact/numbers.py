"""The number types. A rational is always an `mpq`; `Real` is for the irrational ones, and is loaded only for them."""

import operator
from collections.abc import Collection, Sequence
from itertools import pairwise, starmap
from math import gcd
from typing import TYPE_CHECKING, TypeAlias

import gmpy2
from gmpy2 import mpq

if TYPE_CHECKING:
    from uhatsmt.exact.reals.real import Real

Number: TypeAlias = "mpq | Real"

ZERO, ONE = mpq(0), mpq(1)
MAX_BITS = 1 << 20  # of a power that depends on the position, such as 4^i
MAX_LISTED_SIZE = 9  # up to this size, the rationals are few enough to list


def size(value: mpq) -> int:
    """The paper's size of a rational: a sign bit, and the bits of numerator and denominator."""
    return 1 + value.numerator.bit_length() + value.denominator.bit_length()


def ranks(values: Sequence[Number]) -> list[int]:
    """For each value, how many different values lie below it.

    Equal irrationals need not be `==`. So where ties matter, a rank must stand for a number as a key or in a tuple.
    """
    found = [0] * len(values)
    for lower, upper in pairwise(sorted(range(len(values)), key=values.__getitem__)):
        found[upper] = found[lower] + (values[lower] < values[upper])
    return found


def relu(value: Number) -> Number:
    return value if value > 0 else ZERO


def common_step(values: Collection[mpq]) -> mpq:
    """The largest number of which they are all whole multiples, or 0 if they all are 0."""
    return mpq(gmpy2.gcd(*[q.numerator for q in values]), gmpy2.lcm(*[q.denominator for q in values]))


def common_denominator(values: Sequence[mpq]) -> tuple[list[int], int]:
    """The values times their least common denominator, and that denominator, as Python's own integers."""
    scale = gmpy2.lcm(*{value.denominator for value in values})
    whole = values if scale == 1 else [value * scale for value in values]
    return [int(value.numerator) for value in whole], int(scale)


def coprime(values: Sequence[mpq]) -> list[int]:
    """The positive multiple of the values that is whole and has no common factor."""
    whole = common_denominator(values)[0]
    unit = gcd(*whole) or 1
    return [value // unit for value in whole]


def dot(left: Sequence[mpq], right: Sequence[mpq] | Sequence[int]) -> mpq:
    return sum(starmap(operator.mul, zip(left, right, strict=True)), ZERO)
