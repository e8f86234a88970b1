"""Runs the statements of a RASP program. No word is given yet, so sequences stay steps, and all else is computed."""

from collections import ChainMap
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from inspect import signature
from typing import TypeAlias

from gmpy2 import mpq

from uhatsmt.errors import InputError
from uhatsmt.exact.numbers import ONE
from uhatsmt.formats.decimals import decimal
from uhatsmt.formats.rasp.operations import Display, Made, Operations, Value, is_atom, kind_of, whole, within_limit
from uhatsmt.formats.rasp.parser import Tree
from uhatsmt.languages.rasp.steps import SIGNS, Operator, Sort

MAX_DEPTH = 200  # of calls and expressions inside each other
MAX_WORK = 2_000_000  # expressions evaluated, items made and steps added

Scope: TypeAlias = ChainMap[str, Value]

_ARITHMETIC = ("+", "-", "*", "/", "%", "^")
_BINARY = frozenset([*_ARITHMETIC, *SIGNS, "and", "or", "in"])
_FIXED = frozenset(
    ["True", "False", "indices", "tokens_str", "tokens_int", "tokens_float", "tokens_asis", "tokens_bool"]
)


@dataclass(frozen=True)
class _Function:
    tree: Tree
    scope: Scope
    source: str


class Interpreter:
    """Its methods raise errors without a place. After one, `operations.place` is the line that was being run."""

    def __init__(self, load: Callable[[str, str], Iterable[tuple[str, Value]]]) -> None:
        """`load` gives the definitions of another file, from its name and the file that asks for it."""
        self.operations, self._load = Operations(), load
        self._source = ""  # the library has none, so what it does counts for the line that called it
        self._depth = self._work = 0
        operations, step = self.operations, self.operations.step
        self.primitives: dict[str, Value] = {"True": True, "False": False}
        self.primitives |= dict.fromkeys(["tokens", "tokens_str", "tokens_asis"], step(Operator.TOKENS, Sort.TEXT))
        self.primitives |= {
            "indices": step(Operator.INDICES, Sort.NUMBER),
            "length": step(Operator.LENGTH, Sort.NUMBER),
        }
        self.primitives |= {"aggregate": operations.aggregate, "selector_width": operations.width}
        self.primitives |= {"round": operations.rounded, "indicator": operations.indicator}
        self.primitives |= {"range": _range, "zip": _zip, "len": _length, "draw": lambda sequence, word=None: Display()}

    def run(self, statements: Iterable[Tree], scope: Scope, source: str) -> None:
        """A name that is defined again moves to the end of its scope."""
        outer, self._source = self._source, source
        for statement in statements:
            self._execute(statement, scope)
        self._source = outer

    def _execute(self, statement: Tree, scope: Scope) -> None:
        with self._inside(statement):
            match statement.kind:
                case "def":
                    _bind([statement.text], _Function(statement, scope, self._source), scope)
                case "=":
                    value = self._value(statement.parts[0], scope)
                    self._mark(statement)
                    _bind(statement.names, value, scope)
                case "for":
                    for item in self._items(statement.parts[0], scope):
                        self._mark(statement)
                        _bind(statement.names, item, scope)
                        self.run(statement.parts[1:], scope, self._source)
                case "load":
                    for name, value in self._load(statement.text, self._source):
                        _bind([name], value, scope)
                case _:
                    self._value(statement.parts[0], scope)

    @contextmanager
    def _inside(self, tree: Tree) -> Iterator[None]:
        self._mark(tree)
        self._depth += 1
        if self._depth > MAX_DEPTH:
            raise InputError(f"calls and expressions nest deeper than the limit of {MAX_DEPTH}")
        yield
        self._depth -= 1

    def _mark(self, tree: Tree, work: int = 1) -> None:
        if self._source:
            self.operations.place = f"{self._source}: line {tree.line}"
        self._work += work
        if self._work + len(self.operations.numbers) > MAX_WORK:
            raise InputError(f"the loops and calls take more than the limit of {MAX_WORK} operations")

    def _items(self, tree: Tree, scope: Scope) -> list[Value]:
        if not isinstance(items := self._value(tree, scope), list | dict):
            raise InputError(f"'for' goes through a list or a dictionary, not {kind_of(items)}")
        return list(items)

    def _value(self, tree: Tree, scope: Scope) -> Value:
        """A chain such as a + b + c is followed in a loop, as it may be long."""
        chain = []
        while tree.kind in _BINARY:
            chain.append(tree)
            tree = tree.parts[0]
        with self._inside(tree):
            value = self._single(tree, scope)
            for link in reversed(chain):
                right = self._value(link.parts[1], scope)
                self._mark(link, 1 + _size(value) + _size(right))
                value = self._binary(link.kind, value, right)
        return value

    def _binary(self, symbol: str, left: Value, right: Value) -> Value:
        operations = self.operations
        if symbol in _ARITHMETIC:
            return operations.arithmetic(symbol, left, right)
        if symbol in SIGNS:
            return operations.comparison(symbol, left, right)
        joined = {"and": operations.conjunction, "or": operations.disjunction, "in": operations.contains}
        return joined[symbol](left, right)

    def _single(self, tree: Tree, scope: Scope) -> Value:
        match tree.kind:
            case "number":
                return decimal(tree.text)
            case "string":
                return tree.text
            case "name":
                return self._named(tree.text, scope)
            case "if":
                return self._conditional(tree, scope)
            case "list comprehension" | "dictionary comprehension":
                values = []
                for item in self._items(tree.parts[0], scope):
                    _bind(tree.names, item, inner := scope.new_child())
                    values += [self._value(part, inner) for part in tree.parts[1:]]
                return values if tree.kind == "list comprehension" else _dictionary(values)
        given = [self._value(part, scope) for part in tree.parts]
        self._mark(tree, 1 + sum(map(_size, given)) if tree.kind == "call" else 1)
        return self._applied(tree, given)

    def _applied(self, tree: Tree, given: list[Value]) -> Value:
        operations = self.operations
        match tree.kind:
            case "brackets":
                return given[0]
            case "list":
                return given
            case "dictionary":
                return _dictionary(given)
            case "not":
                return operations.negation(*given)
            case "negative" | "positive":
                if isinstance(given[0], list | str):
                    raise InputError(f"{kind_of(given[0])} has no sign")
                return operations.arithmetic("*", given[0], ONE if tree.kind == "positive" else -ONE)
            case "select":
                return operations.select(tree.text, *given)
            case "index":
                self._mark(tree, _size(given[0]) if isinstance(given[1], Made) else 0)
                return operations.entry(*given)
        return self._call(given[0], given[1:])

    def _named(self, name: str, scope: Scope) -> Value:
        if name in scope:
            return scope[name]
        if name in ("tokens_int", "tokens_float"):  # made here, so that a symbol that is no number blames this line
            return self.operations.step(Operator.TOKEN_NUMBERS, Sort.NUMBER, payload=name == "tokens_int")
        if name == "tokens_bool":
            raise InputError('a symbol is no truth value; for tokens_bool write a test, such as tokens == "1"')
        raise InputError(f"unknown name {name}")

    def _conditional(self, tree: Tree, scope: Scope) -> Value:
        """With a constant condition only one branch is run, which is how a recursion ends."""
        condition, then, otherwise = tree.parts
        if not isinstance(test := self._value(condition, scope), Made):
            return self._value(then if test else otherwise, scope)
        ways = [self._value(way, scope) for way in (then, otherwise)]
        self._mark(tree)
        return self.operations.choice(test, *ways)

    def _call(self, function: Value, arguments: list[Value]) -> Value:
        if isinstance(function, Made):  # the console shows its values on a word
            return Display()
        if isinstance(function, _Function):
            *body, result = function.tree.parts
            if len(arguments) != (count := len(function.tree.names)):
                raise InputError(
                    f"{function.tree.text} takes {count} argument{'s' * (count != 1)}, not {len(arguments)}"
                )
            scope, outer = function.scope.new_child(), self._source
            for name, argument in zip(function.tree.names, arguments, strict=True):
                _bind([name], argument, scope)
            self._source = function.source
            self.run(body, scope, function.source)
            value, self._source = self._value(result, scope), outer
            return value
        if not callable(function):
            raise InputError(f"{kind_of(function)} cannot be called")
        try:
            signature(function).bind(*arguments)
        except TypeError:
            raise InputError(f"this function does not take {len(arguments)} arguments") from None
        value = function(*arguments)
        self._work += _size(value)
        return value


