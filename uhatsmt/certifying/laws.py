"""The laws that a candidate counterexample may break, about the atoms on which it rests."""

import operator
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from itertools import combinations, permutations
from math import prod
from typing import NamedTuple

from uhatsmt.certifying import products
from uhatsmt.certifying.candidates import Candidate
from uhatsmt.certifying.lemmas import Axiom, Instance, Use, bindings_of, generic
from uhatsmt.certifying.ratios import is_inverse
from uhatsmt.certifying.theory import Theory, rise_of
from uhatsmt.checker.columns import ONE, ZERO, Best, Column, I, J, Letter, N, State, Symbol, best
from uhatsmt.checker.terms import Product, Sort, Term, Zero, by_serial, parts, substitute, subterms

_READS = (Best, Column, Letter, State, Symbol)  # functions of a position


class Proposal(NamedTuple):
    generation: int
    owner: Term  # the atom that it is about
    law: Instance
    bindings: Mapping[Term, Term] = {}


def _shifts(search: Best) -> set[int]:
    """To try a position, a search may read another. A model with a start marker reads each letter one late."""
    reads = (part.args[-1] for part in subterms([search.among, search.score]) if isinstance(part, _READS) and part.args)
    return {0, *(shift for place in reads for shift in (-1, 1) if place is J + shift)}


def _nearby(winner: Best) -> list[Term]:
    """The ends of its range, and the neighbour that would have won a tie. That this does not win is an induction."""
    ends = [substitute(end, bindings_of(winner)) for end in (winner.low, winner.high)]
    return [*ends, winner - 1 if winner.leftmost else winner + 1]


class Laws:
    def __init__(self, theory: Theory, generations: Mapping[Term, int]) -> None:
        self.theory, self.forms, self.generations = theory, theory.simplifier.forms, generations
        # The same laws are proposed for one candidate after another, and making a term is slow.
        self._of_one, self._of_two = cache(products.laws_of), cache(products.laws_between)
        self._of_inverses, self._moved = cache(products.of_inverses), cache(operator.sub)
        self._shifts, self._nearby, self._crossings = cache(_shifts), cache(_nearby), cache(self._new_crossings)
        self._growth = cache(lambda total: Use(self.forms.growth(total)))
        self._rise = cache(lambda total: Use(rise_of(total, is_strict=True).lemma))
        self._facts = dict(theory.facts)

    def proposals(self, candidate: Candidate, atoms: Sequence[Term], limit: int) -> list[Proposal]:
        """Those up to this generation."""
        atoms = [atom for atom in atoms if self.generations[atom] <= limit]
        places = self._places(candidate, atoms)
        found = [*self._of_functions(atoms, places), *self._of_counts(candidate, atoms, places)]
        found += self._of_products(candidate, atoms)
        return [proposal for proposal in found if proposal.generation <= limit]

    def _places(self, candidate: Candidate, atoms: Sequence[Term]) -> dict[Term, int]:
        """The oldest term for each position that a search has found, or at which anything is read."""
        named = [(ONE, 0), (N, 0)]
        for atom in atoms:
            if isinstance(atom, Best):
                named.append((atom, self.generations[atom]))
                named += [(each, self.generations[atom] + 1) for each in self._crossings(atom)]
            if isinstance(atom, _READS):
                named += [(place, self.generations[atom]) for place in atom.args]
        oldest: dict[object, tuple[Term, int]] = {}
        for place, generation in sorted(named, key=lambda pair: pair[1]):
            value = candidate.value(place)
            oldest.setdefault(place if value is None else value, (place, generation))
        return dict(oldest.values())

    def _new_crossings(self, winner: Best) -> list[Term]:
        """A count passes through every value between two. So a search for a value may find where it is first passed."""
        tests = [test for test in subterms([winner.among]) if isinstance(test, Zero) and J in test.free]
        gaps = [test.args[0] for test in tests if test.args[0].sort is Sort.INT]
        gaps = [gap for gap in gaps if any(isinstance(atom, State) and J in atom.free for atom, _ in parts(gap)[1])]
        crossings = [best(winner.low, winner.high, gap * side >= 0, ZERO, True) for gap in gaps for side in (1, -1)]
        self._facts |= {crossing: Axiom(crossing, J) for crossing in crossings}
        return [substitute(crossing, bindings_of(winner)) for crossing in crossings]

    def _of_functions(self, atoms: Sequence[Term], places: Mapping[Term, int]) -> Iterator[Proposal]:
        for atom in atoms:
            if (law := self._facts.get(generic(atom))) is None:
                continue
            own, bindings = self.generations[atom], bindings_of(atom)
            if isinstance(atom, Best):
                shifted = {
                    self._moved(place, k): age for k in self._shifts(generic(atom)) for place, age in places.items()
                }
                for rival, generation in (shifted | dict.fromkeys(self._nearby(atom), own)).items():
                    yield Proposal(max(own, generation), atom, law, bindings | {J: rival})
            elif isinstance(atom, State) or generic(atom) in self.forms.means:
                yield Proposal(own, atom, law, bindings)

    def _of_counts(self, candidate: Candidate, atoms: Sequence[Term], places: Mapping[Term, int]) -> Iterator[Proposal]:
        """How far a count can move between two positions, and that it moves only at some position between them."""
        for total in dict.fromkeys([*self.forms.counts, *self.forms.summands]):
            sums = {atom for atom, _ in parts(total)[1]} - {J}
            reads = {atom.args[0]: atom for atom in atoms if isinstance(atom, State) and generic(atom) in sums}
            if not reads or not sums <= self._facts.keys() or not self.forms.gains(total):
                continue
            growth = self._growth(total)
            for first, second in permutations([ZERO, *reads], 2):
                if second is not ZERO and candidate.value(first) < candidate.value(second):
                    age = max(self.generations[reads[each]] for each in (first, second) if each in reads)
                    yield Proposal(age, reads[second], growth, {I: first, J: second})
                    yield Proposal(age, reads[second], self._rise(total), {I: first, J: second})
            owner = min(reads.values(), key=self.generations.__getitem__)
            for place, generation in places.items():
                yield from (Proposal(generation + 1, owner, self._facts[each], {J: place}) for each in sums)

    def _of_products(self, candidate: Candidate, atoms: Sequence[Term]) -> Iterator[Proposal]:
        """For each that has a wrong value, one law that shows it."""
        monomials = [atom for atom in atoms if isinstance(atom, Product)]
        for monomial in monomials:
            if candidate.value(monomial) != prod(map(candidate.value, monomial.args)):
                laws = self._of_product(candidate, monomial, monomials)
                if (broken := next((law for law in laws if candidate.value(law.fact) is False), None)) is not None:
                    yield Proposal(self.generations[monomial], monomial, broken)
        for pair in combinations(filter(is_inverse, atoms), 2):
            age = max(map(self.generations.__getitem__, pair))
            yield Proposal(age, pair[0], self._of_inverses(*sorted(pair, key=by_serial)))

    def _of_product(self, candidate: Candidate, monomial: Term, others: Sequence[Term]) -> Iterator[Use]:
        own = sorted(monomial.args, key=candidate.value)
        for other in others:
            theirs = sorted(other.args, key=candidate.value)
            if list(map(candidate.value, own)) == list(map(candidate.value, theirs)):
                yield from products.equal_factors(own, theirs)
        yield from self._of_one(monomial)
        for other in others:
            if other is not monomial:
                yield from self._of_two(*sorted([monomial, other], key=by_serial))
