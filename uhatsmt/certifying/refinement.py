"""Instances on demand: the solver proposes a counterexample, and is told the laws that this breaks, until it has none.

Matching (instantiation.py) tries each law at every position that is named. Here a law costs the solver nothing until it
is broken. So there can be many, about counts and about products, and the solver's own arithmetic stays linear.

Each instance may name new positions, so there is no end to them. They are told by *generation*, the oldest first.
"""

import time
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress

from uhatsmt.certifying.candidates import Candidate
from uhatsmt.certifying.confirming import Solver, sufficient
from uhatsmt.certifying.laws import Laws, Proposal
from uhatsmt.certifying.lemmas import Axiom, Instance, Lemma, generic
from uhatsmt.certifying.theory import RULES, Theory
from uhatsmt.certifying.z3_terms import OLDER_SIMPLEX, Effort, refutes
from uhatsmt.checker.columns import Column, N
from uhatsmt.checker.terms import Application, Product, Term, all_of, subterms
from uhatsmt.errors import InputError

_LAST_GENERATION = 8
_PATIENCE = 0.3  # seconds for one answer of the solver, at first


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
