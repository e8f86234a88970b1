"""Conjecture, then prove: a column or a count gets a simpler image that agrees with it on short words.

A rule simplifies what is spelt in a way that it knows, but a guess needs only the values. Each is proved before it is
used. So a wrong one costs a little time, and a right one is a lemma from which the next layer starts.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import islice
from math import inf
from typing import TYPE_CHECKING

from uhatsmt.certifying import products
from uhatsmt.certifying.induction import on
from uhatsmt.certifying.lemmas import Axiom, Instance, Lemma, Use, everything_in, generic
from uhatsmt.certifying.polarity import winners_in
from uhatsmt.certifying.ratios import atoms_of, has_inverse
from uhatsmt.certifying.refinement import Refinement
from uhatsmt.certifying.simplifying import WIDEST_WINDOW, Simplifier
from uhatsmt.certifying.theory import Theory
from uhatsmt.certifying.z3_terms import Effort
from uhatsmt.checker.columns import ONE, ZERO, Column, Defined, I, J, N, at, best, eligible
from uhatsmt.checker.terms import (
    TRUE,
    If,
    Positive,
    Product,
    Sort,
    Term,
    equal,
    implies,
    indicator,
    number,
    substitute,
    subterms,
)

if TYPE_CHECKING:
    from uhatsmt.certifying.runs import Samples

_MAX_CASES = 32  # of one column
_MAX_POLYNOMIALS = 8
_RARE = 0.25  # if fewer samples have anything to count, many a false guess would fit them
_MAX_FAILURES = 3  # after so many guesses that were not proved, no more are made
_SECONDS, _GENERATIONS = 2.0, 2  # for one proof


def _is_pick(atom: Term) -> bool:
    return isinstance(atom, Column) and bool(winners_in(atom))


def _is_of_letters(term: Term) -> bool:
    return not any(isinstance(part, Defined) for part in subterms([term]))


def _is_step(term: Term) -> bool:
    return isinstance(term, If) and isinstance(test := term.args[0], Positive) and not _is_of_letters(test)


def _steps(cases: Sequence[tuple[Term, Term]]) -> list[Term]:
    """Features with a few values. A difference of ReLUs of a whole number steps where they bend, or just before."""
    tests = [test for test in subterms(condition for condition, _ in cases) if isinstance(test, Positive)]
    steps = [test.args[0] + shift > 0 for test in tests if test.args[0].sort is Sort.INT for shift in (0, 1)]
    few = [atom for _, value in cases for atom in atoms_of(value) if isinstance(atom, If)]
    return list(dict.fromkeys([ONE, *few, *map(indicator, steps)]))


class Conjecturing(Simplifier):
    def __init__(self, claim: Term, widest: int = WIDEST_WINDOW, deadline: float = inf) -> None:
        self._effort, self._failures = Effort(_SECONDS, deadline), 0
        self._polynomials: list[Term] = []  # that have come up in columns, the latest first
        self._numbers: dict[Term, tuple[Term, Lemma] | None] = {}
        self._closed_forms: dict[Term, tuple[Term, Lemma] | None] = {}
        super().__init__(claim, widest)

    # Numbers

    def guessed_number(self, image: Term) -> Term:
        """A number that is built from ReLUs, clamps and picks may just be a count, a position or the square of one."""
        forms = self.forms
        if image.sort is Sort.BOOL or not image.free <= {I} or self._is_plain(image):
            return image
        if forms.is_free(image) or has_inverse(image):
            return image
        if image not in self._numbers:
            self._numbers[image] = self._simpler(image)
        if (simpler := self._numbers[image]) is None:
            return image
        forms.hints.append(Use(simpler[1]))
        return simpler[0]

    def _simpler(self, image: Term) -> tuple[Term, Lemma] | None:
        with self.forms.apart() as hints:
            cases = list(islice(self._cases(image, TRUE), _MAX_CASES))
        polynomials = [
            value for _, value in cases if self._is_plain(value) and Product in map(type, [value, *value.args])
        ]
        self._polynomials = list(dict.fromkeys([*polynomials, *self._polynomials]))
        linear = self._features(image, cases)
        quadratic = [[*linear, polynomial] for polynomial in self._polynomials[:_MAX_POLYNOMIALS]]
        for features in [linear, *quadratic, _steps(cases)]:
            guess = self._samples.fitted(image, features, self.first)
            if guess is not None and self._is_likely(claim := equal(image, guess), self.first):
                laws = [law for condition, value in cases for law in products.of_factors(value - guess, condition)]
                if (lemma := self._proved(claim, self.first, [*hints, *laws])) is None:
                    return None
                if image.free:
                    return guess, lemma
                # A number of the whole word is used where no I is known to be in the word.
                uses: list[Instance] = [Axiom(N), lemma.at({I: (first := number(self.first))})]
                return at(guess, first), Lemma("conjecture", at(claim, first), uses)
        return None

    def _cases(self, term: Term, condition: Term) -> Iterator[tuple[Term, Term]]:
        """The ways in which its choices go on the samples, each with what the term then is."""
        if not self._samples.of(condition, self.first).any():
            return
        for atom in reversed(atoms_of(term)):
            is_named = isinstance(atom, Column) and not _is_pick(atom)
            body = substitute(atom.body, atom.arguments) if isinstance(atom, Column) and is_named else atom
            if self._is_choice(body) or _is_step(body):
                test, then, otherwise = body.args
                yield from self._cases(self.forms.replaced(term, {atom: then}), condition & test)
                yield from self._cases(self.forms.replaced(term, {atom: otherwise}), condition & ~test)
                return
        yield condition, term

    def _is_choice(self, term: Term) -> bool:
        return isinstance(term, If) and not self.forms.diagrams.is_finite(term)

    def _is_plain(self, number: Term) -> bool:
        """Whether it is a polynomial in counts, positions and numbers with a few values."""
        return not any(isinstance(atom, Column) or self._is_choice(atom) for atom in atoms_of(number))

    def _features(self, image: Term, cases: Sequence[tuple[Term, Term]]) -> list[Term]:
        """What a guess may be linear in. A count is read where the image reads it, so that the two may cancel."""
        few = [atom for _, value in cases for atom in atoms_of(value) if self.forms.diagrams.is_finite(atom)]
        features = [ONE, I, N, *filter(_is_of_letters, few), *filter(_is_step, atoms_of(image))]
        for atom in everything_in([image]):
            if (summand := self.forms.summands.get(count := generic(atom))) is not None:
                place = I - 1 if atom.args[0] in (I - 1, J - 1) else I
                features += [on(summand, place), on(count, place), on(count, N)]
        return list(dict.fromkeys(features))

    # Counts

    def guessed_total(self, total: Term) -> Term:
        """A count of what searches single out, such as first occurrences, may be a sum of flags and earlier counts."""
        images = {}
        for atom in subterms([total]):
            if (count := generic(atom)) in self.forms.summands and atom.args[0] in (J, N, self.last):
                if count not in self._closed_forms:
                    self._closed_forms[count] = self._closed_form(count)
                if closed := self._closed_forms[count]:
                    images[atom] = at(closed[0], *atom.args)
                    self.forms.hints.append(closed[1].at({I: atom.args[0]}))
        return self.forms.replaced(total, images)

    def _closed_form(self, count: Term) -> tuple[Term, Lemma] | None:
        summand = self.forms.summands[count]
        picks = dict.fromkeys(generic(part) for part in subterms([summand]) if _is_pick(part) and part.free)
        searches = [pick for pick in picks if pick.sort is Sort.BOOL]
        if not searches or not self.forms.diagrams.is_finite(summand):
            return None
        if self._samples.of(on(count, N) > 0, 0).mean() < _RARE:
            return None
        flags = [I > 0, *((I > 0) & flag for flag in searches)]
        earlier = [each for each, closed in self._closed_forms.items() if closed is None]
        features = [I, *map(indicator, flags), *(on(each, place) for each in earlier for place in (I, I - 1))]
        guess = self._samples.fitted(on(count, I), features, 0)
        if guess is None or guess.sort is not Sort.INT or not self._is_likely(claim := equal(on(count, I), guess), 0):
            return None
        return None if (lemma := self._proved(claim, 0)) is None else (guess, lemma)

    # Testing and proving

    @cached_property
    def _samples(self) -> "Samples":
        from uhatsmt.certifying.runs import Samples  # it loads NumPy

        return Samples(has_marker=self.last is not N)

    def _is_likely(self, claim: Term, first: int) -> bool:
        return self._failures < _MAX_FAILURES and bool(self._samples.of(claim, first).all())

    def _proved(self, claim: Term, first: int, laws: Sequence[Instance] = ()) -> Lemma | None:
        """That it holds for I from `first` to the last position. It may be taken to hold before its first failure."""
        self.searches.add(failure := best(number(first), self.last, ~at(claim, J), ZERO, leftmost=True))
        with self.forms.apart(), suppress(TimeoutError):
            refinement = Refinement(Theory(self, eligible(failure, failure)), _GENERATIONS)
            refinement.assume([law.at({I: failure}) for law in laws])
            if (lemma := refinement.attempt(self._effort)) is not None:
                self.has_conjectures = True
                general = implies((first <= I) & (self.last >= I), claim)
                return Lemma("conjecture", general, [Use(lemma), Axiom(failure, I)])
        self._failures += 1
        return None
