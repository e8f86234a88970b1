"""Rewrites a regular expression that has `^` or `$` inside it as one that has neither.

What a part matches depends on whether its match begins where the string begins, and ends where the string ends. So each
part gets an expression for each of these four places. A part matches no less for touching an end, and so it is always
sound to use the expression of a place that touches fewer ends. That spares us from excluding the empty word anywhere.
"""

from collections.abc import Sequence
from enum import Enum
from itertools import product
from typing import NamedTuple, TypeAlias, assert_never

from uhatsmt.errors import InputError
from uhatsmt.languages.regex.operations import MAX_SIZE, Operator, RegexOperation, Symbols


class Anchor(Enum):
    START = "^"
    END = "$"


class _Tree(NamedTuple):
    operation: RegexOperation
    operands: tuple["_Tree", ...] = ()
    size: int = 1
    optional: bool = False  # whether it matches the empty word


_EMPTY = _Tree(Operator.EMPTY, optional=True)
_NOTHING = _Tree(Symbols(frozenset()))
_PLACES = list(product((False, True), repeat=2))

# By whether the match touches the start, and the end. Places that make no difference share one tree.
_Part: TypeAlias = dict[tuple[bool, ...], _Tree]


def without_anchors(operations: Sequence[RegexOperation | Anchor]) -> list[RegexOperation]:
    plain = [operation for operation in operations if not isinstance(operation, Anchor)]
    if len(plain) == len(operations):
        return plain
    stack: list[_Part] = []
    for operation in operations:
        match operation:
            case Anchor.START:
                stack.append({(start, end): _EMPTY if start else _NOTHING for start, end in _PLACES})
            case Anchor.END:
                stack.append({(start, end): _EMPTY if end else _NOTHING for start, end in _PLACES})
            case Symbols():
                stack.append(dict.fromkeys(_PLACES, _Tree(operation)))
            case Operator.EMPTY:
                stack.append(dict.fromkeys(_PLACES, _EMPTY))
            case Operator.OPTIONAL:
                stack.append(_combined(Operator.OR, stack.pop(), dict.fromkeys(_PLACES, _EMPTY)))
            case Operator.PLUS:
                stack.append(_combined(operation, stack.pop()))
            case Operator.OR | Operator.THEN:
                right, left = stack.pop(), stack.pop()
                stack.append(_combined(operation, left, right))
            case _:
                assert_never(operation)
    return _postfix(stack[0][True, True])


def _combined(operator: Operator, *parts: _Part) -> _Part:
    sees_start = any(part[True, end] is not part[False, end] for part in parts for end in (False, True))
    sees_end = any(part[start, True] is not part[start, False] for part in parts for start in (False, True))
    result: _Part = {}
    for start, end in _PLACES:
        if (plainer := (start and sees_start, end and sees_end)) in result:
            result[start, end] = result[plainer]
        elif operator is Operator.THEN:
            result[start, end] = _sequence(parts[0], parts[1], start, end)
        elif operator is Operator.PLUS:
            result[start, end] = _repetition(parts[0], start, end)
        else:
            result[start, end] = _either(parts[0][start, end], parts[1][start, end])
    return result


def _sequence(left: _Part, right: _Part, start: bool, end: bool) -> _Tree:
    """Where one side matches the empty word, the other touches both ends of the match."""
    tree = _then(left[start, False], right[False, end])
    if left[start, False].optional and right[start, end] is not right[False, end]:
        tree = _either(tree, right[start, end])
    if right[False, end].optional and left[start, end] is not left[start, False]:
        tree = _either(tree, left[start, end])
    if left[start, end].optional and right[start, end].optional and not tree.optional:
        tree = _either(tree, _EMPTY)
    return tree


def _repetition(body: _Part, start: bool, end: bool) -> _Tree:
    """There is one round, or there is a first round, any number in the middle, and a last one."""
    inner = body[False, False]
    rounds = _Tree(Operator.PLUS, (inner,), inner.size + 1, inner.optional)
    if not start and not end:
        return rounds
    several = _then(_then(body[start, False], _either(rounds, _EMPTY)), body[False, end])
    return _either(body[start, end], several)


def _then(left: _Tree, right: _Tree) -> _Tree:
    if left is _NOTHING or right is _NOTHING:
        return _NOTHING
    return _Tree(Operator.THEN, (left, right), left.size + right.size + 1, left.optional and right.optional)


def _either(left: _Tree, right: _Tree) -> _Tree:
    if left is _NOTHING or right is _NOTHING:
        return right if left is _NOTHING else left
    return _Tree(Operator.OR, (left, right), left.size + right.size + 1, left.optional or right.optional)


def _postfix(root: _Tree) -> list[RegexOperation]:
    if root.size > MAX_SIZE:
        raise InputError(f"with its anchors written out, this is longer than the limit of {MAX_SIZE} operations")
    backwards, pending = [], [root]
    while pending:
        tree = pending.pop()
        backwards.append(tree.operation)
        pending += tree.operands
    return backwards[::-1]
