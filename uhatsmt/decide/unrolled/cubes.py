"""Cube and conquer: spare workers take the lengths, and one that proves hard is split into cases.

A case fixes the comparisons on which most of the formula turns. The cases share nothing that the solver learns, so
together they may cost more than the whole: they are for idle cores.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

from uhatsmt.decide.encoding.formulas import Encoding
from uhatsmt.decide.encoding.words import NoWord
from uhatsmt.decide.findings import Finding, Piece, Proved, ProvedCase, Undecided
from uhatsmt.decide.task import Task
from uhatsmt.decide.unrolled.solving import encoding_at, solve_plain, solve_simplified
from uhatsmt.errors import UndecidedError
from uhatsmt.programs.nodes import And, Choice, Id, Not, Positive, Relu
from uhatsmt.programs.plain import Plain

_WHOLE_SECONDS = 1.0  # what a length may take before it is split
_CASES_PER_WORKER = 4  # cases are uneven


def share_out(task: Task) -> Iterator[Finding]:
    """Short lengths go singly, and long ones in runs that the solver can take at once."""
    width = task.settings.spare_workers
    if len(task.lengths) == 1:  # the solver already has it whole
        yield Piece(task.lengths, partial(_split_length, width))
        return
    start = 0
    while start < len(task.lengths):
        stop = start + max(1, start // (2 * width))
        yield Piece(task.lengths[start:stop], partial(_solve_lengths, width))
        start = stop


def _solve_lengths(width: int, task: Task) -> Iterator[Finding]:
    if len(task.lengths) > 1:
        yield from solve_plain(task) if task.settings.encoding == "plain" else solve_simplified(task)
        return
    (length,) = task.lengths
    try:
        word = task.solve(encoding_at(task, length), length, _WHOLE_SECONDS)
    except UndecidedError:
        yield from _split_length(width, task)
        return
    if isinstance(word, NoWord):
        yield Proved(range(length, length + 1), rationals_only=word is NoWord.IN_THE_DOMAIN)
    else:
        yield task.witness(word)


def _split_length(width: int, task: Task) -> Iterator[Finding]:
    cases = split(encoding_at(task, task.lengths[0]), (_CASES_PER_WORKER * width - 1).bit_length())
    return (Piece(task.lengths, partial(_solve_case, cases, number)) for number in range(cases.count))


def _solve_case(cases: "Split", number: int, task: Task) -> Iterator[Finding]:
    (length,) = task.lengths
    try:
        word = task.solve(cases.case(number), length)
    except UndecidedError as error:
        yield Undecided(length, str(error))
        return
    if isinstance(word, NoWord):
        yield ProvedCase(length, number, cases.count, word is NoWord.IN_THE_DOMAIN)
    else:
        yield task.witness(word)


@dataclass(frozen=True)
class Split:
    """It carries its encoding, as another process might simplify differently, and the cases would then not add up."""

    encoding: Encoding
    tests: tuple[Id, ...]

    @property
    def count(self) -> int:
        return 1 << len(self.tests)

    def case(self, number: int) -> Encoding:
        """The bits of `number` say which tests hold, so each word is in just one case."""
        graph = self.encoding.graph
        literals = [test if number >> bit & 1 else graph.negation(test) for bit, test in enumerate(self.tests)]
        return replace(self.encoding, goal=graph.conjunction([self.encoding.goal, *literals]))


def split(encoding: Encoding, depth: int) -> Split:
    """At most 2^depth cases."""
    graph = Plain()  # without the simplifier's tables, it is small enough to send
    goal, *flat = graph.copy(encoding.graph, [encoding.goal, *(id for column in encoding.letters for id in column)])
    images = iter(flat)
    letters = [[next(images) for _ in column] for column in encoding.letters]
    return Split(Encoding(graph, goal, letters), _busiest_tests(graph, goal, depth))


def _busiest_tests(graph: Plain, goal: Id, count: int) -> tuple[Id, ...]:
    """A comparison that selects numbers removes arithmetic once fixed, so it counts for more than one in a clause."""
    uses: Counter[Id] = Counter()
    for id in reversed(graph.cone([goal])):
        match graph[id]:
            case Choice(test):
                uses[test] += 4
            case Relu(operand):
                uses[graph.positive(operand)] += 4
            case Not(operand):
                uses[operand] += uses[id]
            case And(parts) if id != goal:  # what the goal itself demands has no second case
                uses.update(parts)
    return tuple([id for id, _ in uses.most_common() if isinstance(graph[id], Positive)][:count])
