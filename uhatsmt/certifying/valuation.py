"""The values of the checker's terms, from their definitions and not from their axioms.

Arithmetic and logic mean the same wherever a term is evaluated. Only the functions differ: a `Valuation` works them out
on one word, refinement.py reads them from a solver's model, and runs.py has them for many words at once.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import reduce
from math import prod
from operator import and_, mul
from typing import Any, TypeAlias

from gmpy2 import mpq

from uhatsmt.checker.columns import (
    Best,
    Call,
    Column,
    Defined,
    Irrational,
    J,
    Length,
    Letter,
    Power,
    State,
    Symbol,
    System,
)
from uhatsmt.checker.terms import And, Application, If, Mod, Not, Positive, Product, Sum, Term, Zero
from uhatsmt.errors import InputError, UndecidedError
from uhatsmt.exact import functions
from uhatsmt.exact.numbers import Number
from uhatsmt.languages.language import Signature
from uhatsmt.languages.word import Word

Value: TypeAlias = Any  # a number or a truth value, an array of them, or None if it is left open

# Nothing may depend on these, so they are odd enough to show it if something does.
_OUTSIDE_THE_WORD, _UNDEFINED, _NOT_FOUND = mpq(77), mpq(55), mpq(-3)


def operation(term: Term, given: Sequence[Value], number: Callable[[mpq], Value] = mpq) -> Value:
    """What a term that applies no function makes of these operands. `number` converts the weights of a sum."""
    match term:
        case Sum():
            return sum(map(mul, map(number, term.weights), given), number(term.constant))
        case And():
            return reduce(and_, given, True)
        case Not():
            return given[0] ^ True
        case Positive():
            return given[0] > 0
        case Zero():
            return given[0] == 0
        case Mod():
            return given[0] % term.modulus
        case Product():
            return prod(given)
    raise TypeError(f"{type(term).__name__} is no operation")


class Evaluator(ABC):
    """Exact, and lazy: it looks only at the branch that is taken, and at conjuncts only until one is false."""

    def __init__(self) -> None:
        self._values: dict[Hashable, Value] = {}

    def __call__(self, term: Term, variables: Mapping[Term, Value] = {}) -> Value:
        key = (term, *map(variables.get, term.free)) if term.free else term
        if key not in self._values:
            self._values[key] = self._value(term, variables)
        return self._values[key]

    def _value(self, term: Term, variables: Mapping[Term, Value]) -> Value:
        if term in variables:
            return variables[term]
        if isinstance(term, If):
            test = self(term.args[0], variables)
            return None if test is None else self(term.args[1 if test else 2], variables)
        args = []
        for arg in term.args:
            args.append(self(arg, variables))
            if isinstance(term, And) and args[-1] is False:
                return False
        if None in args:
            return None
        return self._applied(term, args) if isinstance(term, Application) else operation(term, args)

    @abstractmethod
    def _applied(self, term: Application, args: list[Value]) -> Value:
        """The value of its function at these arguments."""


class Valuation(Evaluator):
    """On one word. It raises `UndecidedError` for a term that the word does not determine."""

    def __init__(self, signature: Signature, word: Word, irrationals: Mapping[Term, Number] = {}) -> None:
        super().__init__()
        self.irrationals = irrationals
        self.word, self.coordinates = word, dict(zip(signature.inputs, word.columns, strict=True))
        self._states: dict[tuple[System, object], list[list[Value]]] = {}  # after each letter, for each other argument

    def _applied(self, term: Application, args: list[Value]) -> Value:
        match term:
            case Length():
                return mpq(len(self.word))
            case Letter() if term.name in self.coordinates:
                return self.coordinates[term.name][int(args[0]) - 1] if self._has(*args) else _OUTSIDE_THE_WORD
            case Symbol():
                return self.word.columns[0][int(args[0]) - 1] if self._has(*args) else mpq(term.count - 1)
            case Irrational() if term in self.irrationals:
                return self.irrationals[term]
            case Power():
                return term.base ** int(args[0])
            case Call():
                try:
                    return functions.apply(term.function, *args)
                except InputError:
                    return _UNDEFINED
            case Defined():
                return self._defined(term, dict(zip(term.parameters, args, strict=True)))
        raise UndecidedError(f"a term of the kind {type(term).__name__.lower()} has no value")

    def _has(self, position: mpq) -> bool:
        return bool(1 <= position <= len(self.word))

    def _defined(self, function: Defined, given: dict[Term, Value]) -> Value:
        if isinstance(function, Column):
            return self(function.body, given)
        if isinstance(function, Best):
            window = range(int(self(function.low, given)), int(self(function.high, given)) + 1)
            rivals = [given | {J: mpq(j)} for j in window[:: 1 if function.leftmost else -1]]
            eligible = [rival for rival in rivals if self(function.among, rival)]
            return max(eligible, key=lambda rival: self(function.score, rival), default={J: _NOT_FOUND})[J]
        assert isinstance(function, State)
        system, position = function.system, max(0, int(given.pop(J)))
        rows = self._states.setdefault((system, tuple(given.values())), [list(map(self, system.starts))])
        while len(rows) <= position:
            before = given | {J: mpq(len(rows))} | dict(zip(system.names, rows[-1], strict=True))
            rows.append([self(step, before) for step in system.steps])
        return rows[position][function.index]
