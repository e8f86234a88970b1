"""Means of numbers that the word gives freely. Clearing their denominators would multiply unknowns, so each is a column
of its own, of which the provers know a few laws that need no arithmetic but the order."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from gmpy2 import mpq

from uhatsmt.certifying import products
from uhatsmt.certifying.induction import by_induction, on, with_symbols
from uhatsmt.certifying.lemmas import Axiom, Instance, Lemma, Use
from uhatsmt.certifying.sums import Sums
from uhatsmt.checker.columns import ONE, ZERO, I, J, N, at, best, call, column, eligible, found
from uhatsmt.checker.terms import FALSE, TRUE, Term, all_of, choice, equal, implies, linear


def _between(first: Term, mean: Term, second: Term) -> Term:
    """Strictly, unless all three are equal."""
    return all_of(equal(a > mean, mean > b) for a, b in ((first, second), (second, first)))


class Mean:
    """Of the gains of `total`, where `count` gains 1: from the position on for the step 1, or up to it for -1."""

    def __init__(self, sums: Sums, total: Term, count: Term, step: int) -> None:
        self.sums, self.total, self.count, self.step = sums, total, count, step
        self.low, self.high = (I, sums.last) if step > 0 else (ONE, I)
        self.value, self.gate = sums.gain(total), sums.diagrams.of(sums.gain(count) > 0)
        self._divide(TRUE)

    def _divide(self, premise: Term) -> None:
        """A mean of nothing is 0, so that a sum of means is always the mean of the sums."""
        self.dividend, self.divisor = self._within(self.total, self.high), self._within(self.count, self.high)
        self._quotient = call("/", self.dividend, self.divisor)
        self.column = column(choice(FALSE if self.count is J else equal(self.divisor, ZERO), ZERO, self._quotient))
        self._inside = (I >= 1) & (self.sums.last >= I) & premise

    def _within(self, total: Term, high: Term) -> Term:
        return on(total, high) - (on(total, self.low - 1) if self.step >= 0 else 0)

    def _steps(self, position: Term) -> list[Instance]:
        axioms = [*self.sums.axioms_of(self.total), *self.sums.axioms_of(self.count)]
        return [axiom.at({J: position}) for axiom in axioms]

    @cached_property
    def definition(self) -> Lemma:
        claim = equal(self.divisor, ZERO) | equal(self.column * self.divisor, self.dividend)
        law = products.multiple(self.column - self._quotient, self.divisor)
        return Lemma("mean", claim, [Axiom(self.column), Axiom(self._quotient), law])

    @cached_property
    def movement(self) -> Lemma:
        """The mean lies strictly between its neighbour and the value here, unless all three are equal."""
        mean, before = self.column, at(self.column, I + self.step)
        seen, value = at(self.divisor, I + self.step), on(self.value, I)
        counted = choice(seen > 0, _between(before, mean, value), equal(mean, value))
        kept = (seen <= 0) | equal(mean, before)
        claim = implies(self._inside, (seen >= 0) & choice(on(self.gate, I), counted, kept))
        facts = [Use(self.definition), self.definition.at({I: I + self.step}), *self._steps(I)]
        facts += [products.sign(mean - before, seen), products.multiple(seen, mean)]
        facts += [products.multiple(self.divisor - seen - gain, mean) for gain in (0, 1)]
        return Lemma("running mean", claim, with_symbols(claim, facts + self._none()))

    def _none(self) -> list[Instance]:
        """If the neighbour has counted nothing, it has added nothing."""
        if self.gate is TRUE:
            return self._steps(ZERO)
        low, high = (I + 1, self.high) if self.step > 0 else (ONE, I - 1)
        count, total = (each - on(each, low - 1) for each in (self.count, self.total))
        claim = implies(low - 1 <= J, (count >= 0) & ((count > 0) | equal(total, ZERO)))
        lemma = by_induction("empty mean", claim, self._steps(J), self._inside)
        return [lemma.at({J: high}), *self._steps(ZERO)]

    def parts(self, past: "Mean") -> Lemma:
        """The mean of the whole word lies between this one and that of the same values before it."""
        whole, before = at(past.column, self.high), at(past.column, I - 1)
        claim = implies(self._inside, choice(I > 1, _between(before, whole, self.column), equal(whole, self.column)))
        facts = [Use(self.definition), *(past.definition.at({I: place}) for place in (self.high, I - 1))]
        facts += [products.sign(before - whole, I - 1), products.sign(self.column - whole, self.divisor)]
        facts.append(products.multiple(I - 1, before))
        return Lemma("parts of a mean", claim, [*facts, *self._steps(ZERO)])

    @cached_property
    def extremes(self) -> Lemma:
        """Some value is below the mean just if some value is above it."""
        mean, sides = self.column, (1, -1)
        searches = [best(self.low, self.high, self.gate & ((self.value - mean) * s > 0), ZERO, True) for s in sides]
        self.sums.searches.update(searches)
        count = self._within(self.count, J)
        surplus = self._within(self.total, J) - mean * count
        facts: list[Instance] = [Axiom(N), Use(self.definition), *(Axiom(found(search)) for search in searches)]
        for side, search, other in zip(sides, searches, searches[::-1], strict=True):
            # Where no value is on this side, the surplus is never on it, and is on the other from the first that is.
            passed = implies(other <= J, (surplus * side < 0) & (count > 0))
            claim = implies((self.low - 1 <= J) & (self.high >= J), (surplus * side <= 0) & (count >= 0) & passed)
            steps = [Axiom(search, J), *self._steps(J), *self._steps(self.low - 1), products.multiple(count, mean)]
            steps += [products.multiple(count - on(count, J - 1) - gain, mean) for gain in (0, 1)]
            premise = self._inside & eligible(other, other) & ~eligible(search, search)
            facts.append(by_induction("surplus over a mean", claim, steps, premise).at({J: self.high}))
        return Lemma("mean and extremes", implies(self._inside, equal(*map(found, searches))), facts)


class Ties(NamedTuple):
    """The positions from `low` to `high` that score as well as a head's winner, if it `exists`: those at the gate."""

    low: Term
    high: Term
    exists: Term
    gate: Term
    counter: Term


