"""Rewriting rules that know about counters."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from math import prod

from uhatsmt.exact.numbers import ONE
from uhatsmt.programs import nodes
from uhatsmt.programs.graph import FALSE, NOUGHT, TRUE, UNIT
from uhatsmt.programs.nodes import Id, Positive, Until, operands
from uhatsmt.rewriting.affine import INDEX
from uhatsmt.rewriting.rewriter import Rewriter
from uhatsmt.rewriting.rules.comparisons import maximising_head, some_key_exceeds
from uhatsmt.rewriting.rules.tables import COLUMNS

_MAX_LETTERS = 64
_MAX_STEPS_BACK = 3


def is_carrier(graph: Rewriter, id: Id) -> bool:
    """Whether the number is a letter less a whole constant. Its sign is a proposition, or parts the symbols in two."""
    terms, constant = graph.form(id)
    is_letter = len(terms) == 1 and terms[0][1] == 1 and isinstance(graph[terms[0][0]], nodes.Letter)
    return is_letter and constant.denominator == 1


def tests_letter(graph: Rewriter, id: Id) -> bool:
    return isinstance(node := graph[id], Positive) and is_carrier(graph, node.operand)


def never_gains(graph: Rewriter, test: Positive) -> Id | None:
    """A combination of counters, such as count_past(p) - i, that no letter raises."""
    terms, constant = graph.form(test.operand)
    counters = [(nodes.Sum(UNIT, -1) if atom == INDEX else graph[atom], weight) for atom, weight in terms]
    sums = [(counter, weight) for counter, weight in counters if isinstance(counter, nodes.Sum)]
    if constant > 0 or len(sums) < len(terms) or len({counter.step for counter, _ in sums}) > 1:
        return None
    return FALSE if graph.positive(graph.linear((counter.operand, w) for counter, w in sums)) == FALSE else None


def _leaves(graph: Rewriter, columns: Sequence[Id]) -> list[Id]:
    def is_leaf(id: Id) -> bool:
        return graph.is_uniform(id) or tests_letter(graph, id) or not isinstance(graph[id], nodes.Pointwise)

    return [id for id in graph.cone(columns, stop=is_leaf) if is_leaf(id) and id > UNIT and graph.number(id) is None]


def letter_cases(graph: Rewriter, columns: Sequence[Id]) -> list[tuple[Id, list[Id]]] | None:
    """If the columns depend on the position through its letter alone: each kind of letter, and the columns for it."""
    fixed, chains = dict[Id, Id](), dict[Id, list[Id]]()
    for id in _leaves(graph, columns):
        if graph.is_uniform(id):
            fixed[id] = id
        elif tests_letter(graph, id):
            chains.setdefault(graph.atoms(*operands(graph[id]))[0], []).append(id)
        else:
            return None
    if prod(len(chain) + 1 for chain in chains.values()) > _MAX_LETTERS:
        return None
    options = []
    for chain in chains.values():
        chain.sort(key=lambda id: -graph.form(*operands(graph[id]))[1])  # each test implies those before it
        options.append([(chain[:count], chain[count:]) for count in range(len(chain) + 1)])
    cases = []
    for parts in product(*options):
        guard = [test for passed, failed in parts for test in (*passed, *map(graph.negation, failed[:1]))]
        values = {id: value for part in parts for ids, value in zip(part, (TRUE, FALSE), strict=True) for id in ids}
        cases.append((graph.conjunction(guard), graph.copy(graph, columns, fixed | values)))
    return cases


def by_letter(graph: Rewriter, truth: Id) -> list[tuple[Id, Id]] | None:
    """For a test of the letter here against values of the whole word: each kind of letter, and the test for that kind.

    A search for such a test, or a count of it, then needs only the counts of the letters: the word's Parikh image.
    """
    cases = letter_cases(graph, [truth]) if any(map(graph.is_uniform, _leaves(graph, [truth]))) else None
    return None if cases is None else [(kind, test) for kind, (test,) in cases]


def one_letter_back(graph: Rewriter, truth: Id) -> tuple[Id, Id] | None:
    """For a test of the letter before, or of the first few positions: its first value, and that test one letter on."""

    def is_leaf(id: Id) -> bool:
        return graph.is_uniform(id) or not isinstance(graph[id], nodes.And | nodes.Not)

    leaves = [id for id in graph.cone([truth], stop=is_leaf) if is_leaf(id)]
    fixed = {id: id for id in leaves if graph.is_uniform(id)}
    earlier = {
        id: graph.shift(node.operand, node.offset + 1)
        for id in leaves
        if isinstance(node := graph[id], nodes.Shift) and -_MAX_STEPS_BACK <= node.offset < 0
    }
    if not earlier or len(fixed) + len(earlier) < len(leaves):
        return None
    first, moved = (graph.copy(graph, [truth], fixed | found)[0] for found in (dict.fromkeys(earlier, FALSE), earlier))
    return first, moved


def moved_back(graph: Rewriter, shift: nodes.Shift) -> Id | None:
    """What the next position knows of the letter before it is known here, so there is nothing to guess."""
    if shift.offset != 1 or not graph.is_truth(shift.operand) or not (found := one_letter_back(graph, shift.operand)):
        return None
    return graph.conjunction([graph.inside(1), found[1]])


def earlier_place(graph: Rewriter, test: Positive) -> Id | None:
    """Which of two searches ends at the later position, as heads ask to break a tie. That needs no counter."""
    terms, constant = graph.form(test.operand)
    found = {
        weight: head
        for atom, weight in terms
        if isinstance(pick := graph[atom], nodes.Pick) and (pick.value, pick.fallback) == (INDEX, NOUGHT)
        if isinstance(head := graph[pick.head], nodes.Head) and not head.query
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


def _found_first(graph: Rewriter, goal: Id, obstacle: Id, head: nodes.Head) -> Id | None:
    """Whether the head's search meets the goal before any obstacle."""
    step = head.tie.step
    if head.mask.direction == -step:
        return None
    search = graph.until(graph.negation(obstacle), goal, step)
    return graph.shift(search, step * head.mask.strict) if head.mask.direction else graph.at(search, -(step < 0))


def some_ratio_exceeds(graph: Rewriter, test: Positive) -> Id | None:
    """The largest of some means is compared with a value of the whole word. That multiplies counters."""
    for atom in graph.atoms(test.operand):
        if graph.is_uniform(graph.substitute(test.operand, atom, NOUGHT)) and maximising_head(graph, atom):
            return some_key_exceeds(graph, test.operand, atom)
    return None


def length_test(graph: Rewriter, at: nodes.At) -> Id | None:
    """There are k letters before the last just if there are k after the first."""
    if isinstance(shift := graph[at.operand], nodes.Shift) and shift.operand == TRUE and shift.offset < 0:
        return graph.at(graph.inside(-shift.offset), 0) if at.position == -1 else None
    return None


def search_by_letter(graph: Rewriter, until: Until) -> Id | None:
    if until.hold != TRUE or (cases := by_letter(graph, until.goal)) is None:
        return None
    return graph.disjunction([graph.conjunction([graph.until(TRUE, kind, until.step), test]) for kind, test in cases])


COUNTERS = COLUMNS._replace(
    comparison=[*COLUMNS.comparison, never_gains],
    shift=[moved_back, *COLUMNS.shift],
    at=[length_test, *COLUMNS.at],
    until=[search_by_letter, *COLUMNS.until],
)
