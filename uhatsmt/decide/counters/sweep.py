"""All the states of a machine after one letter, after two, and so on. Words that lead to one state are treated once.

A state is dropped once its word can no longer be accepted, however it goes on.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import compress, pairwise
from math import prod

import numpy as np
from gmpy2 import mpq

from uhatsmt.certifying.valuation import Valuation
from uhatsmt.checker.columns import I
from uhatsmt.decide.counters.machine import FIXED, CounterMachine
from uhatsmt.decide.letters import spelt
from uhatsmt.decide.rows import grouped
from uhatsmt.errors import UndecidedError
from uhatsmt.invariants.arrays import Array, Evaluator
from uhatsmt.invariants.system import Enclosure, may_hold, same
from uhatsmt.programs.graph import FALSE, TRUE
from uhatsmt.programs.nodes import Id

MAX_ROWS = 1 << 23  # states times moves, in one step
_MAX_BYTES = 1 << 30
_FEW_GUESSES = 256
_LAST_LETTERS = 8
_BETWEEN_PRUNINGS = 4  # letters; to judge a state often costs more than to step it


@dataclass(frozen=True)
class Step:
    """The moves that read one more letter. Row r leaves state r // moves by move r % moves."""

    read: int
    earlier_states: int
    kept: Array  # the rows that go on, with those that lead to one state side by side
    starts: Array  # where in `kept` each new state starts
    values: dict[Id, Array]  # of the variables, in the new states


