"""Takes numbers out of the checker's terms. A number with finitely many values is a table of when it has each.

Every step comes with the instances from which the checker's SAT solver sees it, so that no arithmetic is left to
search for. A SAT solver of our own drops the cases that cannot arise. It knows no more than the checker will.
"""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cache
from itertools import pairwise
from operator import add, mul
from time import process_time
from typing import TypeAlias

from gmpy2 import mpq

from uhatsmt.certifying.lemmas import Axiom, Instance, Lemma, generic, replace
from uhatsmt.checker.columns import Best, Column, State, Symbol, found
from uhatsmt.checker.terms import (
    FALSE,
    TRUE,
    And,
    If,
    Not,
    Positive,
    Product,
    Sort,
    Sum,
    Term,
    Zero,
    any_of,
    choice,
    equal,
    implies,
    linear,
    number,
    parts,
    product,
    substitute,
    subterms,
    value_of,
    variable,
    zero,
)
from uhatsmt.decide.strings import machine
from uhatsmt.decide.strings.clauses import Clauses, sat_solver, truths_of
from uhatsmt.decide.strings.machine import Literal, Logic
from uhatsmt.errors import UndecidedError

Table: TypeAlias = dict[mpq, Term]  # one of the conditions holds, and the number then has that value
Law: TypeAlias = Callable[[Term, Term, Term, Term], Instance]

MAX_CASES = 1 << 14  # of one operation

_X, _Y, _A, _B = (variable(name, Sort.REAL) for name in "xyab")
_SUMS = Lemma("equal sums", implies(zero(_X) & zero(_Y), zero(_X + _Y)), [])
_PRODUCTS = Lemma("equal products", implies(equal(_X, _A) & equal(_Y, _B), equal(_X * _Y, _A * _B)), [])
_ORDERS = Lemma("equal orders", implies(equal(_Y, _B), equal(_X > _Y, _X > _B) & equal(_X < _Y, _X < _B)), [])


def sum_law(x: Term, a: Term, y: Term, b: Term) -> Instance:
    """If x = a and y = b, then x + y = a + b."""
    return _SUMS.at({_X: x - a, _Y: y - b})


def product_law(x: Term, a: Term, y: Term, b: Term) -> Instance:
    return _PRODUCTS.at({_X: x, _A: a, _Y: y, _B: b})


def order_law(x: Term, y: Term, b: Term) -> Instance:
    """If y = b, then x compares with both alike."""
    return _ORDERS.at({_X: x, _Y: y, _B: b})


def compared(term: Term) -> Term:
    """The one monomial that a comparison is about, if it is such; otherwise the term."""
    if isinstance(term, Positive | Zero) and len(monomials := list(parts(term.args[0])[1])) == 1:
        return monomials[0][0]
    return term


class Gates:
    """Truth values as gates. `atom` gives a literal to each term that has no definition."""

    def __init__(self, logic: Logic, values: "Values", atom: Callable[[Term], Literal]) -> None:
        self.literals = {TRUE: machine.TRUE, FALSE: machine.FALSE}
        self._logic, self._values, self._atom = logic, values, atom

    def of(self, term: Term) -> Literal:
        if (literal := self.literals.get(term)) is None:
            literal = self.literals[term] = self._new(term)
        return literal

    def _new(self, term: Term) -> Literal:
        logic = self._logic
        if (definition := self._values.definition(term)) is None:
            return self._atom(term)
        if definition is not term:
            return self.of(definition)
        if isinstance(term, Not):
            return -self.of(term.args[0])
        if isinstance(term, And):
            return logic.all_of([self.of(arg) for arg in term.args])
        test, then, otherwise = term.args
        taken = logic.both(self.of(test), self.of(then))
        return -logic.both(-taken, -logic.both(-self.of(test), self.of(otherwise)))


