"""All the states of a machine after one letter, after two, and so on. Words that lead to one state are treated once."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from math import prod

import numpy as np
from gmpy2 import mpq

from uhatsmt.decide.counters.machine import CounterMachine
from uhatsmt.decide.counters.oriented import Oriented
from uhatsmt.decide.counters.prospects import hopeful
from uhatsmt.decide.counters.ranges import ranges
from uhatsmt.decide.rows import grouped
from uhatsmt.errors import UndecidedError
from uhatsmt.invariants.arrays import Array, Evaluator
from uhatsmt.programs import nodes
from uhatsmt.programs.exact import Exact
from uhatsmt.programs.graph import TRUE, Program
from uhatsmt.programs.nodes import Id, operands
from uhatsmt.programs.unroll import columns
from uhatsmt.rewriting.affine import INDEX, LENGTH

MAX_ROWS = 1 << 23  # states times moves, in one step
_MAX_CELLS = 1 << 27
_FEW_GUESSES = 256


@dataclass(frozen=True)
class Step:
    """The moves that read one more letter. Row r leaves state r // moves by move r % moves."""

    read: int
    accepted: Array  # the rows on which a word that ends here is a counterexample
    observed: list[Array]  # for every row
    possible: Array  # the rows on which no guess has failed
    kept: Array  # the rows that go on, with those that lead to one state side by side
    starts: Array  # where in `kept` each new state starts


