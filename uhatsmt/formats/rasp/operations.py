"""What RASP's operators do to values. On constants they compute, and on sequences they add steps to the program."""

import operator
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any, TypeAlias

from gmpy2 import mpq

from uhatsmt.errors import InputError
from uhatsmt.exact import functions
from uhatsmt.exact.functions import bounded
from uhatsmt.exact.numbers import ONE, ZERO
from uhatsmt.languages.lowering import MAX_DEGREE
from uhatsmt.languages.names import cut
from uhatsmt.languages.rasp.steps import SIGNS, Operator, Sort, Step

MAX_ITEMS = 100_000  # of a list, or characters of a string


@dataclass(frozen=True, eq=False)
class Made:
    """A sequence or a selector: the number of its step."""

    number: int
    sort: Sort


class Display:
    """What the authors' console prints for `draw`, or for a sequence on a word. It is not computed here."""

    def __bool__(self) -> bool:
        raise InputError("a display is neither true nor false")


Atom: TypeAlias = mpq | bool | str
Value: TypeAlias = Any  # an atom, something `Made`, a list, a dictionary, a function or a `Display`

_SORTS: dict[type, Sort] = {mpq: Sort.NUMBER, bool: Sort.TRUTH, str: Sort.TEXT}
_KINDS = {
    mpq: "a number",
    bool: "a truth value",
    str: "a string",
    list: "a list",
    dict: "a dictionary",
    Display: "a display",
}
_ARITHMETIC = {"+": operator.add, "-": operator.sub, "*": operator.mul}


def is_atom(value: Value) -> bool:
    return type(value) in _SORTS


def kind_of(value: Value) -> str:
    """For messages."""
    return value.sort if isinstance(value, Made) else _KINDS.get(type(value), "a function")


def whole(value: Value, role: str) -> int:
    if type(value) not in (mpq, bool) or mpq(value).denominator != 1:
        found = cut(str(value)) if type(value) is mpq else kind_of(value)
        raise InputError(f"{role} must be a whole number, not {found}")
    return int(value)


def within_limit(count: int) -> None:
    if count > MAX_ITEMS:
        raise InputError(f"this has more than the limit of {MAX_ITEMS} items")


def _sort_of(value: Value) -> Sort | None:
    return value.sort if isinstance(value, Made) else _SORTS.get(type(value))