class Values(ABC):
    def __init__(self, deadline: float) -> None:
        self.instances: defaultdict[Term, list[Instance]] = defaultdict(list)  # that the steps for each term rest on
        self.cuts: dict[Term, int] = {}  # the tests of whether a symbol's number is at least so much
        self._parts: dict[Term, Sequence[Term]] = {}  # what a term was worked out from, if not its operands
        self._definitions: dict[Term, Term | None] = {}
        self._tables: dict[Term, Table] = {}
        self._deadline, self._found = deadline, cache(found)
        self._solver = sat_solver()
        self._clauses = Clauses(self._solver.add_clause)
        self._gates = Gates(self._clauses, self, lambda atom: self._clauses.fresh())

    @abstractmethod
    def is_atom(self, term: Term) -> bool:
        """Whether this truth value is not to be taken apart."""

    @abstractmethod
    def given_table(self, term: Term) -> Table | None:
        """The table of a number that is not worked out from its operands or its definition."""

    def check_time(self) -> None:
        if process_time() > self._deadline:
            raise UndecidedError("in the time allowed")

    def has_found(self, head: Best) -> Term:
        return substitute(self._found(generic(head)), head.arguments)

    def finder(self, term: Term) -> Best | None:
        """The head of which the term says that it has found a position, if it says that."""
        if isinstance(term, Column) and isinstance(term.body, And):
            for head in subterms([term.body]):
                if isinstance(head, Best) and self._found(head) is generic(term):
                    return head.to(term.args)
        return None

    def work_out(self, condition: Term) -> None:
        """Takes it apart down to the atoms, which gathers the instances for it."""
        self._gates.of(condition)

    def definition(self, term: Term) -> Term | None:
        """An equal truth value that is nearer to the atoms. It is the term itself for logic, and None for an atom."""
        if term not in self._definitions:
            self._definitions[term] = self._definition(term)
        return self._definitions[term]

    def _definition(self, term: Term) -> Term | None:
        if self.is_atom(term):
            return None
        if isinstance(term, Column | State):
            return self._unfolded(term)
        if not isinstance(term, Positive | Zero):
            return term
        constant, monomials = parts(term.args[0])
        table = self.table(form := linear(monomials))
        self._parts[term] = [form]
        if term in self.cuts:
            return None
        if isinstance(term, Zero):
            return table.get(-constant, FALSE)
        return any_of(condition for value, condition in table.items() if value + constant > 0)

    def _unfolded(self, term: Column | State) -> Term:
        self.instances[term].append(axiom := Axiom(term))
        if isinstance(term, Column):
            body = substitute(term.body, term.arguments)
        elif term.sort is Sort.BOOL:
            body = replace(axiom.fact, {term: TRUE})
        else:
            body = term - axiom.fact.args[0]
        self._parts[term] = [body]
        return body

    def table(self, term: Term) -> Table:
        if term not in self._tables:
            self.check_time()
            self._tables[term] = self._table(term)
        return self._tables[term]

    def _table(self, term: Term) -> Table:
        if (value := value_of(term)) is not None:
            return {value: TRUE}
        if (given := self.given_table(term)) is not None:
            return given
        match term:
            case Symbol():
                return self._symbols(term)
            case Column() | State():
                return self.table_from(term, self._unfolded(term))
            case If():
                return self._chosen(*term.args)
            case Sum():
                return self._sum(term)
            case Product():
                return self._combined(term, term.args[0], product(*term.args[1:]), mul, product_law)
        raise UndecidedError("by a circuit, as a number may have infinitely many values")

    def table_from(self, term: Term, body: Term) -> Table:
        """For a term that an axiom says is equal to the body."""
        table = self.table(body)
        if value_of(body) is None:
            self.instances[term] += [sum_law(term, body, body, number(value)) for value in table]
        return table

    def _symbols(self, symbol: Symbol) -> Table:
        self.instances[symbol].append(Axiom(symbol))
        tests = [symbol > cut - 1 for cut in range(1, symbol.count)]
        self.cuts |= {test: cut for cut, test in enumerate(tests, 1)}
        rungs = [self._clauses.fresh() for _ in tests]
        self._gates.literals |= zip(tests, rungs, strict=True)
        self._solver.append_formula([(lower, -higher) for lower, higher in pairwise(rungs)])
        return {mpq(k): reached & ~passed for k, (reached, passed) in enumerate(pairwise([TRUE, *tests, FALSE]))}

    def _chosen(self, test: Term, then: Term, otherwise: Term) -> Table:
        first = self.table(then) if self.may_hold(test) else {}
        second = self.table(otherwise) if self.may_hold(~test) else {}
        table = {value: choice(test, first.get(value, FALSE), second.get(value, FALSE)) for value in first | second}
        return {value: condition for value, condition in table.items() if self.may_hold(condition)}

    def _sum(self, term: Sum) -> Table:
        """In halves, so that many monomials that exclude each other take little more than linear time."""
        pairs = list(zip(term.args, term.weights, strict=True))
        if len(pairs) == 1 or term.constant:
            inner, weight = pairs[0] if len(pairs) == 1 else (linear(pairs), mpq(1))
            self._parts[term] = [inner]
            return {weight * value + term.constant: condition for value, condition in self.table(inner).items()}
        self.prepare(term.args)
        return self._combined(term, linear(pairs[: len(pairs) // 2]), linear(pairs[len(pairs) // 2 :]), add, sum_law)

    def _combined(self, term: Term, left: Term, right: Term, operation: Callable[[mpq, mpq], mpq], law: Law) -> Table:
        firsts, seconds, ways = self.table(left), self.table(right), defaultdict[mpq, list[Term]](list)
        if len(firsts) * len(seconds) > MAX_CASES:
            raise UndecidedError(f"as a number has more cases than the limit of {MAX_CASES}")
        self._parts[term] = [left, right]
        for a, first in firsts.items():
            for b, second in seconds.items():
                if self.may_hold(first, second):
                    ways[operation(a, b)].append(first & second)
                    self.instances[term].append(law(left, number(a), right, number(b)))
        return {value: any_of(conditions) for value, conditions in ways.items()}

    def prepare(self, terms: Sequence[Term]) -> None:  # noqa: B027
        """Called before the cases of these terms are combined."""

    def may_hold(self, *conditions: Term) -> bool:
        return bool(self._solver.solve([self._gates.of(condition) for condition in conditions]))

    def cases(self, tests: Sequence[Term], limit: int) -> list[tuple[bool, ...]] | None:
        """The values that the tests may have together, unless there are more than the limit."""
        self.prepare(tests)
        literals, listing = [self._gates.of(test) for test in tests], self._clauses.fresh()
        cases = list[tuple[bool, ...]]()
        while len(cases) <= limit and self._solver.solve([listing]):
            cases.append(case := tuple(map(truths_of(self._solver.get_model()), literals)))
            other = [-literal if holds else literal for literal, holds in zip(literals, case, strict=True)]
            self._solver.add_clause([-listing, *other])
        self._solver.add_clause([-listing])
        return sorted(cases) if len(cases) <= limit else None
