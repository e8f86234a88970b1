"""Comparisons that are opened, and made again further in."""

from dataclasses import replace

from uhatsmt.programs.graph import NOUGHT, UNIT
from uhatsmt.programs.nodes import At, Choice, Head, Id, Pick, Positive, Relu, Shift
from uhatsmt.rewriting.rewriter import Rewriter, limited

_MAX_NESTING = 4
_MAX_OPENED = 200
_MAX_SHARED = 2  # atoms that both branches must still open
_SPARE_BRANCHES = 6


@limited("comparison", _MAX_NESTING, cost=0)  # it has a budget, and compares only forms with nothing left to open
def opened_extremes(graph: Rewriter, test: Positive) -> Id | None:
    """A comparison with minima, maxima and choices inside it, as logic over plain comparisons.

    `max(a, b) > 0` is `a > 0 or b > 0`. Nested extremes open in linear size. A sum of independent ReLUs would take
    exponential size, so the expansion is planned on forms alone, and dropped as soon as it starts to double.
    """
    if not (plan := _plan(graph, test.operand)):
        return None
    done: dict[Id, Id] = {}
    # A branch has only earlier atoms left to open, so this order puts branches first.
    for id, (atom, *branches) in sorted(plan.items(), key=lambda step: step[1]):
        both = [done[branch] if branch in plan else graph.positive(branch) for branch in branches]
        if isinstance(node := graph[atom], Choice):
            done[id] = graph.either(node.test, *both)
        else:
            done[id] = graph.disjunction(both) if dict(graph.form(id)[0])[atom] > 0 else graph.conjunction(both)
    return done[test.operand]


def _openable(graph: Rewriter, id: Id) -> list[Id]:
    return [] if graph.is_finite(id) else [atom for atom in graph.atoms(id) if isinstance(graph[atom], Relu | Choice)]


def _plan(graph: Rewriter, operand: Id) -> dict[Id, tuple[Id, Id, Id]] | None:
    """For each form that is opened, its latest such atom and the two forms that it becomes."""
    plan: dict[Id, tuple[Id, Id, Id]] = {}
    opened: set[Id] = set()
    pending = [operand]
    while pending:
        if (id := pending.pop()) in plan or not (atoms := _openable(graph, id)):
            continue
        node = graph[atoms[-1]]
        assert isinstance(node, Relu | Choice)
        images = (NOUGHT, node.operand) if isinstance(node, Relu) else (node.then, node.otherwise)
        first, second = (graph.substitute(id, atoms[-1], image) for image in images)
        plan[id] = atoms[-1], first, second
        opened.add(atoms[-1])
        shared = set(_openable(graph, first)).intersection(_openable(graph, second))
        if len(shared) > _MAX_SHARED or len(opened) > _MAX_OPENED or len(plan) > 2 * len(opened) + _SPARE_BRANCHES:
            return None
        pending += [first, second]
    return plan


@limited("comparison", _MAX_NESTING)
def elsewhere(graph: Rewriter, node: Positive) -> Id | None:
    """A comparison of numbers that all come from one other position is made there."""
    terms, constant = graph.form(node.operand)
    moved = [(move, weight) for atom, weight in terms if isinstance(move := graph[atom], Shift | At)]
    if len(moved) < len(terms) or len({replace(move, operand=NOUGHT) for move, _ in moved}) != 1:
        return None
    shared, there = moved[0][0], graph.positive(graph.linear([(move.operand, w) for move, w in moved], constant))
    if isinstance(shared, At):
        return graph.at(there, shared.position)
    if constant > 0:  # outside the word the numbers are 0, so the comparison holds
        return graph.negation(graph.shift(graph.negation(there), shared.offset))
    return graph.shift(there, shared.offset)


@limited("comparison", _MAX_NESTING)
def some_exceeds(graph: Rewriter, node: Positive) -> Id | None:
    """A running maximum exceeds a threshold that all positions share when some key does."""
    form, atom = node.operand, graph.atoms(node.operand)[-1]
    weight, rest = graph.leading(form), graph.substitute(form, atom, NOUGHT)
    if not isinstance(pick := graph[atom], Pick) or not isinstance(head := graph[pick.head], Head):
        return None
    if (
        (head.query, head.key) != ((UNIT,), (pick.value,))
        or not graph.is_positional(rest)
        or not graph.is_uniform(rest)
    ):
        return None
    each = graph.positive(graph.substitute(form, atom, head.key[0]))
    deciding = graph.exists(graph.conjunction([head.among, each if weight > 0 else graph.negation(each)]), head.mask)
    result = deciding if weight > 0 else graph.negation(deciding)
    return graph.either(graph.exists(head.among, head.mask), result, graph.positive(rest))
