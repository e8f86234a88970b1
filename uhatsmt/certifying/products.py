"""A few laws of multiplication. The checker multiplies their instances out, so with them a lemma is linear."""

from collections.abc import Iterator

from gmpy2 import mpq

from uhatsmt.certifying.diagrams import Diagrams
from uhatsmt.certifying.lemmas import Lemma, Use
from uhatsmt.checker.columns import ZERO, Call
from uhatsmt.checker.terms import (
    Positive,
    Product,
    Sort,
    Term,
    Zero,
    all_of,
    equal,
    implies,
    number,
    parts,
    product,
    subterms,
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
