"""Bounded model checking, backwards from the goal.

A value is put to the solver only if the goal depends on it, and is known to be false before the earliest step at which
it could hold. The search begins at the goal's earliest step, where few values are left open: a witness that has no
letter to spare is then found, and shown to be the shortest, in time linear in the circuit.
"""

from bisect import bisect_left
from collections.abc import Callable, Iterator

from uhatsmt.decide.strings.clauses import Clauses, sat_solver, truths_of
from uhatsmt.decide.strings.events import Clear, Event, Safe, Trace
from uhatsmt.decide.strings.machine import FALSE, TRUE, BitMachine, Input, Literal
from uhatsmt.decide.strings.proof import Window


def unroll(machine: BitMachine, start: int) -> Iterator[Event]:
    unrolling = _Unrolling(machine)
    solver, low, misses = unrolling.solver, max(start - 1, unrolling.earliest[machine.bad]), 0
    yield Clear(low)
    memory, has_cycle = (0, True) if machine.sinces else machine.memory()
    limit = 1 << 59  # the last step of the best trace so far
    while low < limit:
        # Lengths are tried in ever larger groups, and a group that has a trace is halved.
        high = min(low + 1 + misses // 16, (low + limit + 1) // 2)
        goals = {step: unrolling.value(machine.bad, step) for step in range(low, high)}
        some = -unrolling.clauses.all_of([-goal for goal in goals.values()])
        if some != FALSE and solver.solve([some]):
            holds = truths_of(solver.get_model())
            limit = next(step for step, goal in goals.items() if holds(goal))
            yield Trace(unrolling.inputs(holds, limit + 1))
        else:
            solver.add_clause([-some])
            misses, low = misses + 1 + misses // 16, high
            yield Clear(low)
        if start == 1 and not has_cycle and low > memory and limit > low:  # every later step is like the last
            yield Safe(Window(machine))
            return


class _Unrolling:
    def __init__(self, machine: BitMachine) -> None:
        self.machine, self.earliest = machine, machine.earliest()
        self.solver = sat_solver(for_hard_queries=True)
        self.clauses = Clauses(self.solver.add_clause)
        self._values: dict[int, Literal] = {}  # by step * size + variable
        self._origins = machine.origins()
        self._cuts = {variable: cut for cut, variable in machine.ladder.items()}
        self._ladders: dict[int, list[tuple[int, int]]] = {}  # by step: the cuts so far, and the solver's variables

    def value(self, literal: Literal, step: int) -> Literal:
        gates, registers, earliest, known = self.machine.gates, self._origins, self.earliest, self._values
        size, all_of = len(gates), self.clauses.all_of
        pending = [root := step * size + abs(literal)]
        while pending:
            if (key := pending[-1]) in known:
                pending.pop()
                continue
            step, variable = divmod(key, size)
            if step < earliest[variable] or step < earliest[-variable]:
                known[key] = FALSE if step < earliest[variable] else TRUE
                continue
            if variable in registers:
                source, delay = registers[variable]
                operands, step = (source,), step - delay
            elif not (operands := gates[variable]):  # type: ignore[assignment]
                known[key] = self._input(variable, step)
                continue
            base, parts, depth = step * size, [], len(pending)
            for operand in operands:
                if step >= earliest[-operand]:
                    if (part := known.get(base + abs(operand))) is None:
                        pending.append(base + abs(operand))
                    else:
                        parts.append(part if operand > 0 else -part)
            if len(pending) == depth or FALSE in parts:
                known[key] = parts[0] if len(parts) == 1 else all_of(parts)
                del pending[depth - 1 :]
        return known[root] if literal > 0 else -known[root]

    def _input(self, variable: int, step: int) -> Literal:
        fresh = self.clauses.fresh()
        if variable in self._cuts:
            ladder = self._ladders.setdefault(step, [])
            place = bisect_left(ladder, rung := (self._cuts[variable], fresh))
            if place:
                self.clauses.add((-fresh, ladder[place - 1][1]))
            if place < len(ladder):
                self.clauses.add((fresh, -ladder[place][1]))
            ladder.insert(place, rung)
        return fresh

    def inputs(self, holds: Callable[[Literal], bool], steps: int) -> list[Input]:
        size, free, found = len(self.machine.gates), list(enumerate(self.machine.free)), []
        for step in range(steps):
            symbol = max([cut for cut, rung in self._ladders.get(step, ()) if holds(rung)], default=0)
            bits = [1 << k for k, variable in free if holds(self._values.get(step * size + variable, FALSE))]
            found.append(Input(symbol, sum(bits)))
        return found
