"""Certified enclosures of sums of atoms, in Arb's ball arithmetic. Each atom remembers its best one."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from flint import arb, fmpq, fmpz_poly
from gmpy2 import mpq

from uhatsmt.errors import UndecidedError
from uhatsmt.exact.numbers import ONE, size
from uhatsmt.exact.precision import working_at
from uhatsmt.exact.reals.atoms import UNIT, Atom, AtomProduct, AtomSum, cone

FIRST_PRECISION = 128
SPARE_PRECISION = 1 << 16  # bits spent beyond what the sizes at hand explain, before giving up
_MAX_ORDER = 1 << 22


def to_flint(value: mpq) -> Any:
    return fmpq(int(value.numerator), int(value.denominator))


def from_flint(value: Any) -> mpq:
    return mpq(int(value.p), int(value.q))


def ball(terms: AtomSum, precision: int = FIRST_PRECISION) -> Any:
    """May be wide, or even infinite, where the precision does not suffice."""
    with working_at(precision):
        if precision == FIRST_PRECISION:
            return sum([_first_product(monomial) * to_flint(c) for monomial, c in terms.items()], arb())
        _refine(terms, precision)
        return _sum(terms)


def balls(terms: AtomSum, last: int) -> Iterator[Any]:
    """Ever tighter enclosures, ending with one at a precision of at least `last`."""
    precision = FIRST_PRECISION
    yield ball(terms)
    while precision < last:
        precision *= 2
        yield ball(terms, precision)


def patience(terms: AtomSum) -> int:
    """The precision at which to give up on these terms."""
    return SPARE_PRECISION + 2 * max(map(size, terms.values()), default=0)


def magnitude(enclosed: Any) -> int:
    """A k such that all of a finite ball is below 2^k in absolute value."""
    mantissa, exponent = enclosed.abs_upper().man_exp()
    return int(mantissa.bit_length() + exponent)


def binary_order(terms: AtomSum) -> int:
    """About the binary logarithm of the absolute value; 0 for a number that cannot be told from zero."""
    clear = (enclosed for enclosed in balls(terms, patience(terms)) if enclosed.rel_accuracy_bits() > 1)
    return next(map(magnitude, clear), 0)


def ends(enclosed: Any, bits: int) -> tuple[mpq, mpq]:
    """Multiples of 2^-bits strictly below and above a finite ball."""

    def floor(exact: Any) -> int:
        mantissa, exponent = map(int, exact.man_exp())
        return mantissa << (exponent + bits) if exponent + bits >= 0 else mantissa >> -(exponent + bits)

    middle, radius = floor(enclosed.mid()), floor(enclosed.rad())
    return mpq(middle - radius - 1, 1 << bits), mpq(middle + radius + 2, 1 << bits)


def enclosure(terms: AtomSum, bits: int) -> tuple[mpq, mpq]:
    """Strict bounds at most 2^-bits apart; closer for a number that is seen to be small, so that they keep its sign."""
    scale = binary_order(terms)
    grid = bits + 3 + max(0, -scale)
    for enclosed in balls(terms, bits + max(0, scale) + patience(terms)) if abs(scale) <= _MAX_ORDER else ():
        if enclosed.is_finite() and (enclosed.is_exact() or magnitude(enclosed.rad()) <= -grid):
            return ends(enclosed, grid)
    raise UndecidedError(f"a real constant could not be enclosed to {bits} bits")


def real_zeros(polynomial: Any, precision: int) -> list[Any]:
    """Arb isolates every zero, gives the real ones no imaginary part, and lists those of one factor from the left."""
    with working_at(precision):
        return [zero.real for zero, _ in polynomial.complex_roots() if zero.imag.is_zero()]


@lru_cache(maxsize=1 << 14)
def _first_product(monomial: AtomProduct) -> Any:
    _refine({monomial: ONE}, FIRST_PRECISION)
    return _product(monomial)


def _refine(terms: AtomSum, precision: int) -> None:
    for base in cone(terms, lambda base: base.precision >= precision):
        base.ball, base.precision = _value(base, precision), precision


def _sum(terms: AtomSum) -> Any:
    return sum([_product(monomial) * to_flint(c) for monomial, c in terms.items()], arb())


def _product(monomial: AtomProduct) -> Any:
    result = arb(1)
    for base, exponent in monomial:
        result *= base.ball if exponent == ONE else base.ball ** to_flint(exponent)
    return result


def _value(base: Atom, precision: int) -> Any:
    match base.kind:
        case "pi":
            return arb.pi()
        case "turn":
            return arb.cos_pi_fmpq(to_flint(base.argument[UNIT]))
        case "zero":
            return real_zeros(fmpz_poly(list(base.polynomial)), precision)[base.rank]
        case "exp" | "log" | "sin" | "cos":
            return getattr(_sum(base.argument), base.kind)()
    return _sum(base.argument)
