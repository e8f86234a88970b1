"""Irrational numbers.

A result that is known to be rational is an `mpq`, never a `Real`. Order comparisons are exact, or raise
`UndecidedError`. `==` never raises: it is true when equality is proved, so only `<` and `>` can prove a difference.
A dictionary or a sorted tuple may thus take one number for two; `numbers.ranks` does not.
"""

import operator
from collections.abc import Callable, Mapping, Sequence
from math import floor
from numbers import Rational
from typing import Any, TypeGuard

from flint import arb
from gmpy2 import mpq

from uhatsmt.errors import InputError
from uhatsmt.exact.numbers import ONE, ZERO, Number, size
from uhatsmt.exact.precision import working_at
from uhatsmt.exact.reals import algebraic, atoms, balls, elementary, signs, sums, text
from uhatsmt.exact.reals.atoms import AtomProduct, AtomSum, atoms_of

_SHALLOW = 8
_HASH_BITS = 40
_HASH_PRECISION = 1 << 12
_FUNCTIONS: dict[str, Callable[..., AtomSum]] = {
    "^": elementary.power,
    "sqrt": elementary.sqrt,
    "root": elementary.root,
    "exp": elementary.exp,
    "log": elementary.log,
    "sin": elementary.sin,
    "cos": elementary.cos,
    "pi": elementary.pi,
}


