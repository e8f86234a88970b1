"""Deterministic automata for the words of one length, with their own states at each position.

They hold the languages of a question that do not split cubes, and unions of cubes that overlap. The words of many cubes
are counted at once, by going back from the last position.
"""

from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from uhatsmt.decide.rows import distinct_rows, renumbered
from uhatsmt.decide.tokens.balls import Array
from uhatsmt.decide.tokens.cubes import Space, chunks
from uhatsmt.errors import UndecidedError

_EXACT, _DIGIT = 2**53, 2**30  # counts that doubles cannot hold are kept as digits to this base
_CELLS_AT_ONCE = 1 << 17
_WIDE, _MANY = 64, 32  # an automaton with over _WIDE states is narrowed for any _MANY cubes that are alike
_DENSE = 32  # a product with a matrix beats looking up each letter, up to this many states for each letter


class TooLargeError(UndecidedError):
    pass


class LayeredDfa:
    def __init__(self, space: Space, steps: Sequence[Array], answers: Sequence[tuple[Any, ...]]) -> None:
        """`steps[position][state, letter]` is the next state. The first position has the one state 0.

        `answers` has a tuple for each last state, with one entry for each of the automata that run side by side in it.
        """
        self.space, self.steps, self.answers = space, steps, answers
        self._widest = max(max(map(len, steps)), int(steps[-1].max()) + 1, 2)
        self._matrix = lru_cache(max(1, (1 << 24) // self._widest**2))(self._transitions)
        self._narrowed = lru_cache(1 << 8)(self._narrow)

    @classmethod
    def minimal(
        cls, space: Space, steps: Sequence[Array], numbers: Array, values: Sequence[Any] = (False, True)
    ) -> "LayeredDfa":
        """States that lead to the same answers become one. `numbers` has each last state's index in `values`."""
        last, later = np.unique(numbers, return_inverse=True)
        merged = []
        for step in reversed(steps):
            moves = later[step]
            places, later = distinct_rows(moves)
            merged.append(moves[places])
        return cls(space, merged[::-1], [(values[number],) for number in last.tolist()])

    def beside(self, other: "LayeredDfa") -> "LayeredDfa":
        pairs, steps = np.zeros((1, 2), int), []
        for ours, theirs in zip(self.steps, other.steps, strict=True):
            targets = np.column_stack([ours[pairs[:, 0]].ravel(), theirs[pairs[:, 1]].ravel()])
            places, index = distinct_rows(targets)
            steps.append(index.reshape(len(pairs), -1))
            pairs = targets[places]
        return LayeredDfa(self.space, steps, [self.answers[p] + other.answers[q] for p, q in pairs.tolist()])

    @cached_property
    def accepting(self) -> Array:
        """For each last state, whether all its answers are true."""
        return np.array(list(map(all, self.answers)))

    def count(self, cubes: Array, ends: Array) -> int:
        """The words of the cubes that end in one of their own cube's `ends`, a truth value for each last state."""
        if self._widest <= _WIDE:
            return self._count(cubes, ends)
        # Cubes that agree in their ends and their last letters often need few of the states.
        kinds = distinct_rows(np.column_stack([renumbered(cubes[:, -1])[1], np.packbits(ends, axis=1)]))[1]
        sizes, found = np.bincount(kinds), 0
        for kind in (sizes >= _MANY).nonzero()[0]:
            rows = (kinds == kind).nonzero()[0]
            dfa = self._narrowed(ends[rows[0]].tobytes(), int(cubes[rows[0], -1]))
            found += dfa._count(cubes[rows], np.broadcast_to(dfa.accepting, (len(rows), len(dfa.answers))))
        rare = sizes[kinds] < _MANY
        return found + self._count(cubes[rare], ends[rare])

    def _narrow(self, ends: bytes, mask: int) -> "LayeredDfa":
        """It accepts the words that lead to one of these ends, and whose last letter is in the mask."""
        allowed = self.space.letters(np.array(mask, self.space.bits.dtype))
        last_step = (np.frombuffer(ends, bool)[self.steps[-1]] & allowed).astype(int)
        return LayeredDfa.minimal(self.space, [*self.steps[:-1], last_step], np.arange(2))

    def _count(self, cubes: Array, ends: Array) -> int:
        total = self.space.symbols**self.space.length
        digits = 1 if total < _EXACT else total.bit_length() // 30 + 1
        found = 0
        for part in chunks(len(cubes), _CELLS_AT_ONCE // (digits * self._widest)):
            counts = np.zeros((len(cubes[part]), digits, ends.shape[1]))
            counts[:, 0] = ends[part]
            for position in reversed(range(self.space.length)):
                counts = self._back(position, cubes[part, position], counts)
                if digits > 1:
                    carry = np.floor(counts[:, :-1] / _DIGIT)
                    counts[:, :-1] -= carry * _DIGIT
                    counts[:, 1:] += carry
            found += sum(int(digit) * _DIGIT**k for k, digit in enumerate(counts.sum((0, 2))))
        return found

    def reaches(self, cubes: Array, ends: Array) -> Array:
        """For each cube, whether it has such a word. One row of `ends` may serve for all."""
        found, ends = np.zeros(len(cubes), bool), np.broadcast_to(ends, (len(cubes), ends.shape[-1]))
        for part in chunks(len(cubes), _CELLS_AT_ONCE // self._widest):
            ways = ends[part, None].astype(float)
            for position in reversed(range(self.space.length)):
                ways = np.minimum(self._back(position, cubes[part, position], ways), 1)
            found[part] = ways[:, 0, 0] > 0
        return found

    def first_word(self, cube: Array, ends: Array) -> list[int]:
        """The least such word of a cube that has one."""
        letters, live = self.space.letters(cube), [ends]
        for step, allowed in zip(self.steps[:0:-1], letters[:0:-1], strict=True):
            live.append((live[-1][step] & allowed).any(1))
        word, state = [], 0
        for step, allowed, ahead in zip(self.steps, letters, reversed(live), strict=True):
            word.append(int((ahead[step[state]] & allowed).argmax()))
            state = step[state, word[-1]]
        return word

    def _back(self, position: int, masks: Array, after: Array) -> Array:
        """For each cube, from the counts of its endings at the states after this position to those before it."""
        step = self.steps[position]
        before, (distinct, index) = np.empty((*after.shape[:2], len(step))), renumbered(masks)
        order, sizes = np.argsort(index.astype(np.min_scalar_type(len(distinct))), kind="stable"), np.bincount(index)
        for mask, rows in zip(distinct.tolist(), np.split(order, sizes.cumsum()[:-1]), strict=True):
            given = after.take(rows, 0)
            if after.shape[2] <= _DENSE * mask.bit_count():
                product = given.reshape(-1, after.shape[2]) @ self._matrix(position, mask, after.shape[2])
                before[rows] = product.reshape(len(rows), -1, len(step))
            else:
                before[rows] = sum(given[..., targets] for targets in self._targets(position, mask).T)
        return before

    def _targets(self, position: int, mask: int) -> Array:
        return self.steps[position][:, self.space.letters(np.array(mask, self.space.bits.dtype))]

    def _transitions(self, position: int, mask: int, later: int) -> Array:
        """How many of these letters lead to each later state from each state."""
        targets = self._targets(position, mask)
        pairs = targets * len(targets) + np.arange(len(targets))[:, None]
        return np.bincount(pairs.ravel(), minlength=later * len(targets)).reshape(later, -1).astype(float)


def union_of(space: Space, cubes: Array, most_states: int) -> LayeredDfa:
    """It accepts the words of cubes that may overlap. A state is the set of their endings that are still possible."""
    whole, endings = _endings(cubes)
    is_free = [np.ones(1, bool)]  # whether an ending allows every letter; it then stands for all the others
    for masks, rests in reversed(endings):
        is_free.append((masks == space.any_letter) & is_free[-1][rests])
    states, steps, count = [whole], [], 0
    for (masks, rests), free in zip(endings, is_free[-2::-1], strict=True):
        numbers: dict[bytes, int] = {}
        allows, moves = space.letters(masks).T, []
        for state in states:
            targets = [np.unique(rests[state[allowed[state]]]) for allowed in allows]
            targets = [target[free[target]] if free[target].any() else target for target in targets]
            moves.append([numbers.setdefault(target.tobytes(), len(numbers)) for target in targets])
            if count + len(numbers) > most_states:
                cause = f"it passed {most_states} states at length {space.length}"
                raise TooLargeError(f"the automaton is too large: {cause}")
        steps.append(np.array(moves))
        states, count = [np.frombuffer(target, rests.dtype) for target in numbers], count + len(numbers)
    return LayeredDfa.minimal(space, steps, np.array([bool(len(state)) for state in states]))


def _endings(cubes: Array) -> tuple[Array, list[tuple[Array, Array]]]:
    """Numbers the whole cubes, and their distinct endings at each position: a mask and an ending of the next one."""
    numbers, layers = np.zeros(len(cubes), np.intp), []
    for masks in cubes.T[::-1]:
        places, index = distinct_rows(np.column_stack([renumbered(masks)[1], numbers]))
        layers.append((masks[places], numbers[places]))
        numbers = index
    return np.unique(numbers), layers[::-1]
