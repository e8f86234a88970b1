"""Comparisons that are opened, and made again further in."""

from dataclasses import replace

from uhatsmt.exact.numbers import ONE
from uhatsmt.programs.graph import NOUGHT, UNIT, Graph
from uhatsmt.programs.nodes import At, Head, Id, Pick, Positive, Shift
from uhatsmt.rewriting.affine import INDEX
from uhatsmt.rewriting.rewriter import Rewriter, limited
from uhatsmt.rewriting.rules.expansion import expand

_MAX_NESTING = 4


@limited("comparison", _MAX_NESTING, cost=0)  # `expand` has a budget, and hands back only forms with nothing to open
def opened_extremes(graph: Rewriter, node: Positive) -> Id | None:
    return expand(graph, node.operand, graph.positive)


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
    atom = graph.atoms(node.operand)[-1]
    rest = graph.substitute(node.operand, atom, NOUGHT)
    return some_key_exceeds(graph, node.operand, atom) if graph.is_positional(rest) and graph.is_uniform(rest) else None


def maximising_head(graph: Graph, id: Id) -> Head | None:
    """The head, if the column picks the very key that it maximises."""
    if isinstance(pick := graph[id], Pick) and isinstance(head := graph[pick.head], Head):
        return head if (head.query, head.key) == ((UNIT,), (pick.value,)) else None
    return None


def some_key_exceeds(graph: Rewriter, form: Id, atom: Id) -> Id | None:
    """`form > 0`, if the atom is a running maximum. The rest of the form must be alike at all positions."""
    if (head := maximising_head(graph, atom)) is None:
        return None
    weight, rest = dict(graph.form(form)[0])[atom], graph.substitute(form, atom, NOUGHT)
    each = graph.positive(graph.substitute(form, atom, head.key[0]))
    deciding = graph.exists(graph.conjunction([head.among, each if weight > 0 else graph.negation(each)]), head.mask)
    result = deciding if weight > 0 else graph.negation(deciding)
    return graph.either(graph.exists(head.among, head.mask), result, graph.positive(rest))


def earlier_place(graph: Rewriter, test: Positive) -> Id | None:
    """Which of two searches ends at the later position, as heads ask to break a tie. That needs no counter."""
    terms, constant = graph.form(test.operand)
    found = {
        weight: head
        for atom, weight in terms
        if isinstance(pick := graph[atom], Pick) and (pick.value, pick.fallback) == (INDEX, NOUGHT)
        if isinstance(head := graph[pick.head], Head) and not head.query
    }
    if (
        constant
        or len(terms) != 2
        or found.keys() != {1, -1}
        or replace(found[ONE], among=found[-ONE].among) != found[-ONE]
    ):
        return None
    head, later, sooner = found[ONE], found[ONE].among, found[-ONE].among
    winner, loser = (sooner, later)[:: head.tie.step]
    leads = _found_first(graph, graph.conjunction([winner, graph.negation(loser)]), loser, head)
    if leads is None or head.tie.step < 0:
        return leads
    is_alone = graph.negation(graph.exists(sooner, head.mask))  # a search that finds nothing gives 0
    return graph.conjunction([graph.exists(later, head.mask), graph.disjunction([is_alone, leads])])


def _found_first(graph: Rewriter, goal: Id, obstacle: Id, head: Head) -> Id | None:
    """Whether the head's search meets the goal before any obstacle."""
    step = head.tie.step
    if head.mask.direction == -step:
        return None
    search = graph.until(graph.negation(obstacle), goal, step)
    return graph.shift(search, step * head.mask.strict) if head.mask.direction else graph.at(search, -(step < 0))
