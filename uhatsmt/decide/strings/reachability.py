"""The states that a machine can reach, as a decision diagram, one step at a time.

This is the engine for very many states with a regular shape, such as all the contents of a window.
"""

from collections.abc import Generator, Iterator, Sequence

from uhatsmt.decide.strings.diagrams import Diagram, in_halves, new_manager, within_limit
from uhatsmt.decide.strings.events import Clear, Event, Safe, Trace
from uhatsmt.decide.strings.machine import FALSE, TRUE, BitMachine, Literal, Logic
from uhatsmt.decide.strings.proof import Stages, extensible
from uhatsmt.walks import recursively

_CLUSTER_NODES = 5000

_WIDE = 6  # more variables than this cannot all be near each other, so such a group does not draw them together
_EFFORT = 300_000  # variables and groups, over all rounds of improving an order


def reach_states(machine: BitMachine, start: int) -> Iterator[Event]:
    with within_limit():
        yield from _Reachability(machine).run(start)


class _Reachability:
    """Each register has two levels of the diagram, side by side: for its value, and for its next value."""

    def __init__(self, machine: BitMachine) -> None:
        from oxidd.util import BooleanOperator

        self.machine, self.conjoin = machine, BooleanOperator.AND
        sources = {*machine.registers, *machine.inputs}
        self.variables = [
            v for v in _variable_order(machine) if v in sources for _ in range(1 + (v in machine.registers))
        ]
        self.levels = {variable: level for level, variable in reversed(list(enumerate(self.variables)))}
        self.manager = manager = new_manager(len(self.variables))
        self.values = values = {TRUE: manager.true(), FALSE: manager.false()}
        for variable, operands in enumerate(machine.gates[2:], 2):
            value = in_halves([values[k] for k in operands]) if operands else manager.var(self.levels[variable])
            values[variable], values[-variable] = value, ~value
        inputs = set(machine.inputs)
        ladder = [values[a] | values[b] for a, b in machine.facts if abs(a) in inputs and abs(b) in inputs]
        self.allowed = in_halves([manager.true(), *ladder])
        self.going = self.allowed & values[-machine.stop]
        self.stages = self._stages()
        self.renaming = type(self.going).make_substitution([(self.levels[r] + 1, values[r]) for r in machine.registers])

    def _stages(self) -> list[tuple[Diagram, Diagram]]:
        """The step as a few relations to apply in turn, each with the variables that no later one reads."""
        machine, manager = self.machine, self.manager
        supports = [0] * len(machine.gates)
        for variable, operands in enumerate(machine.gates):
            supports[variable] = 1 << self.levels[variable] if variable in self.levels else 0
            for operand in operands:
                supports[variable] |= supports[abs(operand)]
        parts = [
            (manager.var(self.levels[register] + 1).equiv(self.values[source]), supports[abs(source)])
            for register, source in sorted(machine.registers.items(), key=lambda item: -self.levels[item[0]])
        ]
        clusters, stages, later = [(self.going, -1), *_clustered(parts)], [], 0
        for relation, support in reversed(clusters):
            done = [self.values[variable] for variable, level in self.levels.items() if (support & ~later) >> level & 1]
            stages.append((relation, in_halves([manager.true(), *done])))
            later |= support
        return stages[::-1]

    def run(self, start: int) -> Iterator[Event]:
        machine, bad = self.machine, self.values[self.machine.bad] & self.allowed
        reached = in_halves([self.values[TRUE], *(self.values[-register] for register in machine.registers)])
        rings = [reached]
        while rings[-1].satisfiable():
            if len(rings) >= start and (ending := rings[-1] & bad).satisfiable():
                yield self._trace(rings, ending)
                return
            yield Clear(len(rings))
            image = rings[-1]
            for relation, done in self.stages:
                image = image.apply_exists(self.conjoin, relation, done)
            image = image.substitute(self.renaming)
            rings.append(image if len(rings) < start else image & ~reached)
            reached = image if len(rings) <= start else reached | image
        yield Safe(self._proof([*rings[: min(start, len(rings)) - 1], reached]))

    def _trace(self, rings: list[Diagram], ending: Diagram) -> Trace:
        machine, inputs = self.machine, []
        for ring in [*rings[-2::-1], None]:
            point = ending.pick_cube()
            inputs.append(machine.input_where(lambda variable, p=point: p[self.levels[variable]]))  # type: ignore[misc]
            if ring is not None:
                ending = ring & self.going
                for register, source in machine.registers.items():
                    ending &= self.values[source if point[self.levels[register]] else -source]
        return Trace(inputs[::-1])

    def _proof(self, stages: Sequence[Diagram]) -> Stages:
        machine = extensible(self.machine)
        logic = Logic(machine.add)

        def gate(diagram: Diagram) -> Generator[Diagram, Literal, Literal]:
            then, otherwise = diagram.cofactors()
            return logic.choice(self.variables[diagram.node_level()], (yield then), (yield otherwise))

        known = {self.values[TRUE]: TRUE, self.values[FALSE]: FALSE}
        return Stages(machine, [recursively(gate, stage, known) for stage in stages])


