"""A minimal DFA as a plain table, with the words that show what it does."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice, product

from uhatsmt.decide.strings.acceptors import Acceptor
from uhatsmt.synthesis.samples import Codes

_LISTED, _WALKS = 400, 800  # words
_LONGEST_WALK = 12
_PERIODS = 8


@dataclass(frozen=True)
class Table:
    """State 0 is the start. Whether it accepts says nothing, since no language has the empty word."""

    rows: Sequence[Sequence[int]]  # by state and letter
    accepting: Sequence[bool]

    @classmethod
    def of(cls, acceptor: Acceptor) -> "Table":
        return cls(acceptor.moves, acceptor.accepting)

    @property
    def letters(self) -> range:
        return range(len(self.rows[0]))

    def after(self, word: Codes, state: int = 0) -> int:
        for letter in word:
            state = self.rows[state][letter]
        return state

    def accepts(self, word: Codes) -> bool:
        return self.accepting[self.after(word)]

    def complement(self) -> "Table":
        return Table(self.rows, [not accepts for accepts in self.accepting])

    def reversal(self, most_states: int) -> "Table | None":
        """Of the words written backwards, unless that has more states."""
        steps = islice(Acceptor.of_rows(self.rows, self.accepting).reversal(), most_states + 1)
        return next((Table.of(acceptor) for acceptor in steps if acceptor), None)

    @cached_property
    def sinks(self) -> frozenset[int]:
        return frozenset(state for state, row in enumerate(self.rows) if set(row) == {state})

    @cached_property
    def live(self) -> list[int]:
        """The states from which some word is accepted."""
        return [state for state, accepts in enumerate(self.accepting) if accepts or state not in self.sinks]

    @cached_property
    def access(self) -> dict[int, Codes]:
        """A shortest word that leads to each state."""
        words: dict[int, Codes] = {0: ()}
        for state in (queue := [0]):
            for letter, target in enumerate(self.rows[state]):
                if target not in words:
                    words[target] = (*words[state], letter)
                    queue.append(target)
        return words

    def separator(self, first: int, second: int) -> Codes:
        """A shortest word that just one of two different states accepts."""
        words: dict[tuple[int, int], Codes] = {(first, second): ()}
        for pair in (queue := [(first, second)]):
            if self.accepting[pair[0]] != self.accepting[pair[1]]:
                return words[pair]
            for letter, targets in enumerate(zip(self.rows[pair[0]], self.rows[pair[1]], strict=True)):
                if targets not in words:
                    words[targets] = (*words[pair], letter)
                    queue.append(targets)
        raise ValueError("the automaton is not minimal")

    def telling_words(self) -> dict[Codes, bool]:
        """Short words, and walks that keep out of the sinks, with near misses. Random words would seldom get far."""
        draw, states = random.Random(0), range(len(self.rows))
        words = list(short_words(self.letters))
        pairs = [draw.sample(states, 2) for _ in range(40 if len(states) > 1 else 0)]
        endings = [(), *{self.separator(*pair) for pair in pairs}]
        for _ in range(_WALKS):
            word = self.access[state := draw.choice(states)] if draw.random() < 0.5 else ()
            state, weights = self.after(word), [draw.random() ** 2 + 0.01 for _ in self.letters]
            for _ in range(draw.randint(1, _LONGEST_WALK)):
                odds = [w / 50 if q in self.sinks else w for w, q in zip(weights, self.rows[state], strict=True)]
                (letter,) = draw.choices(self.letters, odds)
                word, state = (*word, letter), self.rows[state][letter]
            ends = [word + draw.choice(endings) for _ in range(4)]
            word = max(ends, key=self.accepts) if draw.random() < 0.5 else min(ends, key=self.accepts)
            words += [word, mutated(word, self.letters, draw)]
        return {word: self.accepts(word) for word in words}


def short_words(letters: range) -> Iterator[Codes]:
    every = chain.from_iterable(product(letters, repeat=length) for length in range(1, _LONGEST_WALK + 1))
    return islice(every, _LISTED)


def periodic_words(letters: range, longest: int) -> Iterator[Codes]:
    """The shortest words, repeated and cut at each length. They pass through more states than random words do."""
    for period in islice(short_words(letters), _PERIODS):
        yield from ((period * length)[:length] for length in range(1, longest + 1))


def random_words(letters: range, lengths: Sequence[int]) -> Iterator[Codes]:
    """Without end. Half are uniform, and the others favour some letters, or come in runs."""
    draw = random.Random(0)
    while True:
        length = draw.choice(lengths)
        yield tuple(draw.choices(letters, k=max(length, draw.choice(lengths))))
        word = draw.choices(letters, [draw.random() ** 2 + 0.01 for _ in letters], k=length)
        yield tuple(sorted(word) if draw.random() < 0.2 else word)


def mutated(word: Codes, letters: range, draw: random.Random) -> Codes:
    """With one letter changed, added or dropped."""
    place, (added, dropped) = draw.randrange(len(word)), draw.choice([(1, 1), (1, 0), (0, 1)])
    return word[:place] + (draw.choice(letters),) * added + word[place + dropped :] or word
