"""Heads that attend to the position nearest to a target, such as n + 1 - i or a value that was read from the word.

Their score is a parabola in j that opens downwards, and the target is its vertex. The normal form is one head with the
score target*j - j²/2, which provers and encoders treat without any product.
"""

from collections.abc import Sequence
from itertools import zip_longest

from gmpy2 import mpq

from uhatsmt.exact.numbers import ONE
from uhatsmt.programs.graph import NOUGHT, TRUE, UNIT, Graph
from uhatsmt.programs.nodes import Head, Id, Index, Mask, Product, Tie
from uhatsmt.rewriting.affine import INDEX, LENGTH
from uhatsmt.rewriting.attention.scores import Score
from uhatsmt.rewriting.cases import split
from uhatsmt.rewriting.rewriter import Rewriter

_CURVATURE = mpq(-1, 2)


def pointer(graph: Rewriter, target: Id, mask: Mask, tie: Tie) -> Head:
    return Head((target, graph.constant(_CURVATURE)), (INDEX, graph.product(INDEX, INDEX)), TRUE, mask, tie)


def target_of(graph: Graph, head: Head) -> Id | None:
    """If the head is a `pointer`."""
    match head:
        case Head((target, curvature), (index, square), among) if among == TRUE:
            is_parabola = graph[index] == Index() and graph[square] == Product(index, index)
            return target if is_parabola and graph.number(curvature) == _CURVATURE else None
    return None


def _parabola(graph: Rewriter, score: Score) -> tuple[Id, Id] | None:
    """The factors of j and j², if the score is a parabola over the letters, and the end marker too if it has one."""
    slopes, curvatures = [], []
    for query, (key, *end) in score:
        if not _is_one_rule(graph, key, end) or (found := _polynomial(graph, key)) is None:
            return None
        _, slope, curvature = [*found, NOUGHT, NOUGHT][:3]
        slopes.append((query, slope))
        curvatures.append((query, curvature))
    slope, curvature = (graph.total([graph.product(*pair) for pair in pairs]) for pairs in (slopes, curvatures))
    return slope, curvature


def vertex(graph: Rewriter, score: Score) -> Id | None:
    """The target, if the score is a parabola whose curvature is a negative constant."""
    if (found := _parabola(graph, score)) is None or (value := graph.number(found[1])) is None:
        return None
    return graph.scaled(found[0], _CURVATURE / value) if value < 0 else None


def _is_one_rule(graph: Rewriter, key: Id, end: Sequence[Id]) -> bool:
    """Whether the key is a function of the position, and the end marker's, if there is one, is its value at n + 1."""
    marker = graph.linear([(LENGTH, ONE)], ONE)
    return graph.is_positional(key) and (not end or list(end) == graph.copy(graph, [key], {INDEX: marker}))


def end_marker_wins(graph: Rewriter, score: Score, tie: Tie) -> Id | None:
    """If the score is concave, the end marker beats every letter once it beats the last."""
    if (found := _parabola(graph, score)) is None or (high := graph.bounds(found[1])[1]) is None or high > 0:
        return None
    ways = []
    for (slope, curvature), guard in (split(graph, found, lambda _: True) or {found: TRUE}).items():
        rise = graph.total([slope, graph.product(curvature, graph.linear([(LENGTH, mpq(2))], ONE))])
        wins = graph.at_least(rise, NOUGHT) if tie.step < 0 else graph.positive(rise)
        ways.append(graph.conjunction([guard, wins]))
    return graph.disjunction(ways)


def is_whole(graph: Rewriter, target: Id) -> bool:
    """Then no two positions are equally near to it."""
    return all(atom in (INDEX, LENGTH, UNIT) and weight.denominator == 1 for atom, weight in graph.monomials(target))


def _polynomial(graph: Rewriter, id: Id) -> list[Id] | None:
    """The coefficients of 1, i and perhaps i², which are alike at all positions."""
    sums: list[Id] = []
    for atom, weight in graph.monomials(id):
        node = graph[atom]
        factors = [node.left, node.right] if isinstance(node, Product) and not graph.is_uniform(atom) else [atom, UNIT]
        others = [factor for factor in factors if factor != INDEX]
        if not all(map(graph.is_uniform, others)):
            return None
        term = [NOUGHT] * factors.count(INDEX) + [graph.scaled(others[0] if others else UNIT, weight)]
        sums = [graph.total(pair) for pair in zip_longest(sums, term, fillvalue=NOUGHT)]
    return sums
