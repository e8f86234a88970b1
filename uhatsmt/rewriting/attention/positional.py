"""Finds out what a score made of positions and flags does, for every length.

The answer is a list of stages, such as "the nearest unflagged letter from i on, or else the end marker". Stages are
guessed from the ranking at a few lengths, and each is then proved for symbolic i, j and n. So it does not matter how
the score is spelt, and a wrong guess costs only time: a few small solver calls for each distinct score.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from operator import call, mul
from typing import TypeAlias

from uhatsmt.errors import InputError
from uhatsmt.exact.numbers import ZERO
from uhatsmt.programs.exact import Exact
from uhatsmt.programs.graph import FALSE, TRUE, Graph, Program
from uhatsmt.programs.nodes import Id, Tie
from uhatsmt.programs.unroll import columns
from uhatsmt.rewriting.attention.symbolic_positions import SymbolicPositions, can_express
from uhatsmt.rewriting.rankings import Candidates, Ranking, Span, Stage
from uhatsmt.rewriting.rewriter import Rewriter
from uhatsmt.solvers import smtlib

_EFFORT = 0.1
_MAX_STAGES = 8
_WORTH_A_LIMIT = 16
_LONG_SAMPLE, _SHORT_SAMPLES = 130, (7, 3, 2, 1)


@dataclass(frozen=True)
class _Sample:
    """The pairs of group and offset that can still win at one position, best first; and all that are allowed."""

    contenders: list[tuple[int, int]]
    allowed: list[tuple[int, int]]

    def after(self, stage: Stage) -> "_Sample | None":
        """What is left when the stage finds nothing, or None if the ranking contradicts it."""
        members = [
            (group, offset) for group, offset in self.allowed if group == stage.group and stage.span.covers(offset)
        ]
        members.sort(reverse=stage.order.step < 0)
        if members[: len(self.contenders)] != self.contenders[: len(members)]:
            return None
        taken = set(members)
        return _Sample(self.contenders[len(members) :], [pair for pair in self.allowed if pair not in taken])


# Runs the search for one score, or abandons it. Z3 can overrun its own limits by far on these polynomials.
Guard: TypeAlias = Callable[[Callable[[], list[Stage] | None]], list[Stage] | None]


class Positional:
    def __init__(self, graph: Rewriter, longest: int | None, guard: Guard = call) -> None:
        """A score that works only up to some length, as a finite penalty does, counts if `longest` is below that."""
        self.graph, self._guard = graph, guard
        self._limits = [None, longest] if longest is not None and longest >= _WORTH_A_LIMIT else [None]
        self._known: dict[Ranking, list[Stage] | None] = {}

    def stages(self, ranking: Ranking) -> list[Stage] | None:
        if ranking not in self._known:
            ids = [*ranking.query, *(id for group in ranking.groups for id in group.key)]
            found = self._guard(partial(self._search, ranking, ids)) if can_express(self.graph, ids) else None
            self._known[ranking] = found
        return self._known[ranking]

    def _search(self, ranking: Ranking, ids: Sequence[Id]) -> list[Stage] | None:
        for limit in self._limits:
            if (stages := self._discover(replace(ranking, longest=limit), ids)) is not None:
                return stages
        return None

    def _discover(self, ranking: Ranking, ids: Sequence[Id]) -> list[Stage] | None:
        try:
            lengths = min(_LONG_SAMPLE, ranking.longest or _LONG_SAMPLE), *_SHORT_SAMPLES
            samples = [sample for length in lengths for sample in self._samples(ranking, ids, length)]
        except InputError:  # undefined at a length that the user may not have asked about
            return None
        stages: list[Stage] = []
        while samples := [sample for sample in samples if sample.contenders]:
            for stage in _guesses(ranking, samples[0].contenders):
                remaining = [rest for sample in samples if (rest := sample.after(stage)) is not None]
                if (
                    len(remaining) == len(samples)
                    and len(stages) < _MAX_STAGES
                    and self._proved(ranking, stages, stage)
                ):
                    samples = remaining
                    stages.append(stage)
                    break
            else:
                return None
        return stages if self._proved(ranking, stages) else None

    def _samples(self, ranking: Ranking, ids: Sequence[Id], length: int) -> Iterator[_Sample]:
        values = columns(Program(self.graph, TRUE), Exact(), [], length, dict.fromkeys(ids, range(length)))
        keys = {
            (g, j): [values[id][min(j, length) - 1] for id in group.key]
            for g, group in enumerate(ranking.groups)
            for j in _positions(group, length)
        }
        askers = range(1, length + 1) if length in _SHORT_SAMPLES else (length // 2, 1, length)
        for i in [length + 1] if ranking.at_end else askers:
            query = [values[id][min(i, length) - 1] for id in ranking.query]
            ranks = [
                (-sum(map(mul, query, key), ZERO), ranking.tie.step * j, g, j)
                for (g, j), key in keys.items()
                if ranking.mask.covers(j - i)
            ]
            allowed = [(g, j) for *_, g, j in sorted(ranks)]
            offsets = [(g, j - i) for g, j in allowed]
            yield _Sample(offsets[: _certain(allowed, ranking, length)], offsets)

    def _proved(self, ranking: Ranking, empty: Sequence[Stage], *current: Stage) -> bool:
        """Where the `empty` stages find nothing, the current one's pick beats every rival, or no rival is left."""
        from uhatsmt.solvers.z3_solver import refutes

        for rival in range(len(ranking.groups)):
            graph, goal = self._failure(ranking, empty, current, rival)
            if goal != FALSE and not refutes(smtlib.script(graph, goal), _EFFORT):
                return False
        return True

    def _failure(
        self, ranking: Ranking, empty: Sequence[Stage], current: Sequence[Stage], rival: int
    ) -> tuple[Graph, Id]:
        """The condition that the `empty` stages find nothing, and a rival at k is not beaten by the current one's j."""
        bounds = sorted({0, *(bound for stage in (*empty, *current) for bound in stage.span if bound is not None)})
        terms = SymbolicPositions(self.graph, bounds, ranking.at_end, ranking.longest)
        i, j, k = terms.i, terms.position("j"), terms.position("k")

        def is_candidate(group: int, place: Id) -> Id:
            return terms.conjunction(
                [
                    terms.is_end(place) if ranking.groups[group].is_end else terms.is_letter(place),
                    terms.within(place, *ranking.mask),
                ]
            )

        def is_left(group: int, place: Id) -> Id:
            found = [terms.within(place, *stage.span) for stage in empty if stage.group == group]
            return terms.conjunction([is_candidate(group, place), terms.negation(terms.disjunction(found))])

        def score(group: int, place: Id) -> Id:
            return terms.dot(terms.values(ranking.query, i), terms.values(ranking.groups[group].key, place))

        groups = range(len(ranking.groups))
        facts = [is_left(rival, k)]
        for place in terms.landmarks():  # whatever its flags are, each of these is in some group
            present = terms.disjunction([is_candidate(group, place) for group in groups])
            facts.append(terms.implication(present, terms.disjunction([is_left(group, place) for group in groups])))
        for stage in current:
            facts += [is_left(stage.group, j), terms.within(j, *stage.span), terms.negation(terms.equal(j, k))]
            if stage.group == rival:
                facts.append(terms.implication(terms.within(k, *stage.span), terms.precedes(j, k, stage.order)))
            ours, theirs = score(stage.group, j), score(rival, k)
            wins = terms.either(
                terms.precedes(j, k, ranking.tie), terms.at_least(ours, theirs), terms.greater(ours, theirs)
            )
            facts.append(terms.negation(wins))
        return terms, terms.conjunction([*facts, *terms.axioms()])


