"""From a claim to a lemma that says it. The provers take turns on each case, with growing time limits."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from itertools import islice
from typing import TYPE_CHECKING

from uhatsmt.certifying.arguments import Suggestion
from uhatsmt.certifying.boxes import by_bounds
from uhatsmt.certifying.diagrams import TooLargeError
from uhatsmt.certifying.induction import with_symbols
from uhatsmt.certifying.instantiation import Attempt, Naming, by_instantiation
from uhatsmt.certifying.lemmas import Axiom, Lemma, Use
from uhatsmt.certifying.machines import Machine
from uhatsmt.certifying.simplifying import Simplifier
from uhatsmt.certifying.theory import MAX_CASES, Theory, cases_of
from uhatsmt.certifying.unrolling import at_length
from uhatsmt.certifying.z3_terms import Effort
from uhatsmt.checker.columns import Call, Irrational, N, State
from uhatsmt.checker.statement import Statement
from uhatsmt.checker.terms import FALSE, TRUE, If, Product, Sort, Term, subterms
from uhatsmt.errors import UndecidedError

if TYPE_CHECKING:
    from uhatsmt.certifying.invariants import Induction

Runs = Sequence[tuple[int, int]] | None

_FIRST_SECONDS, _GROWTH = 0.15, 3
_BOX_SECONDS = 20.0
_LONG_CHAIN = 4
_GENERATIONS = 5  # for each link of a chain of searches: the instances that find its position, and those that use it
_MAX_UNROLLED = 300  # the sum of the lengths
_ATTEMPTS = (
    Attempt(Naming.WINNERS, one_sided=True, depth=12),
    Attempt(Naming.NEIGHBOURS, one_sided=True, depth=5),
    Attempt(Naming.WINNERS, one_sided=False, depth=4),
    Attempt(Naming.NEIGHBOURS, one_sided=False, depth=3),
    Attempt(Naming.WINNERS, one_sided=False, depth=8),
    Attempt(Naming.READ, one_sided=False, depth=4),
)
_TRANSITIVE = Attempt(Naming.WINNERS, one_sided=True, depth=6, is_transitive=True)


def prove(claim: Term, statement: Statement, deadline: float, suggestion: Suggestion | None = None) -> Lemma:
    """Raises `UndecidedError` with the part that it could not prove."""
    once = Effort(_BOX_SECONDS, deadline, is_retried=False)
    if statement.box and (lemma := by_bounds(claim, statement, once)) is not None:
        return lemma
    simplifier, lengths = Simplifier(claim), statement.lengths
    goal, instances = simplifier.simplified(~claim)
    has_counters = _counts(Theory(simplifier, goal))
    if suggestion is not None and not has_counters and goal is not FALSE:
        with suppress(UndecidedError):
            lemma = suggestion.without_counters.lemma(~goal, replace(statement, lengths=None), _halfway(deadline))
            return Lemma("theorem", claim, [*instances, Use(lemma)])
    # With counters, the cases would all need the same invariant.
    cases = [goal] if has_counters or suggestion is not None else _ways(simplifier, goal)
    instances += [Use(_refuted(Theory(simplifier, case), lengths, deadline, suggestion)) for case in cases]
    return Lemma("theorem", claim, instances)


def _halfway(deadline: float) -> float:
    return (time.process_time() + deadline) / 2


def _ways(simplifier: Simplifier, goal: Term) -> list[Term]:
    with suppress(TooLargeError):
        if len(paths := list(islice(_paths(simplifier.forms.diagrams.of(goal)), MAX_CASES + 1))) <= MAX_CASES:
            return paths
    return cases_of(goal)


def _paths(diagram: Term) -> Iterator[Term]:
    """The ways to its value true. In each, a test must come out one way only."""
    if isinstance(diagram, If):
        test, then, otherwise = diagram.args
        yield from (test & path for path in _paths(then))
        yield from (path if then is TRUE else ~test & path for path in _paths(otherwise))
    elif diagram is not FALSE:
        yield diagram


def _refuted(theory: Theory, lengths: Runs, deadline: float, suggestion: Suggestion | None) -> Lemma:
    attempts, effort = list(_attempts(theory, lengths, suggestion)), Effort(_FIRST_SECONDS, deadline)
    while attempts and time.process_time() < deadline:
        for attempt in list(attempts):
            with suppress(TimeoutError):
                if (lemma := attempt(effort)) is not None:
                    return lemma
                attempts.remove(attempt)
        effort = effort.times(_GROWTH)
    parts = [*theory.applications, *subterms(fact.fact for fact in theory.facts.values())]
    obstacles = {
        Product: "products of unknowns",
        Call: "averages or position rules",
        Irrational: "irrational constants",
    }
    named = " and ".join(name for kind, name in obstacles.items() if kind in map(type, parts))
    limit = "in the time allowed" if attempts else "by instantiation or an invariant"
    raise UndecidedError(limit + (f", for a case with {named}" if named else ""))


def _attempts(
    theory: Theory, lengths: Runs, suggestion: Suggestion | None
) -> Iterator[Callable[[Effort], Lemma | None]]:
    inductions = cache(partial(_inductions, theory, suggestion))
    if suggestion is not None or _counts(theory):
        yield lambda effort: inductions()[0].by_guessing(effort)
    if theory.chain_length >= _LONG_CHAIN:
        yield partial(_by_thresholds, theory)
    instantiations = [partial(by_instantiation, theory, attempt) for attempt in _ATTEMPTS]
    yield instantiations[0]
    if lengths is not None and sum((high - low + 1) * (high + low) // 2 for low, high in lengths) <= _MAX_UNROLLED:
        yield partial(_length_by_length, theory, [n for low, high in lengths for n in range(low, high + 1)], {})
    if theory.orders:
        yield partial(by_instantiation, theory, _TRANSITIVE)
    yield from instantiations[1:3]
    yield lambda effort: inductions()[0].by_spacer(False, effort)
    yield from instantiations[3:]
    yield lambda effort: inductions()[0].by_spacer(True, effort)
    yield lambda effort: inductions()[-1].by_spacer(False, effort) if len(inductions()) > 1 else None


def _by_thresholds(theory: Theory, effort: Effort) -> Lemma | None:
    forms = theory.simplifier.forms
    forms.hints = [Axiom(N)]
    if (goal := forms.restated(theory.goal)) is theory.goal:
        return None
    deep = Attempt(Naming.WINNERS, one_sided=True, depth=_GENERATIONS * theory.chain_length)
    instances = list(forms.hints)
    for case in _ways(theory.simplifier, goal):
        if (lemma := by_instantiation(Theory(theory.simplifier, case), deep, effort.times(_GROWTH))) is None:
            return None
        instances.append(Use(lemma))
    return Lemma("thresholds", ~theory.goal, with_symbols(goal, instances))


def _counts(theory: Theory) -> bool:
    return any(isinstance(function, State) and function.sort is Sort.INT for function in theory.facts)


def _inductions(theory: Theory, suggestion: Suggestion | None) -> list["Induction"]:
    """In the reading direction that guesses less, and in the other too if that is from the left."""
    from uhatsmt.certifying.invariants import Induction  # it loads NumPy

    forwards = Machine(theory.simplifier, theory.goal)
    if forwards.guesses and (backwards := Machine(theory.simplifier, theory.goal, -1)).guesses < forwards.guesses:
        return [Induction(backwards, suggestion), Induction(forwards, suggestion)]
    return [Induction(forwards, suggestion)]


def _length_by_length(theory: Theory, lengths: list[int], proved: dict[int, Lemma], effort: Effort) -> Lemma | None:
    for length in reversed(lengths):
        if length not in proved:
            if (lemma := at_length(theory, length, effort.times(_GROWTH))) is None:
                return None
            proved[length] = lemma
    return Lemma("lengths", ~theory.goal, [Axiom(N), *map(Use, proved.values())])
