"""Decision diagrams, as nested `if` terms. They give a term with a few values one form, however it was computed."""

from functools import cache

from uhatsmt.checker.columns import J, Symbol
from uhatsmt.checker.terms import (
    FALSE,
    TRUE,
    And,
    If,
    Mod,
    Not,
    Positive,
    Product,
    Sort,
    Sum,
    Term,
    Zero,
    choice,
    constant_of,
    equal,
    number,
    rebuild,
    subterms,
    value_of,
)

_MAX_STEPS = 1500  # for one diagram
_MAX_MODULUS = 16


class TooLargeError(Exception):
    pass


def is_constant(term: Term) -> bool:
    return term in (TRUE, FALSE) or value_of(term) is not None


def _size(term: Term) -> int:
    """How many values a symbol or a small remainder has; 0 for any other term."""
    if isinstance(term, Symbol):
        return term.count
    return term.modulus if isinstance(term, Mod) and term.modulus <= _MAX_MODULUS else 0


class Diagrams:
    """A diagram branches on *tests*: symbols, remainders, and truth values that it does not look into."""

    def __init__(self) -> None:
        self.is_finite, self.first_test = cache(self._is_finite), cache(self._first_test)
        self.assuming = cache(self._assuming)
        self._diagrams: dict[Term, Term] = {}
        self._steps = 0

    def _is_finite(self, term: Term) -> bool:
        if term.sort is Sort.BOOL or _size(term):
            return True
        return isinstance(term, Sum | Product | If) and all(map(self.is_finite, term.args))

    def _first_test(self, term: Term) -> Term | None:
        """Those about the asking position come before those about J."""
        is_open = isinstance(term, Positive | Zero) and self.is_finite(term.args[0])
        if is_open or isinstance(term, Sum | Product | If | And | Not):
            tests = [test for arg in term.args if (test := self.first_test(arg)) is not None]
            return min(tests, key=lambda test: (J in test.free, test.serial), default=None)
        return term if term.sort is Sort.BOOL or _size(term) else None

    def _assuming(self, term: Term, test: Term, value: Term) -> Term:
        """No test of the term may come before this one."""
        if term is test:
            return value
        if self.first_test(term) is not test:
            return term
        return rebuild(term, [self.assuming(arg, test, value) for arg in term.args])

    @staticmethod
    def outcomes(test: Term) -> list[Term]:
        return [TRUE, FALSE] if test.sort is Sort.BOOL else [number(value) for value in range(_size(test))]

    @staticmethod
    def branching(test: Term, results: list[Term]) -> Term:
        """`results` are in the order of the outcomes."""
        if test.sort is Sort.BOOL:
            return choice(test, *results)
        chain = results[-1]
        for value, result in reversed(list(enumerate(results))):
            chain = chain if result is results[-1] else choice(equal(test, number(value)), result, chain)
        return chain

    def of(self, term: Term) -> Term:
        """The diagram of a finite term."""
        self._steps = 0
        try:
            return self._of(term)
        except RecursionError:
            raise TooLargeError from None

    def _of(self, term: Term) -> Term:
        if (test := self.first_test(term)) is None:
            return term
        if term not in self._diagrams:
            self._steps += 1
            if self._steps > _MAX_STEPS:
                raise TooLargeError
            results = [self._of(self.assuming(term, test, value)) for value in self.outcomes(test)]
            self._diagrams[term] = self.branching(test, results)
        return self._diagrams[term]

    def possible(self, term: Term) -> list[Term]:
        """The values of a finite term, the largest first."""
        diagram = self.of(term)
        if term.sort is Sort.BOOL:
            return [diagram] if is_constant(diagram) else [TRUE, FALSE]
        leaves = subterms([diagram], lambda part: part.args[1:])
        return sorted(filter(is_constant, leaves), key=lambda leaf: -constant_of(leaf))
