"""Bounds that grow with the word, for values such as a position or a count, which no constant bounds.

The positions of a word, with its marker if it has one, have the places 0 to m. A bound is a line in m, and holds at
every position of every word.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import floor

from gmpy2 import mpq

from uhatsmt.constructions.conditions.ranges import Ranges
from uhatsmt.constructions.layout import summands
from uhatsmt.exact.numbers import ONE, ZERO
from uhatsmt.programs import nodes
from uhatsmt.programs.graph import NOUGHT
from uhatsmt.programs.nodes import Id, operands
from uhatsmt.walks import parts_first


@dataclass(frozen=True)
class Line:
    """constant + slope*m."""

    constant: mpq
    slope: mpq = ZERO

    def __add__(self, other: "Line") -> "Line":
        return Line(self.constant + other.constant, self.slope + other.slope)

    def __sub__(self, other: "Line") -> "Line":
        return self + other * -ONE

    def __mul__(self, factor: mpq) -> "Line":
        return Line(self.constant * factor, self.slope * factor)

    def rounded_down(self) -> "Line":
        """A line that is whole, and never above this one."""
        return Line(mpq(floor(self.constant)), mpq(floor(self.slope)))


@dataclass(frozen=True)
class Extent:
    low: Line
    high: Line

    def scaled(self, factor: mpq) -> "Extent":
        low, high = self.low * factor, self.high * factor
        return Extent(low, high) if factor > 0 else Extent(high, low)


def _outermost(choose: Callable[[list[mpq]], mpq], lines: Sequence[Line]) -> Line:
    """A line below them all for `min`, and above them all for `max`, since m is never negative."""
    return Line(choose([line.constant for line in lines]), choose([line.slope for line in lines]))


class Extents:
    """None stands for a value of which no extent is known. `leaf` gives that of a positional coordinate."""

    def __init__(self, ranges: Ranges, has_marker: bool, leaf: Callable[[Id], Extent | None] = lambda _: None) -> None:
        self.graph, self.ranges, self._leaf = ranges.graph, ranges, leaf
        self._length = Line(ZERO if has_marker else ONE, ONE)
        self._extents: dict[Id, Extent | None] = {}

    def __getitem__(self, root: Id) -> Extent | None:
        for id in parts_first([root], self._parts, self._extents):
            parts = [extent for part in self._parts(id) if (extent := self._extents[part]) is not None]
            is_known = len(parts) == len(self._parts(id))
            self._extents[id] = self._constant(id) or (self._extent(id, parts) if is_known else None)
        return self._extents[root]

    def _constant(self, id: Id) -> Extent | None:
        low, high = self.ranges[id].low, self.ranges[id].high
        return Extent(Line(low), Line(high)) if isinstance(low, mpq) and isinstance(high, mpq) else None

    def _parts(self, id: Id) -> Sequence[Id]:
        """The values from whose extents its own follows."""
        if self._constant(id):
            return []
        if choices := self.ranges.choices(id):
            return choices
        match node := self.graph[id]:
            case nodes.Linear():
                return [operand for operand, _ in summands(self.graph, id)]
            case nodes.Relu():
                return operands(node)
            case nodes.Pick():
                head = self.graph[node.head]
                assert isinstance(head, nodes.Head)
                return [node.value, NOUGHT] if head.mask.strict and node.fallback != node.value else [node.value]
        return []

    def _extent(self, id: Id, parts: Sequence[Extent]) -> Extent | None:
        node = self.graph[id]
        if self.ranges.choices(id) or isinstance(node, nodes.Pick):  # an average, too, lies between its values
            return Extent(_outermost(min, [each.low for each in parts]), _outermost(max, [each.high for each in parts]))
        match node:
            case nodes.Index():
                return Extent(Line(ONE), Line(ONE, ONE))
            case nodes.Length():
                return Extent(self._length, self._length)
            case nodes.Relu():
                return Extent(Line(ZERO), _outermost(max, [Line(ZERO), parts[0].high]))
            case nodes.Linear(terms, constant):
                weights = [*(weight for _, weight in terms), constant]
                scaled = [part.scaled(weight) for part, weight in zip(parts, weights, strict=True)]
                return Extent(sum((s.low for s in scaled), Line(ZERO)), sum((s.high for s in scaled), Line(ZERO)))
        return self._leaf(id)
