"""The values that a column can take in words up to some length."""

from collections.abc import Mapping, Sequence

from uhatsmt.decide.counters.machine import CounterMachine
from uhatsmt.decide.counters.rules import tests_letter
from uhatsmt.errors import UndecidedError
from uhatsmt.programs import nodes
from uhatsmt.programs.nodes import Id, operands

_LARGEST = 1 << 60  # a sweep computes with 64 bits


def ranges(
    machine: CounterMachine, columns: Sequence[Id], tables: Mapping[Id, Sequence[int]], length: int
) -> dict[Id, range]:
    """For these columns and their operands. No step overflows, even on a wrong guess that is in its range."""
    graph, found = machine.graph, dict[Id, range]()
    for id in graph.cone(columns, stop=lambda id: id in tables or tests_letter(graph, id)):
        node = graph[id]
        if graph.is_truth(id) or isinstance(node, nodes.Head):
            found[id] = range(2)
            continue
        if id in tables:
            ends = [min(tables[id]), max(tables[id])]
        else:
            ends = _ends(node, [(found[k].start, found[k].stop - 1) for k in operands(node)], length)
        if max(map(abs, ends)) > _LARGEST:
            raise UndecidedError("its counters are multiplied or scaled beyond 60 bits")
        found[id] = range(min(ends), max(ends) + 1)
    return found


def _ends(node: nodes.Node, given: list[tuple[int, int]], length: int) -> list[int]:
    """Values among which are the least and the greatest."""
    match node:
        case nodes.Constant(value):
            return [int(value)]  # type: ignore[arg-type]
        case nodes.Linear(terms, constant):
            # A partial sum may wrap around, as the whole is right modulo 2^64.
            parts = [sorted(int(w) * end for end in ends) for (_, w), ends in zip(terms, given, strict=True)]
            largest = max(abs(int(weight)) for weight in (constant, *(w for _, w in terms)))
            return [int(constant) + sum(side) for side in zip(*parts, strict=True)] + [largest] * (largest > _LARGEST)
        case nodes.Product():
            return [a * b for a in given[0] for b in given[1]]
        case nodes.Relu():
            return [max(end, 0) for end in given[0]]
        case nodes.Choice():
            return [*given[1], *given[2]]
        case nodes.Call():
            return [0, given[1][1] - 1]
        case nodes.Sum():
            return [end * count for end in given[0] for count in (1, length)]
        case nodes.At():
            return list(given[0])
        case nodes.Shift():
            return [0, *given[0]]
        case nodes.Pick():
            return [0, *given[1]]
    raise UndecidedError(f"the values of a {type(node).__name__.lower()} cannot be listed")
