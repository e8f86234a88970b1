"""Comparisons of counts, by heads that average.

The mean of a truth value is its count over the number of positions in view. The other terms of the comparison are
divided by that same number, which keeps its sign. So the counts of one comparison must all look the same way.
"""

from collections.abc import Generator, Sequence
from typing import NamedTuple

from gmpy2 import mpq

from uhatsmt.constructions.compiler.heads import Heads
from uhatsmt.constructions.compiler.positions import Predicates
from uhatsmt.constructions.layout import summands
from uhatsmt.errors import InputError
from uhatsmt.exact.numbers import ONE, ZERO, Number
from uhatsmt.programs import nodes
from uhatsmt.programs.graph import NOUGHT, TRUE, UNIT, Graph
from uhatsmt.programs.nodes import Id, Mask, Tie

MAX_WINDOW = 256  # each of its letters takes a head

_NAMES = {Mask.UP_TO: "count_past", Mask.FROM: "count_future", Mask.NONE: "count"}


class Share(NamedTuple):
    value: Id
    bound: mpq  # of its magnitude. Only a program of C-RASP needs one, and there no term outgrows i


class Counts:
    def __init__(self, formula: Graph, heads: Heads, predicates: Predicates) -> None:
        self.formula, self.heads, self.predicates, self.graph = formula, heads, predicates, heads.graph

    def _terms(self, id: Id) -> list[Id]:
        """The numbers that make it up at the same position."""
        formula = self.formula

        def is_leaf(id: Id) -> bool:
            is_arithmetic = isinstance(formula[id], nodes.Linear | nodes.Relu | nodes.Choice | nodes.Product)
            return not is_arithmetic or self.predicates.coordinate(id) is not None

        return [term for term in formula.cone([id], stop=is_leaf) if not formula.is_truth(term)]

    def are_in(self, id: Id) -> bool:
        numbers = self.formula.cone([id], stop=self.formula.is_truth)
        return any(isinstance(self.formula[number], nodes.Sum | nodes.Choice) for number in numbers)

    def share(self, id: Id) -> Generator[tuple[Id, bool], Id, Id]:
        """A positive multiple of the number. It asks for the truth values that it needs."""
        terms, shares = self._terms(id), dict[Id, Share]()
        masks = sorted({mask for term in terms if (mask := self._mask(term)) is not None})
        if len(masks) > 1:
            both = " with ".join(_NAMES[mask] for mask in masks[:2])
            raise InputError(
                f"it compares {both}; their averages have different denominators, so it cannot be compiled"
            )
        in_view = self.heads.net.in_view(masks[0]) if masks else None
        unit, graph = self.heads.position(f"1/({in_view})") if in_view else UNIT, self.graph
        for term in terms:
            node = self.formula[term]
            if (text := self.predicates.coordinate(term)) is not None:
                share = Share(self.heads.position(f"({text})/({in_view})"), ZERO)
            elif isinstance(node, nodes.Constant):
                share = Share(graph.scaled(unit, node.value), abs(node.value) if isinstance(node.value, mpq) else ZERO)
            elif isinstance(node, nodes.Relu):
                share = shares[node.operand]._replace(value=graph.relu(shares[node.operand].value))
            elif isinstance(node, nodes.Choice):
                share = self._either((yield node.test, False), shares[node.then], shares[node.otherwise])
            elif isinstance(node, nodes.Sum | nodes.At):
                share = Share(self._mean((yield self._counted(term), False), masks[0]), ONE)
            elif isinstance(node, nodes.Shift):
                share = yield from self.window(term, unit)
            else:
                share = self._sum(term, shares, unit)
            shares[term] = share
        return shares[id].value

    def _mask(self, id: Id) -> Mask | None:
        if isinstance(node := self.formula[id], nodes.Sum):
            return Mask.FROM if node.step > 0 else Mask.UP_TO
        return Mask.NONE if isinstance(node, nodes.At) else None

    def _counted(self, id: Id) -> Id:
        while isinstance(node := self.formula[id], nodes.Sum | nodes.At):
            id = node.operand
        return node.test if isinstance(node, nodes.Choice) else self.formula.truth(id == UNIT)

    def _mean(self, truth: Id, mask: Mask) -> Id:
        heads = self.heads
        value = truth if mask is Mask.UP_TO else heads.both(heads.live, truth)
        return heads.net.pick(heads.net.attend_by([NOUGHT], [NOUGHT], mask, Tie.AVERAGE), value)

    def _either(self, test: Id, then: Share, otherwise: Share) -> Share:
        """The gap between the two passes a ReLU only where the test holds."""
        graph, bound = self.graph, then.bound + otherwise.bound
        gap, barrier = graph.difference(then.value, otherwise.value), graph.linear([(test, bound)], -bound)
        above, below = (graph.relu(graph.linear([(gap, sign), (barrier, ONE)])) for sign in (ONE, -ONE))
        value = graph.linear([(otherwise.value, ONE), (above, ONE), (below, -ONE)])
        return Share(value, max(then.bound, otherwise.bound))

    def is_window_of_constant(self, id: Id) -> bool:
        """Such a window counts the letters in it, so near the start of the word it is smaller than elsewhere."""
        found = [self.formula[part] for part in self.formula.cone([id])]
        return all(
            node.offset < 0 if isinstance(node, nodes.Shift) else isinstance(node, nodes.Constant | nodes.Linear)
            for node in found
        )

    def window(self, id: Id, unit: Id) -> Generator[tuple[Id, bool], Id, Share]:
        """A number at earlier positions, which is 0 before the word, times `unit`."""
        parts = []
        for truth, offset, weight in self._window_terms(id, 0, ONE):
            moved = self.heads.shifted_truth((yield truth, False), offset)
            parts.append((Share(self.heads.both(unit, moved), ONE), weight))
        return self._weighted(parts)

    def _window_terms(self, id: Id, offset: int, weight: Number) -> list[tuple[Id, int, Number]]:
        """Each truth value that a window adds up, with its offset and its weight."""
        match self.formula[id]:
            case nodes.Shift(operand, more) if more < 0:
                found = self._window_terms(operand, offset + more, weight)
            case nodes.Linear() if offset:
                parts = [(operand, factor) for operand, factor in summands(self.formula, id) if factor]
                found = [term for part, factor in parts for term in self._window_terms(part, offset, weight * factor)]
            case nodes.Choice(test, then, otherwise) if (then, otherwise) == (UNIT, NOUGHT):
                found = [(test, offset, weight)]
            case nodes.Constant(value):
                found = [(TRUE, offset, weight * value)]
            case _:
                raise InputError("it compares a count with a number at another position, which cannot be compiled")
        if len(found) > MAX_WINDOW:
            raise InputError(f"a window of more than {MAX_WINDOW} letters cannot be compiled")
        return found

    def _sum(self, id: Id, shares: dict[Id, Share], unit: Id) -> Share:
        node = self.formula[id]
        if isinstance(node, nodes.Product) and all(self.formula.number(part) is None for part in nodes.operands(node)):
            raise InputError("it multiplies a count by a count or a position; only linear atoms can be compiled")
        if isinstance(node, nodes.Pick):
            raise InputError("at(...) with a count cannot be compiled")
        if not isinstance(node, nodes.Linear | nodes.Product):
            raise InputError(
                "it compares a count with a letter, which no head can divide; count(...) the letter instead"
            )
        shares[UNIT] = Share(unit, ONE)
        return self._weighted([(shares[operand], weight) for operand, weight in summands(self.formula, id)])

    def _weighted(self, parts: Sequence[tuple[Share, Number]]) -> Share:
        bound = sum((share.bound * abs(weight) for share, weight in parts if isinstance(weight, mpq)), ZERO)
        return Share(self.graph.linear([(share.value, weight) for share, weight in parts]), bound)
