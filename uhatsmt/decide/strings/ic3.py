"""IC3, or property-directed reachability (Bradley; Eén, Mishchenko and Brayton).

Frame k is a set of clauses that hold after up to k steps. A state that leads to a bad step is traced back until it is
shown unreachable, and is then ruled out with as many others as may be. Once a frame keeps all its clauses for one more
step, they are an invariant.

Along a pipeline of k stages that takes k frames of k clauses each. So a first attempt does without frames, and lets
random words say which states are unreachable. It is given up as soon as one of those guesses is seen to be wrong.
"""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from heapq import heappop, heappush
from itertools import count
from typing import Any

from uhatsmt.decide.strings.clauses import Clauses, sat_solver
from uhatsmt.decide.strings.events import Busy, Clear, Event, Safe, Trace
from uhatsmt.decide.strings.machine import BitMachine, Input, Literal
from uhatsmt.decide.strings.proof import Induction
from uhatsmt.decide.strings.simulation import Batch, batches

# The states in which these literals of registers hold. If none is positive, the start is among them.
_Cube = frozenset[Literal]

_RECYCLE = 500  # a solver is made afresh after so many clauses that served one query each
_GUESSES = 2  # for each register, in the first attempt
_MAX_FAILURES = 8  # in a row, when trying to drop literals


@dataclass(frozen=True)
class _Obligation:
    cube: _Cube
    given: Input  # takes each state of the cube into the next one's, or is bad
    next: "_Obligation | None"

    def trace(self) -> Trace:
        inputs, step = [self.given], self
        while step.next is not None:
            inputs.append((step := step.next).given)
        return Trace(inputs)


def find_invariant(machine: BitMachine, start: int) -> Iterator[Event]:
    search = _Ic3(machine)
    for event in search.guess(list(batches(machine))):
        yield event
        if isinstance(event, Safe):
            return
    yield from search.run()


def _never_seen(cube: _Cube, samples: Sequence[Batch]) -> _Cube | None:
    """A least part of the cube in which no sampled state lies, if there is one."""
    kept, rest = list[Literal](), sorted(cube, key=abs)

    def is_unseen(taken: int) -> bool:
        return not any(batch.has([*kept, *rest[:taken]]) for batch in samples)

    if not is_unseen(len(rest)):
        return None
    # The last literal of the shortest prefix that will do is needed, and those after it are not.
    while taken := bisect_left(range(len(rest)), True, key=is_unseen):
        kept.append(rest[taken - 1])
        del rest[taken - 1 :]
    return frozenset(kept)


