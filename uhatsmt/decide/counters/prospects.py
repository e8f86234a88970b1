"""Whether a word may yet be accepted, judged from its beginning. A sweep drops the states that cannot."""

from typing import TypeAlias

from gmpy2 import mpq

from uhatsmt.decide.counters.machine import FIXED, CounterMachine
from uhatsmt.programs import nodes
from uhatsmt.programs.graph import FALSE, TRUE
from uhatsmt.programs.nodes import Id, operands

# Formulas that enclose the value after the last letter. For a truth value: whether it must hold, and whether it may.
_Enclosure: TypeAlias = tuple[Id, Id]


def hopeful(machine: CounterMachine, goal: Id, is_last_length: bool) -> Id:
    """It holds of each state that may lead to the goal: at the machine's length, or else at that or a shorter one."""
    graph, found = machine.graph, dict[Id, _Enclosure]()

    def is_opened(id: Id) -> bool:
        return isinstance(graph[id], nodes.And | nodes.Not | nodes.Positive | nodes.Linear)

    for id in graph.cone([goal], stop=lambda id: not is_opened(id)):
        if not is_opened(id):
            found[id] = _leaf(machine, id, is_last_length)
            continue
        node, given = graph[id], [found[operand] for operand in operands(graph[id])]
        if isinstance(node, nodes.Linear):
            given = [ends if weight > 0 else ends[::-1] for ends, (_, weight) in zip(given, node.terms, strict=True)]
        low, high = (graph.rebuild(node, side) for side in zip(*given, strict=True))
        found[id] = (high, low) if isinstance(node, nodes.Not) else (low, high)
    return found[goal][1]


def _leaf(machine: CounterMachine, id: Id, is_last_length: bool) -> _Enclosure:
    graph, length = machine.graph, machine.graph.constant(mpq(machine.length))
    gains = register.gains if (register := machine.registers.get(id)) else None
    if id == machine.position:
        return length if is_last_length else id, length
    if id in (FALSE, TRUE) or gains == FIXED:
        return id, id
    if graph.is_truth(id):
        return FALSE if gains is None else id, TRUE
    if gains is None:
        low, high = map(graph.constant, graph.extent(id))
        return low, high
    least, most = gains if is_last_length else (min(gains[0], mpq(0)), max(gains[1], mpq(0)))
    remaining = graph.difference(length, machine.position)
    return graph.total([id, graph.scaled(remaining, least)]), graph.total([id, graph.scaled(remaining, most)])