class MeanOfTies(Mean):
    """Each asker has ties of its own, so this has no recurrence."""

    def __init__(self, sums: Sums, ties: Ties, total: Term, value: Term, facts: Sequence[Instance]) -> None:
        """The facts show that, at the gate alone, `total` gains `value` and the count gains 1."""
        self.sums, self.ties, self.total, self.value, self.facts, self.step = sums, ties, total, value, facts, 0
        self.low, self.high, exists, self.gate, self.count = ties
        self._divide(exists)

    def _steps(self, position: Term) -> list[Instance]:
        return [*super()._steps(position), *(fact.at({J: position}) for fact in self.facts)]

    @cached_property
    def movement(self) -> Lemma:
        return Lemma("running mean", TRUE, [])


def weighted(pairs: Sequence[tuple[MeanOfTies, mpq]]) -> tuple[MeanOfTies, Lemma]:
    """The mean of a weighted sum over the same ties, and the lemma that it is the weighted sum of the means."""
    first, means = pairs[0][0], [mean for mean, _ in pairs]
    total, value = linear((mean.total, w) for mean, w in pairs), linear((mean.value, w) for mean, w in pairs)
    whole = MeanOfTies(first.sums, first.ties, total, value, [fact for mean in means for fact in mean.facts])
    error = linear((mean.column, w) for mean, w in pairs) - whole.column
    facts = [fact for mean in [*means, whole] for fact in (Axiom(mean.column), Use(mean.definition))]
    return whole, Lemma("sum of means", equal(error, ZERO), [*facts, products.sign(error, whole.divisor)])