def _positions(group: Candidates, length: int) -> range:
    return range(length + 1, length + 2) if group.is_end else range(1, length + 1)


def _certain(ranked: Sequence[tuple[int, int]], ranking: Ranking, length: int) -> int:
    """How many of the ranked pairs can win: none after a position that has appeared in each of its groups."""
    missing = {j: sum(group.is_end == (j > length) for group in ranking.groups) for _, j in ranked}
    for count, (_, j) in enumerate(ranked, 1):
        missing[j] -= 1
        if not missing[j]:
            return count
    return len(ranked)


def _guesses(ranking: Ranking, contenders: Sequence[tuple[int, int]]) -> Iterator[Stage]:
    """Stages that could start with the first contender. The widest come first, unless it is sure to win."""
    (group, offset), alone = contenders[0], len(contenders) == 1
    low, high = ranking.mask
    bounds = list(dict.fromkeys([offset, 0, 1, -1]))
    halves = [Span(bound, None) for bound in bounds if high is None and (low is None or bound >= low)]
    halves += [Span(None, bound) for bound in bounds if low is None and (high is None or bound <= high)]
    single = [Span(offset, offset)]
    for span, order in product(
        [ranking.mask, *(single + halves if alone else halves + single)], (Tie.LEFTMOST, Tie.RIGHTMOST)
    ):
        if span.covers(offset):
            yield Stage(group, span, order)