class Sweep:
    """For words up to `length` if `serves_shorter` turns out true, and otherwise for that length alone."""

    def __init__(
        self, form: Oriented, symbols: int, length: int, observed: Sequence[Id] = (), alone: bool = True
    ) -> None:
        """With `alone` no other length matters, so more states can be dropped."""
        graph, self.form, self.length = form.graph, form, length
        machine = self.machine = CounterMachine(form, symbols, observed)
        self.serves_shorter = not alone and serves_any_length(machine)
        carried = {column: machine.term(column) for column in machine.remembered} | _reduced(machine, observed)
        goal = graph.conjunction([machine.closing(), form.accepts])
        self.hope = hopeful(form, goal, graph.difference(LENGTH, form.read) if alone else None)
        asked = [goal, self.hope, *machine.guessed, *observed]
        self._evaluate = Evaluator(machine.terms, [*map(machine.term, asked), *carried.values()])
        assert len(carried) == len(machine.remembered)
        found = columns(Program(graph, TRUE), Exact(), [], length, dict.fromkeys(machine.given, range(length)))
        tables = {id: [int(value) for value in found[id][:: form.reading]] for id in machine.given}
        self.ranges = ranges(machine, [*asked, *machine.remembered], tables, length)
        self._tables = {machine.given[id]: self._array(id, table) for id, table in tables.items()}
        self._observed = len(observed)
        self._moves()

    def _array(self, column: Id, values: Sequence[int] | Array) -> Array:
        return np.asarray(values, np.bool_ if self.form.graph.is_truth(column) else np.int64)

    def _every(self, ids: Sequence[Id], limit: int, first: int = 1) -> tuple[Array, list[Array]]:
        """All combinations of a number below `first` with a value of each column, or its blank."""
        spans = [range(min(self.ranges[id].start, 0), max(self.ranges[id].stop, 1)) for id in ids]
        if (count := first * prod(map(len, spans))) > limit:
            raise UndecidedError("it looks both ways, and there is too much to guess")
        numbers, found = np.arange(count), []
        for id, span in zip(ids, spans, strict=True):
            numbers, digits = np.divmod(numbers, len(span))
            found.append(self._array(id, digits + span.start))
        return numbers, found

    def _moves(self) -> None:
        """A move is a class of letters that are alike, and a guess for each register that looks ahead."""
        machine = self.machine
        classes = sorted({0, *(cut for cut in machine.cuts if 0 < cut < machine.symbols)})
        numbers, values = self._every([*machine.propositions, *machine.guessed], MAX_ROWS >> 6, len(classes))
        self.symbols, self.moves = np.array(classes)[numbers], len(numbers)
        self.inputs = dict(zip([*machine.propositions.values(), *machine.guessed.values()], values, strict=True))
        self.inputs[machine.symbol] = self.symbols
        self.multiplicities = np.diff([*classes, machine.symbols or 1])[numbers]

    def _first_totals(self) -> list[Array]:
        """Where there are many guesses, a sweep of the totals alone finds those that some word has."""
        form, totals = self.form, list(self.machine.totals)
        if self.serves_shorter or prod(len(self.ranges[total]) for total in totals) <= _FEW_GUESSES:
            return self._every(totals, MAX_ROWS)[1]
        inner = Sweep(replace(form, accepts=TRUE), self.machine.symbols, self.length, list(map(form.running, totals)))
        for step in inner.steps():
            found = [values[step.accepted] for values in step.observed] if step.read == self.length else []
        order, starts = grouped(found, len(found[0]))
        return [values[order[starts]] for values in found]

    def steps(self) -> Iterator[Step]:
        """It ends early if none is left."""
        machine, moves = self.machine, self.moves
        totals, promised = self._first_totals(), list[Array]()
        states = len(totals[0]) if totals else 1
        remembered = [self._array(column, np.zeros(states)) for column in machine.remembered]
        variables = [*machine.remembered.values(), *machine.totals.values()]
        for read in range(1, self.length + 1):
            if states * moves > MAX_ROWS or states * moves * len(self._evaluate.roots) > _MAX_CELLS:
                raise UndecidedError(f"its counters have {states} states after {read - 1} letters, which is too many")
            given = {variable: table[read - 1] for variable, table in self._tables.items()} | self.inputs
            given |= {
                variable: values[:, None] for variable, values in zip(variables, remembered + totals, strict=True)
            }
            goal, hope, *rest = self._evaluate(given, (states, moves))
            guesses, possible = len(machine.guessed), np.ones(states * moves, np.bool_)
            for promise, value in zip(promised, rest, strict=False):
                possible &= np.repeat(promise, moves) == value
            rows = np.flatnonzero(possible & hope)
            parts = [values[rows] for values in rest[guesses + self._observed :]]
            parts += [values[rows // moves] for values in totals]
            parts += [self.inputs[variable][rows % moves] for variable in machine.guessed.values()]
            order, starts = grouped(parts, len(rows)) if len(rows) else (rows, rows)
            observed = rest[guesses : guesses + self._observed]
            yield Step(read, np.flatnonzero(possible & goal), observed, possible, rows[order], starts)
            chosen = order[starts]
            if not (states := len(chosen)):
                return
            parts, split = [values[chosen] for values in parts], len(remembered) + len(totals)
            remembered, totals, promised = parts[: len(remembered)], parts[len(remembered) : split], parts[split:]


def serves_any_length(machine: CounterMachine) -> bool:
    """Whether its steps are the same at every length."""
    form, graph = machine.form, machine.graph
    for id in graph.cone(machine.given):
        node = graph[id]
        step = node.offset if isinstance(node, nodes.Shift) else getattr(node, "step", 0)
        step = node.mask.direction if isinstance(node, nodes.Head) else -1 if isinstance(node, nodes.Run) else step
        if form.is_total(id) or step * form.reading > 0 or (id == INDEX and form.reading < 0):
            return False
    return all(map(graph.is_truth, [*machine.totals, *machine.guessed]))


def _reduced(machine: CounterMachine, observed: Sequence[Id]) -> dict[Id, Id]:
    """What need be remembered of a counter that is only compared with constants, or only taken modulo some."""
    graph, terms, found = machine.graph, machine.terms, dict[Id, Id]()
    users: dict[Id, list[Id]] = {}
    for id in graph.cone([machine.form.accepts, *observed]):
        for operand in operands(graph[id]):
            users.setdefault(operand, []).append(id)
    for column in machine.remembered:
        if isinstance(counter := graph[column], nodes.Sum):
            forms = [column, *(id for id in users.get(column, ()) if graph.atoms(id) == [column])]
            uses = [graph[user] for id in forms for user in users.get(id, ()) if user not in forms]
            low, value = machine.form.extremes(counter.operand)[0], machine.term(column)
            moduli = {use.arguments[1] for use in uses if isinstance(use, nodes.Call)}
            if not uses or set(forms) & set(observed):
                continue
            if all(isinstance(use, nodes.Call) for use in uses):
                modulus = prod(int(graph.form(id)[1]) for id in moduli)
                found[column] = terms.call("%", value, terms.constant(mpq(modulus))) if modulus < MAX_ROWS else value
            elif low is not None and low >= 0 and all(isinstance(use, nodes.Positive) for use in uses):
                cap = max(abs(graph.form(id)[1]) for id in forms) + 1
                found[column] = terms.minimum(value, terms.constant(cap))
    return found
