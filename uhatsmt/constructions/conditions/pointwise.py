"""Comparisons and products of values at one position.

Any function of a value that takes finitely many is the broken line through its points, and so a sum of ReLUs. A
comparison needs less: that the value keeps its distance from 0, as whole numbers do.
"""

import operator
import re
from collections.abc import Callable, Sequence
from functools import cache, cached_property
from itertools import pairwise

from gmpy2 import mpq

from uhatsmt.constructions.conditions.ranges import CaseTable, Range, Ranges
from uhatsmt.constructions.network import Network
from uhatsmt.constructions.printing import printed
from uhatsmt.errors import InputError
from uhatsmt.exact.functions import bounded
from uhatsmt.exact.numbers import ONE, ZERO, Number
from uhatsmt.languages.expression import Expression
from uhatsmt.languages.lowering import lower_position
from uhatsmt.languages.transformer import LIVE, PositionCoordinate
from uhatsmt.programs.graph import NOUGHT, UNIT, Graph
from uhatsmt.programs.nodes import Constant, Id, Linear, Product, Relu

RELATIONS: dict[str, Callable[[Number, int], bool]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "=": lambda value, zero: not (value < zero or value > zero),
    "!=": lambda value, zero: value < zero or value > zero,
}
FINITE = "known to take finitely many values"
_SYMBOL = "symbol"  # the source of the tables over the letter; a marker is their usual case


