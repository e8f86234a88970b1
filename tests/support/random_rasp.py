"""Random RASP programs, each with a plain evaluator that shares no code with the package."""

import operator
from collections.abc import Callable
from fractions import Fraction
from typing import NamedTuple

ALPHABET = ("0", "1", "2")
COMPARISONS = {"<": operator.lt, "<=": operator.le, "==": operator.eq, ">=": operator.ge, ">": operator.gt}
_ARITHMETIC = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv, "%": operator.mod}


class StopsError(Exception):
    """The program has no output on this word."""


class Expression(NamedTuple):
    text: str
    on: Callable  # from a word to the value at each position, or for a selector to a row for each

    def outputs(self, word):
        """None where the program stops."""
        try:
            return [value if isinstance(value, str) else Fraction(value) for value in self.on(word)]
        except (StopsError, ZeroDivisionError, KeyError):
            return None


def _pointwise(form, function, *parts):
    text = form.format(*(part.text for part in parts))
    return Expression(text, lambda word: list(map(function, *(part.on(word) for part in parts))))


def _constant(value):
    text = f'"{value}"' if isinstance(value, str) else f"({value})"
    return Expression(text, lambda word: [value] * len(word))


def _aggregate(selector, values, default):
    def at(row, column):
        chosen = [value for is_selected, value in zip(row, column, strict=True) if is_selected]
        if not isinstance(column[0], str):
            return sum(map(Fraction, chosen)) / len(chosen) if chosen else default or 0
        if len(chosen) > 1 or (not chosen and default is None):
            raise StopsError
        return chosen[0] if chosen else default

    def on(word):
        column = values.on(word)
        return [at(row, column) for row in selector.on(word)]

    last = "" if default is None else f", {_constant(default).text}"
    return Expression(f"aggregate({selector.text}, {values.text}{last})", on)


class Programs:
    """Every sequence depends on the word, as the operators of the authors treat two constants otherwise."""

    def __init__(self, random):
        self.random = random

    def any(self, depth):
        return self.random.choice([self.number, self.number, self.truth, self.text])(depth)

    def _operand(self, sequence, depth):
        if self.random.random() < 0.6:
            return sequence(depth)
        return _constant(self.random.choice(["1", "x"]) if sequence == self.text else self.random.randint(-2, 3))

    def number(self, depth):
        choose = self.random.choice
        match choose(["+", "+", "/", "round", "if", "flag", "width", "mean", "mean", "entry"]) if depth else "leaf":
            case "leaf":
                return choose(
                    [
                        Expression("indices", lambda word: list(range(len(word)))),
                        Expression("length", lambda word: [len(word)] * len(word)),
                        Expression("tokens_int", lambda word: list(map(int, word))),
                    ]
                )
            case "+" | "/" as kind:
                symbol = choose("+-*" if kind == "+" else "/%")
                left, right = self.number(depth - 1), self._operand(self.number, depth - 1)
                right = _constant(2) if right.text == "(0)" else right
                return _pointwise(
                    f"({{}} {symbol} {{}})", lambda a, b: _ARITHMETIC[symbol](Fraction(a), b), left, right
                )
            case "round":
                return _pointwise("round({} / 2)", lambda a: round(Fraction(a) / 2), self.number(depth - 1))
            case "if":
                return self._choice(self.number, depth)
            case "flag":
                return _pointwise("indicator({})", int, self.truth(depth - 1))
            case "width":
                return _pointwise("selector_width({})", sum, self.selector(depth - 1))
            case "entry":
                return _pointwise(
                    '{{"0": 5, "1": 2, "2": 0}}[{}]', {"0": 5, "1": 2, "2": 0}.__getitem__, self.text(depth - 1)
                )
        return _aggregate(self.selector(depth - 1), self.number(depth - 1), choose([None, 3]))

    def _choice(self, sequence, depth):
        parts = sequence(depth - 1), self.truth(depth - 1), self._operand(sequence, depth - 1)
        return _pointwise("({} if {} else {})", lambda then, test, otherwise: then if test else otherwise, *parts)

    def truth(self, depth):
        below = max(depth - 1, 0)
        match self.random.choice(["compare", "compare", "not", "and", "or", "in"]) if depth else "compare":
            case "not":
                return _pointwise("(not {})", operator.not_, self.any(below))
            case "and":
                return _pointwise("({} and {})", lambda a, b: bool(a and b), self.truth(below), self.any(below))
            case "or":
                return _pointwise("({} or {})", lambda a, b: bool(a or b), self.any(below), self.truth(below))
            case "in":
                return _pointwise('({} in ["1", "02", "x"])', ["1", "02", "x"].__contains__, self.text(below))
        sequence, symbol = self.random.choice([self.number, self.text]), self.random.choice(list(COMPARISONS))
        return _pointwise(f"({{}} {symbol} {{}})", COMPARISONS[symbol], sequence(below), self._operand(sequence, below))

    def text(self, depth):
        match self.random.choice(["leaf", "+", "if", "pick"]) if depth else "leaf":
            case "leaf":
                return Expression("tokens", list)
            case "+":
                return _pointwise("({} + {})", operator.add, self.text(depth - 1), self._operand(self.text, 0))
            case "if":
                return self._choice(self.text, depth)
        indices = Expression("indices", lambda word: list(range(len(word))))
        pointer = self._select(indices, self.number(depth - 1), "==")
        selector = pointer if self.random.random() < 0.7 else self.selector(depth - 1)
        return _aggregate(selector, self.text(depth - 1), self.random.choice([None, "-", "-", ""]))

    def selector(self, depth, nesting=2):
        kind = self.random.choice(["select", "select", "and", "and", "or", "not"]) if nesting else "select"
        if kind == "not":
            return _pointwise("(not {})", lambda row: [not each for each in row], self.selector(depth, nesting - 1))
        if kind != "select":
            joined = operator.and_ if kind == "and" else operator.or_
            parts = self.selector(depth, nesting - 1), self.selector(0, nesting - 1)
            return _pointwise(f"({{}} {kind} {{}})", lambda a, b: list(map(joined, a, b)), *parts)
        sequence = self.random.choice([self.number, self.number, self.text])
        key, query = self._operand(sequence, depth), self._operand(sequence, depth)
        return self._select(key, query, self.random.choice([*COMPARISONS, "!=", "=="]))

    def _select(self, key, query, symbol):
        def on(word):
            keys = key.on(word)
            return [[COMPARISONS.get(symbol, operator.ne)(each, asked) for each in keys] for asked in query.on(word)]

        return Expression(f"select({key.text}, {query.text}, {symbol})", on)
