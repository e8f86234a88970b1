"""Finds an invariant of a machine with the engine's own searches, and makes it an induction on the position."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property

import numpy as np
import z3
from gmpy2 import mpq

from uhatsmt.certifying.confirming import sufficient
from uhatsmt.certifying.forms import scale_of
from uhatsmt.certifying.lemmas import Axiom, Instance, Lemma, Use, replace
from uhatsmt.certifying.machines import Machine, atoms_in, comparisons_in, is_atom
from uhatsmt.certifying.runs import Runs, states
from uhatsmt.certifying.z3_terms import Effort, ForeignTermError, term_of, text_of
from uhatsmt.checker.columns import ZERO, Column, I, J, N, State, Symbol, at, best, column
from uhatsmt.checker.terms import (
    And,
    If,
    Mod,
    Not,
    Positive,
    Sort,
    Sum,
    Term,
    Zero,
    all_of,
    implies,
    parts,
    substitute,
    subterms,
)
from uhatsmt.invariants.arrays import Array
from uhatsmt.invariants.guessing import Hints
from uhatsmt.invariants.invariant import Invariant, Steps
from uhatsmt.invariants.search import Search
from uhatsmt.invariants.spacer import Reached, by_spacer
from uhatsmt.invariants.system import Register, System
from uhatsmt.programs.graph import NOUGHT
from uhatsmt.programs.nodes import Id, Variable
from uhatsmt.rewriting.affine import AffineForms
from uhatsmt.solvers.z3_solver import context

_MAX_STATE = 2000
_GUESSING = 7  # times the effort, as guessing is what most proofs about counts need
_SAMPLED_LENGTHS = (4, 13)
_SAMPLED_WORDS = 512  # of each length. A state that they miss costs a call of the solver
_TYPES = {Sort.BOOL: np.bool_, Sort.INT: np.int64, Sort.REAL: np.float64}


class Induction:
    """Each method that looks for a proof gives None if there is none, and raises `TimeoutError` if there may be."""

    def __init__(self, machine: Machine, on_run: Callable[[int], None]) -> None:
        self.machine, self.on_run, self.graph = machine, on_run, AffineForms()
        self._ids: dict[Term, Id] = {}
        self._is_hopeless = len(machine.state) > _MAX_STATE

    def by_spacer(self, guided: bool, effort: Effort) -> Lemma | None:
        if self._is_hopeless:
            return None
        return self._lemma(by_spacer(self.system, guided, effort.remaining), effort)

    def by_guessing(self, effort: Effort) -> Lemma | None:
        if self._is_hopeless:
            return None
        try:
            return self._lemma(self._search.attempt(effort.times(_GUESSING).remaining), effort)
        except OverflowError:  # its samples are machine words
            return None

    @cached_property
    def system(self) -> System:
        machine, id = self.machine, self._id
        updates = [at(term, I + machine.reading) for term in machine.state]
        registers = tuple(map(Register, map(id, machine.state), map(id, updates)))
        step = all_of([machine.step, *(machine.forms.within(total.fact, N) for total in machine.totals)])
        if machine.reading < 0:
            step = at(step & (machine.first <= I), I - 1)
        atoms = atoms_in([step, *updates])
        inputs = tuple(id(atom) for atom in atoms if atom not in machine.state)
        return System(self.graph, registers, inputs, id(machine.initial), id(step), id(machine.final))

    def _id(self, term: Term) -> Id:
        ids = self._ids
        for part in subterms([term], lambda part: () if is_atom(part) or part in ids else part.args):
            if part not in ids:
                ids[part] = self._node(part, [] if is_atom(part) else [ids[arg] for arg in part.args])
        return ids[term]

    def _node(self, term: Term, given: list[Id]) -> Id:
        graph = self.graph
        match term:
            case Sum():
                return graph.linear(zip(given, term.weights, strict=True), term.constant)
            case Mod():
                return graph.call("%", *given, graph.constant(mpq(term.modulus)))
            case And():
                return graph.conjunction(given)
            case Not():
                return graph.negation(*given)
            case If():
                return graph.either(*given) if term.sort is Sort.BOOL else graph.choice(*given)
            case Positive():
                return graph.positive(*given)
            case Zero():
                return graph.equal(given[0], NOUGHT)
        return graph.add(Variable(f"v{len(self._ids)}", term.sort.value))

    @cached_property
    def _search(self) -> Search:
        machine, state = self.machine, set(self.machine.state)
        stepped = set(atoms_in([machine.step, *(total.fact for total in machine.totals)]))
        registers = [term for term in machine.state if term.free or term in stepped]
        numbers = [term for term in registers if term.sort is Sort.INT and not isinstance(term, Symbol)]
        reals = [term for term in registers if term.sort is Sort.REAL]
        step = self._spelt_out(machine.step)
        flags = [term for term in registers if term.sort is Sort.BOOL]
        flags += [side for term in reals for side in (term > 0, term < 0)]
        for test in comparisons_in([at(step, I - 1), *machine.goals, step]):
            if set(registers).difference(reals).issuperset(atoms_in([test])):
                flags += self._flags(test)
        counts = [substitute(count, {J: I - 1}) for count in machine.forms.counts]
        counts += [at(count, N + 1) - count for count in counts]
        forms = [form for count in counts for form in (count, I - count) if state.issuperset(atoms_in([form]))]
        is_automaton = any(isinstance(term, State) and term.sort is Sort.BOOL for term in registers)
        hints = Hints(
            started=self._id(machine.first < I if machine.reading > 0 else I <= N),
            goals=list(map(self._id, machine.goals)),
            flags=list(map(self._id, dict.fromkeys(flags))),
            numbers=list(map(self._id, numbers)),
            forms=list(map(self._id, forms)),
            moduli=[part.modulus for part in subterms([step, machine.final]) if isinstance(part, Mod)]
            + [2] * is_automaton,
            sample=self._sample,
        )
        return Search(self.system, hints)

    def _texts(self, clauses: Iterable[Term]) -> list[str]:
        """Of those that are about the state alone."""
        names = self._names
        return [text_of(clause, names.__getitem__, names) for clause in clauses if {*names} >= {*atoms_in([clause])}]

    @cached_property
    def _names(self) -> dict[Term, str]:
        return {term: variable.name for term, variable in zip(self.machine.state, self.system.state, strict=True)}

    @cached_property
    def _runs(self) -> list[Runs]:
        return [Runs(length, _SAMPLED_WORDS) for length in _SAMPLED_LENGTHS]

    def _flags(self, test: Term) -> list[Term]:
        """One spelling for each of the ways in which a comparison divides the states."""
        operand, forms = test.args[0], self.machine.forms
        if forms.diagrams.is_finite(operand):
            is_plain = all(isinstance(atom, Symbol | Mod) for atom, _ in parts(operand)[1])
            return [test] if is_plain and isinstance(test, Zero) else []
        sides = (operand, -operand) if isinstance(test, Zero) else (operand,)
        flags = [side < 1 if side.sort is Sort.INT and scale_of(side) < 0 else side > 0 for side in sides]
        return [flag for flag in flags if flag is not (self.machine.first < I)]

    def _spelt_out(self, term: Term) -> Term:
        """Without the columns that are computed anew in each step."""
        columns = [atom for atom in atoms_in([term]) if isinstance(atom, Column) and atom.args == (I,)]
        return replace(term, {each: self._spelt_out(each.body) for each in columns if self.machine.is_pointwise(each)})

    def _sample(self) -> dict[Id, Array]:
        runs, places = self._runs, states(self.machine.reading)
        return {
            self._id(term): np.concatenate([run.along(term)[places].ravel() for run in runs]).astype(_TYPES[term.sort])
            for term in self.machine.state
        }

    def _lemma(self, found: Invariant | Reached | None, effort: Effort) -> Lemma | None:
        machine = self.machine
        if found is None:
            raise TimeoutError
        if isinstance(found, Reached):
            self._is_hopeless = True  # no other search can find an invariant either
            self.on_run(max(1, found.steps - (machine.first is ZERO)))
            return None
        if (formula := _read(found.formula, {name: term for term, name in self._names.items()})) is None:
            return None
        clauses = list(dict.fromkeys(_clauses(formula)))
        needed = Steps(found.system).needed(self._texts(clauses))
        # No state that can be reached from one end is among those that can be reached from the other.
        invariant = all_of(clauses[k] for k in needed)
        return by_invariant(machine, invariant if machine.reading > 0 else ~invariant, effort)


def _read(formula: str, terms: Mapping[str, Term]) -> Term | None:
    """SMT-LIB over variables with these names."""
    declared = "".join(f"(declare-const {name} {term.sort})" for name, term in terms.items())
    (parsed,) = z3.parse_smt2_string(f"{declared}(assert {formula})", ctx=context())
    try:
        return term_of(parsed, terms)
    except ForeignTermError:
        return None


def _clauses(term: Term) -> list[Term]:
    """Its conjuncts, with a guard repeated for each thing that it implies."""
    if isinstance(term, And):
        return [clause for part in term.args for clause in _clauses(part)]
    if isinstance(term, Not) and isinstance(denied := term.args[0], And):
        conclusions = [part for part in denied.args if isinstance(part, Not) and isinstance(part.args[0], And)]
        if conclusions:
            guard = all_of(part for part in denied.args if part is not conclusions[-1])
            return [implies(guard, clause) for clause in _clauses(~conclusions[-1])]
    return [term]


def by_invariant(machine: Machine, invariant: Term, effort: Effort) -> Lemma:
    """That the goal is false. The invariant holds before each position from the first, and cannot after the last."""
    goal, first, holds = machine.goal, machine.first, column(invariant)

    def lemma(role: str, claim: Term, options: Sequence[list[Instance]], *places: Term) -> Lemma:
        """From as little of the first option as will do, or else of the next."""
        opened = [Axiom(at(holds, place)) for place in places if holds is not invariant]
        for facts in options:
            with suppress(TimeoutError):
                if (needed := sufficient([*facts, *opened], claim, effort.times(10))) is not None:
                    return Lemma(role, claim, needed)
        return Lemma(role, claim, [*options[-1], *opened])

    start = lemma("start", implies(goal, at(holds, first)), [machine.ground], first)
    kept = implies((first <= I) & (I <= N) & holds, at(holds, I + 1))
    facts = [*machine.facts, *machine.totals]
    earlier = [fact.at({I: I - machine.reading}) for fact in facts]  # for an invariant that needs a predecessor
    step = lemma("inductive step", kept, [facts, [*facts, *earlier]], I, I + 1)
    failure = best(first, N + 1, ~at(holds, J), ZERO, leftmost=True)
    instances: list[Instance] = [Use(start), Axiom(failure, I), Axiom(failure, failure - 1), step.at({I: failure - 1})]
    always = Lemma("invariant", implies(goal & (first <= I) & (I <= N + 1), holds), instances)
    return lemma("induction", ~goal, [[*machine.ground, always.at({I: N + 1})]], N + 1)
