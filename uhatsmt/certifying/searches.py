"""The searches that a head is taken apart into: fixed positions, and running searches that heads can share."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

from uhatsmt.certifying.diagrams import is_constant
from uhatsmt.certifying.forms import scale_of
from uhatsmt.certifying.induction import on
from uhatsmt.certifying.lemmas import Axiom, Instance
from uhatsmt.certifying.ratios import Ratios
from uhatsmt.checker.columns import ONE, ZERO, Best, I, J, N, best, eligible
from uhatsmt.checker.terms import (
    FALSE,
    TRUE,
    Term,
    value_of,
)


class Case(NamedTuple):
    """Where `condition` holds, the head picks `position`, at which `known`, a term in J, holds."""

    condition: Term
    position: Term
    known: Term = TRUE


@dataclass(frozen=True)
class Search:
    low: Term
    high: Term
    among: Term
    score: Term
    leftmost: bool


def under(condition: Term, cases: list[Case]) -> list[Case]:
    return [case._replace(condition=both) for case in cases if (both := condition & case.condition) is not FALSE]


class Searches:
    """`winner` is the head's own choice. The cases of a search exclude each other, and cover all that it finds."""

    def __init__(self, winner: Best, forms: Ratios, widest: int) -> None:
        """A window up to the width `widest` is searched position by position."""
        self.widest = widest
        self.winner, self.forms, self.diagrams = winner, forms, forms.diagrams
        self.hints: list[Instance] = []
        self.pair_hints: list[Callable[[Term], list[Instance]]] = []  # what compares the winner with a position
        self.searches: list[Best] = []  # the new ones
        self.is_guess = False

    def whole(self, search: Search) -> list[Case]:
        """As one search. If the asker moves only one end of it, that is a running search, read at that end."""
        low, high, among, score, place = search.low, search.high, search.among, search.score, I
        score = self.forms.linearised(score) if I in score.free else score
        score = score * (1 / abs(scale_of(score))) if J in score.free else ZERO
        if I in among.free | score.free:
            score = self.forms.named(score)
        elif I not in low.free:
            high, place = I, high
        elif I not in high.free:
            low, place = I, low
        function = best(low, high, among, score, search.leftmost)
        position = function.to([place] if function.args else [])
        self.searches.append(position)
        self.hints += [Axiom(position, end) for end in (search.low, search.high)]
        exists = self.forms.decided(search.low <= search.high)
        if among is not TRUE and not any(self._is_sure(among, end) for end in (search.low, search.high)):
            exists &= self.forms.named(eligible(function, function), place)
        known = among if I not in among.free else TRUE
        known &= self.forms.normal(J <= N) if search.high is N else TRUE
        if place is I and low is I and high is N + 1:  # at the end marker there is no choice
            at_end = Case(self.forms.decided(I > N) & self.forms.normal(on(among, high)), high)
            return [*under(TRUE, [at_end]), *under(self.forms.decided(I <= N), [Case(exists, position, known)])]
        return under(TRUE, [Case(exists, position, known)])

    def _is_sure(self, among: Term, end: Term) -> bool:
        """Whether the search finds the first position or the end marker, if nothing else."""
        return end in (ONE, N + 1) and self.forms.normal(on(among, end)) is TRUE

    def searched(self, search: Search) -> list[Case]:
        low, high, among = search.low, search.high, search.among
        if is_constant(among):
            return under(among, [Case(self.forms.decided(low <= high), low if search.leftmost else high)])
        if among is self.forms.normal(J > N) and high is N + 1:
            return under(TRUE, [Case(self.forms.decided(low <= high), high)])
        if among is self.forms.normal(J <= N) and high is N + 1:
            return self.searched(replace(search, high=N, among=TRUE))
        if (width := value_of(high - low)) is None or width > self.widest:
            return self.whole(search)
        cases, before = [], FALSE
        for offset in range(int(width) + 1)[:: 1 if search.leftmost else -1]:
            here = self.forms.moved(self.diagrams.of(on(among, I)), low + offset)
            cases.append(Case(here & ~before, low + offset, among))
            before |= here
        return cases
