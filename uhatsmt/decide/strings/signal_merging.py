"""Proves signals equal by induction, and merges them (signal correspondence, after van Eijk).

Simulation on random words proposes the equalities. All of them are assumed at once, so that most follow from the others
with no solver, and those that fail are dropped until the rest prove themselves. That `bad` is false is one of them.
"""

from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import Any

from gmpy2 import to_binary

from uhatsmt.decide.strings.clauses import Clauses, initial_state, sat_solver, sources_of, state_after
from uhatsmt.decide.strings.events import Busy, Clear, Event, Merged, Safe, Trace
from uhatsmt.decide.strings.machine import FALSE, TRUE, BitMachine, Literal, evaluated
from uhatsmt.decide.strings.proof import Equalities
from uhatsmt.decide.strings.simulation import batches
from uhatsmt.decide.strings.unrolling import unroll

_MAX_GATES = 1 << 21  # in all the steps of one induction
_CONFLICTS = 20_000  # for one equality
_PATTERNS = 64  # counterexamples to collect before the classes are split

_Classes = list[list[Literal]]  # each of literals that seem equal, by ascending variable


def merge_signals(machine: BitMachine, start: int) -> Iterator[Event]:
    proposed: _Classes = []
    for batch in batches(machine):
        if trace := batch.trace(machine):
            yield trace
            return
        if not proposed:
            variables = range(1, len(machine.gates))
            proposed = [[v if batch.columns[v].bit_test(0) else -v for v in variables]]
        proposed = _split(proposed, lambda literal, b=batch: hash(to_binary(b.columns[literal] & b.alive)))  # type: ignore[misc]
    del batch
    proposed = _without_later_inputs(machine, proposed)
    for depth in _depths(machine):
        while (finer := _refined(machine, proposed, depth - 1, from_start=True)) is not None:
            proposed = finer
        if not _excludes_bad(machine, _equals(proposed)):
            for event in _first_steps(machine, depth):
                yield event
                if isinstance(event, Trace | Safe):
                    return
        classes = proposed
        while (finer := _refined(machine, classes, depth, from_start=False)) is not None:
            classes = finer
            yield Busy()
        proof = Equalities(machine, equals := _equals(classes), depth)
        if _excludes_bad(machine, equals):
            yield Safe(proof)
            return
        if depth == 1:
            yield Merged(machine.merged(equals), proof)


def _excludes_bad(machine: BitMachine, equals: dict[int, Literal]) -> bool:
    return machine.bad == FALSE or equals.get(abs(machine.bad)) == (FALSE if machine.bad > 0 else TRUE)


def _first_steps(machine: BitMachine, depth: int) -> Iterator[Event]:
    """Where the base case fails, there is probably a short trace that the random words have missed."""
    for event in unroll(machine, 1):
        yield event
        if isinstance(event, Clear) and event.steps >= depth:
            return


def _split(classes: _Classes, signature: Callable[[Literal], Hashable]) -> _Classes:
    finer = []
    for members in classes:
        groups: dict[Hashable, list[Literal]] = {}
        for literal in members:
            groups.setdefault(signature(literal), []).append(literal)
        finer += [group for group in groups.values() if len(group) > 1]
    return finer


def _without_later_inputs(machine: BitMachine, classes: _Classes) -> _Classes:
    """An input is free, so it equals no earlier literal, though a rare symbol may have seemed to.

    Left in its class, it could come to lead a part of it, whose members had no base case that compared them with it.
    """
    inputs = set(machine.inputs)
    return [[first, *(literal for literal in rest if abs(literal) not in inputs)] for first, *rest in classes]


def _equals(classes: _Classes) -> dict[int, Literal]:
    return {abs(literal): first if literal > 0 else -first for first, *rest in classes for literal in rest}


def _depths(machine: BitMachine) -> list[int]:
    """The depths of induction to try. After its longest delay, a machine has forgotten any unreachable start."""
    deepest = max(4, machine.memory()[0] + 1)
    depths = [*(4**k // 2 or 1 for k in range(10) if 4**k <= deepest), deepest]
    return [depth for depth in depths if depth == 1 or depth * len(machine.gates) <= _MAX_GATES]


def _refined(machine: BitMachine, classes: _Classes, count: int, from_start: bool) -> _Classes | None:
    """None if the equalities hold again after `count` steps in which they held. Otherwise it gives finer classes.

    That is the step of the induction. `from_start` gives its base case, in which the first steps are checked too.
    """
    equals = _equals(classes)
    with sat_solver() as solver:
        clauses, state = Clauses(solver.add_clause), initial_state(machine) if from_start else None
        for step in range(count + 1):
            doubts: list[tuple[int, Literal, Literal]] = []
            values = clauses.step(machine, state, equals, doubts)
            if state is not None and (from_start or step == count):
                # The facts are required of the registers' own values, since their equalities are not yet proved.
                clauses.require(machine.facts, sources := sources_of(machine, state, values))
                patterns, hard = _counterexamples(solver, clauses.variables, doubts)
                if patterns or hard:
                    break
            else:
                solver.append_formula([pair for _, own, given in doubts for pair in ((-own, given), (own, -given))])
                clauses.require(machine.facts, values)
            clauses.require([(-machine.bad,), (-machine.stop,)], values)
            state = state_after(machine, values)
        else:
            return None
    table, width = b"".join(patterns), clauses.variables + 1  # each pattern becomes one byte of each packed integer
    every = int.from_bytes(b"\1" * len(patterns))
    packed = {
        variable: int.from_bytes(table[abs(source) :: width]) ^ (every if source < 0 else 0)
        for variable, source in sources.items()
        if variable > 0
    }
    seen = evaluated(machine, packed, every)
    return _split(classes, lambda literal: -abs(literal) if abs(literal) in hard else seen[literal])


def _counterexamples(
    solver: Any, variables: int, doubts: Sequence[tuple[int, Literal, Literal]]
) -> tuple[list[bytes], set[int]]:
    """Assignments in which some of the equalities fail, and the variables that the solver gave up on."""
    patterns: list[bytes] = []
    hard = set()
    for variable, own, given in doubts:
        if len(patterns) >= _PATTERNS:
            break
        if any(bits[abs(own)] ^ bits[abs(given)] != (own * given < 0) for bits in patterns):
            continue
        for failure in ((own, -given), (-own, given)):
            solver.conf_budget(_CONFLICTS)
            if (outcome := FALSE not in failure and solver.solve_limited(failure)) is False:
                solver.add_clause([-literal for literal in failure])
                continue
            if outcome:
                patterns.append(
                    bytes([0, *[literal > 0 for literal in solver.get_model()]]).ljust(variables + 1, b"\0")
                )
            else:
                hard.add(variable)
            break
    return patterns, hard
