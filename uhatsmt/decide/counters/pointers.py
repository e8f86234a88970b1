"""Heads whose score is a parabola in j, and so attend to the position that some counts name."""

from collections.abc import Sequence

from gmpy2 import mpq

from uhatsmt.decide.counters.polynomials import Polynomial, column_of
from uhatsmt.decide.counters.ratios import Ratio, Ratios
from uhatsmt.errors import UndecidedError
from uhatsmt.exact.numbers import ONE
from uhatsmt.programs import nodes
from uhatsmt.programs.graph import NOUGHT, TRUE, UNIT
from uhatsmt.programs.nodes import Id, Mask, Shift, Sum, Tie
from uhatsmt.rewriting.affine import INDEX, LENGTH

_HALF = ONE / 2
_GENERAL = "its score is not constant, a function of the two letters, or the distance from a count"


class Pointers:
    def __init__(self, ratios: Ratios) -> None:
        self.ratios, self.graph = ratios, ratios.graph
        self.marker = self.graph.linear([(LENGTH, ONE)], ONE)  # its position

    def pick(
        self,
        query: Sequence[Ratio],
        key: Sequence[Ratio],
        among: Id,
        mask: Mask,
        tie: Tie,
        value: Ratio,
        end: Sequence[Ratio] = (),
    ) -> Ratio:
        """For a score that is a parabola in j. `end` is the key and the value of one more candidate, at n + 1."""
        graph, ratios = self.graph, self.ratios
        if among != TRUE:
            raise UndecidedError(_GENERAL)
        nearest = self._rounded(self._vertex(query, key), tie)
        for here, there in zip(key, end[:-1], strict=False):
            if ratios.linear([(self._read(here, self.marker, TRUE), ONE), (there, -ONE)]).numerator:
                raise UndecidedError(_GENERAL)
        beside = graph.linear([(INDEX, ONE)], mpq(mask.direction * mask.strict))
        first, last = beside if mask.direction > 0 else UNIT, beside if mask.direction < 0 else LENGTH
        place = graph.minimum(graph.maximum(nearest, first), last)
        ratios.note_positive(graph.difference(self.marker, place))
        picked = self._read(value, place, exists := graph.exists(TRUE, mask))
        if not end:
            return picked
        return ratios.choice(graph.conjunction([exists, graph.at_least(LENGTH, nearest)]), picked, end[-1])

    def _vertex(self, query: Sequence[Ratio], key: Sequence[Ratio]) -> Id:
        graph, ratios = self.graph, self.ratios
        coefficients: list[list[tuple[Ratio, mpq]]] = [[], [], []]
        for asked, offered in zip(query, key, strict=True):
            for monomial, weight in offered.numerator.items():
                rest: Polynomial = {tuple(atom for atom in monomial if atom != INDEX): ONE}
                is_fixed = ratios.is_uniform_below(offered) and graph.is_uniform(column_of(graph, rest))
                if not is_fixed or monomial.count(INDEX) > 2:
                    raise UndecidedError(_GENERAL)
                coefficients[monomial.count(INDEX)].append(
                    (ratios.product(asked, Ratio(rest, offered.factors)), weight)
                )
        slope, curvature = map(ratios.linear, coefficients[1:])
        sign, inverse = ratios.inverse(curvature) if curvature.numerator else (0, curvature)
        if sign >= 0:
            raise UndecidedError(_GENERAL)
        return graph.scaled(ratios.whole(ratios.product(slope, inverse), "the position that it seeks"), -_HALF)

    def _rounded(self, target: Id, tie: Tie) -> Id:
        graph = self.graph
        if self._is_whole(target):
            return target
        if tie.averages:
            raise UndecidedError("it may average two neighbouring positions")
        side = -mpq(tie.step)
        raised = graph.linear([(target, side)], _HALF)
        return graph.linear([(raised, side), (graph.call("%", raised, UNIT), -side)])

    def _is_whole(self, id: Id) -> bool:
        graph = self.graph
        for part in graph.cone([id], stop=graph.is_truth):
            if isinstance(graph[part], nodes.Lookup):
                return False
            if not graph.is_truth(part) and any(weight.denominator != 1 for _, weight in graph.monomials(part)):
                return False
        return True

    def _read(self, value: Ratio, place: Id, exists: Id) -> Ratio:
        """The value at the place, or 0 where the mask leaves the head no candidate."""

        def move(column: Id) -> Id:
            return self.graph.choice(exists, self._at_place(place, column), NOUGHT)

        return self.ratios.moved(value, move, exists)

    def _at_place(self, place: Id, column: Id) -> Id:
        graph, leaves = self.graph, {INDEX: place}
        for id in graph.cone([column], stop=lambda id: graph.is_uniform(id) or isinstance(graph[id], nodes.Sequential)):
            node = graph[id]
            if graph.is_uniform(id):
                leaves[id] = id
            elif isinstance(node, Shift) and node.operand == TRUE and place != self.marker:
                there = graph.linear([(place, ONE)], mpq(node.offset))
                leaves[id] = graph.at_least(LENGTH, there) if node.offset > 0 else graph.positive(there)
            elif not isinstance(node, nodes.Pointwise | nodes.Index) or isinstance(node, nodes.Lookup):
                if not graph.is_uniform(place) or place == self.marker:
                    raise UndecidedError("each position reads the word at a place of its own")
                return graph.at(graph.add(Sum(graph.choice(graph.equal(INDEX, place), column, NOUGHT), -1)), -1)
        return graph.copy(graph, [column], leaves)[0]
