"""From a claim to a lemma that says it. The provers take turns on each case, with growing time limits."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cache, partial
from itertools import islice

from uhatsmt.certifying.boxes import by_bounds
from uhatsmt.certifying.diagrams import TooLargeError
from uhatsmt.certifying.instantiation import Attempt, Naming, by_instantiation
from uhatsmt.certifying.invariants import Machine, by_invariant
from uhatsmt.certifying.lemmas import Axiom, Lemma, Use
from uhatsmt.certifying.simplifying import Simplifier
from uhatsmt.certifying.theory import Theory
from uhatsmt.certifying.unrolling import at_length
from uhatsmt.certifying.z3_terms import Effort
from uhatsmt.checker.columns import Call, Column, Irrational, N
from uhatsmt.checker.statement import Statement
from uhatsmt.checker.terms import FALSE, TRUE, And, If, Not, Product, Term, subterms
from uhatsmt.errors import UndecidedError

Runs = Sequence[tuple[int, int]] | None

_FIRST_SECONDS, _GROWTH = 0.15, 3
_BOX_SECONDS = 20.0
_MAX_CASES = 8
_MAX_UNROLLED = 300  # the sum of the lengths
_ATTEMPTS = (
    Attempt(Naming.WINNERS, one_sided=True, depth=12),
    Attempt(Naming.NEIGHBOURS, one_sided=True, depth=5),
    Attempt(Naming.WINNERS, one_sided=False, depth=4),
    Attempt(Naming.NEIGHBOURS, one_sided=False, depth=3),
    Attempt(Naming.WINNERS, one_sided=False, depth=8),
    Attempt(Naming.READ, one_sided=False, depth=4),
)


def prove(claim: Term, statement: Statement, deadline: float) -> Lemma:
    """Raises `UndecidedError` with the part that it could not prove."""
    once = Effort(_BOX_SECONDS, deadline, is_retried=False)
    if statement.box and (lemma := by_bounds(claim, statement, once)) is not None:
        return lemma
    simplifier, lengths = Simplifier(claim), statement.lengths
    goal, instances = simplifier.simplified(~claim)
    cases = _cases(goal)
    with suppress(TooLargeError):
        paths = list(islice(_paths(simplifier.forms.diagrams.of(goal)), _MAX_CASES + 1))
        cases = paths if len(paths) <= _MAX_CASES else cases
    instances += [Use(_refuted(Theory(simplifier, case), lengths, deadline)) for case in cases]
    return Lemma("theorem", claim, instances)


def _paths(diagram: Term) -> Iterator[Term]:
    """The ways to its value true. In each, a test must come out one way only."""
    if isinstance(diagram, If):
        test, then, otherwise = diagram.args
        yield from (test & path for path in _paths(then))
        yield from (path if then is TRUE else ~test & path for path in _paths(otherwise))
    elif diagram is not FALSE:
        yield diagram


def _cases(goal: Term) -> list[Term]:
    """Apart, each names fewer positions."""
    inner = ~goal if isinstance(goal, Not) else goal
    if isinstance(goal, And):
        cases = [TRUE]
        for part in goal.args:
            ways = _cases(part)
            ways = ways if len(ways) * len(cases) <= _MAX_CASES and _has_search(part) else [part]
            cases = [case & way for case in cases for way in ways]
    elif isinstance(inner, And):
        cases = [case for part in inner.args for case in _cases(~part)]
    elif isinstance(inner, If):
        test, then, otherwise = (arg if goal is inner or k == 0 else ~arg for k, arg in enumerate(inner.args))
        cases = [test & then, ~test & otherwise]
    else:
        cases = [goal]
    return [case for case in cases if case is not FALSE] if len(cases) <= _MAX_CASES else [goal]


def _has_search(term: Term) -> bool:
    return any(isinstance(part, Column) for part in subterms([term]))


def _refuted(theory: Theory, lengths: Runs, deadline: float) -> Lemma:
    attempts, effort = list(_attempts(theory, lengths)), Effort(_FIRST_SECONDS, deadline)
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


def _attempts(theory: Theory, lengths: Runs) -> Iterator[Callable[[Effort], Lemma | None]]:
    machine = cache(lambda: Machine(theory))
    instantiations = [partial(by_instantiation, theory, attempt) for attempt in _ATTEMPTS]
    yield instantiations[0]
    if lengths is not None and sum((high - low + 1) * (high + low) // 2 for low, high in lengths) <= _MAX_UNROLLED:
        yield partial(_length_by_length, theory, [n for low, high in lengths for n in range(low, high + 1)], {})
    yield from instantiations[1:3]
    yield lambda effort: by_invariant(machine(), effort, guided=False)
    yield from instantiations[3:]
    yield lambda effort: by_invariant(machine(), effort, guided=True)


def _length_by_length(theory: Theory, lengths: list[int], proved: dict[int, Lemma], effort: Effort) -> Lemma | None:
    for length in reversed(lengths):
        if length not in proved:
            if (lemma := at_length(theory, length, effort.times(_GROWTH))) is None:
                return None
            proved[length] = lemma
    return Lemma("lengths", ~theory.goal, [Axiom(N), *map(Use, proved.values())])
