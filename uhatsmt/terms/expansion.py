"""A comparison with minima, maxima and choices inside it, as logic over plain comparisons.

`max(a, b) > 0` is `a > 0 or b > 0`. Nested extremes open in linear size; a sum of independent ReLUs would take
exponential size, so an expansion that outgrows the atoms it has opened is abandoned.
"""

from collections.abc import Callable

from uhatsmt.programs.graph import NOUGHT
from uhatsmt.programs.nodes import Choice, Id, Relu
from uhatsmt.terms.simplifier import Simplifier

_MAX_OPENED = 100
_SPARE_BRANCHES = 6


class _TooLargeError(Exception):
    pass


def expand(graph: Simplifier, operand: Id, compare: Callable[[Id], Id]) -> Id | None:
    """`operand > 0`, with `compare` for forms that have nothing left to open. None if there is nothing to gain."""
    opened: set[Id] = set()
    done: dict[Id, Id] = {}

    def positive(id: Id) -> Id:
        if id in done:
            return done[id]
        terms = [(atom, w) for atom, w in graph.form(id)[0] if isinstance(graph[atom], Relu | Choice)]
        if not terms or graph.cases(id) is not None:
            return compare(id)
        atom, weight = terms[-1]
        opened.add(atom)
        if len(opened) > _MAX_OPENED or len(done) > 2 * len(opened) + _SPARE_BRANCHES:
            raise _TooLargeError
        match graph[atom]:
            case Relu(inner):
                both = [positive(graph.substitute(id, atom, image)) for image in (NOUGHT, inner)]
                done[id] = graph.disjunction(both) if weight > 0 else graph.conjunction(both)
            case Choice(test, then, otherwise):
                done[id] = graph.either(test, *[positive(graph.substitute(id, atom, x)) for x in (then, otherwise)])
        return done[id]

    if not any(isinstance(graph[atom], Relu | Choice) for atom in graph.atoms(operand)) or graph.is_finite(operand):
        return None
    try:
        return positive(operand)
    except _TooLargeError:
        return None
