"""From programs to one circuit. Logic is copied; numbers go through tables (numbers.py) and leave no trace."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import assert_never

from uhatsmt.decide.strings.circuit import OFF, ON, Circuit, Wire, negated
from uhatsmt.decide.strings.numbers import Numbers
from uhatsmt.decide.strings.positions import Positions
from uhatsmt.languages.language import Signature
from uhatsmt.programs import nodes
from uhatsmt.programs.graph import Program
from uhatsmt.programs.nodes import And, Id, Not, Shift, Until


@dataclass(frozen=True)
class Translation:
    circuit: Circuit
    backwards: bool  # whether the circuit reads the word from its end
    has_marker: bool  # whether it reads an end marker too, as one more position
    longest: int | None  # the length up to which it is right, if not for all
    answers: tuple[Wire, ...]  # of each program, the same at every position
    columns: tuple[dict[Id, Wire], ...]  # for each program, the wire that equals each of its truth values


def translate(
    programs: Sequence[Program], signature: Signature, longest: int | None = None, backwards: bool | None = None
) -> Translation:
    """Raises `NotFiniteError` for a column with infinitely many values. Positions are finite if `longest` is given."""
    orders = [program.graph.cone([program.root]) for program in programs]
    if backwards is None:
        backwards = longest is None and sum(map(_lean, programs, orders)) > 0
    circuit = Circuit(len(signature.alphabet) if signature.alphabet else None)
    has_marker, answers, columns = any(program.end_marker for program in programs), [], []
    for program, order in zip(programs, orders, strict=True):
        positions = Positions(circuit, backwards, has_marker, program.end_marker)
        columns.append(_wires(program, order, positions, longest))
        answers.append(positions.at(columns[-1][program.root], 0))
    return Translation(circuit, backwards, has_marker, longest, tuple(answers), tuple(columns))


def _lean(program: Program, order: Sequence[Id]) -> int:
    """How much more it looks ahead than back."""
    total = 0
    for node in map(program.graph.nodes.__getitem__, order):
        if type(node) is Shift:
            total += node.offset
        elif type(node) is Until:
            total += node.step
        elif type(node) is nodes.Head:
            total += 2 * node.mask.direction
        elif type(node) is nodes.Run:
            total -= len(node.transitions)
    return total


def _wires(program: Program, order: Sequence[Id], positions: Positions, longest: int | None) -> dict[Id, Wire]:
    graph, circuit = program.graph, positions.circuit
    wires: dict[Id, Wire] = {}
    numbers, get = Numbers(graph, positions, wires, longest), wires.__getitem__
    for id in order:
        node = graph.nodes[id]
        if isinstance(node, Not):
            wires[id] = negated(wires[node.operand])
        elif isinstance(node, And):
            wires[id] = circuit.all_of(map(get, node.parts))
        elif isinstance(node, Shift):
            if node.operand in wires:
                wires[id] = positions.shift(wires[node.operand], node.offset)
            else:
                numbers.add(id, node)
        elif isinstance(node, Until):
            wires[id] = positions.until(wires[node.hold], wires[node.goal], node.step)
        elif isinstance(node, nodes.Symbol):
            wire = circuit.symbols_from((node.index, node.index + 1))
            wires[id] = circuit.all_of((wire, negated(positions.marker))) if positions.marker else wire
        elif isinstance(node, nodes.Truth):
            wires[id] = ON if node.value else OFF
        elif isinstance(node, nodes.Positive):
            wires[id] = numbers.positive(id, node.operand)
        elif isinstance(node, nodes.Run):
            wires[id] = positions.run(node, [wires[guard] for _, guard, _ in node.transitions])
        elif isinstance(node, nodes.At) and node.operand in wires:
            wires[id] = positions.at(wires[node.operand], node.position)
        elif isinstance(node, nodes.Numeric | nodes.At):
            numbers.add(id, node)
        elif isinstance(node, nodes.Variable):
            raise TypeError("a program has no free variables")
        else:
            assert_never(node)
    return wires