class Operations:
    def __init__(self) -> None:
        self.numbers: dict[Step, int] = {}  # in the order of making
        self.place = ""  # of what is being run
        self.hints: list[str] = []

    def step(self, operator: Operator, sort: Sort, *operands: Made, payload: Atom | None = None) -> Made:
        step = Step(operator, sort, tuple(operand.number for operand in operands), payload, self.place)
        return Made(self.numbers.setdefault(step, len(self.numbers)), sort)

    def sequence(self, value: Value) -> Made:
        """An atom is the same at each position."""
        if (sort := _sort_of(value)) is None or sort is Sort.SELECTOR:
            raise InputError(f"expected a sequence or a constant, but found {kind_of(value)}")
        return value if isinstance(value, Made) else self.step(Operator.CONSTANT, sort, payload=value)

    def number(self, value: Value) -> Made:
        """A truth value is 1 or 0."""
        if _sort_of(value) not in (Sort.NUMBER, Sort.TRUTH):
            raise InputError(f"expected numbers, but found {kind_of(value)}")
        if is_atom(value):
            return self.sequence(mpq(value))
        return self.choice(value, ONE, ZERO) if value.sort is Sort.TRUTH else self.sequence(value)

    def truth(self, value: Value) -> Made:
        """As in Python, all but 0 and the empty string are true."""
        if is_atom(value):
            return self.sequence(bool(value))
        if (sequence := self.sequence(value)).sort is Sort.TRUTH:
            return sequence
        return self.sequence(self.comparison("!=", value, "" if sequence.sort is Sort.TEXT else ZERO))

    def _alike(self, *values: Value) -> list[Made] | None:
        """As sequences of one sort, unless some are strings and some are not."""
        sorts = {self.sequence(value).sort for value in values}
        if len(sorts) == 1:
            return list(map(self.sequence, values))
        return None if Sort.TEXT in sorts else list(map(self.number, values))

    def _required(self, value: Made, condition: Value, why: str) -> Made:
        return self.step(Operator.REQUIRE, value.sort, value, self.truth(condition), payload=why)

    # Logic

    def negation(self, value: Value) -> Value:
        if not isinstance(value, Made):
            return not value
        operand = value if value.sort is Sort.SELECTOR else self.truth(value)
        return self.step(Operator.NOT, operand.sort, operand)

    def conjunction(self, left: Value, right: Value) -> Value:
        sorts = [_sort_of(left), _sort_of(right)]
        if sorts.count(Sort.SELECTOR) == 1:
            raise InputError(f"'and' and 'or' cannot join {kind_of(left)} with {kind_of(right)}")
        if Sort.SELECTOR in sorts:
            return self.step(Operator.AND, Sort.SELECTOR, left, right)
        if isinstance(left, Made) or isinstance(right, Made):
            return self.step(Operator.AND, Sort.TRUTH, self.truth(left), self.truth(right))
        return left and right

    def disjunction(self, left: Value, right: Value) -> Value:
        if isinstance(left, Made) or isinstance(right, Made):
            return self.negation(self.conjunction(self.negation(left), self.negation(right)))
        return left or right

    def choice(self, test: Value, then: Value, otherwise: Value) -> Made:
        if (ways := self._alike(then, otherwise)) is None:
            raise InputError(f"one sequence cannot mix {kind_of(then)} with {kind_of(otherwise)}")
        return self.step(Operator.IF, ways[0].sort, self.truth(test), *ways)

    def comparison(self, symbol: str, left: Value, right: Value) -> Value:
        if isinstance(left, Made) or isinstance(right, Made):
            return self._compared(Operator.COMPARE, Sort.TRUTH, symbol, left, right)
        if symbol in ("==", "!="):
            return _are_equal(left, right) == (symbol == "==")
        if not (is_atom(left) and is_atom(right)) or isinstance(left, str) != isinstance(right, str):
            raise InputError(f"{symbol} cannot compare {kind_of(left)} with {kind_of(right)}")
        return (left > right) - (left < right) in SIGNS[symbol]

    def select(self, symbol: str, key: Value, query: Value) -> Made:
        return self._compared(Operator.SELECT, Sort.SELECTOR, symbol, key, query)

    def _compared(self, operator: Operator, sort: Sort, symbol: str, left: Value, right: Value) -> Made:
        if (sides := self._alike(left, right)) is None:
            # The authors' interpreter finds them unequal everywhere, which is never what was meant.
            advice = '; tokens are strings, as in tokens == "1", and tokens_int are numbers'
            raise InputError(f"{symbol} cannot compare {kind_of(left)} with {kind_of(right)}{advice}")
        if sides[0].sort is Sort.TRUTH:
            sides = [self.number(left), self.number(right)]
        return self.step(operator, sort, *sides, payload=symbol)

    def contains(self, item: Value, container: Value) -> Value:
        if isinstance(container, Made) and is_atom(item):
            return self.comparison(">", self.width(self.select("==", container, item)), ZERO)
        if not isinstance(container, list):
            raise InputError(f"'in' cannot look for {kind_of(item)} in {kind_of(container)}")
        if not all(map(is_atom, container)) or not (is_atom(item) or isinstance(item, Made)):
            raise InputError("'in' looks for a constant or a sequence in a list of constants")
        if is_atom(item):
            return item in container
        alike = [each for each in container if isinstance(each, str) == (item.sort is Sort.TEXT)]
        if container and not alike:
            self.hints.append(f"{self.place}: this 'in' is never true: no item is of the kind of {item.sort}")
        tests = [self.comparison("==", item, each) for each in alike] or [self.conjunction(item, False)]
        return reduce(self.disjunction, tests)

    # Arithmetic

    def arithmetic(self, symbol: str, left: Value, right: Value) -> Value:
        if not isinstance(left, Made) and not isinstance(right, Made):
            return _computed(symbol, left, right)
        if symbol == "+" and _sort_of(left) is _sort_of(right) is Sort.TEXT:
            return self.step(Operator.JOIN, Sort.TEXT, self.sequence(left), self.sequence(right))
        if symbol == "^":
            return self._power(left, right)
        first, second = self.number(left), self.number(right)
        if symbol == "-":
            return self.arithmetic("+", first, self.arithmetic("*", right, -ONE))
        if symbol in ("+", "*"):
            return self.step(Operator.ADD if symbol == "+" else Operator.MULTIPLY, Sort.NUMBER, first, second)
        result = self.step(Operator.DIVIDE if symbol == "/" else Operator.REMAINDER, Sort.NUMBER, first, second)
        if (is_defined := self.comparison("!=", right, ZERO)) is False:
            raise InputError("division by zero")
        return result if is_defined is True else self._required(result, is_defined, "it divides by zero")

    def _power(self, base: Value, exponent: Value) -> Value:
        count, result = whole(exponent, "an exponent"), self.number(ONE)
        if abs(count) > MAX_DEGREE:
            raise InputError(f"this exponent is above the limit of {MAX_DEGREE}")
        for bit in f"{abs(count):b}":
            result = self.arithmetic("*", self.arithmetic("*", result, result), base if bit == "1" else ONE)
        if count == 0:  # the base may still fail
            return self.arithmetic("+", result, self.arithmetic("*", base, ZERO))
        return result if count > 0 else self.arithmetic("/", ONE, result)

    def rounded(self, value: Value) -> Value:
        if type(value) in (mpq, bool):
            return functions.apply("round", mpq(value))
        return self.step(Operator.ROUND, Sort.NUMBER, self.number(value))

    def indicator(self, value: Value) -> Made:
        return self.number(self.truth(value))

    # Attention

    def width(self, selector: Value) -> Made:
        if _sort_of(selector) is not Sort.SELECTOR:
            raise InputError(f"expected a selector, but found {kind_of(selector)}")
        return self.step(Operator.WIDTH, Sort.NUMBER, selector)

    def aggregate(self, selector: Value, values: Value, default: Value = ZERO) -> Made:
        width, is_text = self.width(selector), self.sequence(values).sort is Sort.TEXT
        if not is_atom(default):
            raise InputError(f"the default of an aggregate must be a constant, not {kind_of(default)}")
        fits = isinstance(default, str) == is_text
        if is_text:
            given = [self.sequence(values), *[self.sequence(default)] * fits]
            result = self.step(Operator.AGGREGATE, Sort.TEXT, selector, *given)
            result = self._required(result, self.comparison("<=", width, ONE), "it averages several strings")
        else:
            given = [self.number(values), self.number(default if fits else ZERO)]
            result = self.step(Operator.AGGREGATE, Sort.NUMBER, selector, *given)
        if fits:
            return result
        why = f"it selects no position, and has no default {'string' if is_text else 'number'}"
        return self._required(result, self.comparison(">", width, ZERO), why)

    def entry(self, container: Value, key: Value) -> Value:
        if isinstance(container, Made):
            position: Value = mpq(whole(key, "an index into a sequence"))
            if position < 0:
                position = self.arithmetic("+", self.step(Operator.LENGTH, Sort.NUMBER), position)
            return self.aggregate(self.select("==", self.step(Operator.INDICES, Sort.NUMBER), position), container)
        if isinstance(container, dict):
            return self._looked_up(container, key)
        if not isinstance(container, list | str):
            raise InputError(f"{kind_of(container)} has no entries")
        if isinstance(key, Made):
            return self._looked_up({mpq(k): container[k] for k in range(-len(container), len(container))}, key)
        if not -len(container) <= (index := whole(key, "an index")) < len(container):
            raise InputError(f"the index {cut(str(key))} is outside {kind_of(container)} of length {len(container)}")
        return container[index]

    def _looked_up(self, table: dict[Atom, Value], key: Value) -> Value:
        if not isinstance(key, Made):
            if not is_atom(key) or key not in table:
                raise InputError(f"the dictionary has no key {cut(str(key)) if is_atom(key) else kind_of(key)}")
            return table[key]
        if not table or not all(map(is_atom, table.values())):
            raise InputError("a sequence can only choose among one or more constants")
        tests = [self.comparison("==", key, each) for each in table]
        result = self.sequence(next(iter(table.values())))
        for test, value in zip(tests[1:], list(table.values())[1:], strict=True):
            result = self.choice(test, value, result)
        return self._required(result, reduce(self.disjunction, tests), "it asks for an entry that is not there")


