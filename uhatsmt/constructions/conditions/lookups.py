"""Products of values that grow with the word, by heads that look up a place.

No sum of ReLUs squares every whole number. But a head can attend to the place that a number names, and read the square
from the positional encoding there. The places are 0 to m, as in extents.py.
"""

from functools import cached_property
from math import ceil

from gmpy2 import mpq

from uhatsmt.constructions.conditions.extents import Extent, Extents, Line
from uhatsmt.constructions.conditions.pointwise import PointwiseLayers
from uhatsmt.constructions.conditions.ranges import Ranges
from uhatsmt.constructions.network import Choosing
from uhatsmt.errors import InputError
from uhatsmt.exact.numbers import ONE, ZERO
from uhatsmt.languages.expression import Expression
from uhatsmt.languages.lowering import lower_position
from uhatsmt.programs.graph import NOUGHT, UNIT, Graph
from uhatsmt.programs.nodes import Id

MAX_PIECES = 64  # of a number that is squared; each takes a head or a comparison


class Lookups:
    """Each operation is that of `PointwiseLayers` where that can do it, as it needs no head."""

    def __init__(self, here: PointwiseLayers) -> None:
        self.here, self.net, self.graph = here, here.net, here.graph
        self.extents = Extents(here.ranges, self.net.end_marker, self._position_extent)
        self._averaged_extents = Extents(here.averaged_ranges, self.net.end_marker, self._position_extent)
        self._last_text = "n" if self.net.end_marker else "(n - 1)"
        self._heads: dict[Id, Choosing] = {}  # by score

    @cached_property
    def place(self) -> Id:
        return self.graph.difference(self.here.coordinate("i"), UNIT)

    @cached_property
    def place_squared(self) -> Id:
        return self.graph.linear([(self.here.coordinate("i^2"), ONE), (self.here.coordinate("i"), -2 * ONE)], ONE)

    def nearest(self, numerator: Id, denominator: Id = UNIT) -> Choosing:
        """The place t that is nearest to a/b, for b above 0: the parabola 2at - bt² is highest there."""
        graph, at_other = self.graph, self.net.scores.at_other
        rise = graph.product(numerator, at_other(self.place))
        fall = graph.product(denominator, at_other(self.place_squared))
        return self._head(graph.linear([(rise, 2 * ONE), (fall, -ONE)]))

    def gated(self, condition: Id, value: Id) -> Id | None:
        """The value where the condition holds, and 0 elsewhere. None if the value has no known extent."""
        if (simple := self.here.gated(condition, value)) is not None:
            return simple
        if (extent := self.extents[value]) is None:
            return None
        if extent != self._averaged_extents[value]:
            self.net.discrete.add(value)
        graph = self.graph
        lowered = graph.difference(value, self.value_of(extent.high))
        above = graph.relu(graph.total([lowered, self._gated_line(condition, extent.high - extent.low)]))
        return self.here.ranges.one_of(graph.total([above, self._gated_line(condition, extent.low)]), (NOUGHT, value))

    def product(self, left: Id, right: Id) -> Id | None:
        """None if layers cannot compute it."""
        if (simple := self.here.product(left, right)) is not None:
            return simple
        if left == right:
            return self._square(left)
        if (by_cases := self.here.product_by_cases(left, right, self.gated)) is not None:
            return by_cases
        squares = [self.product(value, value) for value in (self.graph.difference(left, right), left, right)]
        known = [square for square in squares if square is not None]
        if len(known) < len(squares):
            return None
        return self.graph.linear(zip(known, (-ONE / 2, ONE / 2, ONE / 2), strict=True))

    def _square(self, value: Id) -> Id | None:
        """Climbs from the lower bound to the value: by pieces of up to m, which heads look up, and then by ones."""
        graph, grid, extent = self.graph, self.here.grid(value), self.extents[value]
        if not grid or extent is None:
            return None
        whole, extent = graph.scaled(value, 1 / grid), extent.scaled(1 / grid)
        base = extent.low.rounded_down()
        gap = extent.high - base
        pieces, ones = max(ceil(gap.slope), 0), max(ceil(gap.constant), 0)
        if pieces + ones > MAX_PIECES:
            span = f"may span {pieces} times the length plus {ones}, in steps of {grid}"
            cause = f"a value that is multiplied here, or compared with one at i, {span}"
            raise InputError(f"{cause}; these two numbers may add up to {MAX_PIECES} at most")
        parts = [self._line_squared(base)]
        for _ in range(pieces):
            # The head stops at 0 or at m if the value lies outside this piece. (b + t)² - b² is t² + 2bt.
            piece = self.nearest(graph.difference(whole, self.value_of(base)))
            parts.append(self.net.pick(piece, graph.total([self.place_squared, self._place_times(base * mpq(2))])))
            base += Line(ZERO, ONE)
        for _ in range(ones):
            is_beyond = self.here.sign_test(">", graph.difference(whole, self.value_of(base)))
            parts.append(self._gated_line(is_beyond, base * mpq(2) + Line(ONE)))
            base += Line(ONE)
        return graph.scaled(graph.total(parts), grid * grid)

    def value_of(self, line: Line) -> Id:
        last = self.here.coordinate(self._last_text) if line.slope else NOUGHT
        return self.graph.linear([(last, line.slope)], line.constant)

    def _line_squared(self, line: Line) -> Id:
        last_squared = self.here.coordinate(f"{self._last_text}^2") if line.slope else NOUGHT
        rest = self.value_of(Line(line.constant, 2 * line.slope) * line.constant)
        return self.graph.linear([(last_squared, line.slope**2), (rest, ONE)])

    def _place_times(self, line: Line) -> Id:
        times_last = self.here.coordinate(f"(i - 1)*{self._last_text}") if line.slope else NOUGHT
        return self.graph.linear([(self.place, line.constant), (times_last, line.slope)])

    def _gated_line(self, condition: Id, line: Line) -> Id:
        """A head finds the last place, m, where the condition holds, and the first, 0, where it does not."""
        graph, last_or_zero = self.graph, NOUGHT
        if line.slope:
            sign = graph.linear([(condition, 2 * ONE)], -ONE)
            end = self._head(graph.product(sign, self.net.scores.at_other(self.place)))
            last_or_zero = self.net.pick(end, self.place)
        return graph.linear([(condition, line.constant), (last_or_zero, line.slope)])

    def _head(self, score: Id) -> Choosing:
        if score not in self._heads:
            self._heads[score] = self.net.helper(score=score)
        return self._heads[score]

    def _position_extent(self, id: Id) -> Extent | None:
        if not isinstance(rule := self.here.rules.get(id), Expression):
            return None
        column = lower_position(graph := Graph(), rule, "")
        return Extents(Ranges(graph), self.net.end_marker)[column]
