"""The part of the user's files that stands in the way of a proof for all lengths, in the words of a message."""

from collections.abc import Sequence

from uhatsmt.programs import nodes
from uhatsmt.programs.graph import UNIT, Graph
from uhatsmt.programs.nodes import Id
from uhatsmt.rewriting.attention.pointers import target_of
from uhatsmt.rewriting.normal_form import NormalForm


def is_general(head: nodes.Head) -> bool:
    """Whether the head is outside the fragment that machines compute."""
    return head.query not in ((), (UNIT,)) or head.mask.strict


def obstacle(graph: Graph, roots: Sequence[Id]) -> str | None:
    """Names the first head that is outside the fragment, if there is one."""
    heads = (id for id in graph.cone(roots) if isinstance(head := graph[id], nodes.Head) and is_general(head))
    return next((outside(graph, head) for head in heads), None)


def outside(graph: Graph, head: Id) -> str:
    place = graph.places.get(head, "a layer")
    if isinstance(node := graph[head], nodes.Head) and target_of(graph, node) is not None:
        return f"{place} is outside the fragment of automata and invariants: it points to a position that it computes"
    return f"{place} is outside the fragment: its score is not constant, positional, a sign or a few key groups"


def with_likely_obstacle(reason: str, normal: NormalForm) -> str:
    """A prover that runs out of time blames nothing. So if the reason names no place, the hardest part is named."""
    graph = normal.graph
    if any(place in reason for place in set(graph.places.values())):
        return reason
    found = obstacle(graph, [normal.root]) or _hardest_column(graph, normal.root)
    return reason if found is None else f"{reason}; the likely cause is that {found}"


def _hardest_column(graph: Graph, root: Id) -> str | None:
    averages, curves, counts = [], [], []
    for id in filter(graph.places.__contains__, graph.cone([root])):
        match graph[id]:
            case nodes.Mean():
                averages.append(f"{graph.places[id]} averages its ties")
            case nodes.Product(left, right) if graph.number(left) is None and graph.number(right) is None:
                curves.append(f"{graph.places[id]} is not linear")
            case nodes.Call(function) if function != "%":
                curves.append(f"{graph.places[id]} is not linear")
            case nodes.Nonlinear():
                curves.append(f"{graph.places[id]} is not linear")
            case nodes.Sum():
                counts.append(f"{graph.places[id]} counts without a bound")
    return next(iter(averages or curves or counts), None)
