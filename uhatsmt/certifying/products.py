"""A few laws of multiplication. The checker multiplies their instances out, so with them a lemma is linear."""

import itertools
from collections.abc import Iterator

from gmpy2 import mpq

from uhatsmt.certifying.diagrams import Diagrams
from uhatsmt.certifying.lemmas import Lemma, Use
from uhatsmt.checker.columns import ONE, ZERO, Call
from uhatsmt.checker.terms import (
    Positive,
    Product,
    Sort,
    Term,
    Zero,
    all_of,
    equal,
    factors,
    implies,
    linear,
    number,
    parts,
    product,
    subterms,
    value_of,
    variable,
)

_A, _B, _C, _D = (variable(name, Sort.REAL) for name in "abcd")
_SAME_SIGN, _OPPOSITE = ((_A > 0) & (_B > 0)) | ((_A < 0) & (_B < 0)), ((_A > 0) & (_B < 0)) | ((_A < 0) & (_B > 0))
_SIGN = Lemma("sign of a product", all_of([equal(_A * _B > ZERO, _SAME_SIGN), equal(_A * _B < ZERO, _OPPOSITE)]), [])
_VANISHING = Lemma("multiple of zero", implies(equal(_A, ZERO), equal(_A * _B, ZERO)), [Use(_SIGN)])
_EQUAL = Lemma("equal factors", implies(equal(_A, _C) & equal(_B, _D), equal(_A * _B, _C * _D)), [])
_WITHIN = all_of([_A <= _C, -_A <= _C, _B <= _D, -_B <= _D])
_SIGNS = [_SIGN.at({_A: _C + _A * s, _B: _D + _B * t}) for s in (1, -1) for t in (1, -1)]
_BOUNDED = Lemma("bounded factors", implies(_WITHIN, (_A * _B <= _C * _D) & (-_A * _B <= _C * _D)), _SIGNS)
_ARE_INVERSES = all_of([equal(_A * _C, ONE), equal(_B * _D, ONE), _C >= 1, _D >= 1])
_IN_ORDER = all_of([_A > 0, _A <= 1, _B > 0, _B <= 1, equal(_A > _B, _C < _D), equal(_A < _B, _C > _D)])
_PAIRS = [(_A, _C), (_B, _D), (_A, _C - 1), (_B, _D - 1), (_A, _C - _D), (_A - _B, _D)]
_INVERSES = Lemma("inverses", implies(_ARE_INVERSES, _IN_ORDER), [_SIGN.at({_A: a, _B: b}) for a, b in _PAIRS])


def over(term: Term, atom: Term) -> tuple[Term, Term]:
    """a and b, where the term is a times the atom plus b, and b does not have the atom as a factor."""
    pairs = []
    for monomial, weight in parts(term)[1]:
        if atom in (others := list(factors(monomial))):
            others.remove(atom)
            pairs.append((product(*others), weight))
    return linear(pairs), term - linear(pairs) * atom


def exact_quotient(dividend: Term, divisor: Term) -> Term | None:
    """Of a polynomial and a linear term."""
    leading, weight = list(parts(divisor)[1])[-1]
    result = ZERO
    while (part := over(dividend, leading)[0] * (1 / weight)) is not ZERO:
        result, dividend = result + part, dividend - part * divisor
    return result if dividend is ZERO else None


def as_square(polynomial: Term) -> tuple[mpq, Term, mpq] | None:
    """w, r and c, if it is w·r² + c."""
    for monomial, weight in parts(polynomial)[1]:
        if isinstance(monomial, Product) and monomial.args == (atom := monomial.args[0],) * 2:
            root = atom + over(polynomial * (1 / weight) - monomial, atom)[0] * mpq(1, 2)
            constant = value_of(polynomial - root * root * weight)
            return None if constant is None else (weight, root, constant)
    return None


def of_factors(polynomial: Term, term: Term) -> Iterator[Use]:
    """Its sign, by each factor that is linear and that the term compares with 0 or 1."""
    operands = [test.args[0] for test in subterms([term]) if isinstance(test, Positive | Zero)]
    for factor in dict.fromkeys(operand - end for operand in operands for end in (0, 1)):
        is_linear = not any(isinstance(monomial, Product) for monomial, _ in parts(factor)[1])
        if is_linear and (rest := exact_quotient(polynomial, factor)) is not None and value_of(rest) is None:
            yield sign(factor, rest)


def of_inverses(first: Term, second: Term) -> Use:
    """Of two quotients of 1 and a number that is at least 1, that with the larger divisor is the smaller."""
    return _INVERSES.at({_A: first, _B: second, _C: first.args[1], _D: second.args[1]})


def bounded(left: Term, right: Term, left_radius: mpq, right_radius: mpq) -> Use:
    return _BOUNDED.at({_A: left, _B: right, _C: number(left_radius), _D: number(right_radius)})


def sign(left: Term, right: Term) -> Use:
    return _SIGN.at({_A: left, _B: right})


def multiple(difference: Term, factor: Term) -> Use:
    """Where the difference is 0, so is its product with the factor. This is quicker to check with than `sign`."""
    return _VANISHING.at({_A: difference, _B: factor})


def equal_factors(old: list[Term], new: list[Term]) -> Iterator[Use]:
    """Shows that two products are equal where their factors are."""
    for k in range(1, len(old)):
        if old[: k + 1] != new[: k + 1]:
            yield _EQUAL.at({_A: product(*old[:k]), _B: old[k], _C: product(*new[:k]), _D: new[k]})


def laws_of(monomial: Term) -> list[Use]:
    """Its sign, and that of the square of the difference of its factors."""
    a, b = monomial.args[0], product(*monomial.args[1:])
    shifts = [(1, 0), (0, 1), (1, 1)] if monomial.sort is Sort.INT else []
    return [sign(a, b), sign(a - b, a - b), *(sign(a - k, b - m) for k, m in shifts)]


def laws_between(first: Term, second: Term) -> list[Use]:
    """How two products compare, if they have a factor in common or are squares."""
    laws = []
    for (a, b), (c, d) in itertools.product(_halves(first), _halves(second)):
        if a is c:
            laws += [sign(a, b - d + gap) for gap in ((0, 1, -1) if (b - d).sort is Sort.INT else (0,))]
        if a is b and c is d:
            laws += [sign(a - c, a + c), sign(a - c, a - c)]
    return laws


def _halves(monomial: Term) -> list[tuple[Term, Term]]:
    """Each factor, with the product of the rest."""
    args = monomial.args
    return list({each: product(*args[:k], *args[k + 1 :]) for k, each in enumerate(args)}.items())


def by_values(term: Term, diagrams: Diagrams) -> Iterator[Use]:
    """What each product in the term is, for each value of its factors that have only a few."""
    for part in subterms([term]):
        if isinstance(part, Product):
            rest = list(part.args)
            for factor in filter(diagrams.is_finite, part.args[: len(rest)]):
                rest.remove(factor)
                for value in diagrams.possible(factor) if rest else ():
                    yield from equal_factors([factor, product(*rest)], [value, product(*rest)])


def of_quotients(term: Term) -> Iterator[Use]:
    """Clears the denominator from each comparison in the term that has a quotient, such as an average."""
    for part in subterms([term]):
        if isinstance(part, Positive | Zero):
            for atom, _ in parts(part.args[0])[1]:
                if isinstance(atom, Call) and atom.function == "/":
                    yield from (sign(part.args[0], atom.args[1]), sign(atom, atom.args[1]))
