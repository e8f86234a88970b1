"""The analysis that encloses each number in an interval."""

from collections.abc import Callable
from typing import TypeAlias

from gmpy2 import mpq

from uhatsmt.exact.numbers import ONE, ZERO
from uhatsmt.programs import nodes
from uhatsmt.programs.graph import TRUE
from uhatsmt.programs.nodes import Id, Node
from uhatsmt.rewriting.affine import INDEX, LENGTH, AffineForms

Bounds: TypeAlias = tuple[mpq | None, mpq | None]  # both included; None where there is none

UNBOUNDED: Bounds = (None, None)
_ZERO: Bounds = (ZERO, ZERO)
_NO_ATOMS = frozenset([nodes.Linear, nodes.And, nodes.Not, nodes.Positive])  # most nodes: skipping them saves time


def _hull(first: Bounds, second: Bounds) -> Bounds:
    (low, high), (other_low, other_high) = first, second
    return (
        None if low is None or other_low is None else min(low, other_low),
        None if high is None or other_high is None else max(high, other_high),
    )


class Intervals:
    def __init__(self, graph: AffineForms, bounds: Callable[[Id], Bounds], end_marker: bool) -> None:
        """`bounds` is asked about operands, and may know better than `of`."""
        self.graph, self._bounds, self._end_marker = graph, bounds, end_marker
        self.atoms: dict[Id, Bounds] = {INDEX: (ONE, None), LENGTH: (ONE, None)}
        self._analysed = 0

    def of(self, id: Id) -> Bounds:
        terms, constant = self.graph.form(id)
        while terms and self._analysed <= terms[-1][0]:
            atom, self._analysed = self._analysed, self._analysed + 1
            if type(node := self.graph.nodes[atom]) not in _NO_ATOMS and (found := self._atom(node)) != UNBOUNDED:
                self.atoms[atom] = found
        low: mpq | None = constant
        high: mpq | None = constant
        if len(terms) > 1 and terms[1][0] == LENGTH and not self._end_marker:
            (_, a), (_, b), *rest = terms  # a*i + b*n is (a + b)*i + b*(n - i), and i <= n
            terms = ((INDEX, a + b), *rest) if a + b else tuple(rest)
            low, high = (low, None) if b > 0 else (None, high)
        for atom, weight in terms:
            if atom not in self.atoms:
                return UNBOUNDED
            least, most = self.atoms[atom][:: 1 if weight > 0 else -1]
            low = None if low is None or least is None else low + weight * least
            high = None if high is None or most is None else high + weight * most
        return low, high

    def _atom(self, node: Node) -> Bounds:
        graph, bounds = self.graph, self._bounds
        match node:
            case nodes.Choice():
                return _hull(bounds(node.then), bounds(node.otherwise))
            case nodes.Relu():
                return ZERO, _hull(bounds(node.operand), _ZERO)[1]
            case nodes.Product() if node.left == node.right:
                return ZERO, None
            case nodes.Call("^", (base, _)) if isinstance(value := graph.number(base), mpq) and value > 0:
                return ZERO, None
            case nodes.Shift():
                return _hull(bounds(node.operand), _ZERO)
            case nodes.At():
                return bounds(node.operand)
            case nodes.Pick() if isinstance(head := graph[node.head], nodes.Head):
                always = head.among == TRUE and not head.mask.strict
                return _hull(bounds(node.value), bounds(node.value if always else node.fallback))
            case nodes.Sum():
                low, high = bounds(node.operand)
                return low if low is not None and low >= 0 else None, high if high is not None and high <= 0 else None
            case nodes.Mean():
                return _hull(bounds(node.value), bounds(node.end[-1]) if node.end else _ZERO)
        return UNBOUNDED
