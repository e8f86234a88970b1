"""Between algebraic numbers and their minimal polynomials.

Multiplication by a number is a linear map on the finitely many monomials that its powers reach. The number is a zero
of that map's minimal polynomial, and balls pick the factor. The cost is cubic in the number of those monomials.
"""

from collections.abc import Sequence
from typing import Any

from flint import arb, fmpq_mat, fmpz_poly
from gmpy2 import mpq

from uhatsmt.errors import InputError
from uhatsmt.exact.numbers import ONE
from uhatsmt.exact.precision import working_at
from uhatsmt.exact.reals.atoms import UNIT, AtomSum, atom, atoms_of, constant, single
from uhatsmt.exact.reals.balls import FIRST_PRECISION, ball, patience, real_zeros, to_flint
from uhatsmt.exact.reals.sums import add, multiply, scale

MAX_ROOT_DEGREE = 256


def minimal_polynomial(terms: AtomSum, limit: int = MAX_ROOT_DEGREE) -> tuple[int, ...] | None:
    """Low degree first. None unless the number is algebraic and its powers reach at most `limit` monomials."""
    if not all(base.algebraic and base.kind != "held" for base in atoms_of(terms)):
        return None
    monomials, places, images = [UNIT], {UNIT: 0}, []
    for monomial in monomials:
        images.append(image := multiply(terms, {monomial: ONE}))
        for reached in image:
            if places.setdefault(reached, len(monomials)) == len(monomials):
                monomials.append(reached)
        if len(monomials) > limit:
            return None
    matrix = fmpq_mat(len(monomials), len(monomials))
    for row, image in enumerate(images):
        for monomial, c in image.items():
            matrix[row, places[monomial]] = to_flint(c)
    return _vanishing([factor for factor, _ in matrix.charpoly().numer().factor()[1]], terms)


def inverse_by_polynomial(terms: AtomSum, polynomial: Sequence[int]) -> AtomSum:
    total: AtomSum = {}
    for coefficient in reversed(polynomial[1:]):
        total = add(multiply(total, terms), constant(mpq(coefficient)))
    return scale(total, mpq(-1, polynomial[0]))


def isolates(polynomial: Sequence[int], lower: mpq, upper: mpq) -> bool:
    """Whether an irreducible polynomial has exactly one zero between the bounds."""
    return len(_ranks(fmpz_poly(list(polynomial)), lower, upper)) == 1


def the_zero(coefficients: Sequence[int], lower: mpq, upper: mpq) -> tuple[tuple[int, ...], int]:
    """The irreducible factor that has the one zero between the bounds, and that zero's rank among its real ones."""
    factors = [factor for factor, _ in fmpz_poly(list(map(int, coefficients))).factor()[1]]
    found = [(factor, rank) for factor in factors for rank in _ranks(factor, lower, upper)]
    if len(found) != 1:
        raise InputError(f"the polynomial has {len(found)} isolated zeros from {lower} to {upper}, not one")
    return tuple(map(int, found[0][0].coeffs())), found[0][1]


def zero_atom(polynomial: tuple[int, ...], rank: int) -> AtomSum:
    return single(atom("zero", {}, polynomial, rank))


def _ranks(factor: Any, lower: mpq, upper: mpq) -> list[int]:
    if factor.degree() == 1:
        return [0] if lower <= mpq(-int(factor[0]), int(factor[1])) <= upper else []
    precision = FIRST_PRECISION
    while True:  # no zero is rational, so each comes apart from both bounds
        zeros = real_zeros(factor, precision)
        with working_at(precision):
            left, right = arb(to_flint(lower)), arb(to_flint(upper))
        if not any(zero.overlaps(left) or zero.overlaps(right) for zero in zeros):
            return [rank for rank, zero in enumerate(zeros) if left < zero < right]
        precision *= 2


def _vanishing(factors: list[Any], terms: AtomSum) -> tuple[int, ...] | None:
    precision = FIRST_PRECISION
    while len(factors) > 1 and precision <= patience(terms):
        enclosed = ball(terms, precision)
        with working_at(precision):
            factors = [factor for factor in factors if factor(enclosed).contains(0)]
        precision *= 2
    return tuple(map(int, factors[0].coeffs())) if len(factors) == 1 else None
