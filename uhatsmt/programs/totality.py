"""Proves that a position rule is defined wherever a program reads it, for a whole range of lengths at once.

A region is a set of places, given by bounds on the position i, on the distance n - i to the end, and on the length n.
Each node gets a region that holds every place at which `unroll` would evaluate it. Interval arithmetic then shows that
no divisor is 0 there, and so on. Where it cannot, the region is cut in two. A failure says nothing about the rule.
"""

from collections.abc import Iterator, Sequence
from functools import reduce
from math import inf
from typing import NamedTuple, TypeAlias

from gmpy2 import mpq

from uhatsmt.exact.numbers import ONE, ZERO, common_step
from uhatsmt.programs import nodes
from uhatsmt.programs.graph import Graph, Program
from uhatsmt.programs.nodes import Id, Node, operands
from uhatsmt.programs.spans import Bound, Span, applied, around, linear, product

_MAX_REGIONS = 400
_MAX_RELUS = 2  # that are opened in one sum

_Cone: TypeAlias = dict[Id, Node]  # a rule and all that it is made of, operands first


class _Region(NamedTuple):
    position: Span
    distance: Span
    length: Span

    def narrowed(self) -> "_Region":
        """By the equation that ties the three together."""
        position = self.position.within(linear([(self.length, ONE), (self.distance, -ONE)], ZERO))
        distance = self.distance.within(linear([(self.length, ONE), (self.position, -ONE)], ZERO))
        return _Region(position, distance, self.length.within(linear([(position, ONE), (distance, ONE)], ZERO)))

    @property
    def is_empty(self) -> bool:
        return any(span.low > span.high for span in self)


def unproved_rules(program: Program, shortest: int = 1, longest: Bound = inf) -> list[Id]:
    """The rules that may be undefined at some place where a word of one of these lengths needs them."""
    graph = program.graph
    if not any(isinstance(node, nodes.Rule) for node in graph.nodes):
        return []
    regions = _regions(program, _whole(shortest, longest))
    return [id for id in sorted(regions) if isinstance(graph[id], nodes.Rule) and not _proved(graph, id, regions[id])]


def _whole(low: Bound, high: Bound) -> Span:
    return Span(mpq(low), high if high == inf else mpq(high), whole=True)


def _regions(program: Program, lengths: Span) -> dict[Id, _Region]:
    everywhere = _Region(_whole(1, inf), _whole(-int(program.end_marker), inf), lengths)
    regions = {program.root: everywhere._replace(position=_whole(1, 1))}
    for id in reversed(program.graph.cone([program.root])):
        node = program.graph[id]
        if id in regions:
            for operand, region in zip(operands(node), _needs(node, regions[id], everywhere), strict=True):
                known = regions.get(operand, region)
                regions[operand] = region if known == region else _Region(*map(Span.hull, known, region))
    return regions


def _needs(node: Node, own: _Region, everywhere: _Region) -> list[_Region]:
    """The region of each operand. A region may be empty."""
    count = len(operands(node))
    match node:
        case nodes.Shift(_, offset):
            position = linear([(own.position, ONE)], mpq(offset)).within(everywhere.position)
            distance = linear([(own.distance, ONE)], mpq(-offset)).within(everywhere.distance)
            return [_Region(position, distance, own.length)]
        case nodes.At(_, 0):
            return [everywhere._replace(position=_whole(1, 1))]
        case nodes.At(_, -1):
            return [everywhere._replace(distance=_whole(everywhere.distance.low, everywhere.distance.low))]
        case nodes.Until(_, _, 1) | nodes.Sum(_, 1):
            ahead = _whole(own.position.low, inf), _whole(everywhere.distance.low, own.distance.high)
            return [_Region(*ahead, own.length)] * count
        case nodes.Until(_, _, -1) | nodes.Sum(_, -1) | nodes.Run():
            return [_Region(_whole(1, own.position.high), _whole(own.distance.low, inf), own.length)] * count
        case nodes.Head() | nodes.Mean():
            return [own] * len(node.query) + [everywhere] * (count - len(node.query))
        case nodes.Pick():
            return [own, everywhere, own]
    return [own if isinstance(node, nodes.Pointwise) else everywhere] * count


def _proved(graph: Graph, rule: Id, region: _Region) -> bool:
    cone: _Cone = {}
    for id in graph.cone([rule]):
        node = graph[id]
        cone[id] = _flattened(cone, node.terms, node.constant) if isinstance(node, nodes.Linear) else node
    pending = [(region, 0)]
    for _ in range(_MAX_REGIONS):
        if not pending:
            return True
        region, depth = pending.pop()
        if region.is_empty or (region := region.narrowed()).is_empty or _is_defined(cone, region):
            continue
        if not (halves := list(_halves(region, depth))):
            return False
        pending += [(half, depth + 1) for half in reversed(halves)]
    return False


