"""Instances on demand: the solver proposes a counterexample, and is told the laws that this breaks, until it has none.

Matching (instantiation.py) tries each law at every position that is named. Here a law costs the solver nothing until it
is broken. So there can be many, about counts and about products, and the solver's own arithmetic stays linear.

Each instance may name new positions, so there is no end to them. They are told by *generation*, the oldest first.
"""

import operator
import time
from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache
from itertools import combinations, permutations
from math import prod
from typing import NamedTuple

from uhatsmt.certifying import products
from uhatsmt.certifying.confirming import Solver, sufficient
from uhatsmt.certifying.lemmas import Axiom, Instance, Lemma, Use, bindings_of, generic
from uhatsmt.certifying.ratios import is_inverse
from uhatsmt.certifying.theory import RULES, Theory, rise_of
from uhatsmt.certifying.valuation import Evaluator, Value
from uhatsmt.certifying.z3_terms import Effort, refutes
from uhatsmt.checker.columns import ONE, ZERO, Best, Column, I, J, Letter, N, State, Symbol, best
from uhatsmt.checker.terms import (
    And,
    Application,
    If,
    Product,
    Sort,
    Term,
    Zero,
    all_of,
    by_serial,
    parts,
    substitute,
    subterms,
)
from uhatsmt.errors import InputError
from uhatsmt.solvers.z3_solver import OLDER_SIMPLEX

_LAST_GENERATION = 8
_PATIENCE = 0.3  # seconds for one answer of the solver, at first
_READS = (Best, Column, Letter, State, Symbol)  # functions of a position


class Candidate(Evaluator):
    """A solver's model of a goal and of some instances: a word, in part, that may be a counterexample.

    It gives the functions values only where those instances apply them. So another instance may be true in it, or
    false, or have no value.
    """

    def __init__(self, atoms: Collection[Term], read: Callable[[Term], Value], opaque: Collection[Term]) -> None:
        """`read` gives the value of each of the solver's atoms. It knows no definition of the `opaque` columns."""
        super().__init__()
        self._atoms, self._read, self._opaque = atoms, read, opaque
        self._table: dict[Hashable, Value] = {}
        self._explained: set[Term] = set()

    def reasons(self, formula: Term) -> Iterator[Term]:
        """The atoms on which the value of one of the solver's formulas rests, if no earlier call has given them."""
        pending = [formula]
        while pending:
            if (term := pending.pop()) in self._explained:
                continue
            self._explained.add(term)
            if isinstance(term, Application | Product):
                self._table[term.operator, *map(self, term.args)] = self(term)
                yield term
            if isinstance(term, If):
                pending += [term.args[0], term.args[1 if self(term.args[0]) else 2]]
            elif isinstance(term, And) and not self(term):
                false = [part for part in term.args if not self(part)]
                pending.append(next((part for part in false if part in self._explained), false[0]))
            else:
                pending += term.args

    def at(self, term: Term, bindings: Mapping[Term, Term]) -> Value:
        """With I and J at these positions. This is much quicker than making the instance."""
        return self(term, {name: self(position) for name, position in bindings.items()})

    def _value(self, term: Term, variables: Mapping[Term, Value]) -> Value:
        return self._read(term) if term in self._atoms else super()._value(term, variables)

    def _applied(self, term: Application, args: list[Value]) -> Value:
        if isinstance(term, Column) and generic(term) not in self._opaque:
            return self(term.body, dict(zip(term.parameters, args, strict=True)))
        return self._table.get((term.operator, *args))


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
    """Those that a candidate may break, about the atoms on which it rests."""

    def __init__(self, theory: Theory, generations: Mapping[Term, int]) -> None:
        self.forms, self.generations = theory.simplifier.forms, generations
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
            value = candidate(place)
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
                if second is not ZERO and candidate(first) < candidate(second):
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
            if candidate(monomial) != prod(map(candidate, monomial.args)):
                laws = self._of_product(candidate, monomial, monomials)
                if (broken := next((law for law in laws if candidate(law.fact) is False), None)) is not None:
                    yield Proposal(self.generations[monomial], monomial, broken)
        for pair in combinations(filter(is_inverse, atoms), 2):
            age = max(map(self.generations.__getitem__, pair))
            yield Proposal(age, pair[0], self._of_inverses(*sorted(pair, key=by_serial)))

    def _of_product(self, candidate: Candidate, monomial: Term, others: Sequence[Term]) -> Iterator[Use]:
        own = sorted(monomial.args, key=candidate)
        for other in others:
            theirs = sorted(other.args, key=candidate)
            if list(map(candidate, own)) == list(map(candidate, theirs)):
                yield from products.equal_factors(own, theirs)
        yield from self._of_one(monomial)
        for other in others:
            if other is not monomial:
                yield from self._of_two(*sorted([monomial, other], key=by_serial))