def _clustered(parts: Sequence[tuple[Diagram, int]]) -> list[tuple[Diagram, int]]:
    """Neighbours are joined while that costs little more than keeping them apart."""
    if len(parts) < 2:
        return list(parts)
    first, second = _clustered(parts[: len(parts) // 2]), _clustered(parts[len(parts) // 2 :])
    (left, left_support), (right, right_support) = first[-1], second[0]
    if (both := left & right).node_count() > max(_CLUSTER_NODES, 2 * (left.node_count() + right.node_count())):
        return first + second
    return [*first[:-1], (both, left_support | right_support), *second[1:]]


# The order of the variables


def _variable_order(machine: BitMachine) -> list[int]:
    """An order in which few signals cross any one place, as decision diagrams need.

    Depth first suits trees and breadth first suits chains that run side by side. Both are tried, and then improved by
    drawing each variable towards those that it is wired to (FORCE, of Aloul, Markov and Sakallah).
    """
    sources = [[abs(operand) for operand in operands] for operands in machine.gates]
    for register, source in machine.registers.items():
        sources[register] = [abs(source)]
    readers = [[variable] for variable in range(len(sources))]
    nets = [[abs(literal) for literal in fact] for fact in machine.facts]
    for variable, operands in enumerate(sources):
        if len(operands) > _WIDE:
            nets.append([variable, *operands])
        else:
            for operand in operands:
                readers[operand].append(variable)
    nets += [net for net in readers[2:] if len(net) > 1]
    local = [net for net in nets if len(net) <= _WIDE + 1]
    starts = [_depth_first(sources, [abs(machine.bad), *range(len(sources))]), _breadth_first(len(sources), local)]
    rounds = min(20, _EFFORT // (len(sources) + len(nets)))
    best = min((order for start in starts for order in _relaxed(start, local, rounds)), key=lambda o: _span(o, nets))
    hubs = {net[0] for net in readers if len(net) > max(_WIDE + 1, len(sources) // 16)}
    return sorted(best, key=lambda variable: variable not in hubs or variable in machine.registers)


def _depth_first(sources: Sequence[Sequence[int]], roots: Sequence[int]) -> list[int]:
    order: dict[int, None] = {}
    pending = list(reversed(roots))
    while pending:
        if (variable := pending.pop()) not in order:
            order[variable] = None
            pending += sorted(sources[variable])
    return list(order)


def _breadth_first(count: int, nets: Sequence[Sequence[int]]) -> list[int]:
    """Each connected part is walked from one of its far ends, which a first walk finds."""
    neighbours: list[list[int]] = [[] for _ in range(count)]
    for first, *others in nets:
        neighbours[first] += others
        for other in others:
            neighbours[other].append(first)

    def from_one(start: int) -> list[int]:
        reached, seen = [start], {start}
        for variable in reached:
            reached += (fresh := [other for other in dict.fromkeys(neighbours[variable]) if other not in seen])
            seen.update(fresh)
        return reached

    order: dict[int, None] = {}
    for variable in range(count):
        if variable not in order:
            order |= dict.fromkeys(from_one(from_one(variable)[-1]))
    return list(order)


def _places(order: Sequence[int]) -> list[int]:
    return sorted(range(len(order)), key=order.__getitem__)


def _relaxed(order: list[int], nets: Sequence[Sequence[int]], rounds: int) -> Iterator[list[int]]:
    yield order
    for _ in range(rounds):
        places = _places(order)
        totals, counts = [0.01 * place for place in places], [0.01] * len(order)
        for net in nets:
            centre = sum([places[variable] for variable in net]) / len(net)
            for variable in net:
                totals[variable] += centre
                counts[variable] += 1
        order = sorted(order, key=lambda variable: totals[variable] / counts[variable])
    yield order


def _span(order: Sequence[int], nets: Sequence[Sequence[int]]) -> int:
    place = _places(order).__getitem__
    return sum(max(map(place, net)) - min(map(place, net)) for net in nets)
