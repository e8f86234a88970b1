"""The simplifying encoding for words inside a box: bounds fix ReLUs and comparisons, and drop attention candidates.

The bounds are exact intervals. They suit models that were built by hand, whose ties no bound in floats can settle.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product
from typing import TypeAlias

from gmpy2 import mpq

from uhatsmt.exact.numbers import ONE, ZERO
from uhatsmt.languages.invariants import conjuncts
from uhatsmt.programs.graph import FALSE, NOUGHT, TRUE, Graph, Program
from uhatsmt.programs.nodes import Id, Node, Not, Positive, Product, Relu, Variable
from uhatsmt.programs.unroll import Scoring, Selector, evaluate
from uhatsmt.rewriting.bounds import UNBOUNDED, Bounds
from uhatsmt.rewriting.encoder import Encoder

Box: TypeAlias = Sequence[Sequence[Bounds]]  # a column for each coordinate, with the bounds at each position
Limits: TypeAlias = Sequence[Sequence[tuple[mpq, mpq]]]  # a box that is bounded on all sides

_CHAMPIONS = 4  # so many of the likeliest positions get to beat the others
_MAX_RELUS = 3
_ROUNDS = 4


def _meet(first: Bounds, second: Bounds) -> Bounds:
    lows, highs = ([end for end in ends if end is not None] for ends in zip(first, second, strict=True))
    return max(lows, default=None), min(highs, default=None)


class BoxEncoder(Encoder):
    """Its terms are right only inside the box, so a goal must pass through `with_lemmas`, which adds the box."""

    def __init__(self, box: Box) -> None:
        self._variables: dict[Id, Bounds] = {}
        self.box = box
        super().__init__()

    def letters(self, length: int, dimension: int) -> list[list[Id]]:
        letters = super().letters(length, dimension)
        for column, limits in zip(letters, self.box, strict=True):
            for id, (low, high) in zip(column, limits, strict=True):
                self._variables[id] = self.intervals.atoms[id] = low, high
        return letters

    def with_lemmas(self, goal: Id) -> Id:
        # Built past the simplifier, which would find these true.
        outside = [
            self.add(Positive(self.linear([(id, sign)], -sign * end)))
            for id, ends in self._variables.items()
            for sign, end in zip((-ONE, ONE), ends, strict=True)
            if end is not None
        ]
        return Graph.conjunction(self, [super().with_lemmas(goal), *map(self.negation, outside)])

    def add(self, node: Node) -> Id:
        id = super().add(node)
        if isinstance(node, Product) and (ends := self._dot_bounds([node.left], [node.right])) is not None:
            self.intervals.atoms[id] = _meet(self.intervals.of(id), ends)
        return id

    def attend(self, scoring: Scoring[Id, Id]) -> Selector[Id]:
        if len(set(scoring.queries)) == 1 < len(scoring.queries) or self._numbers(scoring.queries) is not None:
            return super().attend(scoring)  # one chain or a ranking serves all positions, and bounds shorten it
        selectors = [Encoder.attend(self, self._narrowed(scoring, i)) for i in scoring.asking]
        return lambda values, fallbacks: [
            select(values, [fallback])[0] for select, fallback in zip(selectors, fallbacks, strict=True)
        ]

    def _narrowed(self, scoring: Scoring[Id, Id], i: int) -> Scoring[Id, Id]:
        """The head for one position, without those that cannot win. Keys are relative to the likeliest winner."""
        query, keys, step = scoring.queries[i - scoring.asking.start], scoring.keys, scoring.tie.step
        allowed = [j for j in scoring.mask.allowed(i, len(keys)) if scoring.among[j] != FALSE]

        def beats(j: int, other: int) -> bool:
            lead = self._dot_bounds(query, list(map(self.difference, keys[j], keys[other])))
            wins_ties = not scoring.tie.averages and step * j < step * other
            return lead is not None and (lead[0] > 0 or (lead[0] == 0 and wins_ties))

        kept: list[int] = []
        for other in sorted(allowed, key=lambda j: (-sum(self._dot_bounds(query, keys[j]) or ()), step * j)):
            if not any(beats(j, other) for j in kept[:_CHAMPIONS] if scoring.among[j] == TRUE):
                kept.append(other)
        among, relative = [FALSE] * len(keys), [(NOUGHT,) * len(query)] * len(keys)
        for j in kept:
            among[j], relative[j] = scoring.among[j], tuple(map(self.difference, keys[j], keys[kept[0]]))
        return replace(scoring, asking=range(i, i + 1), queries=[query], keys=relative, among=among)

    def _dot_bounds(self, left: Sequence[Id], right: Sequence[Id]) -> tuple[mpq, mpq] | None:
        low = high = ZERO
        for pair in zip(left, right, strict=True):
            corners = [a * b for a, b in product(*map(self.bounds, pair)) if a is not None and b is not None]
            if len(corners) < 4:
                return None
            low, high = low + min(corners), high + max(corners)
        return low, high


def implied_box(program: Program, length: int, dimension: int) -> Box | None:
    """A box that holds every word of this length that the program accepts, or None if it shows no bound."""
    graph = Encoder()
    letters = graph.letters(length, dimension)
    limits = [form for limit in _limits(graph, evaluate(program, graph, letters, length)) for form in limit]
    for _ in range(_ROUNDS):  # a bound on one input may bound another, as in low <= high
        for form in limits:
            _tighten(graph, form)
    box = [[graph.intervals.atoms.get(id, UNBOUNDED) for id in column] for column in letters]
    found = [bounds for column in box for bounds in column if bounds != UNBOUNDED]
    is_empty = any(low is not None and high is not None and low > high for low, high in found)
    return box if found and not is_empty else None


def _limits(graph: Encoder, goal: Id) -> Iterator[list[Id]]:
    """Forms that the goal keeps at or below zero."""
    for id in conjuncts(graph, goal):
        match graph[id]:
            case Positive(operand):
                yield _without_relus(graph, graph.scaled(operand, -ONE))
            case Not(operand) if isinstance(inner := graph[operand], Positive):
                yield _without_relus(graph, inner.operand)


def _without_relus(graph: Encoder, form: Id) -> list[Id]:
    """Lower bounds of the form: relu(h) is at least 0 and at least h. This is what reads `abs(x) <= 1`."""
    terms, constant = graph.form(form)
    options: list[list[tuple[Id, mpq]]] = [
        [(NOUGHT, w), (node.operand, w)] if w > 0 and isinstance(node := graph[atom], Relu) else [(atom, w)]
        for atom, w in terms
    ]
    if sum(len(option) > 1 for option in options) > _MAX_RELUS:
        return [form]
    return [graph.linear(chosen, constant) for chosen in product(*options)]


def _tighten(graph: Encoder, form: Id) -> None:
    terms, constant = graph.form(form)
    least = {a: w * end for a, w in terms if (end := graph.intervals.atoms.get(a, UNBOUNDED)[w < 0]) is not None}
    total = sum(least.values(), constant)
    for atom, weight in terms:
        if isinstance(graph[atom], Variable) and len(least) + (atom not in least) == len(terms):
            end = (least.get(atom, ZERO) - total) / weight
            known = graph.intervals.atoms.get(atom, UNBOUNDED)
            graph.intervals.atoms[atom] = _meet(known, (None, end) if weight > 0 else (end, None))
