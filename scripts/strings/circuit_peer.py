"""The method of the B-RASP verifier of Jiang and others: a sequential circuit, checked by ABC.

Usage: python -m scripts.strings.circuit_peer FAMILY SIZE ENGINE

Each head gets one latch for each way that the position i can look to it. Prints holds, refuted or unknown. It needs
Debian's berkeley-abc, and shares no code with uhatsmt.
"""

import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from scripts.strings import further, held_out, second, tuning
from scripts.strings.programs import Expression, Program

ENGINES = {"pdr": "scleanup; dc2; pdr -q", "dprove": "dprove", "bmc": "bmc3"}
FAMILIES = tuning.FAMILIES | further.FAMILIES | second.FAMILIES | held_out.FAMILIES


class Circuit:
    """An and-inverter graph. A literal is twice a node's number, plus 1 if it is negated; 0 is false."""

    def __init__(self, inputs: int, latches: int) -> None:
        self.inputs, self.size = inputs, inputs + latches
        self.gates: dict[tuple[int, int], int] = {}
        self.next = [0] * latches
        self.free = iter(range(latches))

    def both(self, a: int, b: int) -> int:
        a, b = max(a, b), min(a, b)
        if b == 0 or a == b ^ 1:
            return 0
        if b in (1, a):
            return a
        return self.gates.setdefault((a, b), 2 * (self.size + len(self.gates) + 1))

    def either(self, a: int, b: int) -> int:
        return self.both(a ^ 1, b ^ 1) ^ 1

    def choose(self, test: int, a: int, b: int) -> int:
        return self.either(self.both(test, a), self.both(test ^ 1, b))

    def latch(self, update: Callable[[int], int]) -> int:
        k = next(self.free)
        now = 2 * (self.inputs + k + 1)
        self.next[k] = update(now)
        return now

    def value(self, expression: Expression, at: Callable[[Expression], int]) -> int:
        if expression is True:
            return 1
        if isinstance(expression, str) or expression[0] in "ij":
            return at(expression)
        first, *rest = (self.value(part, at) for part in expression[1:])
        for part in rest:
            first = (self.both if expression[0] == "&" else self.either)(first, part)
        return first ^ int(expression[0] == "!")

    def binary(self, bad: int) -> bytearray:
        head = f"aig {self.size + len(self.gates)} {self.inputs} {len(self.next)} 1 {len(self.gates)}"
        data = bytearray("\n".join([head, *map(str, self.next), str(bad), ""]).encode())
        for (a, b), gate in self.gates.items():
            for delta in (gate - a, a - b):
                while delta > 127:
                    data.append(delta & 127 | 128)
                    delta >>= 7
                data.append(delta)
        return data


def _looks_at_i(expression: Expression) -> bool:
    return isinstance(expression, tuple) and (expression[0] == "i" or any(map(_looks_at_i, expression[1:])))


def _views(program: Program, rule: Expression) -> Sequence[str | None]:
    """The families test only the letter at i."""
    return program.letters if _looks_at_i(rule) else [None]


def _output(circuit: Circuit, program: Program, letters: Sequence[int], started: int) -> int:
    wires = dict(zip(program.letters, letters, strict=True))

    def seen(view: str | None, atom: Expression) -> int:
        return wires[atom[1]] if atom[0] == "j" else int(atom[1] == view)

    for name, rule in [*program.rules.items()][len(letters) :]:
        if rule[0] != "rightmost":
            wires[name] = circuit.value(rule, wires.__getitem__)
            continue
        wires[name] = 0
        for view in _views(program, rule):
            score, value = (circuit.value(part, partial(seen, view)) for part in rule[1:])
            kept = circuit.latch(partial(circuit.choose, score, value))
            wires[name] = circuit.either(wires[name], circuit.both(1 if view is None else wires[view], kept))
    return circuit.both(started, wires[name])


def build(programs: Sequence[Program]) -> bytearray:
    """The first step reads the start marker, at which no symbol holds. Spare codes mean the last symbol."""
    symbols = len(programs[0].alphabet)
    heads = sum(len(_views(p, rule)) for p in programs for rule in p.rules.values() if rule[0] == "rightmost")
    circuit = Circuit((symbols - 1).bit_length(), heads + 1)
    started = circuit.latch(lambda now: 1)
    letters = [started]
    for bit in range(circuit.inputs):
        letters = [circuit.both(code, 2 * bit + 2 + negated) for code in letters for negated in (1, 0)]
    while len(letters) > symbols:
        letters[-2:] = [circuit.either(*letters[-2:])]
    a, b = [*(_output(circuit, p, letters, started) for p in programs), 0][:2]
    return circuit.binary(circuit.choose(a, b ^ 1, b))


def main(family: str, size: str, engine: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder) / "query.aig").write_bytes(build(FAMILIES[family](int(size)).programs))
        command = ["berkeley-abc", "-c", f"read_aiger {path}; {ENGINES[engine]}; print_status"]
        said = subprocess.run(command, capture_output=True, text=True, cwd=folder, check=False).stdout
    print("holds" if "Status = 1" in said else "refuted" if "Status = 0" in said else "unknown")


if __name__ == "__main__":
    main(*sys.argv[1:])
