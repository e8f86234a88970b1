"""A machine with counters as a transition system. Each register holds a column's value at the letter read last."""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from uhatsmt.decide.counters.machine import Machine
from uhatsmt.decide.counters.oriented import Oriented
from uhatsmt.decide.counters.rules import tests_letter
from uhatsmt.decide.counters.sweep import Sweep
from uhatsmt.errors import UndecidedError
from uhatsmt.invariants.arrays import Array
from uhatsmt.invariants.guessing import Hints
from uhatsmt.invariants.system import Register, System, blank, same
from uhatsmt.programs import nodes
from uhatsmt.programs.graph import TRUE
from uhatsmt.programs.nodes import Id, Variable, operands
from uhatsmt.rewriting.affine import LENGTH

_SAMPLED_LENGTHS = (3, 8, 21)
_SAMPLED_STATES = 60
_MAX_KINDS = 4


class Counters:
    """`held` leads from columns to registers, and `columns` back. `system` and `hints` are what a search needs."""

    def __init__(self, form: Oriented, symbols: int) -> None:
        self.form, self.graph = form, form.graph
        self.machine = machine = Machine(form, symbols)
        self.terms = machine.terms
        self._goal = self.graph.conjunction([machine.closing(), form.accepts])
        self._bounds = list(self._about_totals())
        self.held = machine.remembered | machine.totals
        read = self.graph.cone([self._goal, *self._bounds], stop=self._needs_register)
        for column in (TRUE, self._goal, *map(machine.promise, machine.guessed), *filter(self._needs_register, read)):
            if column not in self.held:
                sort = "Bool" if self.graph.is_truth(column) else "Int"
                self.held[column] = self.terms.add(Variable(f"held{column}", sort))
        self.columns = {id: column for table in (machine.remembered, self.held) for column, id in table.items()}
        self._started = self.held[TRUE]
        self._images, self._computed = self._over_the_state()
        self.system = self._system()
        self.hints = self._hints()

    def _needs_register(self, id: Id) -> bool:
        node = self.graph[id]
        is_computed = isinstance(node, nodes.Pointwise | nodes.Constant | nodes.Truth)
        return not is_computed or id in self.machine.given or tests_letter(self.graph, id)

    def _over_the_state(self) -> tuple[dict[Id, Id], dict[Id, Id]]:
        """The columns that the registers determine, and how those that have operands are computed from them."""
        graph, computed = self.graph, dict[Id, Id]()
        images = {column: register for column, register in self.held.items() if column != TRUE}
        for id in graph.cone([self._goal, *self._bounds, *self.held], stop=self.form.opaque.__contains__):
            if not self._needs_register(id) and all(operand in images for operand in operands(graph[id])):
                computed[id] = self.terms.rebuild(graph[id], [images[operand] for operand in operands(graph[id])])
                images.setdefault(id, computed[id])
        return images, computed

    def _held(self, column: Id) -> Id:
        if column in self._computed:
            return self._computed[column]
        return self.terms.copy(self.graph, [column], self._images)[0]

    def _system(self) -> System:
        machine, terms = self.machine, self.terms
        registers = tuple(Register(register, machine.term(column)) for register, column in self.columns.items())
        inputs = (machine.symbol, *machine.propositions.values(), *machine.given.values(), *machine.guessed.values())
        empty = [register for register in self.columns if register not in machine.totals.values()]
        initial = terms.conjunction([same(terms, register, blank(terms, register)) for register in empty])
        kept = [same(terms, self.held[machine.promise(column)], machine.term(column)) for column in machine.guessed]
        alike = [same(terms, self.held[id], value) for id, value in self._computed.items() if id in self.held]
        known = [*alike, *map(self._held, self._bounds)]
        allowed = [machine.domain(), *map(machine.term, self._bounds)]
        allowed.append(terms.implication(self._started, terms.conjunction([*kept, *known])))
        final = self.held[self._goal]  # Spacer does better with a flag than with the formula
        guesswork = ("it multiplies counts, or tests the position in a way that has no period",) * bool(machine.given)
        return System(terms, registers, inputs, initial, terms.conjunction(allowed), final, guesswork)

    def _about_totals(self) -> Iterator[Id]:
        """What is still to be counted is bounded by the letters that remain. No induction forwards can show that."""
        form, graph, totals = self.form, self.graph, self.machine.totals
        remaining = graph.difference(LENGTH, form.read)
        if LENGTH in totals:
            yield graph.at_least(LENGTH, form.read)
        for total in totals:
            if total != LENGTH and isinstance(counter := graph[form.running(total)], nodes.Sum):
                rest = graph.difference(total, form.running(total))
                for gain, side in zip(form.extremes(counter.operand), (1, -1), strict=True):
                    if gain == 0 or (gain is not None and LENGTH in totals):
                        yield graph.at_least(*(rest, graph.scaled(remaining, gain))[::side])

    def _hints(self) -> Hints:
        graph, terms = self.graph, self.terms
        registers = [register for register in self.columns if register not in (self._started, self.system.final)]
        found = {id: graph[id] for id in self._images}
        tests = [value for id, value in self._computed.items() if isinstance(graph[id], nodes.Positive)]
        calls = [node for id in self._computed if isinstance(node := graph[id], nodes.Call)]
        return Hints(
            self._started,
            goals=list(map(self._held, self._kinds())),
            flags=[*filter(terms.is_truth, registers), *tests],
            numbers=[register for register in registers if not terms.is_truth(register)],
            forms=list(self._headroom()),
            moduli=[int(graph.form(call.arguments[1])[1]) for call in calls]
            + [2] * any(isinstance(node, nodes.Run) for node in found.values()),
            sample=self._sample,
        )

    def _kinds(self) -> list[Id]:
        """Being a counterexample, and then a few ways to be one."""
        graph, accepts = self.graph, self.form.accepts
        if isinstance(top := graph[accepts], nodes.Not) and isinstance(inner := graph[top.operand], nodes.And):
            return [accepts, *map(graph.negation, inner.parts[:_MAX_KINDS])]
        return [accepts]

    def _headroom(self) -> Iterator[Id]:
        """How far each counter is from the most and the least that it could have counted."""
        form, held = self.form, self.held
        for column, register in held.items() if form.read in held else ():
            if isinstance(counter := self.graph[column], nodes.Sum) and column != form.read:
                for gain in filter(None, form.extremes(counter.operand)):
                    yield self.terms.difference(register, self.terms.scaled(held[form.read], gain))

    def _sample(self) -> dict[Id, Array]:
        columns, rows = list(self.columns.values()), [np.zeros((0, len(self.columns)), np.int64)]
        for length in _SAMPLED_LENGTHS:
            with suppress(UndecidedError):  # the solver's examples will do
                sweep = Sweep(self.form, self.machine.symbols, length, columns, alone=False)
                for step in sweep.steps(_SAMPLED_STATES):
                    rows.append(np.stack(step.observed, axis=1)[step.kept[step.starts][: 8 * _SAMPLED_STATES]])
        return {
            register: values.astype(bool) if self.terms.is_truth(register) else values
            for register, values in zip(self.columns, np.concatenate(rows).T, strict=True)
        }