def _flattened(cone: _Cone, terms: Sequence[tuple[Id, mpq]], constant: mpq) -> nodes.Linear:
    """With the sums among its terms opened, and like terms collected."""
    weights: dict[Id, mpq] = {}
    for id, weight in terms:
        inner = node if isinstance(node := cone[id], nodes.Linear) else nodes.Linear(((id, ONE),), ZERO)
        constant += weight * inner.constant
        for part, factor in inner.terms:
            weights[part] = weights.get(part, ZERO) + weight * factor
    return nodes.Linear(tuple((id, weight) for id, weight in weights.items() if weight), constant)


def _halves(region: _Region, depth: int) -> Iterator[_Region]:
    """The position and the distance are cut in turn."""
    wide = [k for k in (0, 1) if region[k].low < region[k].high]
    if wide:
        k = wide[depth % len(wide)]
        low, high = region[k].low, region[k].high
        middle = min(low + abs(low), (low + high) // 2) if high < inf else low + abs(low)
        for half in (_whole(low, middle), _whole(middle + 1, high)):
            yield region._replace(position=half) if k == 0 else region._replace(distance=half)


def _is_defined(cone: _Cone, region: _Region) -> bool:
    spans: dict[Id, Span] = {}
    for id, node in cone.items():
        if (span := _span(cone, node, spans, region)) is None:
            return False
        spans[id] = span
    return True


def _span(cone: _Cone, node: Node, spans: dict[Id, Span], region: _Region) -> Span | None:
    """None if the node may be undefined. A truth value, and any number that is not understood, may be anything."""
    match node:
        case nodes.Constant(value):
            return around(value)
        case nodes.Index():
            return region.position
        case nodes.Length():
            return region.length
        case nodes.Linear():
            return _piecewise(cone, node, spans, region, _MAX_RELUS)
        case nodes.Product(left, right):
            span = product(spans[left], spans[right])
            return span.within(Span(low=ZERO)) if left == right else span
        case nodes.Relu(operand):
            return Span(max(spans[operand].low, ZERO), max(spans[operand].high, ZERO), spans[operand].whole)
        case nodes.Choice(_, then, otherwise):
            return spans[then].hull(spans[otherwise])
        case nodes.Call(function, arguments):
            return applied(function, [spans[argument] for argument in arguments])
        case nodes.Lookup(table, index):
            return Span() if spans[index].high <= len(table) else None
    return Span()


def _piecewise(cone: _Cone, node: nodes.Linear, spans: dict[Id, Span], region: _Region, relus: int) -> Span:
    """Opening a ReLU lets terms cancel, as in min(n, 2), which is n - relu(n - 2), and abs(x), which is 2*relu(x) - x.

    relu(x) is 0 or x, and it is never below 0, x/2 or x.
    """
    span = _linear(cone, node, spans, region)
    for k, (id, weight) in enumerate(node.terms):
        if relus and isinstance(relu := cone[id], nodes.Relu):
            others = node.terms[:k] + node.terms[k + 1 :]
            shares = (ZERO, weight / 2, weight)
            sums = (_flattened(cone, [*others, (relu.operand, share)], node.constant) for share in shares)
            off, half, on = (_piecewise(cone, each, spans, region, relus - 1) for each in sums)
            if weight > 0:
                return span.within(Span(max(off.low, half.low, on.low), max(off.high, on.high)))
            return span.within(Span(min(off.low, on.low), min(off.high, half.high, on.high)))
    return span


def _linear(cone: _Cone, node: nodes.Linear, spans: dict[Id, Span], region: _Region) -> Span:
    """The terms in i and n are also bounded through the distance, which knows that n - i is never far below 0."""
    a = sum((weight for id, weight in node.terms if isinstance(cone[id], nodes.Index)), ZERO)
    b = sum((weight for id, weight in node.terms if isinstance(cone[id], nodes.Length)), ZERO)
    rest = [(spans[id], weight) for id, weight in node.terms if not isinstance(cone[id], nodes.Index | nodes.Length)]
    position, distance, length = region
    forms = [(position, a), (length, b)], [(position, a + b), (distance, b)], [(length, a + b), (distance, -a)]
    span = reduce(Span.within, (linear([*form, *rest], node.constant) for form in forms))
    return span._replace(avoids_zero=True) if _steps_over_zero(node, spans) else span


def _steps_over_zero(node: nodes.Linear, spans: dict[Id, Span]) -> bool:
    """Whole terms keep a sum such as 2*i - 3 on a lattice, which may not pass through 0."""
    if not node.terms or not all(spans[id].whole for id, _ in node.terms):
        return False
    step = common_step([weight for _, weight in node.terms])
    return bool(step) and (node.constant / step).denominator != 1