class PointwiseLayers:
    """A condition is a value that is 1 or 0. `rule` parses a position expression."""

    def __init__(self, net: Network, rule: Callable[[str], Expression]) -> None:
        self.net, self.graph, self.rule = net, net.graph, cache(rule)
        self.ranges = Ranges(net.graph, self._input_range)
        self.averaged_ranges = self.ranges.averaging(net.is_written)
        self._coordinates = {id: k for k, id in enumerate(net.letter)}
        self.rules: dict[Id, PositionCoordinate] = {}
        self._live: Id | None = None

    @property
    def advice_on_inputs(self) -> str:
        """The end of a message about a value that is not known to be finite."""
        return "" if self.net.embedding else "; if the inputs are tokens, list them in lines such as: symbol two = 2"

    def position(self, rule: PositionCoordinate) -> Id:
        """With a start marker, the model's position i is the transformer's i + 1."""
        if self.net.start_marker and isinstance(rule, Expression):
            return self._position(self.rule(re.sub(r"""['"]?\bi\b['"]?""", "(i - 1)", rule.text)))
        return self._position(rule)

    def coordinate(self, text: str) -> Id:
        """A positional coordinate in the transformer's own i, which is 1 at a start marker."""
        return self._position(self.rule(text))

    def live(self) -> Id:
        """1 at a letter, and 0 at the marker."""
        self._live = self.coordinate("i > 1" if self.net.start_marker else LIVE)
        return self._live

    def values(self, value: Id) -> list[Number] | None:
        self.net.discrete.add(value)
        return table.values if (table := self.ranges[value].table) else None

    def grid(self, value: Id) -> mpq | None:
        """A number of which the value is always a multiple."""
        self.net.discrete.add(value)
        return self.ranges[value].grid

    def bounds(self, value: Id) -> tuple["Number | None", "Number | None"]:
        """They may not survive an average: `abs(a[j] - b[j])` is 1 at any one letter, but 0 for a mean of two."""
        own, averaged = self.ranges[value], self.averaged_ranges[value]
        if (own.low, own.high) != (averaged.low, averaged.high):
            self.net.discrete.add(value)
        return own.low, own.high

    def condition(self, value: Id) -> Id:
        """Notes that the value is 1 or 0."""
        return self.ranges.one_of(value, (NOUGHT, UNIT))

    def sign_test(self, relation: str, value: Id) -> Id:
        """Whether the value stands in this relation to 0."""
        points, grid = self.values(value), self.ranges[value].grid
        if points is None:
            if grid is None:
                cause = f"a layer cannot compute a condition on a value that is neither whole nor {FINITE}"
                advice = f"use relu, min, max or attention{self.advice_on_inputs}"
                raise InputError(f"{cause}, such as a real input or an average; {advice}")
            points = [k * (grid or ONE) for k in range(-2, 3)]  # flat beyond these
        holds = RELATIONS[relation]
        return self.condition(self._function(value, points, lambda point: ONE if holds(point, 0) else ZERO))

    def equals(self, value: Id, number: Number) -> Id:
        return self.sign_test("=", self.graph.linear([(value, ONE)], -number))

    def negation(self, condition: Id) -> Id:
        node = self.graph[condition]
        if isinstance(node, Linear) and node.constant == 1 and [weight for _, weight in node.terms] == [-1]:
            return node.terms[0][0]
        return self.graph.difference(UNIT, condition)

    def all_of(self, conditions: Sequence[Id]) -> Id:
        parts = sorted(set(conditions) - {UNIT})
        if len(parts) < 2 or NOUGHT in parts:
            return parts[0] if parts else UNIT
        return self.sign_test(">", self.graph.linear([(part, ONE) for part in parts], ONE - len(parts)))

    def any_of(self, conditions: Sequence[Id]) -> Id:
        return self.negation(self.all_of([self.negation(condition) for condition in conditions]))

    def gated(self, condition: Id, value: Id) -> Id | None:
        """The value where the condition holds, and 0 elsewhere. None if the value has no known bounds."""
        if self.graph.number(condition) is not None or self.graph.number(value) is not None:
            return self.graph.product(condition, value)
        low, high = self.bounds(value)
        if low is None or high is None:
            return None
        above = self.graph.relu(self.graph.linear([(value, ONE), (condition, high - low)], -high))
        return self.ranges.one_of(self.graph.linear([(above, ONE), (condition, low)]), (NOUGHT, value))

    def product(self, left: Id, right: Id) -> Id | None:
        """None if layers cannot compute it."""
        if self.graph.number(left) is not None or self.graph.number(right) is not None:
            return self.graph.product(left, right)
        if left == right and (points := self.values(left)):
            return self._function(left, points, lambda point: bounded(point * point))
        if (by_cases := self.product_by_cases(left, right, self.gated)) is not None:
            return by_cases
        return self._positional(self.graph.product(left, right))

    def product_by_cases(self, left: Id, right: Id, gated: Callable[[Id, Id], Id | None]) -> Id | None:
        """If one factor is finite, and `gated` can take the other."""
        finite = [(points, a, b) for a, b in ((left, right), (right, left)) if (points := self.values(a))]
        if not finite:
            return None
        points, factor, other = min(finite, key=lambda found: len(found[0]))
        parts = [(gated(self.equals(factor, point), other), point) for point in points if point != 0]
        if any(part is None for part, _ in parts):
            return None
        return self.graph.linear((part, point) for part, point in parts if part is not None)

    def _positional(self, value: Id) -> Id | None:
        """A positional coordinate of its own, for a value that is made of such coordinates."""
        texts = {id: rule.text for id, rule in self.rules.items() if isinstance(rule, Expression)}
        cone = self.graph.cone([value], stop=lambda id: not isinstance(self.graph[id], Linear | Product | Relu))
        if not all(id in texts or isinstance(self.graph[id], Constant | Linear | Product | Relu) for id in cone):
            return None
        atoms = {id: text if text.isalnum() else f"({text})" for id, text in texts.items()}
        return self._position(self.rule(printed(self.graph, value, atoms.get)))

    def _function(self, value: Id, points: Sequence[Number], function: Callable[[Number], Number]) -> Id:
        """The function of a value that is one of the ascending points."""
        heights, graph = [function(point) for point in points], self.graph
        if len(set(heights)) == 1:
            return graph.constant(heights[0])
        if (table := self.ranges[value].table) and table.source == _SYMBOL and self._is_one_hot:
            table = table.mapped(function)  # any function of a one-hot letter is linear in it
            weights = [(self.net.letter[k], height - table.usual) for k, height in sorted(table.special.items())]
            return graph.linear(weights, table.usual)
        slopes = [(y1 - y0) / (x1 - x0) for (x0, y0), (x1, y1) in pairwise(zip(points, heights, strict=True))]
        bends = [(point, b - a) for point, (a, b) in zip(points[1:], pairwise(slopes), strict=False) if a != b]
        terms = [(graph.relu(graph.linear([(value, ONE)], -point)), bend) for point, bend in bends]
        return graph.linear([(value, slopes[0]), *terms], heights[0] - slopes[0] * points[0])

    @cached_property
    def _is_one_hot(self) -> bool:
        vectors = self.net.embedding.vectors if self.net.embedding else ()
        size = len(self.net.letter)
        return len(vectors) == size and all(v[k] == 1 and v.count(ZERO) == size - 1 for k, v in enumerate(vectors))

    def _position(self, rule: PositionCoordinate) -> Id:
        self.rules[id := self.net.position(rule)] = rule
        return id

    def _input_range(self, id: Id) -> Range | None:
        embedding = self.net.embedding
        if embedding and (id in self._coordinates or id == self._live):
            size = len(embedding.symbols)
            special: dict[int, Number]
            if id == self._live:
                special = dict.fromkeys(range(size), ONE)
            elif self._is_one_hot:
                special = {self._coordinates[id]: ONE}
            else:
                special = {k: vector[self._coordinates[id]] for k, vector in enumerate(embedding.vectors)}
            return Range.of(CaseTable(_SYMBOL, size + self.net.end_marker, ZERO, special))
        if (rule := self.rules.get(id)) is None:
            return None
        if not isinstance(rule, Expression):
            return Range.among(id, rule)
        found = Ranges(graph := Graph())[lower_position(graph, rule, "")]
        return Range.among(id, found.table.values) if found.table else found
