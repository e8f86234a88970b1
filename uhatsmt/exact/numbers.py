"""The number types. A rational is always an `mpq`; `Real` is for the irrational ones, and is loaded only for them."""

from typing import TYPE_CHECKING, TypeAlias

from gmpy2 import mpq

if TYPE_CHECKING:
    from uhatsmt.exact.reals import Real

Number: TypeAlias = "mpq | Real"

ZERO, ONE = mpq(0), mpq(1)


def size(value: mpq) -> int:
    """The paper's size of a rational: a sign bit, and the bits of numerator and denominator."""
    return 1 + value.numerator.bit_length() + value.denominator.bit_length()
