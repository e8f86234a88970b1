"""Proves signals equal by induction, and merges them (signal correspondence, after van Eijk).

Simulation on random words proposes the equalities. The words lie end to end in the bits of one integer for each signal.
A delay is then a shift and a `since` an addition, so a word of 100,000 letters costs hardly more than a short one.

All the equalities are assumed at once, so that most follow from the others with no solver, and those that fail are
dropped until the rest prove themselves. That `bad` is false is just one more of them.
"""

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from random import Random
from typing import Any

from gmpy2 import mpz, to_binary, xmpz

from uhatsmt.decide.strings.clauses import Clauses, initial_state, sat_solver, sources_of, state_after
from uhatsmt.decide.strings.events import Busy, Clear, Event, Merged, Safe, Trace
from uhatsmt.decide.strings.machine import FALSE, TRUE, BitMachine, Input, Literal, evaluated
from uhatsmt.decide.strings.proof import Equalities
from uhatsmt.decide.strings.unrolling import unroll

_MAX_GATES = 1 << 21  # in all the steps of one induction
_CONFLICTS = 20_000  # for one equality
_PATTERNS = 64  # counterexamples to collect before the classes are split

_Classes = list[list[Literal]]  # each of literals that seem equal, by ascending variable

_MAX_BITS = 1 << 30  # in all the columns of one batch
_FEEDBACK_STEPS = 32  # a cycle of registers takes a pass for each step


def merge_signals(machine: BitMachine, start: int) -> Iterator[Event]:
    proposed: _Classes = []
    for batch in _batches(machine):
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
    packed = {
        variable: int.from_bytes(table[abs(source) :: width]) ^ -(source < 0)
        for variable, source in sources.items()
        if variable > 0
    }
    seen, every = evaluated(machine, packed), int.from_bytes(b"\1" * len(patterns))
    return _split(classes, lambda literal: -abs(literal) if abs(literal) in hard else seen[literal] & every)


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


# Simulation


@dataclass(frozen=True)
class _Batch:
    length: int  # of each word
    columns: list[mpz]  # by literal
    symbols: list[int]
    alive: mpz  # the positions with no bad or stopping step before them in their word

    def trace(self, machine: BitMachine) -> Trace | None:
        """The shortest in the batch."""
        if not (bad := self.columns[machine.bad] & self.alive):
            return None
        end = min(xmpz(bad).iter_set(), key=lambda position: position % self.length)
        free = list(enumerate(self.columns[variable] for variable in machine.free))
        positions = range(end - end % self.length, end + 1)
        return Trace([Input(self.symbols[p], sum(bits.bit_test(p) << k for k, bits in free)) for p in positions])


def _batches(machine: BitMachine) -> Iterator[_Batch]:
    """Many short words, some longer ones, and a few that are long enough to reach the deepest signal."""
    random, room = Random(0), max(256, _MAX_BITS // len(machine.gates) // 2)
    depth = max(step for step in machine.earliest() if step < 1 << 59)
    longest = _FEEDBACK_STEPS if _has_feedback(machine) else min(room, 8 * (depth + len(machine.ladder)) + 256)
    bits = min(room, max(2048, 16 * len(machine.ladder)))
    for length in (4, min(24, longest), longest):
        yield _simulate(machine, random, length, max(bits // length, min(8, room // length)))


def _has_feedback(machine: BitMachine) -> bool:
    return any(abs(source) >= r and r not in machine.sinces for r, source in machine.registers.items())


def _simulate(machine: BitMachine, random: Random, length: int, words: int) -> _Batch:
    every = (mpz(1) << length * words) - 1
    firsts = every // ((mpz(1) << length) - 1)
    later, symbols = every ^ firsts, _symbols(machine, random, length, words)
    given = _ladder(machine, symbols) | {TRUE: every}
    for variable in machine.free:
        if machine.guesses.get(variable) == TRUE:  # that there is a next position
            given[variable] = later >> 1
        else:
            a, b, c, skewed, up = (mpz(random.getrandbits(length * words)) for _ in range(5))
            skewed, up = (((mask & firsts) << length) - (mask & firsts) for mask in (skewed, up))
            given[variable] = (a | b & skewed & up) & (every ^ c & skewed & ~up)

    def before(hold: mpz, goal: mpz) -> mpz:
        """A carry starts at each goal, and runs on through the holds to the end of its word."""
        goal &= later >> 1
        either = hold & later >> 1 | goal
        return (either + goal) ^ either ^ goal

    columns = [mpz(0)] * (2 * len(machine.gates))
    for _ in range(length if _has_feedback(machine) else 1):
        for variable, operands in enumerate(machine.gates[1:], 1):
            if operands:
                column = columns[operands[0]]
                for operand in operands[1:]:
                    column &= columns[operand]
            elif variable in machine.sinces:
                column = before(*(columns[literal] for literal in machine.sinces[variable]))
            elif variable in machine.registers:
                column = columns[machine.registers[variable]] << 1 & later
            else:
                column = given[variable]
            columns[variable], columns[-variable] = column, every ^ column
    return _Batch(length, columns, symbols, every ^ before(every, columns[machine.bad] | columns[machine.stop]))


def _symbols(machine: BitMachine, random: Random, length: int, words: int) -> list[int]:
    """Some words use only a few symbols, or repeat them, as what needs that hardly ever happens by chance."""
    every, found = [0, *machine.ladder], list[int]()
    for word in range(words):
        letters = random.choices(random.choices(every, k=random.randint(1, 4)) if word % 4 == 3 else every, k=length)
        found += (
            [letter for letter in letters[: length // 4 + 1] for _ in range(4)][:length] if word % 4 == 2 else letters
        )
    return found


def _ladder(machine: BitMachine, symbols: list[int]) -> dict[int, mpz]:
    places: dict[int, list[int]] = {}
    for position, symbol in enumerate(symbols):
        places.setdefault(symbol, []).append(position)
    reached, columns = xmpz(0), {}
    for cut, variable in reversed(machine.ladder.items()):
        for position in places.get(cut, ()):
            reached[position] = 1
        columns[variable] = mpz(reached)
    return columns
