"""Numbers that are no ratio of counts, such as a mean of means, in tests that need only their signs.

A sum of numbers that are never negative is positive just if one of them is, whatever their sizes. So the sum is
replaced by 1 or 0, according to a search for a positive one. The same is done around any other bound that samples
suggest, and for the largest of some ratios. That the test keeps its value is a guess, which Z3 must confirm.
"""

import itertools
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from gmpy2 import mpq

from uhatsmt.certifying import products
from uhatsmt.certifying.confirming import is_quickly_confirmed
from uhatsmt.certifying.forms import rectified
from uhatsmt.certifying.induction import by_induction, on, with_symbols
from uhatsmt.certifying.lemmas import Axiom, Instance, Lemma, Use, generic, replace
from uhatsmt.certifying.polarity import extreme
from uhatsmt.certifying.products import over
from uhatsmt.certifying.ratios import atoms_of, is_inverse
from uhatsmt.certifying.thresholds import Thresholds
from uhatsmt.checker.columns import ONE, ZERO, Column, I, J, N, State, at, best, call, found
from uhatsmt.checker.terms import (
    TRUE,
    Application,
    Positive,
    Sort,
    Term,
    Zero,
    all_of,
    any_of,
    choice,
    constant_of,
    equal,
    factors,
    implies,
    indicator,
    number,
    parts,
    product,
    substitute,
    subterms,
    value_of,
)

_MAX_GUESSES = 16  # for one test


class _Bound(NamedTuple):
    """No summand is below the base, for the side 1, or above it, for -1. The lemma says where one differs from it."""

    base: mpq
    side: int
    differs: Term
    lemma: Lemma


class _StandIns(NamedTuple):
    """For the applications of one function: numbers that are on the same side of a base, and the facts about that."""

    images: dict[Term, Term]
    facts: list[Instance]


