"""From a program in normal form to a machine with linear steps, in time linear in the program and its windows.

What such a machine cannot compute (a product, a power of i, a general head) is left arbitrary. That adds runs and
loses none, so a proof of safety stands.
"""

from collections.abc import Sequence
from math import prod
from typing import assert_never

from gmpy2 import mpq

from uhatsmt.decide.invariants.captions import captions
from uhatsmt.decide.invariants.extremes import Extreme, Extremes
from uhatsmt.decide.invariants.periodic import Periodic
from uhatsmt.decide.invariants.retiming import retimed, somewhere
from uhatsmt.decide.invariants.wiring import Wiring
from uhatsmt.decide.obstacles import is_general, outside
from uhatsmt.errors import UndecidedError
from uhatsmt.invariants.system import System
from uhatsmt.programs import nodes
from uhatsmt.programs.dependence import Dependence
from uhatsmt.programs.graph import FALSE, NOUGHT, TRUE, Graph
from uhatsmt.programs.nodes import Id, operands
from uhatsmt.rewriting.normal_form import NormalForm

_MAX_CASES = 4
_ENCLOSURE_BITS = 32


def cases(normal: NormalForm) -> list[list[Id]]:
    """The root as a few alternatives, each a list of demands; for `equiv`, the two ways to differ."""
    graph = normal.graph
    found = [[normal.root]]
    for _ in range(2):
        split = []
        for demands in found:
            flat = _conjuncts(graph, demands)
            options = {id: parts for id in flat if 1 < len(parts := _disjuncts(graph, id)) <= _MAX_CASES}
            if options and len(found) * prod(map(len, options.values())) <= _MAX_CASES:
                chosen = max(options)
                split += [[*(id for id in flat if id != chosen), part] for part in options[chosen]]
            else:
                split.append(flat)
        found = split
    return [_conjuncts(graph, demands) for demands in found]


def _conjuncts(graph: Graph, roots: Sequence[Id]) -> list[Id]:
    cone = graph.cone(roots, stop=lambda id: not isinstance(graph[id], nodes.And))
    return [id for id in cone if not isinstance(graph[id], nodes.And)]


def _disjuncts(graph: Graph, id: Id) -> list[Id]:
    if isinstance(node := graph[id], nodes.Not) and isinstance(inner := graph[node.operand], nodes.And):
        return [graph.negation(part) for part in inner.parts]
    return [id]


def machines_for(graph: Graph, demands: Sequence[Id], inputs: Sequence[str], opaque: bool = False) -> list[System]:
    """One for each reading direction, the one with fewer guesses first. With `opaque`, comparisons are arbitrary."""
    both = []
    for reading in (1, -1):
        source, moved = retimed(graph, demands, reading)
        both.append(_Builder(source, inputs, reading, opaque).build(moved))
    return sorted(both, key=lambda machine: (len(machine.guesswork), len(machine.inputs), len(machine.registers)))


