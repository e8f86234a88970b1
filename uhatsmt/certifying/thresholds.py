"""Moves a comparison with a threshold down through maxima, minima and running extremes.

A deep chain of extremes then becomes a chain of searches for a few comparisons. Each link of it needs one position,
where comparing the extremes themselves takes every position to every link.
"""

from functools import cache

from gmpy2 import mpq

from uhatsmt.certifying.forms import rectified
from uhatsmt.certifying.lemmas import Axiom, Instance, Lemma, bindings_of, generic
from uhatsmt.certifying.lemmas import replace as replace_terms
from uhatsmt.certifying.polarity import extreme, winners_in
from uhatsmt.certifying.theory import Theory
from uhatsmt.checker.columns import ZERO, Column, I, J, N, best, found
from uhatsmt.checker.terms import (
    TRUE,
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


class Thresholds:
    """`goal` follows from that of the theory by `instances`. A threshold is a term without variables."""

    def __init__(self, theory: Theory) -> None:
        self._simplifier, self._steps = theory.simplifier, 0
        self._search = cache(self._new_search)
        self.instances: list[Instance] = [Axiom(N)]
        self._thresholds: dict[Term, None] = {}  # the extremes that are part of one
        self.goal = self._in_tests(theory.goal)
        for atom in list(
            self._thresholds
        ):  # all that there is to know of a maximum is that it is a bound, and attained
            self.goal &= ~self._exceeds(atom, atom, self.instances) & ~self._exceeds(-atom, -atom, self.instances)

    def _in_tests(self, term: Term) -> Term:
        images: dict[Term, Term] = {}
        for test in subterms([term]):
            if isinstance(test, Positive | Zero) and (chains := [p for p in parts(test.args[0])[1] if _is_open(p[0])]):
                value = linear(chains[-1:])
                threshold = value - test.args[0]
                self._thresholds |= dict.fromkeys(atom for atom, _ in chains[:-1])
                above = self._exceeds(value, threshold, self.instances)
                below = ~TRUE if isinstance(test, Positive) else self._exceeds(-value, -threshold, self.instances)
                images[test] = above if isinstance(test, Positive) else ~above & ~below
        return replace_terms(term, images)

    def _exceeds(self, value: Term, threshold: Term, used: list[Instance]) -> Term:
        """A test that is equal to `value > threshold`, by the instances that it adds to `used`."""
        self._steps += 1
        weights = dict(parts(value)[1])
        atom = max(filter(_is_open, weights), key=lambda atom: by_serial(generic(atom)), default=None)
        if not isinstance(atom, Column) or self._steps > _MAX_STEPS:
            return value > threshold
        weight, body = weights[atom], substitute(atom.body, atom.arguments)
        if isinstance(body, If):
            used.append(Axiom(atom))
            test, *branches = body.args
            cases = [self._exceeds(value + (branch - atom) * weight, threshold, used) for branch in branches]
            return choice(test, *cases) if rectified(atom) is None else any_of(cases) if weight > 0 else all_of(cases)
        rest = value - atom * weight
        if rest.free:
            return value > threshold
        test, lemma = self._search(generic(atom), weight, threshold - rest)
        used.append(lemma.at(bindings_of(atom)))
        return substitute(test, bindings_of(atom))

    def _new_search(self, column: Column, weight: mpq, threshold: Term) -> tuple[Term, Lemma]:
        """A maximum is above the threshold if some value is, and a minimum if none is not."""
        (winner, sign), inner = extreme(column) or (None, 0), list[Instance]()
        assert winner is not None
        passes = self._exceeds(winner.score * (sign * weight), threshold, inner)
        search = best(winner.low, winner.high, passes if sign * weight > 0 else ~passes, ZERO, winner.low is I)
        self._simplifier.searches.add(search)
        test = found(search) if sign * weight > 0 else ~found(search)
        facts = [fact.at({J: place}) for fact in inner for place in (winner, search)]
        facts += [Axiom(N), Axiom(column), Axiom(found(search))]
        facts += [Axiom(search, winner), Axiom(winner, search), Axiom(winner, winner.low)]
        forms = self._simplifier.forms
        is_sound = (winner.low <= winner.high) & (winner.low >= forms.first) & (winner.high <= forms.last)
        return test, Lemma("threshold", implies(is_sound, equal(column * weight > threshold, test)), facts)


def _is_open(atom: Term) -> bool:
    """Whether it is a column of numbers that is a choice, or the extreme of a running search."""
    if not isinstance(atom, Column) or atom.sort is Sort.BOOL or atom.parameters != (I,):
        return False
    if (pair := extreme(generic(atom))) is not None:
        return I not in pair[0].score.free
    return isinstance(atom.body, If) and not winners_in(atom)