class Sweep:
    """It keeps the registers that the goal and the `observed` formulas need."""

    def __init__(self, machine: CounterMachine, goal: Id, observed: Sequence[Id] = ()) -> None:
        self.machine, graph = machine, machine.graph
        registers = self.registers = machine.needed([goal, *observed])
        self.serves_shorter = machine.serves_shorter(registers)
        kept = [same(graph, each.variable, each.outcome) for each in registers if each.outcome is not None]
        goal = graph.conjunction([goal, *kept])
        updates = {each.variable: each.update for each in registers}
        (hope,) = graph.copy(
            graph, [may_hold(graph, goal, partial(_prospect, machine, not self.serves_shorter))], updates
        )
        is_checked = graph.conjunction([each.check for each in registers])
        goes_on = graph.conjunction([hope, is_checked])
        for root in (goal, *observed, goes_on, *updates.values()):
            graph.extent(root)
        self._step = Evaluator(graph, [is_checked, *updates.values()])
        self._pruning_step = Evaluator(graph, [goes_on, *updates.values()])
        self._end = Evaluator(graph, [goal, *observed])
        self._tables = self._tabulated({*graph.cone([*self._pruning_step.roots, *self._end.roots])})
        self._telling = self._telling_registers([goal, *observed], goes_on)
        self._moves()

    def _telling_registers(self, at_the_end: list[Id], always: Id) -> list[list[bool]]:
        """Which are still needed: with no letter left, with one, and so on. The last list serves for any more letters.

        A register that only holds some of the last letters tells no states apart until those are read.
        """
        machine, read, needed = self.machine, at_the_end, list[set[Id]]()
        for _ in range(0 if self.serves_shorter else _LAST_LETTERS):
            needed.append(set(machine.graph.cone(read)))
            read = [always, *(each.update for each in self.registers if each.variable in needed[-1])]
        needed.append({each.variable for each in machine.needed([*read, always])})
        return [[each.variable in variables for each in self.registers] for variables in needed]

    def _tabulated(self, used: set[Id]) -> dict[Id, list[Array]]:
        signature, length = self.machine.goal.signature, self.machine.length
        tests = {id: test for test, id in self.machine.tables.items() if id in used}
        value = Valuation(signature, spelt(signature, [0] * length), self.machine.goal.irrationals)
        positions = [{I: mpq(read)} for read in range(1, length + 1)]
        return {id: [np.bool_(value(test, position)) for position in positions] for id, test in tests.items()}

    def _array(self, id: Id, values: Array) -> Array:
        return np.asarray(values, np.bool_ if self.machine.graph.is_truth(id) else np.int64)

    def _span(self, id: Id) -> range:
        low, high = self.machine.graph.extent(id)
        return range(int(low), int(high) + 1)

    def _every(self, choices: dict[Id, Sequence[int]], limit: int) -> tuple[int, dict[Id, Array]]:
        """How many combinations there are of a value for each variable, and those values."""
        if (count := prod(map(len, choices.values()))) > limit:
            raise UndecidedError("it looks both ways, and there is too much to guess")
        numbers, found = np.arange(count), {}
        for id, values in choices.items():
            numbers, digits = np.divmod(numbers, len(values))
            found[id] = self._array(id, values)[digits]
        return count, found

    def _moves(self) -> None:
        """A move is a class of letters that are alike, and a guess for each register that looks ahead."""
        machine = self.machine
        classes = {machine.letters[name]: sorted(cuts) for name, cuts in machine.cuts.items()}
        guesses = [each.update for each in self.registers if each.outcome is not None and not each.is_total]
        self.moves, self.inputs = self._every(classes | {id: self._span(id) for id in guesses}, MAX_ROWS >> 6)
        self.sizes: dict[Id, Array] = {}  # of the class that each move takes a coordinate from
        for id, cuts in classes.items():
            sizes = np.array([high - low for low, high in pairwise([*cuts, machine.symbols])])
            self.sizes[id] = sizes[np.searchsorted(cuts, self.inputs[id])]

    def _first_totals(self) -> tuple[int, dict[Id, Array]]:
        """Where there are many guesses, a sweep of the totals alone finds those that some word has."""
        totals = {each.variable: each.outcome for each in self.registers if each.is_total and each.outcome is not None}
        spans: dict[Id, Sequence[int]] = {id: self._span(id) for id in totals}
        if self.serves_shorter or prod(map(len, spans.values())) <= _FEW_GUESSES:
            return self._every(spans, MAX_ROWS)
        inner = Sweep(self.machine, TRUE, list(totals.values()))
        for step in inner.steps():
            if step.read == self.machine.length:
                is_right, *found = inner.at_the_end(step)
        order, starts = grouped([values[is_right] for values in found], int(is_right.sum()))
        return len(starts), {id: values[is_right][order[starts]] for id, values in zip(totals, found, strict=True)}

    def steps(self, word: Sequence[Sequence[int]] | None = None) -> Iterator[Step]:
        """It ends early if no state is left. With a word, given by its letters' coordinates, it reads no other."""
        machine, moves, (states, totals) = self.machine, self.moves, self._first_totals()
        state = {each.variable: self._array(each.variable, np.zeros(states)) for each in self.registers} | totals
        for read in range(1, machine.length + 1):
            if states * moves > MAX_ROWS or states * moves * sum(each.itemsize for each in state.values()) > _MAX_BYTES:
                raise UndecidedError(f"its counters have {states} states after {read - 1} letters, which is too many")
            given = {id: table[read - 1] for id, table in self._tables.items()}
            given |= {machine.position: np.int64(read), machine.size: np.int64(machine.length)}
            columns = {id: values[:, None] for id, values in state.items()}
            step = self._step if read % _BETWEEN_PRUNINGS else self._pruning_step
            goes_on, *updates = step(given | self.inputs | columns, (states, moves))
            if word is not None:
                goes_on &= np.tile(self._reading(word[read - 1]), states)
            if not len(rows := np.flatnonzero(goes_on)):
                return
            telling = compress(updates, self._telling[min(machine.length - read, len(self._telling) - 1)])
            order, starts = grouped([values[rows] for values in telling], len(rows))
            kept = rows[order]
            state = {id: values[kept[starts]] for id, values in zip(state, updates, strict=True)}
            yield Step(read, states, kept, starts, given | state)
            states = len(starts)

    def _reading(self, letter: Sequence[int]) -> Array:
        """Which moves read the letter."""
        gaps = {id: value - self.inputs[id] for id, value in zip(self.sizes, letter, strict=True)}
        return np.logical_and.reduce([(gap >= 0) & (gap < self.sizes[id]) for id, gap in gaps.items()])

    def at_the_end(self, step: Step) -> list[Array]:
        """If the word ends here: in which states the goal holds and each guess was right, and what is observed."""
        return self._end(step.values, (len(step.starts),))


def _prospect(machine: CounterMachine, is_last_length: bool, id: Id) -> Enclosure:
    """What it may be after the last letter: at the machine's length, or else at that or a shorter one."""
    graph, length = machine.graph, machine.graph.constant(mpq(machine.length))
    gains = register.gains if (register := machine.registers.get(id)) else None
    if id == machine.position:
        return length if is_last_length else id, length
    if id in (FALSE, TRUE) or gains == FIXED:
        return id, id
    if graph.is_truth(id):
        return FALSE if gains is None else id, TRUE
    if gains is None:
        low, high = map(graph.constant, graph.extent(id))
        return low, high
    least, most = gains if is_last_length else (min(gains[0], mpq(0)), max(gains[1], mpq(0)))
    remaining = graph.difference(length, machine.position)
    return graph.total([id, graph.scaled(remaining, least)]), graph.total([id, graph.scaled(remaining, most)])
