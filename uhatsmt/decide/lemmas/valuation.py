"""The value of the checker's terms on one word, from their definitions and not from their axioms."""

from collections.abc import Mapping
from functools import cache
from math import prod
from typing import Any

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
from uhatsmt.checker.terms import And, If, Mod, Not, Positive, Product, Sum, Term, Variable, Zero
from uhatsmt.errors import InputError, UndecidedError
from uhatsmt.exact import functions
from uhatsmt.exact.numbers import Number
from uhatsmt.languages.language import Signature
from uhatsmt.languages.word import Word

# Nothing may depend on these, so they are odd enough to show it if something does.
_OUTSIDE_THE_WORD, _UNDEFINED, _NOT_FOUND = mpq(77), mpq(55), mpq(-3)


class Valuation:
    """A value is a number or a truth value. It raises `UndecidedError` for a term that the word does not determine."""

    def __init__(self, signature: Signature, word: Word, irrationals: Mapping[Term, Number] = {}) -> None:
        self.irrationals = irrationals
        self.word, self.coordinates = word, dict(zip(signature.inputs, word.columns, strict=True))
        self._cached = cache(lambda term, variables: self._value(term, dict(variables)))
        self._states: dict[tuple[System, object], list[list[Any]]] = {}  # after each letter, for each other argument

    def __call__(self, term: Term, variables: Mapping[Term, Any] = {}) -> Any:
        return self._cached(term, frozenset((name, variables[name]) for name in term.free))

    def _value(self, term: Term, variables: Mapping[Term, Any]) -> Any:
        if isinstance(term, If):
            test, then, otherwise = term.args
            return self(then if self(test, variables) else otherwise, variables)
        args = [self(arg, variables) for arg in term.args]
        match term:
            case Variable():
                return variables[term]
            case Sum():
                return sum((weight * arg for weight, arg in zip(term.weights, args, strict=True)), term.constant)
            case Product():
                return prod(args)
            case Mod():
                return args[0] % term.modulus
            case And():
                return all(args)
            case Not():
                return not args[0]
            case Positive():
                return args[0] > 0
            case Zero():
                return args[0] == 0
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

    def _defined(self, function: Defined, given: dict[Term, Any]) -> Any:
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
