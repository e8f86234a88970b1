"""Sparse polynomials with exact coefficients, as plain tuples that are equal when the polynomials are."""

from collections.abc import Iterable, Mapping, Sequence
from math import prod
from typing import TypeAlias

from gmpy2 import mpq

from uhatsmt.exact import functions
from uhatsmt.exact.numbers import ONE, ZERO, Number, common_step
from uhatsmt.programs.graph import table_entry

Monomial: TypeAlias = tuple[int, ...]  # the variables to multiply, ascending and with repeats; () is 1
Polynomial: TypeAlias = tuple[tuple[Monomial, Number], ...]  # by ascending monomial, with no zero coefficient


def constant(value: Number) -> Polynomial:
    return (((), value),) if value != 0 else ()


def variable(index: int) -> Polynomial:
    return (((index,), ONE),)


def letters(length: int, dimension: int) -> list[list[Polynomial]]:
    """A column of variables for each coordinate. They are numbered letter by letter."""
    return [[variable(p * dimension + c) for p in range(length)] for c in range(dimension)]


def collect(terms: Iterable[tuple[Monomial, Number]]) -> Polynomial:
    total: dict[Monomial, Number] = {}
    for monomial, c in terms:
        total[monomial] = total[monomial] + c if monomial in total else c
    return tuple(sorted([term for term in total.items() if term[1] != 0]))


def combination(parts: Iterable[tuple[Polynomial, Number]], offset: Number = ZERO) -> Polynomial:
    return collect([((), offset), *[(monomial, c * factor) for part, factor in parts for monomial, c in part]])


def negated(polynomial: Polynomial) -> Polynomial:
    return tuple([(monomial, -c) for monomial, c in polynomial])


def difference(left: Polynomial, right: Polynomial) -> Polynomial:
    return collect(left + negated(right))


def dot(left: Iterable[Polynomial], right: Iterable[Polynomial]) -> Polynomial:
    return collect(
        (tuple(sorted(m + n)) if m and n else m or n, a * b)
        for first, second in zip(left, right, strict=True)
        for m, a in first
        for n, b in second
    )


def substituted(polynomial: Polynomial, images: Mapping[int, Polynomial]) -> Polynomial:
    terms = []
    for monomial, c in polynomial:
        if images.keys().isdisjoint(monomial):
            terms.append((monomial, c))
        elif len(monomial) == 1:
            terms += [(inner, c * factor) for inner, factor in images[monomial[0]]]
        else:
            image: Polynomial = ((tuple([index for index in monomial if index not in images]), c),)
            for index in monomial:
                if index in images:
                    image = dot([image], [images[index]])
            terms += image
    return collect(terms)


def split_constant(polynomial: Polynomial) -> tuple[Number, Polynomial]:
    """The constant term, and the others."""
    return (polynomial[0][1], polynomial[1:]) if polynomial and not polynomial[0][0] else (ZERO, polynomial)


def degree(polynomial: Polynomial) -> int:
    return max((len(monomial) for monomial, _ in polynomial), default=0)


def is_rational(polynomial: Polynomial) -> bool:
    return all(type(c) is mpq for _, c in polynomial)


def content(polynomial: Polynomial) -> mpq:
    """The positive number that leaves coprime integers when it is divided out. It is 1 with irrational coefficients."""
    values = [c for _, c in polynomial if type(c) is mpq]
    return common_step(values) if values and len(values) == len(polynomial) else ONE


def primitive(polynomial: Polynomial) -> Polynomial:
    scale = content(polynomial)
    return polynomial if scale == 1 else tuple([(monomial, c / scale) for monomial, c in polynomial])


def value_at(polynomial: Polynomial, point: Sequence[Number]) -> Number:
    return sum([prod([point[index] for index in monomial], start=c) for monomial, c in polynomial], ZERO)


class Arithmetic:
    """The part of an algebra of polynomials that needs no cases."""

    constant = staticmethod(constant)

    def combine(self, terms: Sequence[tuple[Sequence[Polynomial], mpq]], offset: mpq) -> list[Polynomial]:
        columns, factors = zip(*terms, strict=True)
        return [combination(zip(row, factors, strict=True), offset) for row in zip(*columns, strict=True)]

    def call(self, function: str, *arguments: Polynomial) -> Polynomial:
        return constant(functions.apply(function, *[split_constant(argument)[0] for argument in arguments]))

    def lookup(self, table: tuple[Number, ...], index: Polynomial) -> Polynomial:
        return constant(table_entry(table, split_constant(index)[0]))
