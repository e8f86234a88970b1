"""Temporal operators over a word with an end marker, as where a formula speaks of a model's outputs.

Each column is a pair: one over the letters, and its value at the marker, which is the same at every position.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import TypeAlias, assert_never

from uhatsmt.programs.graph import FALSE, NOUGHT, TRUE, Graph
from uhatsmt.programs.nodes import At, Id, Run, Shift, Sum, Until

# A column's node for the letters and, if the program has an end marker, a node for its value there.
Parts: TypeAlias = tuple[Id, ...]


def split_at_marker(graph: Graph, node: Shift | Until | Sum | Run, given: Sequence[Parts]) -> Parts:
    letters, ends = zip(*given, strict=True) if given else ((), ())

    def moved(column: Id, offset: int) -> Id:
        return graph.rebuild(Shift(column, offset), [column]) if offset else column

    def at_last(column: Id) -> Id:
        return graph.rebuild(At(column, -1), [column])

    def before_marker(distance: int) -> Id:
        return graph.conjunction([moved(TRUE, distance - 1), graph.negation(moved(TRUE, distance))])

    match node:
        case Shift(offset=offset) if offset > 0:
            inside, is_truth = moved(letters[0], offset), graph.is_truth(letters[0])
            if ends[0] not in (FALSE, NOUGHT):
                inside = (graph.either if is_truth else graph.choice)(before_marker(offset), ends[0], inside)
            return inside, FALSE if is_truth else NOUGHT
        case Shift(offset=offset):
            return moved(letters[0], offset), at_last(moved(letters[0], offset + 1)) if offset else ends[0]
        case Until() if node.step > 0:
            hold, goal = letters
            reaches_marker = graph.conjunction([ends[1], hold, before_marker(1)])
            return graph.rebuild(node, [hold, graph.disjunction([goal, reaches_marker])]), ends[1]
        case Until():
            inside = graph.rebuild(node, letters)
            return inside, graph.disjunction([ends[1], graph.conjunction([ends[0], at_last(inside)])])
        case Sum():
            inside = graph.rebuild(node, letters)
            if node.step > 0:
                return graph.total([inside, ends[0]]), ends[0]
            return inside, graph.total([at_last(inside), ends[0]])
        case Run():
            last_steps = [
                graph.conjunction(
                    [guard, at_last(graph.rebuild(replace(node, accepting=frozenset([source])), letters))]
                )
                for (source, _, target), guard in zip(node.transitions, ends, strict=True)
                if target in node.accepting
            ]
            return graph.rebuild(node, letters), graph.disjunction(last_steps)
    assert_never(node)