def _size(value: Value) -> int:
    """The work that an operation on it may take."""
    return len(value) if isinstance(value, list | dict | str) else 0


def _bind(names: Sequence[str], value: Value, scope: Scope) -> None:
    if len(names) > 1 and (not isinstance(value, list | str | dict) or len(value) != len(names)):
        found = f"{len(value)}" if isinstance(value, list | str | dict) else kind_of(value)
        raise InputError(f"expected {len(names)} values, but found {found}")
    for name, each in zip(names, value if len(names) > 1 else [value], strict=True):
        if name in _FIXED:
            raise InputError(f"{name} cannot be given another meaning")
        scope.maps[0].pop(name, None)
        scope[name] = each


def _dictionary(keys_and_values: Sequence[Value]) -> dict[Value, Value]:
    if wrong := [key for key in keys_and_values[::2] if not is_atom(key)]:
        raise InputError(f"a key of a dictionary must be a constant, not {kind_of(wrong[0])}")
    return dict(zip(keys_and_values[::2], keys_and_values[1::2], strict=True))


def _range(first: Value, *others: Value) -> list[mpq]:
    limits = [whole(limit, "an argument of range") for limit in (first, *others)]
    if len(limits) > 3 or limits[2:] == [0]:
        raise InputError("range takes an end, a start and an end, or those and a step that is not 0")
    numbers = range(*limits)
    within_limit((numbers.stop - numbers.start) // numbers.step)
    return list(map(mpq, numbers))


def _zip(first: Value, *others: Value) -> list[list[Value]]:
    if not all(isinstance(each, list) and len(each) == len(first) for each in (first, *others)):
        raise InputError("zip takes lists of one length")
    return list(map(list, zip(first, *others, strict=True)))


def _length(items: Value) -> mpq:
    if not isinstance(items, list | dict | str):
        advice = "; the length of the word is called length" if isinstance(items, Made) else ""
        raise InputError(f"len takes a list, not {kind_of(items)}{advice}")
    return mpq(len(items))
