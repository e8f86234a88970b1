"""Complete deterministic automata whose moves are decision diagrams over the bits of a letter's number.

A symbol's number is its place in the alphabet, and greater numbers mean the last symbol. A set of propositions has bit
b set if proposition b holds. A state with two successors then costs as little over 30 propositions as over one.
"""

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import repeat
from typing import Generic, NamedTuple, TypeAlias, TypeVar

from uhatsmt.errors import UndecidedError

S = TypeVar("S", bound=Hashable)
Move: TypeAlias = int  # a state, or the complement of the index of a test

MAX_PROPOSITIONS = 256
MAX_STATES = 1 << 20
MAX_TESTS = 1 << 23


class Letters(NamedTuple):
    bits: tuple[int, ...]  # in the order in which they are tested
    number: int  # of letters

    @classmethod
    def of_symbols(cls, count: int) -> "Letters":
        return cls(tuple(reversed(range((count - 1).bit_length()))), count)


class Tests(list[tuple[int, Move, Move]]):
    """Each has the place of a bit among `Letters.bits`, and the moves for when that is clear and set."""

    def __init__(self) -> None:
        self._known: dict[tuple[int, Move, Move], Move] = {}

    def test(self, level: int, low: Move, high: Move) -> Move:
        if low == high:
            return low
        if (move := self._known.setdefault(test := (level, low, high), ~len(self))) == ~len(self):
            self.append(test)
            if len(self) > MAX_TESTS:
                raise UndecidedError(f"the automaton is too large: its guards passed {MAX_TESTS} tests on the way")
        return move

    def copier(self, source: "Tests", state: Callable[[int], int]) -> Callable[[Move], Move]:
        """Copies moves of the source to here, with each state replaced."""

        @cache
        def copy(move: Move) -> Move:
            if move >= 0:
                return state(move)
            level, low, high = source[~move]
            return self.test(level, copy(low), copy(high))

        return copy

    def zipper(self, sources: Sequence["Tests"], state: Callable[[tuple[int, ...]], int]) -> Callable[..., Move]:
        """Makes one move of a move from each source."""

        @cache
        def zipped(*moves: Move) -> Move:
            if min(moves) >= 0:
                return state(moves)
            tests = [source[~move] if move < 0 else None for source, move in zip(sources, moves, strict=True)]
            level = min(test[0] for test in tests if test)
            sides = [test[1:] if test and test[0] == level else (m, m) for test, m in zip(tests, moves, strict=True)]
            return self.test(level, *(zipped(*side) for side in zip(*sides, strict=True)))

        @cache
        def paired(left: Move, right: Move) -> Move:
            """The same for two, in a third of the time."""
            if left >= 0 and right >= 0:
                return state((left, right))
            level, low, high = sources[0][~left] if left < 0 else (MAX_PROPOSITIONS, left, left)
            other, other_low, other_high = sources[1][~right] if right < 0 else (MAX_PROPOSITIONS, right, right)
            if level < other:
                other_low = other_high = right
            elif other < level:
                level, low, high = other, left, left
            return self.test(level, paired(low, other_low), paired(high, other_high))

        return paired if len(sources) == 2 else zipped

    def target_lister(self, letters: Letters) -> Callable[[Move], dict[int, int]]:
        """Gives the states to which a move leads, each with the least letter that does."""

        @cache
        def targets(move: Move) -> dict[int, int]:
            if move >= 0:
                return {move: 0}
            level, low, high = self[~move]
            found, bit = dict(targets(low)), 1 << letters.bits[level]
            for state, letter in targets(high).items():
                found[state] = min(letter | bit, found.get(state, letter | bit))
            return found

        return targets

    def new_targets(self, move: Move, seen: set[Move], letters: Letters) -> list[int]:
        """The states that the move leads to and no move in `seen` does, by their least letters. It adds to `seen`."""
        if move in seen:
            return []
        seen.add(move)
        fresh = [move]
        for part in fresh:
            for side in self[~part][1:] if part < 0 else ():
                if side not in seen:
                    seen.add(side)
                    fresh.append(side)
        least = dict.fromkeys(fresh, letters.number << 1) | {move: 0}
        for part in sorted(fresh):  # a test comes before its sides
            if part < 0:
                level, low, high = self[~part]
                for side, letter in (low, least[part]), (high, least[part] | 1 << letters.bits[level]):
                    if letter < least.get(side, 0):
                        least[side] = letter
        return sorted([part for part in fresh if part >= 0], key=least.__getitem__)

    def target(self, move: Move, letter: int, letters: Letters) -> int:
        while move < 0:
            level, low, high = self[~move]
            move = high if letter >> letters.bits[level] & 1 else low
        return move

    def row(self, move: Move, letters: Letters) -> list[int]:
        """The state for each letter."""
        return [self.target(move, letter, letters) for letter in range(letters.number)]


