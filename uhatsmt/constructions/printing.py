"""Pointwise nodes as text that the expression grammar reads back."""

from collections.abc import Callable, Iterable, Sequence
from enum import IntEnum
from typing import NamedTuple

from gmpy2 import mpq

from uhatsmt.errors import InputError
from uhatsmt.exact.numbers import ONE, ZERO, Number
from uhatsmt.programs import nodes
from uhatsmt.programs.graph import Graph
from uhatsmt.programs.nodes import Id, Node, operands
from uhatsmt.walks import parts_first

MAX_CHARACTERS = 1 << 22


class _Binding(IntEnum):
    CONDITION = 0
    SUM = 1
    PRODUCT = 2
    POWER = 3
    ATOM = 4


class _Text(NamedTuple):
    text: str
    binding: _Binding

    def within(self, binding: _Binding) -> str:
        return self.text if self.binding >= binding else f"({self.text})"


def printed(graph: Graph, root: Id, name: Callable[[Id], str | None], factor: bool = False) -> str:
    """`name` gives the text of the nodes that are not to be spelt out. A `factor` can stand next to a `*`."""
    texts: dict[Id, _Text] = {}
    for id in parts_first([root], lambda id: operands(graph[id]) if name(id) is None else ()):
        if (known := name(id)) is not None:
            texts[id] = _Text(known, _Binding.ATOM)
        else:
            texts[id] = _node(graph[id], [texts[part] for part in operands(graph[id])])
            if len(texts[id].text) > MAX_CHARACTERS:
                raise InputError(f"an expression would be longer than the limit of {MAX_CHARACTERS} characters")
    return texts[root].within(_Binding.PRODUCT if factor else _Binding.CONDITION)


def printed_sum(terms: Iterable[tuple[str, Number]]) -> str:
    """Of names with their coefficients."""
    parts = [(_Text(name, _Binding.ATOM), value) for name, value in terms if value != 0]
    rational = [(text, value) for text, value in parts if isinstance(value, mpq)]
    others = [_Text(f"({value})*{text.text}", _Binding.PRODUCT) for text, value in parts if not isinstance(value, mpq)]
    return _sum([*rational, *((text, ONE) for text in others)], ZERO).text


def _node(node: Node, parts: Sequence[_Text]) -> _Text:
    match node:
        case nodes.Constant(value):
            whole = isinstance(value, mpq) and value >= 0 and value.denominator == 1
            return _Text(str(value), _Binding.ATOM if whole else _Binding.SUM)
        case nodes.Linear(terms, constant):
            return _sum(list(zip(parts, [coefficient for _, coefficient in terms], strict=True)), constant)
        case nodes.Product(left, right) if left == right:
            return _Text(f"{parts[0].within(_Binding.ATOM)}^2", _Binding.POWER)
        case nodes.Product():
            return _Text(f"{parts[0].within(_Binding.PRODUCT)}*{parts[1].within(_Binding.POWER)}", _Binding.PRODUCT)
        case nodes.Call("/" | "%" as operator):
            left_text, right_text = parts[0].within(_Binding.PRODUCT), parts[1].within(_Binding.POWER)
            return _Text(f"{left_text} {operator} {right_text}", _Binding.SUM)  # 2*(i % 3) is not 2*i % 3
        case nodes.Call("^"):
            return _Text("^".join(part.within(_Binding.ATOM) for part in parts), _Binding.POWER)
        case nodes.Call(function):
            return _Text(f"{function}({', '.join(part.text for part in parts)})", _Binding.ATOM)
        case nodes.Relu():
            return _Text(f"relu({parts[0].text})", _Binding.ATOM)
        case nodes.Nonlinear(function, _, coordinate, epsilon):
            leading = [str(coordinate + 1), str(epsilon)] if function.is_norm else []
            return _Text(f"{function}({', '.join([*leading, *(part.text for part in parts)])})", _Binding.ATOM)
        case nodes.Positive():
            return _Text(f"{parts[0].within(_Binding.SUM)} > 0", _Binding.CONDITION)
    raise TypeError(f"{node} has no text")


def _sum(terms: Sequence[tuple[_Text, mpq]], constant: mpq) -> _Text:
    pieces = [(c < 0, ("" if abs(c) == ONE else f"{abs(c)}*") + text.within(_Binding.PRODUCT)) for text, c in terms]
    if constant or not pieces:
        pieces.insert(
            0 if constant > 0 and pieces and pieces[0][0] else len(pieces), (constant < 0, str(abs(constant)))
        )
    (negative, first), *rest = pieces
    text = "-" * negative + first + "".join(f" {'-' if minus else '+'} {piece}" for minus, piece in rest)
    return _Text(text, _Binding.SUM if rest or negative else _Binding.PRODUCT)
