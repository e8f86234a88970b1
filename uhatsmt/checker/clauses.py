"""Decides a lemma with a SAT solver and a few evident facts, which is many times quicker than a checked cvc5.

Each truth-valued term gets a literal. Give every literal the value that its term has on some word, for some values of
the variables: then all the clauses made here are true, but for those that assert the facts and deny the claim. So if
the SAT solver finds no solution, the claim follows. A solution shows nothing, as the clauses leave much out.

CaDiCaL's proof is not replayed: that would repeat its propagation in Python, at many times its cost.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from functools import cache
from itertools import chain, combinations, islice, pairwise, product
from math import ceil, floor
from typing import NamedTuple, TypeAlias

from gmpy2 import mpq

from uhatsmt.checker.inequalities import Elimination, Inequality
from uhatsmt.checker.terms import (
    FALSE,
    And,
    Application,
    If,
    Mod,
    Not,
    Positive,
    Product,
    Sort,
    Term,
    Variable,
    Zero,
    all_of,
    choice,
    constant_of,
    equal,
    implies,
    linear,
    parts,
    rebuild,
    subterms,
    value_of,
)
from uhatsmt.exact.numbers import coprime

# Past these limits for one lemma, fewer clauses are made, and it may be left to cvc5.
_MAX_CHOICES = 6  # in a comparison that is split, as k of them may give 2^k cases
_MAX_SPLITS = 20_000  # for each fact
_MAX_CONGRUENCES = 5000
_MAX_PRODUCTS = 30  # that are compared with each other; a dense score has hundreds, and needs none of that
_MAX_ELIMINATIONS = 60_000
_PER_SOLUTION = 4  # contradictions; a search for all of them costs more than it saves

Literal: TypeAlias = int  # a variable of the SAT solver, or its negative for "not"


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
        # What follows costs more, and many lemmas do without it.
        terms = subterms([*facts, claim])
        for law in chain(islice(_congruences(terms), _MAX_CONGRUENCES), _signs(terms), _remainders(terms)):
            encoding.require(law)
        solver.append_formula(encoding.take_clauses())
        elimination = Elimination(_MAX_ELIMINATIONS)
        while solver.solve() is not False:
            inequalities = encoding.inequalities(encoding.relevant(set(solver.get_model())))
            contradictions = set(islice(elimination.contradictions(inequalities), _PER_SOLUTION))
            if not contradictions:
                return False
            solver.append_formula([[-literal for literal in reasons] for reasons in contradictions])
        return True


def _congruences(terms: Sequence[Term]) -> Iterator[Term]:
    """That a function has equal values at equal arguments, for the applications among these terms."""
    functions: defaultdict[Hashable, list[Term]] = defaultdict(list)
    for term in terms:
        if isinstance(term, Application | Product | Mod):
            functions[term.operator, len(term.args)].append(term)
    are_equal = cache(lambda ours, theirs: all_of(map(equal, ours, theirs)))
    for applications in functions.values():
        if isinstance(applications[0], Product) and len(applications) > _MAX_PRODUCTS:
            continue
        # Different numerals are never equal, and a lemma about a long word has many.
        fixed, moving = list[Term](), list[Term]()
        for term in applications:
            (fixed if all(value_of(arg) is not None for arg in term.args) else moving).append(term)
        for first, second in chain(combinations(moving, 2), product(moving, fixed)):
            if (premise := are_equal(first.args, second.args)) is not FALSE:
                yield implies(premise, equal(first, second))


def _signs(terms: Sequence[Term]) -> Iterator[Term]:
    """The sign of a product of two variables. Lemmas can put any terms for those, so this is all that they need."""
    for term in terms:
        if isinstance(term, Product) and [type(arg) for arg in term.args] == [Variable, Variable]:
            a, b = term.args
            yield equal(term > 0, ((a > 0) & (b > 0)) | ((a < 0) & (b < 0)))
            yield equal(term < 0, ((a > 0) & (b < 0)) | ((a < 0) & (b > 0)))


def _remainders(terms: Sequence[Term]) -> Iterator[Term]:
    """Their range, and how one follows from another if their operands differ by a numeral."""
    first: dict[tuple[Term, int], Term] = {}
    for term in terms:
        if isinstance(term, Mod):
            operand, modulus = term.args[0], term.modulus
            yield (term >= 0) & (term < modulus)
            other = first.setdefault((operand - constant_of(operand), modulus), term)
            total = other + constant_of(operand - other.args[0]) % modulus
            yield equal(term, choice(total < modulus, total, total - modulus))


class _Encoding:
    def __init__(self) -> None:
        self._clauses: list[list[Literal]] = []
        self._variables, self._splits = 0, 0
        self._literals: dict[Term, Literal] = {}
        self._required: list[Literal] = []
        self._gates: dict[Literal, Sequence[Literal]] = {}  # the operands of each "and"
        self._choices: dict[Literal, tuple[Literal, Literal, Literal]] = {}
        self._cases: dict[Term, Term] = {}  # for a comparison that was split, an equal term
        self._bounds: defaultdict[Term, dict[_Bound, Literal]] = defaultdict(dict)  # of each linear form

    def require(self, term: Term) -> None:
        self._splits = 0
        literal = self._literal(term)
        self._clauses.append([literal])
        self._required.append(literal)

    def take_clauses(self) -> list[list[Literal]]:
        """Those made since the last call, and that each bound on a form implies the next weaker one."""
        clauses, self._clauses = self._clauses, []
        for literals in self._bounds.values():
            clauses += [[-literals[stronger], literals[weaker]] for weaker, stronger in pairwise(sorted(literals))]
        return clauses

    def relevant(self, solution: set[Literal]) -> set[Literal]:
        """Enough of it to make the required terms true. The rest is arbitrary, and would only have to be refuted."""
        found, pending = set[Literal](), self._required[::-1]
        while pending:
            if (literal := pending.pop()) in found:
                continue
            found.add(literal)
            if literal in self._gates:
                pending += self._gates[literal]
            elif -literal in self._gates:
                denied = [-operand for operand in self._gates[-literal] if -operand in solution]
                pending += denied[:1] if found.isdisjoint(denied) else []
            elif abs(literal) in self._choices:
                test, then, otherwise = self._choices[abs(literal)]
                pending += [
                    each if each in solution else -each for each in (test, then if test in solution else otherwise)
                ]
        return found

    def inequalities(self, solution: set[Literal]) -> list[Inequality]:
        """For each form, the strongest bound that the solution says it reaches, and the weakest that it does not."""
        found = []
        for form, literals in self._bounds.items():
            weights = dict(parts(form)[1])
            if reached := [bound for bound, literal in literals.items() if literal in solution]:
                bound = max(reached)
                found.append(Inequality(weights, bound.value, bound.is_strict, frozenset([literals[bound]])))
            if missed := [bound for bound, literal in literals.items() if -literal in solution]:
                bound = min(missed)
                opposite = _tightened(form, _Bound(-bound.value, not bound.is_strict))
                negated = {monomial: -weight for monomial, weight in weights.items()}
                found.append(Inequality(negated, opposite.value, opposite.is_strict, frozenset([-literals[bound]])))
        return found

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
        return self._fresh()

    def _fresh(self) -> Literal:
        self._variables += 1
        return self._variables

    def _all(self, operands: Sequence[Literal]) -> Literal:
        gate = self._fresh()
        self._gates[gate] = operands
        self._clauses += [[-gate, operand] for operand in operands]
        self._clauses.append([gate, *[-operand for operand in operands]])
        return gate

    def _choice(self, test: Literal, then: Literal, otherwise: Literal) -> Literal:
        gate = self._fresh()
        self._choices[gate] = test, then, otherwise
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
        bound, literals = _tightened(form, bound), self._bounds[form]
        if bound not in literals:
            literals[bound] = self._fresh()
        return literals[bound]


def _tightened(form: Term, bound: _Bound) -> _Bound:
    """An integer that is above 0 is at least 1. This serves for the negative of the form as well."""
    if form.sort is not Sort.INT:
        return bound
    return _Bound(mpq(floor(bound.value) + 1 if bound.is_strict else ceil(bound.value)), is_strict=False)


def _split(comparison: Term, inner: If) -> Term:
    """The same comparison, by cases on a choice that is one of its monomials."""
    operand = comparison.args[0]
    weight = dict(parts(operand)[1])[inner]
    test, *branches = inner.args
    cases = [linear([(operand, 1), (inner, -weight), (branch, weight)]) for branch in branches]
    return choice(test, *[rebuild(comparison, [case]) for case in cases])