class Signs(Thresholds):
    def __init__(self, first: int, last: Term) -> None:
        super().__init__(first, last)
        self._bounds, self._span = cache(self._proved_bounds), cache(self._new_span)
        self._extremes_seen = cache(self._sampled)

    def without_ratios(self, term: Term) -> Term:
        """As far as that can be done. Signs come first, as a threshold multiplies counts."""
        return self._by_thresholds(self._by_signs(term)) if self.has_divided else term

    def _by_signs(self, term: Term) -> Term:
        """With each of its outermost tests free of such numbers, where their sizes do not matter."""
        outer = subterms([term], lambda part: () if part.sort is Sort.BOOL else _operands(part))
        tests = {part: self._without_sizes(part) for part in outer if part.sort is Sort.BOOL}
        return self.replaced(term, {test: image for test, image in tests.items() if image is not test})

    def _by_thresholds(self, term: Term) -> Term:
        """Where the largest of some ratios is compared with a value of the whole word, each of them is."""
        images = dict[Term, Term]()
        for test in (part for part in subterms([term]) if isinstance(part, Positive | Zero)):
            for atom in filter(self._is_extreme_of_ratios, atoms_of(test.args[0])):
                factor, rest = over(test.args[0], atom)
                side = 1 if self.decided(factor > 0) is TRUE else -1
                if (
                    not (factor.free or rest.free or atom in atoms_of(factor))
                    and self.decided(factor * side > 0) is TRUE
                ):
                    threshold = self._divided(raw := call("/", -rest, factor * side), -rest, factor * side)
                    self.hints.append(products.sign(factor * side, atom * side - raw))
                    images[test] = self._compared(isinstance(test, Positive), atom * side, threshold)
        return self.replaced(term, images)

    def _without_sizes(self, test: Term) -> Term:
        applications: dict[Term, list[Term]] = {}
        for part in subterms([test]):
            if self._is_sum_of_ratios(part) or self._is_extreme_of_ratios(part):
                applications.setdefault(generic(part), []).append(part)
        if not applications:
            return test
        options = [list(self._stand_ins(atoms, test)) for atoms in applications.values()]
        for guess in itertools.islice(itertools.product(*options), _MAX_GUESSES):
            images = {atom: value for each in guess for atom, value in each.images.items()}
            with self.apart(*(fact for each in guess for fact in each.facts)):
                image = self.normal(replace(test, images))
                lemma = self.confirmed("signs", equal(test, image))
            if lemma is not None:
                self.hints.append(Use(lemma))
                self.needs_the_word = True
                return image
        return test

    def _is_sum_of_ratios(self, term: Term) -> bool:
        summand = self.summands.get(generic(term))
        return isinstance(summand, Column) and self.has_ratios(summand) and not self.is_free(summand)

    def _is_extreme_of_ratios(self, term: Term) -> bool:
        if not isinstance(term, Column) or term.sort is not Sort.REAL or not self.has_ratios(term):
            return False
        pair = extreme(generic(term))
        return pair is not None and I not in pair[0].score.free and not self.is_free(term)

    def confirmed(self, role: str, claim: Term) -> Lemma | None:
        """For the positions of the word, from the hints and from what is plain about the functions in the claim."""
        known = [Axiom(N), *self.hints, *self._plain_facts(claim)]
        inside = all_of((position >= self.first) & (position <= self.last) for position in claim.free)
        lemma = Lemma(role, implies(inside, claim), with_symbols(claim, known))
        return lemma if is_quickly_confirmed(lemma) else None

    def _plain_facts(self, term: Term) -> Iterator[Instance]:
        """What each ReLU is, and how far each sum can grow: from the start, and up to an end where it is read too."""
        inside = subterms([term])
        for part in inside:
            if (operand := rectified(part)) is not None:
                yield from (Axiom(part), *self._plain_facts(operand))
            if (function := generic(part)) not in self.summands:
                continue
            place = part.args[0]
            ends = [end for end in (N, N + 1) if end is not place and on(function, end) in inside]
            for bound in self._bounds(function) if self._is_sum_of_ratios(part) else ():
                yield self._span(function, bound, ONE, I)[2].at({I: place})
                yield from (self._span(function, bound, I, end)[2].at({I: place + 1}) for end in ends)
            for total in filter(self.gains, self._related_counts(function)) if self.gains(function) else ():
                yield from self.since_the_start(total, place)
                yield from (self.growth(total).at({I: place, J: end}) for end in ends)

    def _related_counts(self, function: Term) -> list[Term]:
        """It, and the counts that share a sum with it or with one of those. No other count says anything about it."""
        sums = {count: {atom for atom, _ in parts(count)[1]} - {J} for count in [function, *self.counts]}
        reached = {function}
        while fresh := {atom for atoms in sums.values() if atoms & reached for atom in atoms} - reached:
            reached |= fresh
        return [count for count, atoms in sums.items() if atoms & reached]

    def _stand_ins(self, atoms: Sequence[Term], test: Term) -> Iterator[_StandIns]:
        function = generic(atoms[0])
        if not isinstance(function, State):
            low, high = self._extremes_seen(function)
            for base in dict.fromkeys([mpq(0), (low + high) / 2, low, high]):
                yield self._around(atoms, base, test)
            return
        ends = [atom.args[0] for atom in atoms if atom.args[0] in (N, N + 1)]
        for bound in self._bounds(function):
            yield self._by_spans(atoms, bound, None, test)
            if len(ends) == 1 < len(atoms):
                yield self._by_spans(atoms, bound, ends[0], test)

    def _around(self, extremes: Sequence[Term], base: mpq, test: Term) -> _StandIns:
        images = {}
        with self.apart() as hints:
            for atom in extremes:
                above, below = (self._compared(True, atom * side, number(base * side)) for side in (1, -1))
                images[atom] = indicator(above) - indicator(below) + base
                hints += _multiples(test, atom, atom - base, images[atom] - base)
        return _StandIns(images, hints)

    def _by_spans(self, sums: Sequence[Term], bound: _Bound, end: Term | None, test: Term) -> _StandIns:
        """With an `end`, a sum is taken as that up to the end, less that of the later positions."""
        function, result = generic(sums[0]), _StandIns({}, [])

        def spanned(atom: Term, low: Term, high: Term, place: Term) -> Term:
            excess, flag, lemma = self._span(function, bound, low, high)
            stand_in = indicator(self.normal(at(flag, place)))
            result.facts.extend([lemma.at({I: place}), *_multiples(test, atom, at(excess, place), stand_in)])
            return stand_in * bound.side + at(high - low + 1, place) * bound.base

        for atom in sums:
            if end is None or atom.args[0] is end:
                result.images[atom] = spanned(atom, ONE, I, atom.args[0])
            else:
                result.images[atom] = spanned(atom, ONE, I, end) - spanned(atom, I, end, atom.args[0] + 1)
        return result

    def _proved_bounds(self, total: Term) -> list[_Bound]:
        summand, bounds = self.summands[total], []
        assert isinstance(summand, Column)
        for base, side in zip(self._extremes_seen(generic(summand)), (1, -1), strict=True):
            with self.apart(Axiom(summand)):
                excess = (substitute(summand.body, summand.arguments) - base) * side
                differs = self._is_positive(excess)
                self.hints += self._plain_facts(excess)
                differs = self.tidy(on(self._by_signs(differs), I))
                claim = choice(at(differs, J), (summand - base) * side > 0, equal(summand, number(base)))
                self.hints += [hint.at({I: J}) for hint in self.hints]
                if (lemma := self.confirmed("bound of a ratio", claim)) is not None:
                    bounds.append(_Bound(base, side, at(differs, J), lemma))
        return bounds

    def _is_positive(self, excess: Term) -> Term:
        """For a number that is never negative. Parts with different denominators are taken apart, to stay linear."""
        if (test := self.open_test(excess)) is not None:
            return choice(test, *map(self._is_positive, self.cases(excess, test)))
        if len(set(filter(is_inverse, atoms_of(excess)))) <= 1:
            return self.normal(excess > 0) & ~self.normal(excess < 0)
        numerators = defaultdict[Term, Term](lambda: ZERO, {ONE: number(constant_of(excess))})
        for monomial, weight in parts(excess)[1]:
            inverses = [atom for atom in factors(monomial) if is_inverse(atom)]
            numerators[product(*inverses)] += product(*(x for x in factors(monomial) if x not in inverses)) * weight
            for k, inverse in enumerate(inverses):
                self.hints += [Axiom(inverse), products.sign(inverse, inverse.args[1])]
                self.hints.append(products.sign(product(*inverses[:k]), inverse))
                self._show_positive(inverse.args[1])
        self.hints += [products.sign(*pair) for pair in numerators.items()]
        return any_of(self.normal(numerator > 0) for numerator in numerators.values())

    def _new_span(self, total: Term, bound: _Bound, low: Term, high: Term) -> tuple[Term, Term, Lemma]:
        """How far the summands from `low` to `high` are from the base in all; whether any is; and their relation."""
        self.searches.add(winner := best(low, high, bound.differs, ZERO, leftmost=True))
        before = ZERO if low is ONE else on(total, low - 1)
        excess = (total - before - (J - low + 1) * bound.base) * bound.side
        claim = choice(found(winner) & (winner <= J), excess > 0, equal(excess, ZERO))
        facts: list[Instance] = [Axiom(total), Use(bound.lemma), Axiom(found(winner)), Axiom(winner, J)]
        premise = (low >= 1) & (low - 1 <= high) & (high <= self.last)
        growth = by_induction("sum of ratios", implies((low - 1 <= J) & (high >= J), claim), facts, premise)
        whole = implies(premise, choice(found(winner), on(excess, high) > 0, equal(on(excess, high), ZERO)))
        lemma = Lemma("sign of a sum", whole, [growth.at({J: high}), Axiom(found(winner))])
        return on(excess, high), found(winner), lemma

    def _sampled(self, column: Term) -> tuple[mpq, mpq]:
        """Its least and its greatest value on some short words."""
        from uhatsmt.certifying.runs import Samples, fraction  # it loads NumPy

        values = Samples(has_marker=self.last is not N).of(column, 1)
        return fraction(values.min()), fraction(values.max())


def _operands(term: Term) -> Sequence[Term]:
    return () if isinstance(term, Application) else term.args


def _multiples(test: Term, atom: Term, *numbers: Term) -> Iterator[Instance]:
    """The signs of these numbers times whatever the test multiplies the atom by."""
    for part in subterms([test]):
        if isinstance(part, Positive | Zero) and value_of(factor := over(part.args[0], atom)[0]) is None:
            yield from (products.sign(factor, each) for each in numbers)