class Numbering(Generic[S]):
    """Numbers for states, in the order in which they are met. It may grow while it is iterated."""

    def __init__(self, *first: S) -> None:
        self.states = list(first)
        self._numbers = {state: number for number, state in enumerate(first)}

    def __call__(self, state: S) -> int:
        if (number := self._numbers.setdefault(state, len(self.states))) == len(self.states):
            self.states.append(state)
            if number >= MAX_STATES:
                raise UndecidedError(f"the automaton is too large: it passed {MAX_STATES} states on the way")
        return number

    def __iter__(self) -> Iterator[S]:
        return iter(self.states)


@dataclass(frozen=True)
class Acceptor:
    """State 0 is the start."""

    letters: Letters
    tests: Tests
    roots: Sequence[Move]  # by state
    accepting: Sequence[bool]

    @classmethod
    def of_rows(cls, rows: Sequence[Sequence[int]], accepting: Sequence[bool]) -> "Acceptor":
        letters, tests, roots = Letters.of_symbols(len(rows[0])), Tests(), []
        for row in rows:
            moves = [*row, *[row[-1]] * ((1 << len(letters.bits)) - len(row))]
            for level in reversed(range(len(letters.bits))):
                moves = [tests.test(level, low, high) for low, high in zip(moves[::2], moves[1::2], strict=True)]
            roots.append(moves[0])
        return cls(letters, tests, roots, accepting)

    @cached_property
    def moves(self) -> list[list[int]]:
        """By state and letter."""
        return [self.tests.row(root, self.letters) for root in self.roots]

    def accepts(self, letters: Sequence[int]) -> bool:
        state = 0
        for letter in letters:
            state = self.tests.target(self.roots[state], letter, self.letters)
        return self.accepting[state]

    def from_state(self, start: int) -> "Acceptor":
        """What can be reached from there, numbered breadth first, lesser letters first."""
        seen, number, tests = set[Move](), Numbering(start), Tests()
        for state in number:
            for target in self.tests.new_targets(self.roots[state], seen, self.letters):
                number(target)
        copy = tests.copier(self.tests, number)
        return Acceptor(self.letters, tests, [copy(self.roots[q]) for q in number], [self.accepting[q] for q in number])

    def reversal(self) -> Iterator["Acceptor | None"]:
        """Of the words written backwards, after a None for each state. It is minimal, if this has no useless state."""
        joint, tests = Tests(), Tests()
        effects = Numbering[tuple[int, ...]]()  # of a letter: where it takes each state
        by_effect = joint.zipper([self.tests] * len(self.roots), effects)(*self.roots)
        number, roots = Numbering(bytes(self.accepting)), []
        for state in number:
            after = [number(bytes(map(state.__getitem__, effect))) for effect in effects]
            roots.append(tests.copier(joint, after.__getitem__)(by_effect))
            yield None
        yield Acceptor(self.letters, tests, roots, [bool(state[0]) for state in number])


def product_of(
    acceptors: Sequence[Acceptor],
    accepts: Callable[[tuple[bool, ...]], bool],
    number: Numbering[tuple[int, ...]] | None = None,
) -> Iterator[Acceptor | None]:
    """The automata side by side, after a None for each unit of work. `accepts` is given their answers.

    `number` gets the tuple of states that each new one stands for. The start is a state apart, with the empty tuple,
    because the empty word is in no language.
    """
    number, tests, roots = number or Numbering(()), Tests(), []
    zipped, start = tests.zipper([acceptor.tests for acceptor in acceptors], number), (0,) * len(acceptors)
    for states in number:
        before = len(tests)
        roots.append(zipped(*[a.roots[q] for a, q in zip(acceptors, states or start, strict=True)]))
        yield from repeat(None, 1 + len(tests) - before)
    answers = (tuple([a.accepting[q] for a, q in zip(acceptors, states, strict=True)]) for states in number.states[1:])
    yield Acceptor(acceptors[0].letters, tests, roots, [False, *map(accepts, answers)])
