"""A DFA for a language that can only be run and compared, such as a program that counts.

This is Angluin's algorithm, with the treatment of counterexamples by Rivest and Schapire. A state is a word, and no two
get the same labels with all the suffixes found so far. So the DFA is minimal, and grows with each counterexample.
"""

from bisect import bisect_left
from collections.abc import Callable

from uhatsmt.errors import UndecidedError
from uhatsmt.synthesis.samples import Codes
from uhatsmt.synthesis.tables import Table

MAX_STATES = 128


class Learner:
    """`table` is its present guess. It raises `UndecidedError` past its limit."""

    def __init__(self, letters: range, accepts: Callable[[Codes], bool]) -> None:
        self.letters = letters
        self.accepts: Callable[[Codes], bool] = lambda word: bool(word) and accepts(word)
        self.states: list[Codes] = [()]
        self.suffixes: list[Codes] = [()]
        self.table = self._closed()

    def learn(self, word: Codes) -> None:
        """Refines the guess until it is right about this word."""
        label = self.accepts(word)

        def has_changed(cut: int) -> bool:
            return self.accepts(self.states[self.table.after(word[:cut])] + word[cut:]) != label

        while self.table.accepts(word) != label:
            # The label changes somewhere as ever more of the word gives way to its state. The rest is a new suffix.
            self.suffixes.append(word[bisect_left(range(len(word)), True, key=has_changed) :])
            self.table = self._closed()

    def _closed(self) -> Table:
        numbers, rows = {self._labels(state): number for number, state in enumerate(self.states)}, []
        for state in self.states:
            row = []
            for letter in self.letters:
                row.append(numbers.setdefault(self._labels(word := (*state, letter)), len(self.states)))
                if row[-1] == len(self.states):
                    self.states.append(word)
            if len(self.states) > MAX_STATES:
                raise UndecidedError(f"it has no DFA of up to {MAX_STATES} states")
            rows.append(row)
        return Table(rows, [self.accepts(state) for state in self.states])

    def _labels(self, word: Codes) -> tuple[bool, ...]:
        return tuple(self.accepts(word + suffix) for suffix in self.suffixes)