class _Ic3:
    """The solvers' variables are the machine's own, and then switches for frames and for single queries."""

    def __init__(self, machine: BitMachine) -> None:
        self.machine, self.frames = machine, [set[_Cube]()]  # each cube is in the last frame that excludes it
        self.after = {sign * r: sign * source for r, source in machine.registers.items() for sign in (1, -1)}
        self.ends = machine.stop, machine.bad  # a merged machine means nothing after either
        self.activity = [0] * (2 * len(machine.gates))  # by literal: how many cubes have had it
        self._step: list[Sequence[Literal]] = [*machine.facts, (len(machine.gates), -len(machine.gates))]
        clauses = Clauses(self._step.append)
        clauses.variables = len(machine.gates)
        for gate, operands in enumerate(machine.gates):
            if operands:
                clauses.define(gate, operands)
        self._step_variables = clauses.variables
        self._restart()

    def _restart(self) -> None:
        self.solver, self.lifter = sat_solver(), sat_solver()
        self.solver.append_formula(self._step)
        self.lifter.append_formula(self._step)
        self._variables, self._spent, self.switches = self._step_variables, 0, list[int]()
        for level, cubes in enumerate(self.frames):
            self._add_switch()
            for cube in cubes:
                self.solver.add_clause([-self.switches[level], *(-literal for literal in cube)])
        self.solver.append_formula([(-self.switches[0], -register) for register in self.machine.registers])

    def _add_switch(self) -> None:
        """Switching a frame on switches on those after it."""
        self._variables += 1
        if self.switches:
            self.solver.add_clause([-self.switches[-1], self._variables])
        self.switches.append(self._variables)

    def guess(self, samples: Sequence[Batch]) -> Iterator[Event]:
        """Rules out each state that leads to a bad step or to a state that is ruled out, until there is none."""
        machine, cubes = self.machine, list[_Cube]()
        self._variables += 1
        switch, pending = self._variables, [[machine.bad]]
        while pending and len(cubes) <= _GUESSES * len(machine.registers):
            if not self.solver.solve([switch, *pending[-1]]):
                pending.pop()
                continue
            escapes = [-literal for literal in pending[-1]]
            if (cube := _never_seen(self._lifted(escapes, None).cube, samples)) is None:
                break
            cubes.append(cube)
            self.solver.add_clause([-switch, *(-literal for literal in cube)])
            pending.append([*(-end for end in self.ends), *(self.after[literal] for literal in cube)])
            yield Busy()
        if not pending:
            yield self._safe(cubes)
        self.solver.add_clause([-switch])

    def _safe(self, cubes: Iterable[_Cube]) -> Safe:
        clauses = [tuple(-literal for literal in cube) for cube in cubes]
        return Safe(Induction(self.machine, [*clauses, (-self.machine.bad,)]))

    def run(self) -> Iterator[Event]:
        machine = self.machine
        for top in count():
            while self.solver.solve([self.switches[top], machine.bad]):
                if trace := self._block(self._lifted([-machine.bad], None), top):
                    yield trace
                    return
                yield Busy()
            yield Clear(top + 1)
            self.frames.append(set())
            self._add_switch()
            for level in range(1, top + 1):
                for cube in list(self.frames[level]):
                    if cube in self.frames[level] and (core := self._unreachable(cube, level + 1, False)) is not None:
                        self._exclude(core, level + 1, first=level if core == cube else 1)
                if not self.frames[level]:
                    yield self._safe(cube for cubes in self.frames[level:] for cube in cubes)
                    return

    def _block(self, first: _Obligation, top: int) -> Trace | None:
        serial = count(0, -1)
        queue = [(top, next(serial), first)]
        while queue:
            level, _, obligation = heappop(queue)
            if max(cube := obligation.cube, default=0) <= 0:
                return obligation.trace()
            if self._spent > _RECYCLE + len(self._step) // 8:
                self._restart()
            if any(known <= cube for cubes in self.frames[level:] for known in cubes):
                pass
            elif (core := self._unreachable(cube, level)) is None:
                escapes = [*self.ends, *(-self.after[literal] for literal in cube)]
                heappush(queue, (level - 1, next(serial), self._lifted(escapes, obligation)))
                heappush(queue, (level, next(serial), obligation))
                continue
            else:
                core, level = self._pushed(self._generalised(core, level), level, top)
                self._exclude(core, level)
            if level < top:
                heappush(queue, (level + 1, next(serial), obligation))
        return None

    def _pushed(self, cube: _Cube, level: int, top: int) -> tuple[_Cube, int]:
        """The last frame that can exclude the cube. Mostly that is its own or the top, so those are tried first."""
        limit, trial = top, level + 1
        while level < limit:
            if (core := self._unreachable(cube, trial)) is None:
                limit = trial - 1
            else:
                cube, level = core, trial
            trial = top if limit == top else (level + limit + 1) // 2
        return cube, level

    def _solve_with(self, solver: Any, clause: list[Literal], assumptions: list[Literal]) -> bool:
        """The clause has a switch of its own, and so holds for this query alone.

        Turning that off for good would make the solver forget its answer, so it is left to the next call.
        """
        if retired := getattr(solver, "retired", 0):
            solver.add_clause([-retired])
        self._variables, self._spent = self._variables + 1, self._spent + 1
        solver.retired = self._variables
        solver.add_clause([-self._variables, *clause])
        return bool(solver.solve([self._variables, *assumptions]))

    def _unreachable(self, cube: _Cube, level: int, from_outside: bool = True) -> _Cube | None:
        """A part of the cube that no step from the frame before `level` enters, if there is one."""
        after = self.after
        ordered = sorted(cube, key=self.activity.__getitem__, reverse=True)
        assumptions = [self.switches[level - 1], *[-end for end in self.ends], *[after[literal] for literal in ordered]]
        if from_outside:
            enters = self._solve_with(self.solver, [-literal for literal in cube], assumptions)
        else:
            enters = self.solver.solve(assumptions)
        if enters:
            return None
        core = set(self.solver.get_core() or ())
        kept = [literal for literal in ordered if after[literal] in core]
        if max(kept, default=0) <= 0:
            kept.append(next(literal for literal in ordered if literal > 0))
        return frozenset(kept)

    def _lifted(self, escapes: list[Literal], following: _Obligation | None) -> _Obligation:
        """The state that the solver found, cut down to the registers that, with its input, make every escape false."""
        machine, model = self.machine, self.solver.get_model()
        state = sorted([model[r - 1] for r in machine.registers], key=self.activity.__getitem__, reverse=True)
        self._solve_with(self.lifter, escapes, [*[model[variable - 1] for variable in machine.inputs], *state])
        cube = frozenset(self.lifter.get_core() or ()).intersection(state)
        return _Obligation(cube, machine.input_where(lambda variable: model[variable - 1] > 0), following)

    def _generalised(self, cube: _Cube, level: int) -> _Cube:
        failures, needed = 0, set[Literal]()
        for literal in sorted(cube, key=self.activity.__getitem__):
            if literal not in cube:
                continue
            smaller = cube - {literal}
            while max(smaller, default=0) > 0 and needed <= smaller:
                if (core := self._unreachable(smaller, level)) is not None:
                    cube, failures = core, 0
                    needed &= cube
                    break
                model = self.solver.get_model()  # any part that is unreachable must take in this state too
                smaller = frozenset([other for other in smaller if model[abs(other) - 1] == other])
            else:
                needed.add(literal)
                if (failures := failures + 1) >= _MAX_FAILURES:
                    break
        return cube

    def _exclude(self, cube: _Cube, level: int, first: int = 1) -> None:
        """The cubes that it makes needless are removed, from the frame `first` on."""
        for cubes in self.frames[first : level + 1]:
            cubes.difference_update([known for known in cubes if cube <= known])
        self.frames[level].add(cube)
        for literal in cube:
            self.activity[literal] += 1
        self.solver.add_clause([-self.switches[level], *(-literal for literal in cube)])
