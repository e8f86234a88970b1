"""Exact hard attention on numbers, without scoring every pair where the head allows it.

Keys that agree wherever the queries differ are ranked alike by every query, so each such group needs only its best
member: a constant query takes linear time. Keys in a plane need only their convex hull. Otherwise the cost is the
number of distinct queries times the number of groups.
"""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from itertools import chain
from operator import itemgetter, mul
from typing import Protocol, TypeAlias

from gmpy2 import mpq

from uhatsmt.exact.enclosed import has_enclosed
from uhatsmt.exact.numbers import ONE, ZERO, Number
from uhatsmt.programs.nodes import Tie
from uhatsmt.programs.unroll import Scoring

Vector: TypeAlias = tuple[Number, ...]
Tied: TypeAlias = tuple[int, ...]

_FEW_GROUPS = 16

PlanePoint = tuple[Number, ...]


class _Contenders(Protocol):
    def add(self, positions: Iterable[int]) -> None: ...
    def best(self, query: Vector) -> Tied: ...


def _merged(first: Tied, second: Tied) -> Tied:
    return tuple(sorted(first + second))


def winners(scoring: Scoring[Number, bool], merge: Callable[[Tied, Tied], Tied] = _merged) -> list[Tied]:
    """For each asking position, the positions that it attends to: none, one, or `merge` of the tied ones."""
    queries, keys = scoring.queries, scoring.keys
    relevant = [k for k in range(len(keys[0])) if _varies(keys, k) and any(query[k] != 0 for query in queries)]
    varying = [k for k in relevant if _varies(queries, k)]
    fixed = [k for k in relevant if k not in varying]
    weights = [queries[0][k] for k in fixed]
    # The constant part of the query is folded into one last coordinate of the key.
    heights = [sum(map(mul, weights, [key[k] for k in fixed]), ZERO) for key in keys]
    places = [tuple([key[k] for k in varying]) for key in keys]
    asked = [tuple([query[k] for k in varying]) for query in queries]
    contenders: _Contenders
    suits_hulls = 0 < len(varying) <= 2 - bool(fixed) and not scoring.tie.averages and len(set(places)) > _FEW_GROUPS
    # A hull compares slopes. For enclosed values these may tie, and so be undecided, although no two scores do.
    if suits_hulls and not has_enclosed(chain(heights, *places, *asked)):
        contenders = _Hulls([(*place, height)[:2] for place, height in zip(places, heights, strict=True)], scoring.tie)
    else:
        contenders = _Groups(places, heights, merge if scoring.tie.averages else min if scoring.tie.step > 0 else max)
    result: list[Tied] = [()] * len(asked)
    for arriving, asker in scoring.sweep():
        contenders.add(j for j in arriving if scoring.among[j])
        if asker is None:
            answers = {query: contenders.best(query) for query in set(asked)}
            return [answers[query] for query in asked]
        result[asker] = contenders.best(asked[asker])
    return result


def _varies(vectors: Sequence[Vector], coordinate: int) -> bool:
    first = vectors[0][coordinate]
    return any(vector[coordinate] != first for vector in vectors)


class _Groups:
    def __init__(self, places: Sequence[Vector], heights: Sequence[Number], join: Callable[[Tied, Tied], Tied]) -> None:
        self.places, self.heights, self.join = places, heights, join
        self.leaders: dict[Vector, tuple[Number, Tied]] = {}

    def add(self, positions: Iterable[int]) -> None:
        for j in positions:
            place, height = self.places[j], self.heights[j]
            if (leader := self.leaders.get(place)) is None or height > leader[0]:
                self.leaders[place] = height, (j,)
            elif height >= leader[0]:
                self.leaders[place] = height, self.join(leader[1], (j,))

    def best(self, query: Vector) -> Tied:
        top: Number = ZERO
        chosen: Tied = ()
        leaders = list(self.leaders.items())
        if len(leaders) > 2 and any(type(x) is not mpq for x in (*query, *leaders[-1][0], leaders[-1][1][0])):
            from uhatsmt.exact.reals.real import possibly_best

            keys = [(*place, height) for place, (height, _) in leaders]
            if not has_enclosed(chain(query, *keys)):
                leaders = [leaders[k] for k in possibly_best((*query, ONE), keys)]
        for place, (height, tied) in leaders:
            score = sum(map(mul, query, place), height)
            if not chosen or score > top:
                top, chosen = score, tied
            elif score >= top:
                chosen = self.join(chosen, tied)
        return chosen


# The point of a growing planar set that is furthest in a direction, with ties broken by position.
#
# The set is kept as O(log n) blocks whose sizes are like the digits of a binary counter. Each block has convex hulls,
# in which a query bisects the slopes of the edges. A head costs O(n log n) operations without a mask, O(n log² n) with
# one.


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


class _Hulls:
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
