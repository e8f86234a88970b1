"""From a claim to a lemma that says it. The methods take turns on each case, with growing limits.

No method suits every claim, and none can tell that it will fail. So each gets a short try, and those that ran out of
time get three times as long in the next round.
"""

import time
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, partial
from itertools import islice
from math import inf
from typing import TYPE_CHECKING, TypeAlias

from uhatsmt.certifying.arguments import Method
from uhatsmt.certifying.boxes import by_bounds
from uhatsmt.certifying.conjectures import Conjecturing
from uhatsmt.certifying.diagrams import TooLargeError
from uhatsmt.certifying.induction import with_symbols
from uhatsmt.certifying.instantiation import Attempt, Naming, by_instantiation
from uhatsmt.certifying.lemmas import Axiom, Lemma, Use, everything_in
from uhatsmt.certifying.machines import Machine
from uhatsmt.certifying.refinement import Refinement
from uhatsmt.certifying.remainders import by_remainders, words_at_roots
from uhatsmt.certifying.simplifying import WIDEST_WINDOW, Simplifier
from uhatsmt.certifying.theory import MAX_CASES, Theory, cases_of
from uhatsmt.certifying.unrolling import at_length
from uhatsmt.certifying.z3_terms import Effort
from uhatsmt.checker.columns import Best, Call, Irrational, N
from uhatsmt.checker.statement import Statement
from uhatsmt.checker.terms import FALSE, TRUE, If, Mod, Product, Term, equal, implies, subterms, value_of
from uhatsmt.errors import UndecidedError

if TYPE_CHECKING:
    from uhatsmt.certifying.invariants import Induction

# It gives None if it has no proof, and raises `TimeoutError` if more effort might bring one.
_Try: TypeAlias = Callable[[Effort], Lemma | None]

_FIRST_SECONDS, _GROWTH = 0.15, 3
_LONGEST_INSTANTIATION = 5.0  # seconds of effort; it succeeds soon or never
_REFINING = 7  # times the effort. It goes on where it stopped, so none is lost
_BOX_SECONDS = 20.0
_NARROW_WINDOW, _WINDOW_SECONDS = 4, 0.6
_LONG_CHAIN = 4
_USUAL_FACTS = 50
_GENERATIONS = 5  # for each link of a chain of searches: the instances that find its position, and those that use it
_MAX_UNROLLED = 300  # the sum of the lengths
_WINNERS = Attempt(Naming.WINNERS, one_sided=True, depth=12)
_NEIGHBOURS = Attempt(Naming.NEIGHBOURS, one_sided=True, depth=5)
_WINDOWS = Attempt(Naming.WINDOWS, one_sided=False, depth=4)
_SPAN = Attempt(Naming.SPAN, one_sided=False, depth=4)
_TRANSITIVE = Attempt(Naming.WINNERS, one_sided=True, depth=6, is_transitive=True)


