"""Moves a comparison with a threshold down through maxima, minima and running extremes.

A deep chain of extremes then becomes a chain of searches for a few comparisons. Each link of it needs one position,
where comparing the extremes themselves takes every position to every link.
"""

from contextlib import suppress
from functools import cache

from gmpy2 import mpq

from uhatsmt.certifying.diagrams import TooLargeError, is_constant
from uhatsmt.certifying.forms import rectified
from uhatsmt.certifying.induction import on, with_symbols
from uhatsmt.certifying.lemmas import Axiom, Lemma, bindings_of, generic
from uhatsmt.certifying.lemmas import replace as replace_terms
from uhatsmt.certifying.polarity import extreme, winners_in
from uhatsmt.certifying.ratios import Ratios
from uhatsmt.checker.columns import ZERO, Column, I, J, N, best, found
from uhatsmt.checker.terms import (
    If,
    Positive,
    Sort,
    Term,
    Zero,
    all_of,
    any_of,
    by_serial,
    choice,
    equal,
    implies,
    linear,
    parts,
    substitute,
    subterms,
)

_MAX_STEPS = 2000


class Thresholds(Ratios):
    """A threshold is a term without variables."""

    def __init__(self, first: int, last: Term) -> None:
        self._steps, self._passing = 0, cache(self._new_search)
        super().__init__(first, last)

    def comparison(self, is_order: bool, operand: Term) -> Term:
        """The largest of some ratios has no denominator to clear, but each of them has."""
        match list(parts(operand)[1]):
            case [(Column() as atom, weight)] if _is_open(atom) and self.has_ratios(atom) and winners_in(atom):
                return self._compared(is_order, atom * weight, atom * weight - operand)
        return super().comparison(is_order, operand)

    def restated(self, goal: Term) -> Term:
        """A term that follows from the goal, with its own comparisons moved down."""
        images, bounds = dict[Term, Term](), dict[Term, None]()
        for test in subterms([goal]):
            if isinstance(test, Positive | Zero) and (chains := [p for p in parts(test.args[0])[1] if _is_open(p[0])]):
                value = linear(chains[-1:])
                images[test] = self._compared(isinstance(test, Positive), value, value - test.args[0])
                bounds |= dict.fromkeys(atom for atom, _ in chains[:-1])
        # Of an extreme in a threshold, all that there is to know is that it is a bound, and attained.
        return replace_terms(goal, images) & all_of(self._compared(False, atom, atom) for atom in bounds)

    def _compared(self, is_order: bool, value: Term, threshold: Term) -> Term:
        self._steps, self.needs_the_word = 0, True
        above = self._exceeds(value, threshold)
        return above if is_order else ~above & ~self._exceeds(-value, -threshold)

    def _exceeds(self, value: Term, threshold: Term) -> Term:
        self._steps += 1
        weights = dict(parts(value)[1])
        atom = max(filter(_is_open, weights), key=lambda atom: by_serial(generic(atom)), default=None)
        if not isinstance(atom, Column) or self._steps > _MAX_STEPS:
            return super().comparison(True, value - threshold)
        weight, body = weights[atom], substitute(atom.body, atom.arguments)
        if not winners_in(atom):
            self.hints.append(Axiom(atom))
            if not isinstance(body, If):  # its test is decided at this position
                return self._exceeds(value + (body - atom) * weight, threshold)
            test, *branches = body.args
            cases = [self._exceeds(value + (branch - atom) * weight, threshold) for branch in branches]
            return choice(test, *cases) if rectified(atom) is None else any_of(cases) if weight > 0 else all_of(cases)
        if (rest := value - atom * weight).free:
            return value > threshold
        test, lemma = self._passing(generic(atom), weight, threshold - rest)
        self.hints.append(lemma.at(bindings_of(atom)))
        return substitute(test, bindings_of(atom))

    def _new_search(self, column: Column, weight: mpq, threshold: Term) -> tuple[Term, Lemma]:
        """A maximum is above the threshold if some value is, and a minimum if none is not."""
        (winner,) = winners_in(column)
        slope = weight if column.body is on(winner.score, winner) else -weight
        with self.apart() as inner:
            passes = self._exceeds(winner.score * slope, threshold)
        low, high = winner.low, winner.high
        self.searches.add(search := best(low, high, passes if slope > 0 else ~passes, ZERO, leftmost=low is I))
        test = found(search) if slope > 0 else ~found(search)
        with suppress(TooLargeError):
            test = always if is_constant(always := self.diagrams.of(passes)) else test
        facts = [fact.at({J: place}) for fact in inner for place in (winner, search)]
        facts += [Axiom(N), Axiom(column), Axiom(found(search))]
        facts += [Axiom(search, winner), Axiom(winner, search), Axiom(winner, low)]
        claim = implies(
            (low <= high) & (low >= self.first) & (high <= self.last), equal(column * weight > threshold, test)
        )
        return test, Lemma("threshold", claim, with_symbols(claim, facts))


def _is_open(atom: Term) -> bool:
    """Whether it is a column of numbers that is a choice, or the extreme of a running search."""
    if not isinstance(atom, Column) or atom.sort is Sort.BOOL or atom.parameters != (I,):
        return False
    if (pair := extreme(generic(atom))) is not None:
        return I not in pair[0].score.free
    return isinstance(atom.body, If) and not winners_in(atom)