class Real:
    """Made by `real_value`, `polynomial_root` and arithmetic."""

    __slots__ = ("_enclosed", "_hash", "_loose", "_terms")

    def __init__(self, terms: AtomSum, loose: bool) -> None:
        self._terms, self._loose = terms, loose
        self._enclosed: Any = None
        self._hash: int | None = None

    @property
    def is_algebraic(self) -> bool:
        """Whether it is built from algebraic numbers alone."""
        return all(base.algebraic for base in atoms_of(self._terms))

    @property
    def bits(self) -> int:
        """The size of its largest rational coefficient."""
        return max(map(size, self._terms.values()))

    @property
    def digest(self) -> bytes:
        """Of how it is built. Different numbers have different digests, although their texts may be cut alike."""
        return atoms.digest(self._terms)

    def enclosure(self, precision: int) -> tuple[mpq, mpq]:
        """Rationals strictly below and above it, at most 2^-precision apart."""
        return balls.enclosure(self._terms, precision)

    def minimal_polynomial(self) -> tuple[int, ...] | None:
        """Coprime integers, low degree first, the last positive. None unless algebraic, and of a modest degree."""
        return algebraic.minimal_polynomial(self._terms)

    def __add__(self, other: "Number | int") -> Number:
        return self._plus(other, ONE)

    __radd__ = __add__

    def __sub__(self, other: "Number | int") -> Number:
        return self._plus(other, -ONE)

    def __rsub__(self, other: "Number | int") -> Number:
        return (-self)._plus(other, ONE)

    def __mul__(self, other: "Number | int") -> Number:
        if type(other) is Real:
            product = sums.multiply(sums.compact(self._terms), sums.compact(other._terms))
            return _number(product, True)
        if not _is_rational(other):
            return NotImplemented
        return Real(sums.scale(self._terms, mpq(other)), self._loose) if other else ZERO

    __rmul__ = __mul__

    def __truediv__(self, other: "Number | int") -> Number:
        if type(other) is Real:
            return self * (1 / other)
        if not _is_rational(other):
            return NotImplemented
        if not other:
            raise InputError("division by zero")
        return self * (1 / mpq(other))

    def __rtruediv__(self, other: "mpq | int") -> Number:
        return _number(elementary.inverse(self._terms), True) * mpq(other) if _is_rational(other) else NotImplemented

    def __pow__(self, exponent: "Number | int") -> Number:
        return real_value("^", self, exponent if isinstance(exponent, Real) else mpq(exponent))

    def __neg__(self) -> "Real":
        return Real(sums.scale(self._terms, -ONE), self._loose)

    def __abs__(self) -> "Real":
        return -self if self < 0 else self

    def __floor__(self) -> int:
        lower, upper = (end.numerator // end.denominator for end in self.enclosure(8))
        return int(upper if lower == upper or self >= upper else lower)

    def __ceil__(self) -> int:
        return -floor(-self)

    def __float__(self) -> float:
        return float(self.enclosure(64)[0])

    def __lt__(self, other: "Number | int") -> bool:
        return self._compare(other) < 0 if _is_exact(other) else NotImplemented

    def __le__(self, other: "Number | int") -> bool:
        return self._compare(other) <= 0 if _is_exact(other) else NotImplemented

    def __gt__(self, other: "Number | int") -> bool:
        return self._compare(other) > 0 if _is_exact(other) else NotImplemented

    def __ge__(self, other: "Number | int") -> bool:
        return self._compare(other) >= 0 if _is_exact(other) else NotImplemented

    def __eq__(self, other: object) -> bool:
        if type(other) is not Real:
            return False if _is_rational(other) else NotImplemented
        if self._terms == other._terms:
            return True
        if not (self._loose or other._loose) or not _ball(self).overlaps(_ball(other)):
            return False
        shallow = _is_shallow(self._terms) and _is_shallow(other._terms)
        return shallow and signs.is_zero(sums.add(self._terms, other._terms, -ONE))

    def __hash__(self) -> int:
        if self._hash is None:
            terms = self._terms
            self._hash = _hash_of_value(terms) if _is_shallow(terms) else hash(frozenset(terms.items()))
        return self._hash

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickled, atoms.flatten(self._terms)

    def __str__(self) -> str:
        return text.text(self._terms)

    def __repr__(self) -> str:
        return f"Real({text.shortened(self._terms)})"

    def _plus(self, other: Any, factor: mpq) -> Number:
        if type(other) is Real:
            return _number(sums.add(self._terms, other._terms, factor), self._loose or other._loose)
        if not _is_rational(other):
            return NotImplemented  # type: ignore[no-any-return]
        return Real(sums.add(self._terms, {atoms.UNIT: mpq(other)}, factor), self._loose) if other else self

    def _compare(self, other: Any) -> int:
        mine, theirs = _ball(self), _ball(other)
        if mine > theirs:
            return 1
        return -1 if mine < theirs else signs.sign(sums.add(self._terms, _terms(other), -ONE))


def real_value(function: str, *arguments: Number) -> Number:
    """`%`, `^`, `sqrt`, `root`, `exp`, `log`, `sin`, `cos`, or `pi` without arguments."""
    if function == "%":
        dividend, divisor = arguments
        return dividend - divisor * floor(dividend / divisor)
    return _number(_FUNCTIONS[function](*map(_terms, arguments)), True)


def polynomial_root(coefficients: Sequence[int], lower: mpq, upper: mpq) -> Number:
    """The one zero of an integer polynomial, low degree first, between the bounds. In radicals where that is easy."""
    polynomial, rank = algebraic.the_zero(coefficients, lower, upper)
    low, *middle, high = map(mpq, polynomial)
    if len(middle) == 1:
        return (real_value("sqrt", middle[0] ** 2 - 4 * high * low) * (2 * rank - 1) - middle[0]) / (2 * high)
    if not any(middle):
        degree = len(middle) + 1
        return real_value("root", -low / high, mpq(degree)) * (1 if degree % 2 else 2 * rank - 1)
    return Real(algebraic.zero_atom(polynomial, rank), True)


def components(value: Number) -> Mapping[AtomProduct, mpq]:
    """The number as a rational combination of 1 and products of atoms."""
    return _terms(value)


def member(monomial: AtomProduct) -> Real:
    """The value of a product of atoms among `components`."""
    return Real({monomial: ONE}, any(base.loose for base, _ in monomial))


def possibly_best(query: Sequence[Number], keys: Sequence[Sequence[Number]]) -> list[int]:
    """The keys whose product with the query may be the largest. Balls rule out the rest, far faster than sums can."""
    weights = list(map(_ball, query))
    scores = [sum(map(operator.mul, weights, map(_ball, key)), arb()) for key in keys]
    best = max(scores, key=arb.mid, default=arb())
    return [index for index, score in enumerate(scores) if not score < best]


def _ball(value: Number) -> Any:
    if not isinstance(value, Real):
        return arb(balls.to_flint(value))
    if value._enclosed is None:
        value._enclosed = balls.ball(value._terms)
    return value._enclosed


def _is_rational(value: object) -> TypeGuard[mpq]:
    return type(value) is mpq or isinstance(value, int | Rational)


def _is_exact(value: object) -> bool:
    """Any other operand, such as an `Enclosed`, is left to do the operation itself."""
    return type(value) is Real or _is_rational(value)


def _terms(value: Number) -> AtomSum:
    return value._terms if isinstance(value, Real) else atoms.constant(mpq(value))


def _number(terms: AtomSum, may_be_loose: bool) -> Number:
    loose = may_be_loose and any(base.loose for monomial in terms for base, _ in monomial)
    if loose:
        terms = signs.settled(terms)
    value = atoms.if_rational(terms)
    return Real(terms, loose) if value is None else value


def _unpickled(*flat: Any) -> Real:
    return Real(atoms.unflatten(*flat), True)


def _is_shallow(terms: AtomSum) -> bool:
    """Deep numbers are equal only if built alike: the steps of a converging iteration must not all be compared."""
    return all(base.depth <= _SHALLOW for base in atoms_of(terms))


def _hash_of_value(terms: AtomSum) -> int:
    """The cell of a fine logarithmic grid. Euler's constant shifts the grid off the numbers that people write."""
    for enclosed in balls.balls(terms, _HASH_PRECISION):
        with working_at(balls.FIRST_PRECISION):
            cell = (abs(enclosed).log() * (1 << _HASH_BITS) + arb.const_euler()).floor()
        if cell.is_exact() and cell.is_finite():
            return hash((int(cell.unique_fmpz()), enclosed > 0))
    return 0
