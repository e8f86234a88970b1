"""Decides a lemma by propositional logic, with a few evident facts. That is many times quicker than a checked cvc5.

Each truth-valued term gets a literal. Give every literal the value that its term has on some word, for some values of
the variables: then all the clauses made here are true, but for those that assert the facts and deny the claim. So if
the SAT solver finds no solution, the claim follows. A solution shows nothing, as the clauses know so little arithmetic.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from itertools import combinations, islice, pairwise, product
from math import ceil, floor
from typing import NamedTuple, TypeAlias

from gmpy2 import mpq

from uhatsmt.checker.terms import (
    And,
    Application,
    If,
    Not,
    Positive,
    Sort,
    Term,
    Zero,
    all_of,
    choice,
    equal,
    linear,
    parts,
    rebuild,
    value_of,
)
from uhatsmt.exact.numbers import coprime

# A sum of k choices may have 2^k cases. A comparison that is left whole is only harder to use.
_MAX_CHOICES = 6
_MAX_SPLITS = 20_000  # in one lemma
_MAX_PAIRS = 20_000  # of applications of one function that are compared, in one lemma

Literal: TypeAlias = int  # a variable of the SAT solver, or its negative for "not"
_Arguments: TypeAlias = tuple[Term, ...]
_Instance: TypeAlias = tuple[_Arguments, Literal]  # of a predicate


class _Bound(NamedTuple):
    """A form is at least `value`, or above it if this is strict. Of two bounds, the one that sorts later says more."""

    value: mpq
    is_strict: bool


def follows(facts: Sequence[Term], claim: Term) -> bool:
    """False only means that the clauses do not show it."""
    from pysat.solvers import Cadical195

    encoding = _Encoding()
    for term in (*facts, ~claim):
        encoding.require(term)
    with Cadical195(bootstrap_with=encoding.take_clauses()) as solver:
        if solver.solve() is False:
            return True
        encoding.add_congruence()  # it has many clauses, and most lemmas do without them
        solver.append_formula(encoding.take_clauses())
        return solver.solve() is False


class _Encoding:
    def __init__(self) -> None:
        self._clauses: list[list[Literal]] = []
        self._variables, self._splits = 0, 0
        self._literals: dict[Term, Literal] = {}
        self._cases: dict[Term, Term] = {}  # for a comparison that was split, an equal term
        self._bounds: defaultdict[Term, dict[_Bound, Literal]] = defaultdict(dict)  # of each linear form
        # For each truth-valued function, and each bound on another function: its literal at some arguments.
        self._predicates: defaultdict[Hashable, dict[_Arguments, Literal]] = defaultdict(dict)

    def require(self, term: Term) -> None:
        literal = self._literal(term)
        self._clauses.append([literal])

    def add_congruence(self) -> None:
        """A predicate has the same value at equal arguments."""
        pairs = (pair for literals in self._predicates.values() for pair in _pairs(literals))
        same: dict[tuple[_Arguments, _Arguments], Literal] = {}
        for (ours, first), (theirs, second) in list(islice(pairs, _MAX_PAIRS)):
            if (ours, theirs) not in same:
                same[ours, theirs] = self._literal(all_of(map(equal, ours, theirs)))
            self._clauses += [[-same[ours, theirs], -first, second], [-same[ours, theirs], first, -second]]

    def take_clauses(self) -> list[list[Literal]]:
        """Those made since the last call, and that each bound on a form implies the next weaker one."""
        clauses, self._clauses = self._clauses, []
        for literals in self._bounds.values():
            clauses += [[-literals[stronger], literals[weaker]] for weaker, stronger in pairwise(sorted(literals))]
        return clauses

    def _literal(self, root: Term) -> Literal:
        """Terms may be thousands deep, so this does not recurse."""
        pending = [root]
        while pending:
            term = pending[-1]
            if term in self._literals:
                pending.pop()
            elif missing := [operand for operand in self._operands(term) if operand not in self._literals]:
                pending += missing
            else:
                self._literals[term] = self._define(term)
        return self._literals[root]

    def _operands(self, term: Term) -> Sequence[Term]:
        """The truth values that its literal is made from."""
        if isinstance(term, And | Not | If):
            return term.args
        if isinstance(term, Positive | Zero) and term not in self._cases and self._splits < _MAX_SPLITS:
            choices = [monomial for monomial, _ in parts(term.args[0])[1] if isinstance(monomial, If)]
            if 0 < len(choices) <= _MAX_CHOICES:
                self._splits += 1
                self._cases[term] = _split(term, choices[-1])
        return [self._cases[term]] if term in self._cases else []

    def _define(self, term: Term) -> Literal:
        """Its operands have their literals by now."""
        if term in self._cases:
            return self._literals[self._cases[term]]
        match term:
            case Not():
                return -self._literals[term.args[0]]
            case And():
                return self._all([self._literals[arg] for arg in term.args])
            case If():
                return self._choice(*[self._literals[arg] for arg in term.args])
            case Positive() | Zero():
                return self._comparison(term)
        literal = self._predicates[term.operator][term.args] = self._fresh()
        return literal

    def _fresh(self) -> Literal:
        self._variables += 1
        return self._variables

    def _all(self, operands: Sequence[Literal]) -> Literal:
        gate = self._fresh()
        self._clauses += [[-gate, operand] for operand in operands]
        self._clauses.append([gate, *[-operand for operand in operands]])
        return gate

    def _choice(self, test: Literal, then: Literal, otherwise: Literal) -> Literal:
        gate = self._fresh()
        self._clauses += [
            [-test, -then, gate],
            [-test, then, -gate],
            [test, -otherwise, gate],
            [test, otherwise, -gate],
        ]
        return gate

    def _comparison(self, term: Positive | Zero) -> Literal:
        """The operand is `scale * (form - root)`, where all the multiples of a sum have the same form."""
        constant, pairs = parts(term.args[0])
        monomials, weights = zip(*pairs, strict=True)
        scale = weights[0] / abs(coprime(weights)[0])
        form = linear((monomial, weight / scale) for monomial, weight in zip(monomials, weights, strict=True))
        at_least, above = (self._reaches(form, _Bound(-constant / scale, is_strict)) for is_strict in (False, True))
        if isinstance(term, Zero):
            return self._all([at_least, -above])
        return above if scale > 0 else -at_least

    def _reaches(self, form: Term, bound: _Bound) -> Literal:
        if form.sort is Sort.INT:  # so i > 0 and i >= 1 get one literal
            bound = _Bound(mpq(floor(bound.value) + 1 if bound.is_strict else ceil(bound.value)), is_strict=False)
        literals = self._bounds[form]
        if bound not in literals:
            literals[bound] = self._fresh()
            if isinstance(form, Application):
                self._predicates[form.operator, bound][form.args] = literals[bound]
        return literals[bound]


def _split(comparison: Term, inner: If) -> Term:
    """The same comparison, by cases on a choice that is one of its monomials."""
    operand = comparison.args[0]
    weight = dict(parts(operand)[1])[inner]
    test, *branches = inner.args
    cases = [linear([(operand, 1), (inner, -weight), (branch, weight)]) for branch in branches]
    return choice(test, *[rebuild(comparison, [case]) for case in cases])


def _pairs(literals: dict[_Arguments, Literal]) -> Iterator[tuple[_Instance, _Instance]]:
    """Those whose arguments may be equal, as different numerals are not."""
    fixed, moving = list[_Instance](), list[_Instance]()
    for args, literal in literals.items():
        (fixed if all(value_of(arg) is not None for arg in args) else moving).append((args, literal))
    yield from combinations(moving, 2)
    yield from product(moving, fixed)
