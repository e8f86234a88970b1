"""What the wires of a circuit are on one word, so that the circuit can be compared with its source.

A column is the bits of one integer, with the position that is read first in the lowest.
"""

from bisect import bisect_right
from collections.abc import Callable, Sequence
from typing import assert_never

from uhatsmt.decide.letters import letter_codes
from uhatsmt.decide.strings.circuit import Circuit, Kind, Wire, delay_of, is_negated, node_of, undelayed
from uhatsmt.decide.strings.query import Query
from uhatsmt.languages.word import Word


def answers_on(query: Query, word: Word) -> list[bool]:
    """The answer of each program, and then whether the goal holds."""
    translation, circuit = query.translation, query.translation.circuit
    letters = [*letter_codes(query.signature, word), *[0] * translation.has_marker]
    if translation.backwards:
        letters.reverse()
    columns = _Columns(circuit, letters, [*translation.answers, query.goal])
    last = len(letters) - 1 - query.lag
    answers = [bool(columns.of(wire) & 1) for wire in translation.answers]
    return [*answers, last >= 0 and bool(columns.of(query.goal) >> last & 1)]


class _Columns:
    def __init__(self, circuit: Circuit, letters: Sequence[int], roots: Sequence[Wire]) -> None:
        self.circuit, self.letters = circuit, letters
        self.everywhere = (1 << len(letters)) - 1
        cone = circuit.cone(roots)
        self.bits = dict.fromkeys(cone, 0)
        loops = [number for number in cone if number in circuit.targets]
        # A node may refer to a later one at a neighbouring position. Each pass then gets one more position right.
        while True:
            for number in cone:
                self.bits[number] = self._node(number)
            if all(self.bits[number] == self._node(number) for number in loops):
                return

    def of(self, wire: Wire) -> int:
        delay = min(delay_of(wire), len(self.letters))
        bits = self.bits[node_of(wire)] ^ (self.everywhere if is_negated(wire) else 0)
        before_the_word = (1 << delay) - 1 if undelayed(wire) in self.circuit.early else 0
        return (bits << delay | before_the_word) & self.everywhere

    def _node(self, number: int) -> int:
        kind, parts = self.circuit.nodes[number]
        match kind:
            case Kind.AND:
                bits = self.everywhere
                for part in parts:
                    bits &= self.of(part)
                return bits
            case Kind.SINCE:  # a carry starts at each goal, and runs on through the holds
                goal = self.of(parts[1])
                either = self.of(parts[0]) | goal
                return ((either + goal) ^ either ^ goal) >> 1
            case Kind.PREVIOUS:
                return self.of(self.circuit.targets[number]) << 1 & self.everywhere
            case Kind.NEXT:
                return self.of(self.circuit.targets[number]) >> 1
            case Kind.PROPOSITION:
                return self._where(lambda letter: letter >> parts[0] & 1)
            case Kind.SYMBOLS:
                return self._where(lambda letter: bisect_right(parts, letter) % 2)
            case Kind.CONSTANT:
                return 0
        assert_never(kind)

    def _where(self, holds: Callable[[int], int]) -> int:
        return sum(holds(letter) << place for place, letter in enumerate(self.letters))