class _Builder:
    def __init__(self, source: Graph, inputs: Sequence[str], reading: int, opaque: bool) -> None:
        self.source, self.names, self.opaque = source, inputs, opaque
        self.wiring = Wiring(reading)
        self.graph, self.extremes = self.wiring.graph, Extremes(self.wiring)
        self.periodic = Periodic(source, self.wiring)
        self.images: dict[Id, Id] = {}
        self.texts: dict[Id, str] = {}
        self.guesswork: dict[Id, str] = {}
        self.depends = Dependence(source)
        self.last_read = -(reading > 0)  # as a position of `At`

    def build(self, demands: Sequence[Id]) -> System:
        source = self.source
        order = source.cone(demands)
        self.texts = captions(source, order, self.names)
        for id in order:
            if not isinstance(source[id], nodes.Head):
                self.images[id] = self._column(id)
        closing = [demand for demand in demands if not self._enforce(demand)]
        return self.wiring.machine(self._at_last_read(closing), self.guesswork)

    def _enforce(self, demand: Id) -> bool:
        """Checks a demand on all letters, or on the first one read, at once: no state need then remember it."""
        node, graph = self.source[demand], self.graph
        inner = node.operand if isinstance(node, nodes.Not) else demand
        if (goal := somewhere(self.source, inner)) is not None:
            if inner != demand:
                self.wiring.constraints.append(graph.negation(self.images[goal]))
            return inner != demand
        if isinstance(at := self.source[inner], nodes.At) and at.position != self.last_read:
            here = self.images[at.operand] if inner == demand else graph.negation(self.images[at.operand])
            self.wiring.constraints.append(graph.disjunction([self.wiring.inside(-self.wiring.reading), here]))
            return True
        return False

    def _at_last_read(self, demands: Sequence[Id]) -> Id:
        """The demands as the last step sees them, with each search of the whole word done in reading order."""
        source = self.source
        images: dict[Id, Id] = {}
        for id in source.cone(demands, stop=lambda id: not isinstance(source[id], nodes.And | nodes.Not)):
            node = source[id]
            if isinstance(node, nodes.And | nodes.Not):
                images[id] = self.graph.rebuild(node, [images[operand] for operand in operands(node)])
            elif (goal := somewhere(self.source, id)) is not None:
                images[id] = self.wiring.until(TRUE, self.images[goal], -self.wiring.reading)
            else:
                images[id] = self.images[id]
        return self.graph.conjunction([images[demand] for demand in demands])

    def _column(self, id: Id) -> Id:
        node, wiring = self.source[id], self.wiring
        if (periodic := self.periodic.column(id)) is not None:
            return periodic
        given = [self.images.get(operand, FALSE) for operand in operands(node)]
        match node:
            case nodes.Letter():
                return wiring.input()
            case nodes.Index():
                return self.periodic.counters.index
            case nodes.Length():
                return self.periodic.counters.length
            case nodes.Shift():
                return wiring.shift(given[0], node.offset)
            case nodes.At():
                assert node.position in (0, -1)
                return wiring.at_end(given[0], 1 if node.position else -1)
            case nodes.Until():
                return wiring.until(given[0], given[1], node.step)
            case nodes.Sum():
                return wiring.recurrence(node.step, False, lambda further: self.graph.total([*given, further]))
            case nodes.Run():
                return self._run(node, given)
            case nodes.Pick():
                return self._pick(id, node)
            case nodes.Mean():
                return self._arbitrary(id, f"{self.source.places.get(id, 'a layer')} averages its ties")
            case nodes.Positive() if self.opaque and self.depends[id].letters:
                return self._arbitrary(id, "comparisons are taken to be unrelated")
            case nodes.Head() | nodes.Symbol():
                raise TypeError(f"{node} is no column of a normal form")
            case nodes.Nonlinear():
                raise UndecidedError(self.source.placed(id, nodes.ONLY_EVALUATED))
        if isinstance(node, nodes.Term | nodes.Rule):
            return self._pointwise(id, node, given)
        assert_never(node)

    def _pointwise(self, id: Id, node: nodes.Term | nodes.Rule, given: Sequence[Id]) -> Id:
        graph, facts = self.graph, self.wiring.facts
        match node:
            case nodes.Constant(value) if not isinstance(value, mpq):
                image = self.wiring.constant()
                low, high = map(graph.constant, value.enclosure(_ENCLOSURE_BITS))
                facts[image] = graph.conjunction([graph.at_least(image, low), graph.at_least(high, image)])
                self.guesswork[image] = f"the constant {self.texts[id]} is irrational"
                return image
            case nodes.Product():
                image = self._arbitrary(id, f"{self.source.places.get(id, self.texts[id])} is not linear")
                facts[image] = graph.at_least(image, NOUGHT) if node.left == node.right else TRUE
                return image
        if isinstance(node, nodes.Rule):
            return self._arbitrary(id, f"{self.source.places.get(id, self.texts[id])}: this rule has no short period")
        return graph.rebuild(node, given)

    def _arbitrary(self, id: Id, reason: str) -> Id:
        image = self.wiring.input(self.source.is_truth(id))
        self.guesswork[image] = reason
        return image

    def _pick(self, id: Id, node: nodes.Pick) -> Id:
        head = self.source[node.head]
        assert isinstance(head, nodes.Head) and node.fallback == NOUGHT
        if is_general(head):
            return self._arbitrary(id, outside(self.source, node.head))
        key = self.images[head.key[0]] if head.key else NOUGHT
        extreme = Extreme(key, self.images[head.among], head.mask, head.tie)
        return self.extremes.pick(extreme, self.images[node.value])

    def _run(self, node: nodes.Run, guards: Sequence[Id]) -> Id:
        graph, wiring = self.graph, self.wiring
        ways: dict[int, list[Id]] = {target: [] for _, _, target in node.transitions}
        before = {state: wiring.open(-1, True) for state in ways}
        for (source, _, target), guard in zip(node.transitions, guards, strict=True):
            starts = graph.negation(wiring.inside(-1)) if source in node.initial else FALSE
            ways[target].append(graph.conjunction([guard, graph.disjunction([starts, before.get(source, FALSE)])]))
        now = {state: wiring.close(before[state], graph.disjunction(ways[state])) for state in ways}
        return graph.disjunction([column for state, column in now.items() if state in node.accepting])