class Refinement:
    def __init__(self, theory: Theory, last_generation: int = _LAST_GENERATION) -> None:
        self.goal, self.means, self.last_generation = theory.goal, theory.simplifier.forms.means, last_generation
        self.solver, self._stalls = Solver(is_linear=True), 0
        self.solver.z3.set(**OLDER_SIMPLEX)
        self.generations: dict[Term, int] = {}  # of each atom that the solver has
        self.laws = Laws(theory, self.generations)
        self.limit = 0  # the generation that has been reached
        self.told: dict[Instance, Term] = {}  # with their facts
        self._facts: defaultdict[Term, dict[Term, None]] = defaultdict(dict)  # those that were told about each atom
        self._seen: set[Term] = set()
        self._tell([self.goal, N > 0], 0)

    def assume(self, instances: Sequence[Instance]) -> None:
        """These are likely to be needed, so they are told at once."""
        self._adopt([Proposal(-1, N, instance) for instance in instances])

    def attempt(self, effort: Effort) -> Lemma | None:
        """That the goal is false. Each attempt goes on from the last."""
        in_all = effort._replace(deadline=time.process_time() + effort.remaining)
        while not self._is_refuted(in_all):
            if not self._refine():
                return None
            if not in_all.remaining:
                raise TimeoutError
        needed = sufficient([Axiom(N), *self.told], ~self.goal, effort.times(4))
        return None if needed is None else Lemma("instantiation", ~self.goal, needed)

    def _is_refuted(self, effort: Effort) -> bool:
        """Each of Z3's two solvers for arithmetic stalls on some formulas about integers. So they take turns."""
        while True:
            try:
                return refutes(self.solver.z3, effort._replace(seconds=_PATIENCE * 2**self._stalls))
            except TimeoutError:
                if not effort.remaining:
                    raise
            self.solver, self._stalls = Solver(is_linear=True), self._stalls + 1
            self.solver.z3.set(**{} if self._stalls % 2 else OLDER_SIMPLEX)
            self.solver.add(all_of([self.goal, N > 0, *self.told.values()]))

    def _refine(self) -> bool:
        """Tells the oldest instances that are false in the solver's model, or else those that it leaves open."""
        candidate = Candidate(self.generations, self.solver.reader(), self.means)
        atoms = [*candidate.reasons(self.goal), *candidate.reasons(N)]
        for atom in atoms:  # it grows
            atoms += [reason for fact in self._facts[atom] for reason in candidate.reasons(fact)]
        while self.limit <= self.last_generation:
            proposals = self.laws.proposals(candidate, atoms, self.limit)
            values = [candidate.at(proposal.law.fact, proposal.bindings) for proposal in proposals]
            for wanted in (False, None):
                if self._adopt([each for each, value in zip(proposals, values, strict=True) if value is wanted]):
                    return True
            self.limit += 1
        return False

    def _adopt(self, proposals: list[Proposal]) -> bool:
        """Whether any of them is new."""
        by_generation = defaultdict[int, list[Term]](list)
        for generation, owner, law, bindings in proposals:
            instance = law.at(bindings) if bindings else law
            if instance not in self.told:
                self.told[instance] = instance.fact
                by_generation[generation + 1].append(instance.fact)
            self._facts[owner][self.told[instance]] = None
        for generation, facts in sorted(by_generation.items()):
            self._tell(facts, generation)
        return bool(by_generation)

    def _tell(self, facts: list[Term], generation: int) -> None:
        """With the definition of each column that they lead to."""
        formulas = list(facts)
        while facts:
            fresh = subterms(facts, lambda part: () if part in self._seen else part.args)
            atoms = [part for part in fresh if isinstance(part, Application | Product) and part not in self._seen]
            self._seen.update(fresh)
            self.generations.update(dict.fromkeys(atoms, generation))
            facts = []
            for atom in atoms:
                if isinstance(atom, (Column, *RULES)) and generic(atom) not in self.means:
                    with suppress(InputError):  # a position rule may be undefined outside the word
                        facts.append(fact := (axiom := Axiom(atom)).fact)
                        self.told[axiom], self._facts[atom][fact] = fact, None
            formulas += facts
        self.solver.add(all_of(formulas))
