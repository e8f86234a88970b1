"""Exact hard attention on numbers, without scoring every pair where the head allows it.

Keys that agree wherever the queries differ are ranked alike by every query, so each such group needs only its best
member: a constant query takes linear time. Keys in a plane need only their convex hull. Otherwise the cost is the
number of distinct queries times the number of groups.
"""

from collections.abc import Callable, Iterable, Sequence
from itertools import chain
from operator import mul
from typing import Protocol, TypeAlias

from gmpy2 import mpq

from uhatsmt.exact.enclosed import has_enclosed
from uhatsmt.exact.numbers import ONE, ZERO, Number
from uhatsmt.programs.hulls import Hulls
from uhatsmt.programs.unroll import Scoring

Vector: TypeAlias = tuple[Number, ...]
Tied: TypeAlias = tuple[int, ...]

_FEW_GROUPS = 16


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
        contenders = Hulls([(*place, height)[:2] for place, height in zip(places, heights, strict=True)], scoring.tie)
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
