"""Equations between products of counts, which have no solution if they have none modulo some small number."""

import itertools
from collections.abc import Sequence
from math import prod

from gmpy2 import mpq

from uhatsmt.certifying import products
from uhatsmt.certifying.confirming import sufficient
from uhatsmt.certifying.diagrams import Diagrams
from uhatsmt.certifying.lemmas import Axiom, Instance, Lemma, Use
from uhatsmt.certifying.ratios import atoms_of
from uhatsmt.certifying.z3_terms import Effort
from uhatsmt.checker.columns import ZERO, call
from uhatsmt.checker.terms import (
    Positive,
    Product,
    Sort,
    Term,
    Zero,
    equal,
    factors,
    parts,
    product,
    remainder,
    subterms,
)

_MODULI = (2, 3, 4, 5, 7, 8, 9, 11, 13, 16)  # any other up to 16 rules out no more than its prime powers do
_MAX_CASES = 5000


def by_remainders(goal: Term, effort: Effort) -> Lemma | None:
    """That the goal is false. Two bounds on a whole number may leave it one value, so their ends are tried too."""
    operands = [test.args[0] for test in subterms([goal]) if isinstance(test, Positive | Zero) and not test.free]
    polynomials = [p for p in operands if p.sort is Sort.INT and any(isinstance(m, Product) for m, _ in parts(p)[1])]
    lemmas = [_without_root(each) for each in dict.fromkeys(p - end for p in polynomials for end in (0, 1))]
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
