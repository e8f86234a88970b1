"""A question as a safety problem in AIGER, the format of hardware model checkers.

The one output is true in step k, counted from 0, just when the k + 1 letters so far are a counterexample. If the
programs have an end marker, that is one of those letters.
"""

from collections.abc import Sequence
from functools import reduce

from uhatsmt.decide.strings.circuit import STARTED, Wire, delayed, negated
from uhatsmt.decide.strings.machine import TRUE, BitMachine
from uhatsmt.decide.strings.positions import Positions
from uhatsmt.decide.strings.query import Query, query_for
from uhatsmt.decide.strings.registers import machine_for
from uhatsmt.decide.strings.tables import cuts_of
from uhatsmt.evidence.question import Question


def aiger_for(question: Question, lengths: Sequence[int] | None, binary: bool) -> bytes:
    """For the given ascending lengths, or for all."""
    query = query_for(question, None if lengths is None else lengths[-1])
    circuit, translation = query.translation.circuit, query.translation
    goal = delayed(query.goal, query.lag)
    if lengths is not None:
        goal = circuit.all_of((goal, _has_length(query, lengths)))
    machine = machine_for(circuit, goal, 0)
    width = (circuit.symbols - 1).bit_length() if machine.ladder else 0
    names = [f"bit {k} of the symbol" for k in range(width)]
    for variable in machine.free:
        number = machine.propositions.get(variable)
        names.append(f"guess {len(names)}" if number is None else question.signature.inputs[number])
    notes = ["The output is true when the letters so far are a counterexample."]
    notes += ["The word is read from its last letter to its first."] * translation.backwards
    notes += ["One more step after the word's last letter stands for its end marker."] * translation.has_marker
    if alphabet := question.signature.alphabet:
        notes.append(f"The symbols, from number 0; a greater number is the last: {' '.join(map(ascii, alphabet))}")
    table = "".join(f"i{k} {name}\n" for k, name in enumerate(names))
    table += "".join(f"l{k} register {k}\n" for k in range(len(machine.registers))) + "o0 a counterexample\nc\n"
    return _Graph(machine, width).written(binary) + (table + "\n".join([*notes, ""])).encode()


def _has_length(query: Query, lengths: Sequence[int]) -> Wire:
    circuit, before = query.translation.circuit, query.translation.has_marker - 1
    cuts = [cut + before for cut in cuts_of(lengths)]
    at_least = Positions(circuit, False, False, False).counter(-1, cuts[-1] + 1, False)
    runs = zip(cuts[::2], cuts[1::2], strict=True)
    return circuit.any_of([circuit.all_of((STARTED, at_least(low), negated(at_least(high)))) for low, high in runs])


class _Graph:
    """A literal is twice a node's number, plus 1 if it is negated. Inputs come first, then latches, then gates."""

    def __init__(self, machine: BitMachine, width: int) -> None:
        self.inputs = width + len(machine.free)
        self.size = self.inputs + len(machine.registers)
        self.gates: list[tuple[int, int]] = []
        literals = {TRUE: 1} | {v: 2 * k for k, v in enumerate([*machine.free, *machine.registers], width + 1)}
        for cut, variable in machine.ladder.items():
            reached = 1
            for bit in range(width):
                wire = 2 * bit + 2
                reached = self._both(wire, reached) if cut >> bit & 1 else self._both(wire ^ 1, reached ^ 1) ^ 1
            literals[variable] = reached
        for variable, operands in enumerate(machine.gates):
            if operands:
                literals[variable] = reduce(self._both, [literals[abs(k)] ^ (k < 0) for k in operands])
        *self.latches, self.output = [literals[abs(k)] ^ (k < 0) for k in (*machine.registers.values(), machine.bad)]

    def _both(self, left: int, right: int) -> int:
        high, low = max(left, right), min(left, right)
        if low < 2:
            return high * low
        self.gates.append((high, low))
        return 2 * (self.size + len(self.gates))

    def written(self, binary: bool) -> bytes:
        counts = f"{self.size + len(self.gates)} {self.inputs} {len(self.latches)} 1 {len(self.gates)}"
        gates = [(2 * number, *operands) for number, operands in enumerate(self.gates, self.size + 1)]
        if not binary:
            lines = [f"aag {counts}", *(2 * k for k in range(1, self.inputs + 1))]
            lines += [f"{2 * k} {source}" for k, source in enumerate(self.latches, self.inputs + 1)]
            lines += [self.output, *(f"{gate} {high} {low}" for gate, high, low in gates), ""]
            return "\n".join(map(str, lines)).encode()
        data = bytearray("\n".join(map(str, [f"aig {counts}", *self.latches, self.output, ""])).encode())
        for gate, high, low in gates:
            for gap in (gate - high, high - low):
                while gap > 127:
                    data.append(gap & 127 | 128)
                    gap >>= 7
                data.append(gap)
        return bytes(data)
