"""Bounds over a box, with a lemma for each value: it differs by so much at most from a linear form in the letters.

A ReLU whose sign is known, and a head whose winner is, cost no precision. The solver splits what stays open.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import reduce
from itertools import product as combinations
from math import ceil, floor
from typing import Any, NamedTuple

from gmpy2 import mpq

from uhatsmt.certifying import products
from uhatsmt.certifying.confirming import sufficient
from uhatsmt.certifying.forms import relu_operand
from uhatsmt.certifying.lemmas import Axiom, Instance, Lemma, Use, definition
from uhatsmt.certifying.z3_terms import Effort
from uhatsmt.checker.columns import Best, Call, Column, Irrational, J, N, column, letter
from uhatsmt.checker.statement import Statement
from uhatsmt.checker.terms import (
    TRUE,
    And,
    Application,
    If,
    Not,
    Positive,
    Product,
    Sort,
    Sum,
    Term,
    Zero,
    all_of,
    any_of,
    constant_of,
    equal,
    implies,
    linear,
    number,
    parts,
    product,
    rebuild,
    substitute,
)
from uhatsmt.exact import functions

_GRID = 1 << 32  # numbers with larger denominators are rounded to this


class Bound(NamedTuple):
    """A value, less `form`, is between `low` and `high`."""

    form: Term
    low: mpq
    high: mpq


class _UnboundedError(Exception):
    pass


def _exactly(form: Term) -> Bound:
    return Bound(form, mpq(0), mpq(0))


def _sum(pairs: list[tuple[Bound, mpq]], constant: mpq | int = 0) -> Bound:
    ends = [sorted((bound.low * weight, bound.high * weight)) for bound, weight in pairs]
    form = linear([(bound.form, weight) for bound, weight in pairs], constant)
    return Bound(form, sum((low for low, _ in ends), mpq(0)), sum((high for _, high in ends), mpq(0)))


def _rounded(value: mpq, rounding: Callable[[Any], Any] = round) -> mpq:
    return value if value.denominator <= _GRID else mpq(rounding(value * _GRID), _GRID)


class _Bounds:
    def __init__(self, statement: Statement, length: int) -> None:
        self.length = length
        self.limits = {
            rebuild(letter(name), [number(position)]): limits
            for name, entries in zip(statement.signature.inputs, statement.box, strict=True)
            for position, limits in enumerate(entries, 1)
        }
        inside = [(entry >= low) & (entry <= high) for entry, (low, high) in self.limits.items()]
        self.given = column(facts := all_of([equal(N, number(length)), *inside]))
        self.box = Use(Lemma("box", implies(self.given, facts), [Axiom(self.given)]))
        self.known: dict[Term, Bound | bool | list[int] | None] = {}  # of applications to numerals
        self.lemmas: dict[Term, Use] = {}
        self.axioms: list[Instance] = []  # all that the lemmas rest on
        self.used: list[Instance] = []  # by the lemma that is being made

    def range(self, bound: Bound) -> tuple[mpq, mpq]:
        constant, monomials = parts(bound.form)
        low, high = bound.low + constant, bound.high + constant
        for entry, weight in monomials:
            least, most = self.limits[entry][:: 1 if weight > 0 else -1]
            low, high = low + weight * least, high + weight * most
        return low, high

    def _about(self, bound: Bound, form: Term) -> Bound:
        return Bound(form, *self.range(bound._replace(form=bound.form - form)))

    def _hull(self, bounds: list[Bound]) -> Bound:
        form = linear((bound.form, mpq(1, len(bounds))) for bound in bounds)
        alike = [self._about(bound, form) for bound in bounds]
        return Bound(form, min(bound.low for bound in alike), max(bound.high for bound in alike))

    def truth(self, term: Term) -> bool | None:
        with suppress(_UnboundedError):
            match term:
                case Not():
                    return None if (inner := self.truth(term.args[0])) is None else not inner
                case And():
                    values = [self.truth(arg) for arg in term.args]
                    return False if False in values else None if None in values else True
                case If():
                    values = [self.truth(branch) for branch in self._branches(term)]
                case Positive() | Zero():
                    low, high = self.range(self.number(term.args[0]))
                    if isinstance(term, Positive):
                        return True if low > 0 else False if high <= 0 else None
                    return True if low == high == 0 else None if low <= 0 <= high else False
                case _:
                    values = [value if isinstance(value, bool) else None for value in self._applied(term)]
            return values[0] if len(set(values)) == 1 else None
        return None

    def _branches(self, term: Term) -> tuple[Term, ...]:
        return term.args[1:] if (test := self.truth(term.args[0])) is None else (term.args[1 if test else 2],)

    def number(self, term: Term) -> Bound:
        if term in self.limits or term is N:
            return _exactly(number(self.length) if term is N else term)
        if isinstance(term, Sum):
            return _sum([(self.number(atom), weight) for atom, weight in parts(term)[1]], term.constant)
        if isinstance(term, Product):
            return reduce(self._product, [(factor, self.number(factor)) for factor in term.args])[1]
        if (operand := relu_operand(term)) is not None:
            low, high = self.range(inner := self.number(operand))
            if low >= 0 or high <= 0:
                return inner if low >= 0 else _exactly(number(0))
            slope = mpq(round(256 * high / (high - low)), 256)
            line = _sum([(inner, slope)])
            return line._replace(high=line.high + max(-slope * low, (1 - slope) * high))
        if isinstance(term, If):
            return self._hull([self.number(branch) for branch in self._branches(term)])
        bounds = []
        for value in self._applied(term):
            if not isinstance(value, Bound | list):
                raise _UnboundedError
            bounds += [value] if isinstance(value, Bound) else [_exactly(number(position)) for position in value]
        return self._hull(bounds)

    def _product(self, first: tuple[Term, Bound], second: tuple[Term, Bound]) -> tuple[Term, Bound]:
        """Its tangent at the middle, and the product of the two radii."""
        (a, left), (b, right) = first, second
        (a0, r), (b0, s) = ((((low + high) / 2), (high - low) / 2) for low, high in map(self.range, (left, right)))
        self.used.append(products.bounded(a - a0, b - b0, r, s))
        tangent = _sum([(left, b0), (right, a0)], -a0 * b0)
        return product(a, b), Bound(tangent.form, tangent.low - r * s, tangent.high + r * s)

    def _applied(self, term: Term) -> Iterator[Bound | bool | list[int] | None]:
        """What is known for each value that its arguments may have."""
        if not isinstance(term, Application):
            raise _UnboundedError
        for args in combinations(*map(self._values, term.args)):
            if (ground := rebuild(term, args)) in self.limits:
                yield _exactly(ground)
                continue
            if ground not in self.known:
                self._learn(ground)
            self.used += [self.lemmas[ground]] if ground in self.lemmas else []
            yield self.known[ground]

    def _values(self, argument: Term) -> list[Term]:
        if isinstance(argument, Best):
            known = list(self._applied(argument))
            if all(isinstance(positions, list) for positions in known):
                return [
                    number(position) for positions in known if isinstance(positions, list) for position in positions
                ]
        low, high = self.range(self.number(argument))
        if low != high:
            raise _UnboundedError
        return [number(low)]

    def _learn(self, application: Term) -> None:
        outer, self.used = self.used, [self.box]
        self.known[application] = None
        with suppress(_UnboundedError):
            self.known[application], claim = (
                self._winners(application) if isinstance(application, Best) else self._value(application)
            )
            self.lemmas[application] = Use(Lemma("bound", implies(self.given, claim), self.used))
        self.axioms += self.used
        self.used = outer

    def _value(self, application: Term) -> tuple[Bound | bool, Term]:
        if not isinstance(application, Column | Call | Irrational):
            raise _UnboundedError
        self.used.append(Axiom(application))
        if isinstance(application, Irrational):
            bound = Bound(number(0), application.low, application.high)
        elif isinstance(application, Call):
            value = functions.apply(application.function, *map(constant_of, application.args))
            bound = Bound(number(0), *((value, value) if isinstance(value, mpq) else value.enclosure(64)))
        elif (body := substitute(application.body, application.arguments)).sort is not Sort.BOOL:
            bound = self.number(body)
        elif (truth := self.truth(body)) is None:
            raise _UnboundedError
        else:
            return truth, application if truth else ~application
        constant, monomials = parts(bound.form)
        form, low, high = self._about(
            bound, linear([(x, _rounded(weight)) for x, weight in monomials], _rounded(constant))
        )
        bound = Bound(form, _rounded(low, floor), _rounded(high, ceil))
        return bound, (application - form >= bound.low) & (application - form <= bound.high)

    def _winners(self, head: Best) -> tuple[list[int], Term]:
        """The positions that a favourite does not surely beat."""
        low, high, among, score = (substitute(part, head.arguments) for part in definition(head))
        first, last = (int(constant_of(self._values(end)[0])) for end in (low, high))
        if among is not TRUE or first > last:
            raise _UnboundedError
        order = range(first, last + 1)[:: 1 if head.leftmost else -1]
        scores = {j: self.number(substitute(score, {J: number(j)})) for j in order}
        favourite = max(order, key=lambda j: sum(self.range(scores[j])))
        leads = {j: self.range(_sum([(scores[favourite], mpq(1)), (scores[j], mpq(-1))]))[0] for j in order}
        rivals = [j for j in order if leads[j] < 0 or (leads[j] == 0 and order.index(j) <= order.index(favourite))]
        self.used.append(Axiom(head, number(favourite)))
        self.axioms += [Axiom(head, number(j)) for j in rivals]
        return rivals, any_of(equal(head, number(j)) for j in rivals)


def by_bounds(claim: Term, statement: Statement, effort: Effort) -> Lemma | None:
    """For a statement about a box, at its one length."""
    bounds = _Bounds(statement, len(statement.box[0]))
    bounds.used = [Axiom(bounds.given)]
    if bounds.truth(claim):
        return Lemma("theorem", claim, bounds.used)
    with suppress(TimeoutError):
        needed = sufficient(list(dict.fromkeys([*bounds.used, *bounds.axioms, *bounds.lemmas.values()])), claim, effort)
        return None if needed is None else Lemma("theorem", claim, needed)
    return None