def prove(claim: Term, statement: Statement, deadline: float) -> Lemma:
    """With every method, and with what the statement's box and lengths allow. Raises `UndecidedError`."""
    if statement.box and (lemma := by_bounds(claim, statement, Effort(_BOX_SECONDS, deadline))) is not None:
        return lemma
    runs = statement.lengths or ()
    is_short = sum((high - low + 1) * (high + low) // 2 for low, high in runs) <= _MAX_UNROLLED
    return Prover(deadline=deadline, lengths=statement.listed_lengths() if is_short else ()).lemma(claim)


@dataclass
class Prover:
    methods: Collection[Method] = tuple(Method)
    favourite: Method | None = None  # it goes first in each round, until another has proved a case
    deadline: float = inf  # in `time.process_time()`
    asked: Term = TRUE  # a condition on n, without which the claim may be false
    lengths: Sequence[int] = ()  # if the claim is about these alone, and they may be unrolled
    # It is told when a machine accepts after so many letters, as some word of that length may then be a counterexample.
    on_run: Callable[[int], None] = lambda length: None
    on_word: Callable[[list[int]], None] | None = None  # it is told the symbols of a likely counterexample
    by_circuit: Callable[[Term], Lemma] | None = None  # for a claim whose counts may all be simplified to flags
    used: dict[Method, None] = field(default_factory=dict)  # the methods that have proved a case

    def lemma(self, claim: Term) -> Lemma:
        """That the claim holds where it is asked. Raises `UndecidedError` with the part that it could not prove."""
        if Method.INSTANTIATION in self.methods and _has_wide_window(claim):
            # As a search, a window costs the same at any width. Only instantiation can use it so.
            deadline = min(self.deadline, time.process_time() + _WINDOW_SECONDS)
            with suppress(UndecidedError):
                brief = Prover([Method.INSTANTIATION], deadline=deadline, asked=self.asked, used=self.used)
                return brief._by_cases(claim, Conjecturing(claim, _NARROW_WINDOW, deadline))
        return self._by_cases(claim, Conjecturing(claim, deadline=self.deadline))

    def _by_cases(self, claim: Term, simplifier: Simplifier) -> Lemma:
        goal, instances = simplifier.simplified(~claim)
        theory, claim = Theory(simplifier, goal), implies(self.asked, claim)
        if self.on_word is not None:
            for symbols in words_at_roots(goal, simplifier.forms.summands):
                self.on_word(symbols)
        if self.by_circuit is not None and not theory.has_counters and goal is not FALSE:
            with suppress(UndecidedError):
                lemma = self.by_circuit(~goal)
                self.used[Method.COUNTERS] = None
                return Lemma("theorem", claim, [*instances, Use(lemma)])
        cases = _smaller_cases(theory) if theory.has_counters else _ways(simplifier, goal)
        instances += [Use(self._refuted(Theory(simplifier, case & self.asked), case)) for case in cases]
        return Lemma("theorem", claim, instances)

    def _refuted(self, theory: Theory, general: Term) -> Lemma:
        tries = [(method, attempt) for method, attempt in self._tries(theory, general) if method in self.methods]
        tries.sort(key=lambda pair: pair[0] is not self.favourite)
        effort = Effort(_FIRST_SECONDS, self.deadline)
        while tries and time.process_time() < self.deadline:
            for method, attempt in list(tries):
                with suppress(TimeoutError):
                    if (lemma := attempt(effort)) is not None:
                        self.used[method], self.favourite = None, method
                        return lemma
                    tries.remove((method, attempt))
            effort = effort.times(_GROWTH)
            if effort.seconds > _LONGEST_INSTANTIATION:
                tries = [(method, attempt) for method, attempt in tries if method is not Method.INSTANTIATION]
        raise UndecidedError(("in the time allowed" if tries else "by instantiation or an invariant") + _cause(theory))

    def _tries(self, theory: Theory, general: Term) -> Iterator[tuple[Method, _Try]]:
        """The likeliest come first. `general` is the goal at any length: told of one, Spacer would count up to it."""
        inductions = cache(partial(self._inductions, theory.simplifier, general))
        refinement = cache(partial(Refinement, theory))

        def from_the_left(effort: Effort) -> Lemma | None:
            return inductions()[1].by_spacer(False, effort) if len(inductions()) > 1 else None

        if theory.has_counters and theory.has_products:
            yield Method.COUNTERS, partial(by_remainders, theory.goal)
        # Guessing an invariant takes long to fail on products, and a conjecture has often done the induction already.
        refines_first = theory.has_counters and (theory.has_products or theory.simplifier.has_conjectures)
        if refines_first:
            yield Method.INSTANTIATION, lambda effort: refinement().attempt(effort.times(2 * _REFINING))
        if theory.has_counters:
            yield Method.COUNTERS, lambda effort: inductions()[0].by_guessing(effort)
            yield Method.HORN_CLAUSES, from_the_left
        if theory.chain_length >= _LONG_CHAIN:
            twins = Attempt(Naming.TWINS, one_sided=True, depth=_GENERATIONS * theory.chain_length)
            yield Method.INSTANTIATION, partial(by_instantiation, theory, twins)
            yield Method.INSTANTIATION, partial(_by_thresholds, theory)
        # Each of many rules is tried at the positions that the others name.
        size = max(1, len(theory.facts) / _USUAL_FACTS)
        yield Method.INSTANTIATION, lambda effort: by_instantiation(theory, _WINNERS, effort.times(size**2))
        if theory.orders:
            yield Method.INSTANTIATION, partial(by_instantiation, theory, _TRANSITIVE)
        if theory.has_windows:
            yield Method.INSTANTIATION, lambda effort: by_instantiation(theory, _WINDOWS, effort.times(_GROWTH))
        yield Method.INSTANTIATION, partial(by_instantiation, theory, _NEIGHBOURS)
        if theory.skips_letters:
            yield Method.INSTANTIATION, lambda effort: by_instantiation(theory, _SPAN, effort.times(_GROWTH))
        yield Method.HORN_CLAUSES, lambda effort: inductions()[0].by_spacer(False, effort)
        if self.lengths:  # a lemma for each length is slow to check, so one for all of them is tried first
            yield Method.INSTANTIATION, partial(_length_by_length, theory, self.lengths, {})
        if not refines_first:
            yield Method.INSTANTIATION, lambda effort: refinement().attempt(effort.times(_REFINING))
        yield Method.HORN_CLAUSES, lambda effort: inductions()[0].by_spacer(True, effort)
        if not theory.has_counters:
            yield Method.HORN_CLAUSES, from_the_left
        if not theory.has_counters and Mod in map(type, everything_in([general])):  # guessing knows congruences
            yield Method.COUNTERS, lambda effort: inductions()[0].by_guessing(effort)
        if general is not theory.goal:
            bounded = cache(partial(self._inductions, theory.simplifier, theory.goal))
            if theory.has_counters:
                yield Method.COUNTERS, lambda effort: bounded()[0].by_guessing(effort)
            yield Method.HORN_CLAUSES, lambda effort: bounded()[0].by_spacer(False, effort)
            yield Method.HORN_CLAUSES, lambda effort: bounded()[0].by_spacer(True, effort)

    def _inductions(self, simplifier: Simplifier, goal: Term) -> list["Induction"]:
        """In the reading direction that guesses less, and in the other too if that is from the left."""
        from uhatsmt.certifying.invariants import Induction  # it loads NumPy

        machines = [forwards := Machine(simplifier, goal)]
        if forwards.guesses and (backwards := Machine(simplifier, goal, -1)).guesses < forwards.guesses:
            machines.insert(0, backwards)
        return [Induction(machine, self.on_run) for machine in machines]


def _has_wide_window(claim: Term) -> bool:
    widths = (value_of(part.high - part.low) for part in everything_in([claim]) if isinstance(part, Best))
    return any(_NARROW_WINDOW < width <= WIDEST_WINDOW for width in widths if width is not None)


def _ways(simplifier: Simplifier, goal: Term) -> list[Term]:
    with suppress(TooLargeError):
        if len(paths := list(islice(_paths(simplifier.forms.diagrams.of(goal)), MAX_CASES + 1))) <= MAX_CASES:
            return paths
    return cases_of(goal)


def _smaller_cases(theory: Theory) -> list[Term]:
    """With counters, the cases mostly need the same invariant. So a test splits the goal only if that halves it."""
    diagrams = theory.simplifier.forms.diagrams
    with suppress(TooLargeError):
        if (test := diagrams.first_test(diagram := diagrams.of(theory.goal))) is not None:
            cases = [equal(test, each) & diagrams.assuming(diagram, test, each) for each in diagrams.outcomes(test)]
            if all(2 * len(Theory(theory.simplifier, case).facts) <= len(theory.facts) for case in cases):
                return [case for case in cases if case is not FALSE]
    return [theory.goal]


def _paths(diagram: Term) -> Iterator[Term]:
    """The ways to its value true. In each, a test must come out one way only."""
    if isinstance(diagram, If):
        test, then, otherwise = diagram.args
        yield from (test & path for path in _paths(then))
        yield from (path if then is TRUE else ~test & path for path in _paths(otherwise))
    elif diagram is not FALSE:
        yield diagram


def _cause(theory: Theory) -> str:
    parts = [*theory.applications, *subterms(fact.fact for fact in theory.facts.values())]
    obstacles = {
        Product: "products of unknowns",
        Call: "averages or position rules",
        Irrational: "irrational constants",
    }
    named = " and ".join(name for kind, name in obstacles.items() if kind in map(type, parts))
    return f", for a case with {named}" if named else ""


def _by_thresholds(theory: Theory, effort: Effort) -> Lemma | None:
    forms = theory.simplifier.forms
    forms.hints = [Axiom(N)]
    if (goal := forms.restated(theory.goal)) is theory.goal:
        return None
    deep = Attempt(Naming.WINNERS, one_sided=True, depth=_GENERATIONS * theory.chain_length)
    instances = list(forms.hints)
    for case in _ways(theory.simplifier, goal):
        if (lemma := by_instantiation(Theory(theory.simplifier, case), deep, effort.times(_GROWTH**2))) is None:
            return None
        instances.append(Use(lemma))
    return Lemma("thresholds", ~theory.goal, with_symbols(goal, instances))


def _length_by_length(theory: Theory, lengths: Sequence[int], proved: dict[int, Lemma], effort: Effort) -> Lemma | None:
    for length in reversed(lengths):
        if length not in proved:
            if (lemma := at_length(theory, length, effort.times(_GROWTH))) is None:
                return None
            proved[length] = lemma
    return Lemma("lengths", ~theory.goal, [Axiom(N), *map(Use, proved.values())])
