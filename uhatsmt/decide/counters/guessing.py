"""Lemmas from examples: equations, congruences and bounds that hold on sampled states, wherever some guard does.

A solver then looks for a step that breaks the guess. Its result is one more example, and so on until the guess is
inductive. Each example loosens an equation or a bound for good, so this ends. It is Houdini, with a repair in place of
a removal.
"""

import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from enum import IntEnum

import numpy as np
from gmpy2 import is_prime, mpq

from uhatsmt.decide.counters.arrays import Array
from uhatsmt.decide.counters.machine import Machine
from uhatsmt.decide.counters.proof import Induction, Lemma
from uhatsmt.decide.counters.prospects import hopeful
from uhatsmt.decide.counters.regions import Region, Vocabulary
from uhatsmt.decide.counters.sweep import Sweep
from uhatsmt.errors import UndecidedError
from uhatsmt.exact.numbers import ONE
from uhatsmt.programs import nodes
from uhatsmt.programs.graph import FALSE, TRUE
from uhatsmt.programs.nodes import Id, operands
from uhatsmt.solvers.z3_solver import solve_script

_SAMPLED_LENGTHS = (3, 8, 21)
_SAMPLED_STATES = 60
_LARGEST_SAMPLE = 1 << 20  # so that sums of products fit in 64 bits
_MAX_GUARDS = 24
_MAX_REGIONS = 128
_MAX_FORMS = 12
_LARGEST_WEIGHT = 16
_MAX_PRIME = 32


class Detail(IntEnum):
    """A guess makes separate statements for these cases."""

    NO_FLAG = 0
    EACH_FLAG = 1
    ALL_FLAGS = 2  # each combination that is reached


class Guesser:
    def __init__(self, induction: Induction) -> None:
        self.induction, self.machine = induction, induction.machine
        self.words = _vocabulary(self.machine)
        self.samples = self._sample()
        self._guesses: dict[Detail, _Guess] = {}

    def _sample(self) -> Array:
        machine, rows = self.machine, [np.zeros((0, len(self.words.observed)), np.int64)]
        for length in _SAMPLED_LENGTHS:
            with suppress(UndecidedError):  # the solver's examples will do
                sweep = Sweep(machine.form, machine.symbols, length, self.words.observed, alone=False)
                for step in sweep.steps(_SAMPLED_STATES):
                    rows.append(np.stack(step.observed, axis=1)[step.kept[step.starts][: 8 * _SAMPLED_STATES]])
        found = np.concatenate(rows)
        return found[np.abs(found).max(axis=1, initial=0) < _LARGEST_SAMPLE]

    def _first_guess(self, detail: Detail) -> "_Guess":
        """A form that is constant until something goes wrong is often bounded afterwards, so it is given bounds too."""
        regions = _Guess(self.words, self.samples, min(detail, Detail.EACH_FLAG)).regions
        forms = {
            form for region in regions[1:] for form in region.own_forms() if max(map(abs, form)) <= _LARGEST_WEIGHT
        }
        new = sorted(forms.difference(self.words.bounded), key=lambda form: (sum(map(abs, form)), form))
        return _Guess(replace(self.words, bounded=[*self.words.bounded, *new[:_MAX_FORMS]]), self.samples, detail)

    def lemma(self, known: Sequence[Lemma], detail: Detail, seconds: float) -> Lemma | None:
        """The guess once it is inductive. None if the time runs out; the next call goes on from there."""
        deadline, observed = time.process_time() + seconds, self.words.observed
        if detail not in self._guesses:
            self._guesses[detail] = self._first_guess(detail)
        guess = self._guesses[detail]
        while (remaining := deadline - time.process_time()) > 0 and len(guess.regions) <= _MAX_REGIONS:
            lemma = Lemma(guess.column())
            queries = self.induction.failures(lemma, known, observed)
            solutions = (solve_script(query, seconds=remaining) for query in queries)
            if (failure := next((found for found in solutions if found.status != "unsat"), None)) is None:
                return lemma
            if failure.status == "unknown":
                break
            guess.add([int(failure.values.get(f"shown_{k}", 0)) for k in range(len(observed))])  # type: ignore[arg-type]
        return None


