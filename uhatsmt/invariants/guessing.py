"""Lemmas from examples: equations, congruences and bounds that hold on sampled states, wherever some guard does.

A solver then looks for a step that breaks the guess. Its result is one more example, and so on until the guess is
inductive. Each example loosens an equation or a bound for good, so this ends. It is Houdini, with a repair in place of
a removal.
"""

import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from gmpy2 import is_prime, mpq

from uhatsmt.invariants.arrays import Array, Evaluator
from uhatsmt.invariants.invariant import Steps
from uhatsmt.invariants.regions import Region, Vocabulary
from uhatsmt.invariants.system import Enclosure, System, may_hold
from uhatsmt.programs.graph import FALSE, TRUE
from uhatsmt.programs.nodes import And, Id, Not, Positive

_LARGEST_SAMPLE = 1 << 20  # so that sums of products fit in 64 bits
_MAX_GUARDS = 24
_MAX_REGIONS = 128
_MAX_FORMS = 12
_LARGEST_WEIGHT = 16
_MAX_PRIME = 32
_HOPE_SECONDS = 1.0
_TYPES = {"Bool": np.bool_, "Int": np.int64, "Real": np.float64}


class Hints(NamedTuple):
    """What the builder of a system knows about it. The formulas are about its state."""

    started: Id  # a letter has been read
    goals: Sequence[Id]  # the state of a counterexample, and then a few kinds of it
    flags: Sequence[Id]  # registers, and the comparisons that the question makes of them
    numbers: Sequence[Id]  # registers with integers
    forms: Sequence[Id]  # other combinations of the numbers that may be bounded
    moduli: Sequence[int]
    sample: Callable[[], Mapping[Id, Array]]  # the values of each register, in some states that are reached


class Detail(IntEnum):
    """A guess makes separate statements for these cases."""

    NO_FLAG = 0
    EACH_FLAG = 1
    ALL_FLAGS = 2  # each combination that is reached


class Guesser:
    def __init__(self, steps: Steps, hints: Hints) -> None:
        self.steps, self.system = steps, steps.system
        self.words = _vocabulary(self.system, hints, _hopes(steps, hints))
        self._evaluate = Evaluator(self.system.graph, self.words.observed)
        rows = np.unique(self._observed(hints.sample()), axis=0)
        self.samples = rows[np.abs(rows).max(axis=1, initial=0) < _LARGEST_SAMPLE]
        self._guesses: dict[Detail, _Guess] = {}

    def _observed(self, states: Mapping[Id, Array]) -> Array:
        shape = next(iter(states.values())).shape
        return np.stack(self._evaluate(states, shape), axis=1).astype(np.int64)

    def _first_guess(self, detail: Detail) -> "_Guess":
        """A form that is constant until something goes wrong is often bounded afterwards, so it is given bounds too."""
        regions = (guess := _Guess(self.words, self.samples, min(detail, Detail.EACH_FLAG))).regions
        forms = {
            form for region in regions[1:] for form in region.own_forms() if max(map(abs, form)) <= _LARGEST_WEIGHT
        }
        new = sorted(forms.difference(self.words.bounded), key=lambda form: (sum(map(abs, form)), form))
        if not new and guess.detail is detail:
            return guess
        return _Guess(replace(self.words, bounded=[*self.words.bounded, *new[:_MAX_FORMS]]), self.samples, detail)

    def lemma(self, detail: Detail, seconds: float) -> str | None:
        """The guess once it is inductive. None if the time runs out; the next call goes on from there."""
        deadline = time.process_time() + seconds
        if detail not in self._guesses:
            self._guesses[detail] = self._first_guess(detail)
        guess, tried = self._guesses[detail], None
        while (remaining := deadline - time.process_time()) > 0 and len(guess.regions) <= _MAX_REGIONS:
            if (column := guess.column()) == tried:  # the example was rounded, and so taught nothing
                break
            tried, lemma = column, self.system.term(column)
            try:
                if (state := self.steps.breaking(lemma, lemma, remaining)) is None:
                    return lemma
                guess.add(self._observed(_as_arrays(self.system, state))[0].tolist())
            except (TimeoutError, OverflowError):
                break
        return None


def _as_arrays(system: System, state: Sequence[mpq]) -> dict[Id, Array]:
    return {
        register.variable: np.array([float(value) if variable.sort == "Real" else int(value)], _TYPES[variable.sort])
        for register, variable, value in zip(system.registers, system.state, state, strict=True)
    }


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


def _hopes(steps: Steps, hints: Hints) -> list[Id]:
    """For each goal, a guard that fails for good once the goal is out of reach. Counters are simpler until then."""
    graph = steps.system.graph
    cone = graph.cone(hints.goals, stop=lambda id: not isinstance(graph[id], And | Not))
    leaves = [id for id in cone if not isinstance(graph[id], And | Not)]
    lasting = _lasting(steps, hints.started, [*leaves, *map(graph.negation, leaves)])

    def leaf(id: Id) -> Enclosure:
        return id if id in lasting else FALSE, id if graph.negation(id) in lasting else TRUE

    hopes = [may_hold(graph, goal, leaf, (And, Not)) for goal in hints.goals]
    return list(dict.fromkeys(graph.conjunction([hints.started, hope]) for hope in hopes))


def _lasting(steps: Steps, started: Id, literals: Sequence[Id]) -> set[Id]:
    """Those that stay true once they are."""
    system, lasting = steps.system, set[Id]()
    for literal in literals:
        premise = system.term(system.graph.conjunction([started, literal]))
        with suppress(TimeoutError):
            if steps.breaking(premise, system.term(literal), _HOPE_SECONDS) is None:
                lasting.add(literal)
    return lasting


def _vocabulary(system: System, hints: Hints, hopes: list[Id]) -> Vocabulary:
    graph, numbers = system.graph, list(hints.numbers)
    compared = [node.operand for flag in hints.flags if isinstance(node := graph[flag], Positive)]
    forms = [graph.form(id) for id in (*numbers, *compared, *hints.forms) if set(graph.atoms(id)) <= set(numbers)]
    constants = {0, 1, *(-int(graph.form(id)[1]) for id in compared)}
    return Vocabulary(
        graph,
        flags=list(hints.flags),
        numbers=numbers,
        hopes=hopes,
        bounded=list(dict.fromkeys(tuple(int(dict(terms).get(id, 0)) for id in numbers) for terms, _ in forms)),
        thresholds=sorted({constant + side for constant in constants for side in (-1, 0, 1)}),
        primes=[p for p in range(2, _MAX_PRIME) if is_prime(p) and any(each % p == 0 for each in hints.moduli)],
    )
