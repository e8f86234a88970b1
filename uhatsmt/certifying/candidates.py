"""A solver's model of a goal and of some instances: a word, in part, that may be a counterexample.

It gives the functions values only where those instances apply them. So another instance may be true in it, or false, or
have no value.
"""

from collections.abc import Callable, Collection, Hashable, Iterator, Mapping
from math import prod
from typing import Any, TypeAlias

from uhatsmt.certifying.lemmas import generic
from uhatsmt.checker.columns import Column, I, J
from uhatsmt.checker.terms import And, Application, If, Mod, Not, Positive, Product, Sum, Term, Zero

Value: TypeAlias = Any  # a number, a truth value, or None if the model leaves it open


class Candidate:
    def __init__(self, atoms: Collection[Term], read: Callable[[Term], Value], opaque: Collection[Term]) -> None:
        """`read` gives the value of each of the solver's atoms. It knows no definition of the `opaque` columns."""
        self._atoms, self._read, self._opaque = atoms, read, opaque
        self._values: dict[Hashable, Value] = {}
        self._table: dict[Hashable, Value] = {}
        self._explained: set[Term] = set()

    def reasons(self, formula: Term) -> Iterator[Term]:
        """The atoms on which the value of one of the solver's formulas rests, if no earlier call has given them."""
        pending = [formula]
        while pending:
            if (term := pending.pop()) in self._explained:
                continue
            self._explained.add(term)
            if isinstance(term, Application | Product):
                self._table[term.operator, *map(self.value, term.args)] = self.value(term)
                yield term
            if isinstance(term, If):
                pending += [term.args[0], term.args[1 if self.value(term.args[0]) else 2]]
            elif isinstance(term, And) and not self.value(term):
                false = [part for part in term.args if not self.value(part)]
                pending.append(next((part for part in false if part in self._explained), false[0]))
            else:
                pending += term.args

    def at(self, term: Term, bindings: Mapping[Term, Term]) -> Value:
        """With I and J at these positions. This is much quicker than making the instance."""
        return self.value(term, *(self.value(bindings[name]) if name in bindings else None for name in (I, J)))

    def value(self, term: Term, i: Value = None, j: Value = None) -> Value:
        free = term.free
        key = (term, i if I in free else None, j if J in free else None) if free else term
        if key not in self._values:
            self._values[key] = self._computed(term, i, j)
        return self._values[key]

    def _computed(self, term: Term, i: Value, j: Value) -> Value:
        if term in self._atoms:
            return self._read(term)
        if term is I or term is J:
            return i if term is I else j
        if isinstance(term, If):
            test = self.value(term.args[0], i, j)
            return None if test is None else self.value(term.args[1 if test else 2], i, j)
        given = []
        for arg in term.args:
            given.append(self.value(arg, i, j))
            if isinstance(term, And) and given[-1] is False:
                return False
        return None if None in given else self._applied(term, given)

    def _applied(self, term: Term, given: list[Value]) -> Value:
        match term:
            case Sum():
                return sum((weight * each for weight, each in zip(term.weights, given, strict=True)), term.constant)
            case And():
                return True
            case Not():
                return not given[0]
            case Positive():
                return given[0] > 0
            case Zero():
                return given[0] == 0
            case Mod():
                return given[0] % term.modulus
            case Product():
                return prod(given)
            case Column() if generic(term) not in self._opaque:
                places = dict(zip(term.parameters, given, strict=True))
                return self.value(term.body, places.get(I), places.get(J))
        return self._table.get((term.operator, *given))