class _Guess:
    def __init__(self, words: Vocabulary, samples: Array, detail: Detail) -> None:
        self.words, self.samples, self.detail = words, samples, detail
        self.regions = [Region(words, {words.width: 1}, samples)]
        self.cubes: dict[tuple[int, ...], Region] = {}
        if detail is Detail.ALL_FLAGS:
            for flags in np.unique(samples[samples[:, words.width] == 1, : len(words.flags)], axis=0)[
                : _MAX_REGIONS + 1
            ]:
                self._add_cube(tuple(flags.tolist()))
            return
        guards = [{k: 1} for k in range(words.width + 1, len(words.observed))]
        if detail is Detail.EACH_FLAG:
            guards += [{k: value} for k in range(min(len(words.flags), _MAX_GUARDS)) for value in (0, 1)]
        for guard in guards:
            self._add_region(guard)

    def _add_region(self, guard: dict[int, int]) -> Region:
        self.regions.append(Region(self.words, self.regions[0].guard | guard, self.samples, self.regions[0]))
        return self.regions[-1]

    def _add_cube(self, flags: tuple[int, ...]) -> None:
        if flags not in self.cubes:
            self.cubes[flags] = self._add_region(dict(enumerate(flags)))

    def add(self, example: list[int]) -> None:
        if self.detail is Detail.ALL_FLAGS:
            self._add_cube(tuple(example[: len(self.words.flags)]))
        for region in self.regions:
            region.add(example)

    def column(self) -> Id:
        graph, parts = self.words.graph, [region.column() for region in self.regions]
        if self.detail is Detail.ALL_FLAGS:
            reached = graph.disjunction([region.condition() for region in self.cubes.values()])
            parts.append(graph.implication(self.regions[0].condition(), reached))
        return graph.conjunction(parts)


def _vocabulary(machine: Machine) -> Vocabulary:
    """The state, and the comparisons that the question makes of it."""
    form, graph = machine.form, machine.graph
    state = [id for id in dict.fromkeys(machine.state().values()) if id not in (TRUE, FALSE)]
    known, cone = set(state), graph.cone([form.accepts, *state], stop=form.opaque.__contains__)
    for id in cone:
        is_computed = isinstance(graph[id], nodes.Pointwise | nodes.Constant) and id not in machine.given
        if is_computed and id not in form.opaque and known.issuperset(operands(graph[id])):
            known.add(id)
    found = {id: graph[id] for id in cone if id in known}
    tests = {id: graph.form(node.operand) for id, node in found.items() if isinstance(node, nodes.Positive)}
    numbers = [id for id in state if not graph.is_truth(id)]
    differences = [terms for terms, _ in tests.values()] + list(_headroom(machine, numbers))
    linear = [
        terms for terms in [*([(id, ONE)] for id in numbers), *differences] if all(a in numbers for a, _ in terms)
    ]
    bounded = [tuple(int(dict(terms).get(id, 0)) for id in numbers) for terms in linear]
    constants = {0, 1, *(-int(constant) for _, constant in tests.values())}
    moduli = [int(graph.form(node.arguments[1])[1]) for node in found.values() if isinstance(node, nodes.Call)]
    moduli += [2] * any(isinstance(node, nodes.Run) for node in found.values())
    return Vocabulary(
        graph,
        flags=list(dict.fromkeys([*(id for id in state if graph.is_truth(id)), *tests])),
        numbers=numbers,
        hopes=list(dict.fromkeys(hopeful(form, kind, None) for kind in _kinds(machine))),
        bounded=list(dict.fromkeys(bounded)),
        thresholds=sorted({constant + side for constant in constants for side in (-1, 0, 1)}),
        primes=[p for p in range(2, _MAX_PRIME) if is_prime(p) and any(modulus % p == 0 for modulus in moduli)],
    )


def _headroom(machine: Machine, numbers: list[Id]) -> Iterator[tuple[tuple[Id, mpq], ...]]:
    """How far each counter is from the most and the least that it could have counted."""
    form = machine.form
    for id in numbers:
        if isinstance(counter := machine.graph[id], nodes.Sum) and id != form.read:
            yield from (((id, ONE), (form.read, -gain)) for gain in form.extremes(counter.operand) if gain)


def _kinds(machine: Machine) -> list[Id]:
    """Being a counterexample, and then a few ways to be one."""
    graph, accepts = machine.graph, machine.form.accepts
    if isinstance(top := graph[accepts], nodes.Not) and isinstance(inner := graph[top.operand], nodes.And):
        return [accepts, *map(graph.negation, inner.parts[:4])]
    return [accepts]
