"""Equations between products of counts.

One has no solution if it has none modulo some small number. And if it has one, that may be a counterexample which is
too long and too rare for any search through words.
"""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from math import prod
from typing import Any

from gmpy2 import mpq

from uhatsmt.certifying import products
from uhatsmt.certifying.confirming import sufficient
from uhatsmt.certifying.diagrams import Diagrams
from uhatsmt.certifying.lemmas import Axiom, Instance, Lemma, Use, generic, replace
from uhatsmt.certifying.ratios import atoms_of
from uhatsmt.certifying.z3_terms import Effort
from uhatsmt.checker.columns import ZERO, N, Symbol, call
from uhatsmt.checker.terms import (
    Positive,
    Product,
    Sort,
    Term,
    Zero,
    equal,
    factors,
    number,
    parts,
    product,
    remainder,
    subterms,
    value_of,
)

_MODULI = (2, 3, 4, 5, 7, 8, 9, 11, 13, 16)  # any other up to 16 rules out no more than its prime powers do
_MAX_CASES = 5000
_MAX_SYMBOLS, _MAX_POINTS, _MAX_ROOTS = 4, 1 << 20, 6  # in the search for roots


def _equations(goal: Term) -> list[Term]:
    """The polynomials that it may take to be 0. Two bounds on a whole number may leave it one value, at either end."""
    operands = [test.args[0] for test in subterms([goal]) if isinstance(test, Positive | Zero) and not test.free]
    polynomials = [p for p in operands if p.sort is Sort.INT and any(isinstance(m, Product) for m, _ in parts(p)[1])]
    return list(dict.fromkeys(p - end for p in polynomials for end in (0, 1)))


def words_at_roots(goal: Term, summands: Mapping[Term, Term]) -> Iterator[list[int]]:
    """For the least roots of each equation, the symbols of a word that has those counts of letters, in order."""
    for polynomial in _equations(goal):
        counted = {atom: summands.get(generic(atom), atom) for atom in atoms_of(polynomial) if atom is not N}
        match [part for part in subterms(counted.values()) if isinstance(part, Symbol)]:
            case [symbol] if symbol.count <= _MAX_SYMBOLS and all(atom.args == (N,) for atom in counted):
                letters = [number(code) for code in range(symbol.count)]
                gains = {atom: [value_of(replace(s, {symbol: x})) for x in letters] for atom, s in counted.items()}
                if all(None not in each for each in gains.values()):
                    for counts in _roots(polynomial, {N: [1] * symbol.count, **gains}):
                        yield [code for code, count in enumerate(counts) for _ in range(count)]


def _roots(polynomial: Term, gains: Mapping[Term, Sequence[Any]]) -> list[list[int]]:
    """How many of each letter there are. `gains` says what each letter adds to each unknown."""
    import numpy as np

    size = len(gains[N])
    counts = np.indices([int(_MAX_POINTS ** (1 / size))] * size, float).reshape(size, -1)
    values = {atom: np.array(each, float) @ counts for atom, each in gains.items()}
    constant, monomials = parts(polynomial)
    total = sum(float(weight) * prod(map(values.__getitem__, factors(monomial))) for monomial, weight in monomials)
    roots = counts[:, (total + float(constant) == 0) & (values[N] > 0)].astype(int).T.tolist()
    return sorted(roots, key=sum)[:_MAX_ROOTS]


def by_remainders(goal: Term, effort: Effort) -> Lemma | None:
    """That the goal is false."""
    lemmas = map(_without_root, _equations(goal))
    uses = [Use(lemma) for lemma in lemmas if lemma is not None]
    needed = sufficient(uses, ~goal, effort) if uses else None
    return None if needed is None else Lemma("no solution", ~goal, needed)


def _without_root(polynomial: Term) -> Lemma | None:
    unknowns = list(dict.fromkeys(atoms_of(polynomial)))
    for modulus in _MODULI:
        if modulus ** len(unknowns) <= _MAX_CASES and not _has_root(polynomial, unknowns, modulus):
            return Lemma("remainders", ~equal(polynomial, ZERO), _by_quotients(polynomial, unknowns, modulus))
    return None


def _has_root(polynomial: Term, unknowns: Sequence[Term], modulus: int) -> bool:
    constant, monomials = parts(polynomial)
    terms = [(weight, [unknowns.index(atom) for atom in factors(monomial)]) for monomial, weight in monomials]
    return any(
        (constant + sum(weight * prod(values[k] for k in places) for weight, places in terms)) % modulus == 0
        for values in itertools.product(range(modulus), repeat=len(unknowns))
    )


def _by_quotients(polynomial: Term, unknowns: Sequence[Term], modulus: int) -> list[Instance]:
    """Each unknown is a multiple of the modulus and a remainder. So is each product, with that of the remainders."""
    rests = {atom: remainder(atom, modulus) for atom in unknowns}
    quotients = {atom: call("round", (atom - rest) * mpq(1, modulus)) for atom, rest in rests.items()}
    instances: list[Instance] = [Axiom(quotient) for quotient in quotients.values()]
    for monomial, _ in parts(polynomial)[1]:
        atoms = list(factors(monomial))
        instances += products.equal_factors(atoms, [quotients[atom] * modulus + rests[atom] for atom in atoms])
        instances += products.by_values(product(*[rests[atom] for atom in atoms]), Diagrams())
    return instances
