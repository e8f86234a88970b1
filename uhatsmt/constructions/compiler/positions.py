"""The parts of a formula that depend on the position alone, as positional coordinates.

A predicate that is linear in a few common coordinates is computed by layers. Any other becomes a coordinate of its own,
0 or 1, so that the encoding stays rational even for `sin(i) > 0`.
"""

from collections.abc import Callable

from uhatsmt.constructions.printing import printed
from uhatsmt.languages.expression import Expression
from uhatsmt.languages.lowering import lower_position
from uhatsmt.programs import nodes
from uhatsmt.programs.dependence import Dependence
from uhatsmt.programs.graph import Program
from uhatsmt.programs.nodes import Id, operands

_COMMON = ("i", "n", "i^2", "i % 2", "1/2^i", "1/4^i")
_ALWAYS_DEFINED = ("prime", "sin", "cos", "exp")


class Predicates:
    def __init__(self, program: Program, rule: Callable[[str], Expression]) -> None:
        self.graph = program.graph
        self.common = {lower_position(self.graph, rule(text), ""): text for text in _COMMON}
        self.is_positional = Dependence(self.graph).is_positional
        self.uncommon: set[Id] = set()  # those that layers cannot compute from the common coordinates
        self.partial: set[Id] = set()  # those that may be undefined at the end marker
        for id in self.graph.cone([program.root]):
            self._classify(id)

    def coordinate(self, id: Id) -> str | None:
        """The position expression for this node, unless layers are to compute it."""
        if id not in self.uncommon or not isinstance(self.graph[id], nodes.Call | nodes.Product | nodes.Positive):
            return self.common.get(id)
        names = {nodes.Index: "min(i, n)" if id in self.partial else "i", nodes.Length: "n"}
        return printed(self.graph, id, lambda part: names.get(type(self.graph[part])))

    def _classify(self, id: Id) -> None:
        node = self.graph[id]
        parts = set(operands(node))
        # A position expression has no text for a choice, so layers compute it from its test.
        if not self.is_positional(id) or id in self.common or isinstance(node, nodes.Choice):
            return
        if isinstance(node, nodes.Call | nodes.Product) or parts & self.uncommon:
            self.uncommon.add(id)
        if parts & self.partial or (isinstance(node, nodes.Call) and not self._is_total(node)):
            self.partial.add(id)

    def _is_total(self, call: nodes.Call) -> bool:
        by_constant = call.function == "%" and self.graph.number(call.arguments[1]) is not None
        return by_constant or call.function in _ALWAYS_DEFINED
