"""Attention scores in canonical form: a change of basis, a shift or a positive scale leaves the form as it is."""

from collections.abc import Sequence
from typing import TypeAlias

from gmpy2 import mpq

from uhatsmt.exact.numbers import ONE
from uhatsmt.programs.graph import NOUGHT
from uhatsmt.programs.nodes import Id
from uhatsmt.rewriting.marker import Parts
from uhatsmt.rewriting.rewriter import Rewriter

Score: TypeAlias = list[tuple[Id, Parts]]  # the sum of query times key


def factored(graph: Rewriter, score: Score) -> Score:
    """The score with one term for each direction of key, without the terms that are alike for every candidate."""
    by_atom: dict[Id, list[tuple[Parts, mpq]]] = {}
    for query, key in score:
        for atom, weight in graph.monomials(query):
            by_atom.setdefault(atom, []).append((key, weight))
    by_key: dict[Parts, list[tuple[Id, mpq]]] = {}
    for atom, terms in by_atom.items():
        sums = [graph.linear([(key[part], weight) for key, weight in terms]) for part in range(len(terms[0][0]))]
        offset = graph.form(sums[0])[1]
        shifted = [graph.linear([(part, ONE)], -offset) for part in sums]
        if scale := next((graph.leading(part) for part in shifted if part != NOUGHT), None):
            by_key.setdefault(tuple([graph.scaled(part, 1 / scale) for part in shifted]), []).append((atom, scale))
    keys = [key for key in sorted(by_key) if graph.linear(by_key[key]) != NOUGHT]  # irrational queries may cancel
    queries = [graph.linear(by_key[key]) for key in keys]
    unit = 1 / abs(graph.leading(queries[0])) if queries else ONE
    return [(graph.scaled(query, unit), key) for query, key in zip(queries, keys, strict=True)]


def dot_is_positive(graph: Rewriter, query: Sequence[Id], key: Sequence[Id]) -> Id:
    """Whether the dot product is above 0. A single product needs only the signs of its factors, so it stays linear."""
    by_key: dict[Id, list[tuple[Id, mpq]]] = {}
    for left, right in zip(query, key, strict=True):
        if scale := graph.leading(right):
            by_key.setdefault(graph.scaled(right, 1 / scale), []).append((left, scale))
    factors = [(graph.linear(terms), right) for right, terms in by_key.items()]
    if len(factors) != 1 or any(graph.number(factor) is not None for factor in factors[0]):
        return graph.positive(graph.total([graph.product(left, right) for left, right in factors]))
    alike = [[graph.positive(graph.scaled(factor, sign)) for factor in factors[0]] for sign in (ONE, -ONE)]
    return graph.disjunction([graph.conjunction(signs) for signs in alike])
