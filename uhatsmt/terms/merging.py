"""Finds that a new conjunction is a Boolean function that the graph already has.

Random simulation proposes a twin, and a truth table over a small cut of both cones confirms it. That costs a few
microseconds for a node without a twin, and is what makes differently spelt logic meet.
"""

import heapq
from functools import cache
from random import Random

from uhatsmt.programs.graph import FALSE, Graph
from uhatsmt.programs.nodes import And, Id, Not, Truth, operands

_PATTERNS = 1024
_ALL = (1 << _PATTERNS) - 1
_MAX_CUT = 14
_MAX_INNER = 200
_MAX_TWINS = 3


class Merger:
    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self._random = Random(0)
        self._patterns: dict[Id, int] = {FALSE: 0}
        self._twins: dict[int, list[Id]] = {0: [FALSE]}
        self._merged: dict[Id, Id] = {}

    def representative(self, id: Id) -> Id:
        """The first node found to compute the same function as the conjunction `id`."""
        if id not in self._merged:
            node = self.graph[id]
            assert isinstance(node, And)
            pattern = _ALL
            for part in node.parts:
                pattern &= self._pattern(part)
            self._merged[id] = next((twin for twin in self._lookalikes(pattern) if self._equal(id, twin)), id)
            self._record(id, pattern)
        return self._merged[id]

    def _pattern(self, id: Id) -> int:
        node = self.graph[id]
        if isinstance(node, Not):
            return self._pattern(node.operand) ^ _ALL
        if id not in self._patterns:
            self._record(id, self._random.getrandbits(_PATTERNS))
        return self._patterns[id]

    def _record(self, id: Id, pattern: int) -> None:
        self._patterns[id] = pattern
        if self._merged.get(id, id) == id:
            self._twins.setdefault(pattern, []).append(id)

    def _lookalikes(self, pattern: int) -> list[Id]:
        opposites = self._twins.get(pattern ^ _ALL, [])[:_MAX_TWINS]
        return self._twins.get(pattern, [])[:_MAX_TWINS] + [self.graph.negation(id) for id in opposites]

    def _equal(self, first: Id, second: Id) -> bool:
        inner, cut = self._cut(first, second)
        everything, *variables = _truth_tables(len(cut))
        tables = dict(zip(cut, variables, strict=True))
        for id in sorted(inner):
            match self.graph[id]:
                case Truth(value):
                    tables[id] = everything * value
                case Not(operand):
                    tables[id] = tables[operand] ^ everything
                case And(parts):
                    tables[id] = everything
                    for part in parts:
                        tables[id] &= tables[part]
        return tables[first] == tables[second]

    def _cut(self, *roots: Id) -> tuple[set[Id], set[Id]]:
        """Opens the latest nodes while few enough stay closed. The closed ones count as independent variables."""
        inner: set[Id] = set()
        cut = set(roots)
        pending = sorted(-id for id in cut)
        while pending and len(inner) < _MAX_INNER:
            id = -heapq.heappop(pending)
            fresh = set(operands(self.graph[id])) - cut - inner
            if isinstance(self.graph[id], And | Not | Truth) and len(cut) + len(fresh) - 1 <= _MAX_CUT:
                inner.add(id)
                cut = cut - {id} | fresh
                for operand in fresh:
                    heapq.heappush(pending, -operand)
        return inner, cut


@cache
def _truth_tables(count: int) -> tuple[int, ...]:
    """The table of true, then one for each of `count` variables."""
    everything = (1 << (1 << count)) - 1
    return everything, *(everything // ((1 << (1 << k)) + 1) for k in range(count))
