"""What can be said about `G(...)`: where it fails on a word, and when an end of the word makes it fail on all."""

from collections.abc import Iterator, Mapping

from uhatsmt.languages.expression import Step
from uhatsmt.programs.graph import TRUE, Graph
from uhatsmt.programs.nodes import And, Id, Not, Shift, Truth, Until

_ADVICE = {
    1: "last letter, where a comparison with next(...) or x[1] is false, and so is X; "
    "use wnext(...) or wX, or guard it with `X true ->`",
    -1: "first letter, where a comparison with prev(...) or x[-1] is false, and so is Y; "
    "use wprev(...) or Z, or guard it with `Y true ->`",
}


def conjuncts(graph: Graph, root: Id) -> list[Id]:
    return graph.cone([root], stop=lambda id: not isinstance(graph[id], And))


def violation(graph: Graph, id: Id) -> Id | None:
    """If the node is `G p`, the node for `!p`."""
    node = graph[id]
    until = graph[node.operand] if isinstance(node, Not) else None
    return until.goal if isinstance(until, Until) and (until.hold, until.step) == (TRUE, 1) else None


def hints_for(graph: Graph, root: Id, invariants: Mapping[Id, Step]) -> Iterator[str]:
    """A remark for each of the given G and H that no word can satisfy, because it looks past an end."""
    if not invariants:
        return
    at_start = set(conjuncts(graph, root))
    ends = {direction: _at_end(graph, root, direction) for direction in _ADVICE}
    for id, step in invariants.items():
        if id not in ends[1] or not isinstance(always := graph[id], Not):
            continue
        until = graph[always.operand]
        assert isinstance(until, Until)
        for direction in (1, -1) if id in at_start and until.step > 0 else (until.step,):
            if ends[direction][until.goal] and not isinstance(graph[until.goal], Truth):
                yield f"{step.place}: this {step.operator} can never hold: it fails at the {_ADVICE[direction]}"
                return


def _at_end(graph: Graph, root: Id, direction: int) -> dict[Id, bool | None]:
    """Each truth value at the last letter (or for -1, the first), where that alone settles it."""
    known: dict[Id, bool | None] = {}
    for id in graph.cone([root]):
        match graph[id]:
            case Truth(value):
                known[id] = value
            case Shift(_, offset) if offset * direction > 0:
                known[id] = False
            case Not(operand) if known[operand] is not None:
                known[id] = not known[operand]
            case And(parts):
                values = {known[part] for part in parts}
                known[id] = False if False in values else None if None in values else True
            case Until(_, goal, step) if step == direction:
                known[id] = known[goal]
            case _:
                known[id] = None
    return known
