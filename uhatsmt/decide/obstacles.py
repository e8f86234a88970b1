"""The part of the user's files that stands in the way of an answer, in the words of a message."""

from collections.abc import Iterator, Sequence

from uhatsmt.decide.task import Task
from uhatsmt.exact.enclosed import UNSETTLED, with_tie_placed
from uhatsmt.programs import nodes
from uhatsmt.programs.dependence import Dependence
from uhatsmt.programs.graph import UNIT, Graph, Program
from uhatsmt.programs.nodes import Id
from uhatsmt.rewriting.attention.pointers import target_of
from uhatsmt.rewriting.normal_form import NormalForm

_NAMES = {nodes.Function.SILU: "SiLU", nodes.Function.RMS_NORM: "RMS norm", nodes.Function.GATE: "a gate"}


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


def with_cause(reason: str, task: Task, has_timed_out: bool) -> str:
    """The reason for an unknown, with the part that is to blame, if there is one."""
    if UNSETTLED in reason:
        programs = task.question.programs
        return with_tie_placed(reason, (place for p in programs for place in p.graph.enclosed_places([p.root])))
    if task.endless and nodes.Softmax in task.kinds:
        return f"only hard attention is supported for all lengths, and not softmax; {reason}"
    if task.endless:
        return reason if task.normal is None else with_likely_obstacle(reason, task.normal)
    if not has_timed_out or task.box is not None:  # in a box the work lies in splitting, and no one part causes that
        return reason
    # The normal form knows which products could be rewritten away.
    programs = task.question.programs if task.normal is None else (task.normal.program,)
    found = next((part for program in programs for part in _costly_parts(program, task.has_finite_letters)), None)
    return reason if found is None else f"{reason}; the likely cause is that {found}"


def enclosed_part(program: Program) -> str | None:
    """Names the last softmax, which costs most, or else the last other function that is only enclosed."""
    graph = program.graph
    if not (parts := graph.enclosed([program.root])):
        return None
    id = next((id for id in parts if isinstance(graph[id], nodes.Softmax)), parts[0])
    if isinstance(node := graph[id], nodes.Nonlinear):
        return f"{graph.places[id]} is {_NAMES.get(node.function, 'layer norm or GELU')}"
    return f"{graph.places[id]} is softmax"


def _costly_parts(program: Program, has_finite_letters: bool) -> Iterator[str]:
    """At a given length, position rules are constants and counts are bounded. These parts stay hard."""
    graph, depends = program.graph, Dependence(program.graph)
    if part := enclosed_part(program):
        yield f"{part}, which no solver takes"
    for id in filter(graph.places.__contains__, graph.cone([program.root])):
        match graph[id]:
            case nodes.Head(query=query, key=key) | nodes.Mean(query=query, key=key):
                if any(depends[q].letters and depends[k].letters for q, k in zip(query, key, strict=True)):
                    yield f"{graph.places[id]} has a score that multiplies values of two positions"
            case nodes.Product(left, right) if not has_finite_letters:
                if depends[left].letters and depends[right].letters:
                    yield f"{graph.places[id]} is not linear"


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
