"""Which positions an expression reads, and an attention score as a query times a key.

In a score, a value at j is written as an `At` node. That node never reaches a layer: factoring takes it off again.
"""

from collections import defaultdict
from collections.abc import Iterator
from enum import Flag
from heapq import heappop, heappush
from typing import NamedTuple

from uhatsmt.constructions.layout import summands
from uhatsmt.errors import InputError
from uhatsmt.exact.numbers import ONE, ZERO, Number
from uhatsmt.programs import nodes
from uhatsmt.programs.graph import NOUGHT, UNIT, Graph
from uhatsmt.programs.nodes import At, Id, operands
from uhatsmt.walks import parts_first


class Side(Flag):
    """The positions that an expression depends on."""

    NEITHER = 0
    OWN = 1
    OTHER = 2
    BOTH = 3


class Equality(NamedTuple):
    """Of a whole number at i and one at j. Both are written as at the position itself."""

    query: Id
    key: Id
    key_squared: Id


class Threshold(NamedTuple):
    """That a whole number at j, the key, is at least one at i."""

    query: Id
    key: Id


class Match(NamedTuple):
    """A conjunction that no score can equal, though a search can find where it holds."""

    equalities: tuple[Equality, ...] = ()
    thresholds: tuple[Threshold, ...] = ()
    rest: Id = UNIT  # an ordinary condition


ONLY_AFTER_WHERE = (
    "whole numbers at i and at j can be compared only after where, and joined to other conditions only with &; "
    "write attend j where k[j] == q[i], or for the number of such letters, y = count j where k[j] == q[i]"
)
THRESHOLD_FORMS = (
    "an order between whole numbers at i and at j needs a line such as attend first j [< i | <= i] where k[j] >= q[i], "
    "or attend last j [> i | >= i] where k[j] < q[i]"
)


class Scores:
    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self._sides: dict[Id, Side] = {}
        self._keys: dict[Id, Id] = {}  # each expression at j, as the same expression at the position itself
        self.matches: dict[Id, Match] = {}

    def matching(self, match: Match) -> Id:
        """A node that stands for the match. It has no value, so whatever would use it as a number refuses it."""
        id = self.graph.add(nodes.Variable(f"match {len(self.matches)}"))
        self.matches[id], self._sides[id] = match, Side.BOTH
        return id

    def at_other(self, value: Id) -> Id:
        return value if self.side(self.own(value)) is Side.NEITHER else self.graph.add(At(value, 0))

    def at_own(self, value: Id) -> Id:
        """An expression at j, as the same one at the position itself."""
        return value if self.side(value) is Side.NEITHER else self._keys[value]

    def idle_product(self, left: Id, right: Id) -> Id:
        """Of two values at i. It chooses nothing, so it needs no layer as long as it stays a term of a score."""
        product = self.graph.product(left, right)
        if self.side(left) is self.side(right) is Side.OWN:
            self._sides[product] = Side.BOTH
        return product

    def own(self, value: Id) -> Id:
        """The value, which must not be part of a score."""
        if Side.OTHER in self.side(value):
            raise InputError("a value at j can only be part of a score; to use it elsewhere, pick it")
        return value

    def side(self, root: Id) -> Side:
        for id in parts_first([root], self._parts, self._sides):
            self._sides[id] = self._classify(id)
        return self._sides[root]

    def split(self, value: Id) -> tuple[Id, Id, list[tuple[Id, Number]]]:
        """The sum of its terms at i and its constant, the sum of its terms at j, and its weighted products."""
        terms: dict[Side, list[tuple[Id, Number]]] = defaultdict(list)
        for id, weight in self._terms(value):
            terms[self.side(id) or Side.OWN].append((id, weight))
        return self.graph.linear(terms[Side.OWN]), self.graph.linear(terms[Side.OTHER]), terms[Side.BOTH]

    def factors(self, score: Id) -> tuple[tuple[Id, ...], tuple[Id, ...]]:
        """A query and a key whose product is the score, but for terms in i alone, which choose nothing."""
        keys: dict[Id, list[tuple[Id, Number]]] = defaultdict(list)
        for id, weight in self._terms(score):
            parts = {self.side(part): part for part in self._parts(id)}
            if self.side(id) is Side.OTHER:
                keys[UNIT].append((self._keys[id], weight))
            elif self.side(id) is Side.BOTH and Side.OTHER in parts:
                keys[parts[Side.OWN]].append((self._keys[parts[Side.OTHER]], weight))
        queries = sorted(keys, key=lambda query: (query == UNIT, query))
        return tuple(queries) or (NOUGHT,), tuple(self.graph.linear(keys[query]) for query in queries) or (NOUGHT,)

    def _terms(self, score: Id) -> Iterator[tuple[Id, Number]]:
        """Opens the sums that mix i and j, each once."""
        weights: dict[Id, Number] = {score: ONE}
        newest_first = [-score]
        while newest_first:
            id = -heappop(newest_first)
            if id in self.matches:
                raise InputError(ONLY_AFTER_WHERE)
            is_product = isinstance(self.graph[id], nodes.Product) and all(map(self.side, self._parts(id)))
            if is_product or self.side(id) is not Side.BOTH:
                yield id, weights[id]
                continue
            for operand, coefficient in summands(self.graph, id):
                if operand not in weights:
                    heappush(newest_first, -operand)
                weights[operand] = weights.get(operand, ZERO) + weights[id] * coefficient

    def _parts(self, id: Id) -> tuple[Id, ...]:
        return () if isinstance(node := self.graph[id], nodes.Sequential) else operands(node)

    def _classify(self, id: Id) -> Side:
        node, side = self.graph[id], Side.NEITHER
        if isinstance(node, At):
            self._keys[id] = node.operand
            return Side.OTHER
        if isinstance(node, nodes.Letter | nodes.Variable | nodes.Pick):
            return Side.OWN
        assert isinstance(node, nodes.Constant | nodes.Linear | nodes.Product | nodes.Relu | nodes.Nonlinear)
        for part in operands(node):
            side |= self._sides[part]
        if isinstance(node, nodes.Nonlinear):
            if Side.OTHER in side:
                raise InputError(f"{node.function} cannot be part of a score at j; give its value a name first")
            return Side.OWN
        if side is Side.OTHER:
            self._keys[id] = self.graph.rebuild(node, [self._keys.get(part, part) for part in operands(node)])
        return side
