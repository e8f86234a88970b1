"""Whether a regular language is star-free, by its monoid: the maps from states to states that words make.

By Schützenberger's theorem, it is star-free just when no word takes states of its minimal DFA round a cycle of two or
more. Periodic positions, such as `i % 2`, let a formula count the letters too. They suffice just when there is no such
word among those whose lengths are multiples of some number (Barrington, Compton, Straubing and Thérien).
"""

from dataclasses import dataclass

import numpy as np

from uhatsmt.errors import UndecidedError
from uhatsmt.synthesis.samples import Codes, Indices
from uhatsmt.synthesis.tables import Table

MAX_MAPS, MAX_CELLS = 200_000, 1 << 26


@dataclass(frozen=True)
class Cycle:
    """For k > 0, the word u v^k w is accepted just when k leaves one of the `residues` modulo `period`."""

    u: Codes
    v: Codes
    w: Codes
    period: int
    residues: tuple[int, ...]


class Monoid:
    """It is explored only as far as a question needs. Element 0 is the empty word, apart from any that acts like it."""

    def __init__(self, table: Table) -> None:
        self.table = table
        columns = list(zip(*table.rows, strict=True))
        self._letters = [(columns.index(column), np.array(column, np.int32)) for column in dict.fromkeys(columns)]
        self._maps = [np.arange(len(table.rows), dtype=np.int32)]
        self._words: list[Codes] = [()]
        self._numbers: dict[bytes, int] = {}
        self._successors: list[list[int]] = []

    def cycle(self) -> Cycle | None:
        """One with a shortest v, or None if the language is star-free."""
        element = 1
        while element < len(self._maps) or self._explore():
            if element == len(self._maps):
                continue
            if len(states := self._cycling(element)):
                return self._cycle_of(
                    self._words[element], min(states.tolist(), key=lambda q: len(self.table.access[q]))
                )
            element += 1
        return None

    def modulus(self) -> int | None:
        """A period of positions that suffices, or None if none does."""
        while self._explore():
            pass
        successors, seen = np.array(self._successors), dict[bytes, int]()
        layers = [np.array([0])]  # the elements that the words of each length make
        while (first := seen.setdefault(layers[-1].tobytes(), len(layers) - 1)) == len(layers) - 1:
            layers.append(np.unique(successors[layers[-1]]))
        period = len(layers) - 1 - first
        stable = layers[first + -first % period]
        return None if any(len(self._cycling(element)) for element in stable) else period

    def _explore(self) -> bool:
        """Finds the successors of one more element, if there is one."""
        if (element := len(self._successors)) == len(self._maps):
            return False
        row = []
        for letter, moves in self._letters:
            image = moves[self._maps[element]]
            row.append(self._numbers.setdefault(image.tobytes(), len(self._maps)))
            if row[-1] == len(self._maps):
                self._maps.append(image)
                self._words.append((*self._words[element], letter))
        if len(self._maps) > (limit := min(MAX_MAPS, MAX_CELLS // len(self.table.rows))):
            raise UndecidedError(f"the monoid of its DFA passed the limit of {limit} elements")
        self._successors.append(row)
        return True

    def _cycling(self, element: int) -> Indices:
        """The states that it takes round a cycle of two or more, perhaps with repeats."""
        power = step = self._maps[element]
        for _ in range(len(step).bit_length()):
            power = power[power]
        return np.asarray(power[step[power] != power], np.intp)

    def _cycle_of(self, v: Codes, state: int) -> Cycle:
        table, states = self.table, [state]
        while (following := table.after(v, states[-1])) != state:
            states.append(following)
        w = table.separator(state, states[1])
        residues = tuple(k for k, each in enumerate(states) if table.accepting[table.after(w, each)])
        return Cycle(table.access[state], v, w, len(states), residues)