def _are_equal(left: Value, right: Value) -> bool:
    """Lists of lists are refused: sharing can make one far larger than the text that built it."""
    sides: Sequence[Value] = [left, right]
    if not all(is_atom(side) or (isinstance(side, list) and all(map(is_atom, side))) for side in sides):
        raise InputError("only constants, lists of constants and sequences can be compared")
    return bool(left == right)


def _computed(symbol: str, left: Value, right: Value) -> Value:
    """An operator on two values of which neither is a sequence."""
    if symbol == "+" and type(left) is type(right) and isinstance(left, list | str):
        within_limit(len(left) + len(right))
        return left + right
    if symbol == "*" and isinstance(left, list | str) != isinstance(right, list | str):
        items, count = (left, right) if isinstance(left, list | str) else (right, left)
        times = max(whole(count, "a number of repeats"), 0)
        within_limit(max(len(items), 1) * times)
        return items * times
    if type(left) not in (mpq, bool) or type(right) not in (mpq, bool):
        raise InputError(f"{symbol} cannot join {kind_of(left)} with {kind_of(right)}")
    if symbol in _ARITHMETIC:
        return bounded(_ARITHMETIC[symbol](mpq(left), mpq(right)))
    if symbol == "^":
        whole(right, "an exponent")
    return bounded(functions.apply(symbol, mpq(left), mpq(right)))
