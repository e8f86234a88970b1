"""The point of a growing planar set that is furthest in a direction, with ties broken by position.

The set is kept as O(log n) blocks whose sizes are like the digits of a binary counter. Each block has convex hulls, in
which a query bisects the slopes of the edges. A head costs O(n log n) operations without a mask, O(n log² n) with one.
"""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from functools import cached_property
from operator import itemgetter

from uhatsmt.exact.numbers import ONE, Number
from uhatsmt.programs.nodes import Tie

PlanePoint = tuple[Number, ...]


class _UpperHull:
    """Maximises t*x + y. Positions are given as ranks: the smallest wins a tie."""

    def __init__(self, points: Iterable[tuple[Number, Number, int]]) -> None:
        self.corners: list[tuple[Number, Number, int]] = []
        self.breaks: list[Number] = []  # the t at which each corner ties with the next
        self.edge_ranks: list[int] = []  # the best rank along that edge, its ends included
        previous = None
        # Tuples are compared with `==`, which can miss that irrationals are equal. Stable sorts need only `<`.
        ordered = sorted(points, key=itemgetter(2))
        ordered.sort(key=itemgetter(1), reverse=True)
        ordered.sort(key=itemgetter(0))
        for x, y, rank in ordered:
            if previous is None or x > previous:
                self._extend(x, y, rank)
            previous = x

    def _extend(self, x: Number, y: Number, rank: int) -> None:
        along = rank
        while self.corners:
            last_x, last_y, last_rank = self.corners[-1]
            tie = (last_y - y) / (x - last_x)
            if not self.breaks or tie > self.breaks[-1]:
                self.breaks.append(tie)
                self.edge_ranks.append(min(along, last_rank))
                break
            self.corners.pop()
            edge_rank, collinear = self.edge_ranks.pop(), tie >= self.breaks.pop()
            along = min(along, edge_rank) if collinear else rank
        self.corners.append((x, y, rank))

    def best(self, t: Number) -> int:
        k = bisect_left(self.breaks, t)
        return self.edge_ranks[k] if k < len(self.breaks) and self.breaks[k] <= t else self.corners[k][2]


class _Block:
    def __init__(self, points: list[tuple[Number, Number, int]]) -> None:
        self.points = points

    @cached_property
    def upper(self) -> _UpperHull:
        return _UpperHull(self.points)

    @cached_property
    def lower(self) -> _UpperHull:
        return _UpperHull((x, -y, rank) for x, y, rank in self.points)

    @cached_property
    def level(self) -> _UpperHull:
        return _UpperHull((x, 0 * y, rank) for x, y, rank in self.points)

    def best(self, a: Number, b: Number) -> int:
        if b > 0:
            return self.upper.best(a / b)
        return self.lower.best(-a / b) if b < 0 else self.level.best(a)


class Hulls:
    def __init__(self, points: Sequence[PlanePoint], tie: Tie) -> None:
        self.points, self.step = points, tie.step
        self.blocks: list[_Block] = []

    def add(self, positions: Iterable[int]) -> None:
        fresh = [(self.points[j][0], self.points[j][1], self.step * j) for j in positions]
        while self.blocks and len(self.blocks[-1].points) <= len(fresh):
            fresh += self.blocks.pop().points
        if fresh:
            self.blocks.append(_Block(fresh))

    def best(self, query: PlanePoint) -> tuple[int, ...]:
        """A query of one coordinate has 1 as its second."""
        a, b = (*query, ONE)[:2]
        leaders = [self.step * rank for rank in sorted(block.best(a, b) for block in self.blocks)]
        if len(leaders) < 2:
            return tuple(leaders)
        # Of equal scores `max` keeps the first, which has the best rank.
        return (max(leaders, key=lambda j: a * self.points[j][0] + b * self.points[j][1]),)
