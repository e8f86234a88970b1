"""Runs a machine on random words, so that an engine can guess what is always true of it.

The words lie end to end in the bits of one integer for each signal. A delay is then a shift and a `since` an addition,
so a word of 100,000 letters costs hardly more than a short one.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from random import Random

from gmpy2 import mpz, xmpz

from uhatsmt.decide.strings.events import Trace
from uhatsmt.decide.strings.machine import TRUE, BitMachine, Input, Literal

_MAX_BITS = 1 << 30  # in all the columns of one batch
_FEEDBACK_STEPS = 32  # a cycle of registers takes a pass for each step


@dataclass(frozen=True)
class Batch:
    length: int  # of each word
    columns: list[mpz]  # by literal
    symbols: list[int]
    alive: mpz  # the positions with no bad or stopping step before them in their word

    def has(self, literals: Iterable[Literal]) -> bool:
        """Whether these hold together in some step."""
        steps = self.alive
        for literal in literals:
            steps &= self.columns[literal]
        return bool(steps)

    def trace(self, machine: BitMachine) -> Trace | None:
        """The shortest in the batch."""
        if not (bad := self.columns[machine.bad] & self.alive):
            return None
        end = min(xmpz(bad).iter_set(), key=lambda position: position % self.length)
        free = list(enumerate(self.columns[variable] for variable in machine.free))
        positions = range(end - end % self.length, end + 1)
        return Trace([Input(self.symbols[p], sum(bits.bit_test(p) << k for k, bits in free)) for p in positions])


def batches(machine: BitMachine) -> Iterator[Batch]:
    """Many short words, some longer ones, and a few that are long enough to reach the deepest signal."""
    random, room = Random(0), max(256, _MAX_BITS // len(machine.gates) // 2)
    depth = max(step for step in machine.earliest() if step < 1 << 59)
    longest = _FEEDBACK_STEPS if _has_feedback(machine) else min(room, 8 * (depth + len(machine.ladder)) + 256)
    bits = min(room, max(2048, 16 * len(machine.ladder)))
    for length in (4, min(24, longest), longest):
        yield _simulate(machine, random, length, max(bits // length, min(8, room // length)))


def _has_feedback(machine: BitMachine) -> bool:
    return any(abs(source) >= r and r not in machine.sinces for r, source in machine.registers.items())


def _simulate(machine: BitMachine, random: Random, length: int, words: int) -> Batch:
    every = (mpz(1) << length * words) - 1
    firsts = every // ((mpz(1) << length) - 1)
    later, symbols = every ^ firsts, _symbols(machine, random, length, words)
    given = _ladder(machine, symbols) | {TRUE: every}
    for variable in machine.free:
        if machine.guesses.get(variable) == TRUE:  # that there is a next position
            given[variable] = later >> 1
        else:
            a, b, c, skewed, up = (mpz(random.getrandbits(length * words)) for _ in range(5))
            skewed, up = (((mask & firsts) << length) - (mask & firsts) for mask in (skewed, up))
            given[variable] = (a | b & skewed & up) & (every ^ c & skewed & ~up)

    def before(hold: mpz, goal: mpz) -> mpz:
        """A carry starts at each goal, and runs on through the holds to the end of its word."""
        goal &= later >> 1
        either = hold & later >> 1 | goal
        return (either + goal) ^ either ^ goal

    columns = [mpz(0)] * (2 * len(machine.gates))
    for _ in range(length if _has_feedback(machine) else 1):
        for variable, operands in enumerate(machine.gates[1:], 1):
            if operands:
                column = columns[operands[0]]
                for operand in operands[1:]:
                    column &= columns[operand]
            elif variable in machine.sinces:
                column = before(*(columns[literal] for literal in machine.sinces[variable]))
            elif variable in machine.registers:
                column = columns[machine.registers[variable]] << 1 & later
            else:
                column = given[variable]
            columns[variable], columns[-variable] = column, every ^ column
    return Batch(length, columns, symbols, every ^ before(every, columns[machine.bad] | columns[machine.stop]))


def _symbols(machine: BitMachine, random: Random, length: int, words: int) -> list[int]:
    """Some words use only a few symbols, or repeat them, as what needs that hardly ever happens by chance."""
    every, found = [0, *machine.ladder], list[int]()
    for word in range(words):
        letters = random.choices(random.choices(every, k=random.randint(1, 4)) if word % 4 == 3 else every, k=length)
        found += (
            [letter for letter in letters[: length // 4 + 1] for _ in range(4)][:length] if word % 4 == 2 else letters
        )
    return found


def _ladder(machine: BitMachine, symbols: list[int]) -> dict[int, mpz]:
    places: dict[int, list[int]] = {}
    for position, symbol in enumerate(symbols):
        places.setdefault(symbol, []).append(position)
    reached, columns = xmpz(0), {}
    for cut, variable in reversed(machine.ladder.items()):
        for position in places.get(cut, ()):
            reached[position] = 1
        columns[variable] = mpz(reached)
    return columns
