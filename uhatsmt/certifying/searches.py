"""The searches that a head is taken apart into: fixed positions, and running searches that heads can share."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

from uhatsmt.certifying import products
from uhatsmt.certifying.diagrams import is_constant
from uhatsmt.certifying.forms import Forms, scale_of
from uhatsmt.certifying.lemmas import Axiom, Instance
from uhatsmt.certifying.lemmas import replace as replace_terms
from uhatsmt.checker.columns import ZERO, Best, I, J, N, at, best, eligible
from uhatsmt.checker.terms import (
    FALSE,
    TRUE,
    Not,
    Positive,
    Product,
    Term,
    choice,
    equal,
    number,
    parts,
    product,
    substitute,
    truth,
    value_of,
)

_MAX_WINDOW = 64  # a narrower one is searched position by position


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


def on(term: Term, position: Term) -> Term:
    return substitute(term, {J: position})


class Searches:
    """`winner` is the head's own choice. The cases of a search exclude each other, and cover all that it finds."""

    def __init__(self, winner: Best, forms: Forms, first: int, last: Term) -> None:
        """The asking position is between `first` and `last`."""
        self.winner, self.forms, self.diagrams, self.first, self.last = winner, forms, forms.diagrams, first, last
        self.hints: list[Instance] = []
        self.pair_hints: list[Callable[[Term], list[Instance]]] = []  # what compares the winner with a position
        self.searches: list[Best] = []  # the new ones
        self.is_guess = False

    def decided(self, test: Term) -> Term:
        """A comparison of positions, or its value if that is the same for every asker."""
        test = self.forms.normal(test)
        inner = ~test if isinstance(test, Not) else test
        if not isinstance(inner, Positive) or not {atom for atom, _ in parts(inner.args[0])[1]} <= {I, N}:
            return test
        values = set()
        for end in (number(self.first), self.last):
            constant, monomials = parts(at(inner.args[0], end))
            slope = dict(monomials).get(N, 0)
            values |= {constant + slope > 0, slope > 0 if slope else constant > 0}
        return test if len(values) > 1 else truth(values.pop() == (inner is test))

    def whole(self, search: Search) -> list[Case]:
        """As one search. If the asker moves only one end of it, that is a running search, read at that end."""
        low, high, among, score, place = search.low, search.high, search.among, search.score, I
        score = self._linearised(score) if I in score.free else score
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
        exists = self.decided(search.low <= search.high)
        if among is not TRUE:
            exists &= self.forms.named(eligible(function, function), place)
        known = among if I not in among.free else TRUE
        known &= self.forms.normal(J <= N) if search.high is N else TRUE
        if place is I and low is I and high is N + 1:  # at the end marker there is no choice
            at_end = Case(self.decided(I > N) & self.forms.normal(on(among, high)), high)
            return [*under(TRUE, [at_end]), *under(self.decided(I <= N), [Case(exists, position, known)])]
        return under(TRUE, [Case(exists, position, known)])

    def _linearised(self, score: Term) -> Term:
        """Each product with a factor that has a few values, as a choice, if that leaves no product."""
        images: dict[Term, Term] = {}
        for monomial, _ in parts(score)[1]:
            if isinstance(monomial, Product):
                finite, others = list[Term](), list[Term]()
                for factor in monomial.args:
                    (finite if self.diagrams.is_finite(factor) else others).append(factor)
                if len(others) > 1:
                    return score
                *values, last = self.diagrams.possible(gate := product(*finite))
                images[monomial] = product(last, *others)
                for value in values:
                    test = self.diagrams.of(equal(gate, value))
                    images[monomial] = choice(test, product(value, *others), images[monomial])
        self.hints += products.by_values(score, self.diagrams)
        return replace_terms(score, images)

    def searched(self, search: Search) -> list[Case]:
        low, high, among = search.low, search.high, search.among
        if is_constant(among):
            return under(among, [Case(self.decided(low <= high), low if search.leftmost else high)])
        if among is self.forms.normal(J > N) and high is N + 1:
            return under(TRUE, [Case(self.decided(low <= high), high)])
        if among is self.forms.normal(J <= N) and high is N + 1:
            return self.searched(replace(search, high=N, among=TRUE))
        if (width := value_of(high - low)) is None or width > _MAX_WINDOW:
            return self.whole(search)
        cases, before = [], FALSE
        for offset in range(int(width) + 1)[:: 1 if search.leftmost else -1]:
            here = self.forms.moved(self.diagrams.of(on(among, I)), low + offset)
            cases.append(Case(here & ~before, low + offset, among))
            before |= here
        return cases
