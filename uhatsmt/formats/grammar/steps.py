"""From Lark's tree to the steps of an `Expression`, without recursion."""

from collections.abc import Callable
from typing import Any, TypeVar

from gmpy2 import mpq
from lark import Token, Tree

from uhatsmt.errors import InputError
from uhatsmt.formats.decimals import decimal, excerpt
from uhatsmt.formats.grammar.parsing import unquoted
from uhatsmt.formats.grammar.syntax_tree import error_at
from uhatsmt.languages.expression import Step
from uhatsmt.languages.names import checked_name

T = TypeVar("T")

MAX_OFFSET = 10**9

_BY_TYPE = {"IFF": "<->", "IMPLIES": "->", "OR": "|", "AND": "&", "NOT": "!", "POWER": "^"}
_BY_SPELLING = {"==": "=", "≤": "<=", "≥": ">=", "≠": "!=", "·": "*", "×": "*", "−": "-", "WX": "wX"}


def steps_of(tree: Tree[Token] | Token) -> tuple[Step, ...]:
    order, pending = [], [tree]
    while pending:
        order.append(node := pending.pop())
        pending += _operands(node)
    builder = _Builder()
    results: list[int] = []
    for node in reversed(order):
        start = len(results) - len(_operands(node))
        results[start:] = [builder.leaf(node) if isinstance(node, Token) else builder.branch(node, results[start:])]
    return tuple(builder.steps)


def _operands(node: Tree[Token] | Token) -> list[Tree[Token] | Token]:
    if isinstance(node, Token) or node.data == "index":
        return []
    if node.data == "prefix":
        return node.children[-1:]
    return node.children[1:] if node.data == "call" else node.children[::2]


def _operator(token: Token) -> str:
    return _BY_TYPE.get(token.type) or _BY_SPELLING.get(token, str(token))


def _read(read: Callable[[str], T], token: Token) -> T:
    try:
        return read(str(token))
    except InputError as error:
        raise error_at(token, str(error)) from None


def _whole(token: Token) -> int:
    value = _read(decimal, token)
    if value.denominator != 1 or value > MAX_OFFSET:
        raise error_at(token, f"expected a whole number of letters, at most {MAX_OFFSET}, not {excerpt(token)}")
    return int(value)


def _offset(tree: Any) -> int:
    return _whole(tree.children[-1]) * (-1 if _operator(tree.children[0]) == "-" else 1)


def _ordered(token: Token, bounds: tuple[int, ...]) -> tuple[int, ...]:
    if bounds and bounds[0] > bounds[-1]:
        raise error_at(token, f"the range from {bounds[0]} to {bounds[-1]} is empty; put the smaller bound first")
    return bounds


class _Builder:
    """Each method returns the index of the step that it made."""

    def __init__(self) -> None:
        self.steps: list[Step] = []

    def add(self, token: Any, operator: str, *operands: int, payload: mpq | str | None = None, **extra: Any) -> int:
        self.steps.append(Step(operator, operands, payload, token.line, token.column, **extra))
        return len(self.steps) - 1

    def leaf(self, token: Token) -> int:
        if token.type == "TRUTH":
            return self.add(token, token.lower())
        if token.type == "NAME":
            return self.named(token, "name")
        return self.add(token, "number", payload=_read(decimal, token))

    def named(self, token: Token, operator: str, **extra: Any) -> int:
        name = _read(unquoted, token)
        return self.add(token, operator, payload=name, quoted=name != token, **extra)

    def branch(self, tree: Tree[Any], operands: list[int]) -> int:
        children: list[Any] = tree.children
        if tree.data == "call":
            return self.add(children[0], "call", *operands, payload=_read(checked_name, children[0]))
        if tree.data == "index":
            return self.index(*children)
        if tree.data == "prefix":
            return self.prefix(children[:-1], operands[0])
        return self.chain(str(tree.data), children[1::2], operands)

    def index(self, name: Token, first: Any, last: Any = None) -> int:
        if last is not None:
            return self.named(name, "window", bounds=_ordered(name, (_offset(first), _offset(last))))
        index = _read(checked_name, first) if isinstance(first, Token) else _offset(first)
        return self.named(name, "index", index=index)

    def prefix(self, tokens: list[Token], operand: int) -> int:
        token, operator = tokens[0], _operator(tokens[0])
        if token.type == "SIGN":
            return self.add(token, "neg", operand) if operator == "-" else operand
        bounds = _ordered(token, tuple(_whole(bound) for bound in tokens if bound.type == "NUMBER"))
        return self.add(token, operator, operand, bounds=bounds or ((1,) if token.type == "NEXT" else ()))

    def chain(self, rule: str, tokens: list[Token], operands: list[int]) -> int:
        links = list(zip(tokens, operands, operands[1:], strict=False))
        if rule == "sum":
            rest = [self.prefix([token], operand) for token, _, operand in links]
            return self.add(tokens[0], "+", operands[0], *rest)
        if rule in ("conjunction", "disjunction"):
            return self.add(tokens[0], _operator(tokens[0]), *operands)
        if rule == "comparison":
            parts = [self.add(token, _operator(token), left, right) for token, left, right in links]
            return self.add(tokens[0], "&", *parts) if len(parts) > 1 else parts[0]
        if rule in ("implication", "temporal") and len(tokens) > 1:
            one, two = tokens[:2]
            raise error_at(two, f"add parentheses: (a {one} b) {two} c and a {one} (b {two} c) differ")
        result = operands[0]
        for token, _, operand in links:
            result = self.add(token, _operator(token), result, operand)
        return result
