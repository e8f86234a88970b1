"""One-tape Turing machines, the `machine/1` file, and the network that simulates a machine."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from gmpy2 import mpq

from uhatsmt.errors import InputError, located
from uhatsmt.evidence.base_verdict import PlainVerdict
from uhatsmt.files import PathLike, read_text
from uhatsmt.formats.decimals import excerpt
from uhatsmt.formats.grammar.parsing import parse
from uhatsmt.formats.toml_text import parse_toml
from uhatsmt.languages.expression import Expression
from uhatsmt.languages.lowering import lower_position
from uhatsmt.processes.workers import Budget, confined
from uhatsmt.programs.exact import Exact
from uhatsmt.programs.graph import Graph, Program
from uhatsmt.programs.unroll import columns
from uhatsmt.threshold.circuits.circuit import Circuit, Gate, at_least, at_most, check_size
from uhatsmt.threshold.circuits.circuit_file import require_format, require_keys
from uhatsmt.threshold.circuits.tables import MAX_TABLE_INPUTS, bit_string

MACHINE_FORMAT = "machine/1"
_START, _BLANK = "$", "_"

_MOVES = {"l": -1, "left": -1, "s": 0, "stay": 0, "r": 1, "right": 1}
_RULE = re.compile(r"[\s,]*(\w+)[\s,]+([01_$])\s*->\s*(\w+)[\s,]+([01_$])[\s,]+(\w+)\s*").fullmatch

_CODES = {_START: (0, 0), "1": (0, 1), "0": (1, 0), _BLANK: (1, 1)}


class Action(NamedTuple):
    state: str
    symbol: str
    move: int


@dataclass(frozen=True)
class Machine:
    """The tape holds $, the input, and blanks, and the head starts on $. Without a rule, the machine halts."""

    start: str
    rules: Mapping[tuple[str, str], Action]
    bound: Expression  # the steps that it takes, in n

    @property
    def states(self) -> dict[str, int]:
        """Each one's number, from 1."""
        named = (name for (state, _), action in self.rules.items() for name in (state, action.state))
        return {name: number for number, name in enumerate(dict.fromkeys([self.start, *named]), 1)}

    def steps(self, length: int) -> int:
        graph = Graph()
        root = lower_position(graph, self.bound, "steps")
        (steps,) = columns(Program(graph, root, True), Exact(), [], length, {root: range(1)})[root]
        if not isinstance(steps, mpq) or steps.denominator != 1 or steps < 0:
            raise InputError(f"steps: {excerpt(self.bound.text)} is not a whole number from 0 up at n = {length}")
        return int(steps)

    def run(self, bits: Sequence[int], steps: int | None = None) -> str:
        """The cells that hold a bit at the end."""
        tape, state, head = [_START, *map(str, bits)], self.start, 0
        for _ in range(self.steps(len(bits)) if steps is None else steps):
            tape += _BLANK * (head == len(tape))
            if (action := self.rules.get((state, tape[head]))) is None:
                break
            state, tape[head] = action.state, action.symbol
            head += action.move
        return "".join(symbol for symbol in tape if symbol in "01")


def load_machine(path: PathLike) -> Machine:
    text = read_text(path)
    with located(path):
        return _machine_of(parse_toml(text))


def _machine_of(data: dict[str, Any]) -> Machine:
    require_format(data, MACHINE_FORMAT)
    require_keys(data, ("format", "start", "steps", "rules"))
    if not isinstance(data["rules"], list):
        raise InputError("rules: expected a list of strings")
    rules: dict[tuple[str, str], Action] = {}
    for number, text in enumerate(data["rules"], 1):
        with located(f"rule {number}"):
            condition, action = _rule(str(text))
            if rules.setdefault(condition, action) != action:
                raise InputError(f"an earlier rule already says what state {condition[0]} does on {condition[1]}")
    if (start := str(data["start"]), _START) not in rules:
        raise InputError(f"start: the head begins on $, but the state {excerpt(start)} has no rule for it")
    with located("steps"):
        bound = parse(str(data["steps"]))
        if stray := sorted(bound.names - {"n"}):
            raise InputError(f"unknown name {stray[0]}; the input's length is n")
    return Machine(start, rules, bound)


def _rule(text: str) -> tuple[tuple[str, str], Action]:
    if not (match := _RULE(text)):
        raise InputError(f"{excerpt(text)} is not STATE SYMBOL -> STATE SYMBOL MOVE, with the symbols 0, 1, _ and $")
    state, read, target, written, direction = match.groups()
    if (move := _MOVES.get(direction.lower())) is None:
        raise InputError(f"unknown move {excerpt(direction)}; use L, R or S")
    if (read == _START) != (written == _START):
        raise InputError("$ marks the first cell only, so it can be neither overwritten nor written elsewhere")
    if read == _START and move < 0:
        raise InputError("there is no cell to the left of $")
    return (state, read), Action(target, written, move)


# A Turing machine as a network: a layer that encodes the tape, one unit for each cell and step, a layer that decodes.
#
# A cell is two bits for its symbol, then the head's state counted from 1, or zeros where the head is not. A cell's next
# value depends only on it and its neighbours, so one unit of two layers serves everywhere. p steps take 2p + 2 layers.


@dataclass(frozen=True)
class MachineNetwork:
    """For each cell after $, the network has two outputs: whether it holds a bit, and whether that is 1."""

    machine: Machine
    steps: int
    unit: Circuit
    units: int
    network: Circuit

    def run(self, bits: Sequence[int]) -> str:
        return _spelled(self.network.evaluate(bits))

    def verify(self, budget: Budget | None = None) -> PlainVerdict:
        """Compares the network with the machine itself, on every input."""
        from uhatsmt.threshold.circuits.simulation import all_inputs, evaluate_all

        if (length := self.network.inputs) > MAX_TABLE_INPUTS:
            raise InputError(f"all inputs can be tried up to length {MAX_TABLE_INPUTS}, not {length}")

        def compare() -> PlainVerdict:
            rows = all_inputs(length)
            for row, outputs in zip(rows, evaluate_all(self.network, rows), strict=True):
                bits = row.tolist()
                if (expected := self.machine.run(bits, self.steps)) != (found := _spelled(outputs.tolist())):
                    summary = f"on {bit_string(bits)} the machine gives {expected!r} and the network {found!r}"
                    witness = {"bits": bit_string(bits), "outputs": [expected, found]}
                    return PlainVerdict("refuted", summary, {"witness": witness})
            return PlainVerdict("holds", f"the network agrees with the machine on all {len(rows):,} inputs")

        return confined(compare, budget or Budget())


def _spelled(outputs: Sequence[int]) -> str:
    return bit_string([bit for present, bit in zip(outputs[::2], outputs[1::2], strict=True) if present])


def _cell(states: Mapping[str, int], symbol: str, state: str | None = None) -> tuple[int, ...]:
    number = 0 if state is None else states[state]
    return (*_CODES[symbol], *(number >> place & 1 for place in range((len(states) - 1).bit_length() + 1)))


def unit_of(machine: Machine) -> Circuit:
    """From three cells to the middle one, a step later. Each output is the old bit plus what the rules change in it."""
    states = machine.states
    width = len(_cell(states, _BLANK))
    gates = [at_least(1, [width + k]) for k in range(width)]
    changes = [tuple(int(j == k) for j in range(width)) for k in range(width)]
    for (state, symbol), action in machine.rules.items():
        seen = _cell(states, symbol, state)
        effects = {1: (seen, _cell(states, action.symbol, None if action.move else action.state))}
        if action.move:  # seen from the cell that the head comes to
            effects[1 - action.move] = (_cell(states, _BLANK), _cell(states, _BLANK, action.state))
        for place, (before, after) in effects.items():
            wires = tuple(range(place * width, (place + 1) * width))
            gates.append(Gate(wires, tuple(2 * bit - 1 for bit in seen), sum(seen)))
            changes.append(tuple(new - old for old, new in zip(before, after, strict=True)))
    for column in zip(*changes, strict=True):
        weights = {wire: change for wire, change in enumerate(column, 3 * width) if change}
        gates.append(Gate(tuple(weights), tuple(weights.values()), 1))
    end = 3 * width + len(gates)
    return Circuit(3 * width, tuple(gates), tuple(range(end - width, end)))


def simulate(machine: Machine, length: int, steps: int | None = None) -> MachineNetwork:
    """The network for inputs of one length. `steps` defaults to the machine's own bound."""
    if length < 0 or (steps is not None and steps < 0):
        raise InputError("the length and the number of steps cannot be negative")
    steps = machine.steps(length) if steps is None else steps
    unit, states, cells = unit_of(machine), machine.states, max(steps, length, 1) + 1
    check_size(cells * (steps * unit.connections + unit.inputs), "this network")
    gates: list[Gate] = []

    def placed(*new: Gate) -> range:
        gates.extend(new)
        return range(length + len(gates) - len(new), length + len(gates))

    def fixed(symbol: str, state: str | None = None) -> list[Gate]:
        return [at_least(1 - bit, []) for bit in _cell(states, symbol, state)]

    def stepped(wires: list[int]) -> Sequence[int]:
        wires += range(length + len(gates), length + len(gates) + unit.size)
        placed(*(Gate(tuple(map(wires.__getitem__, read)), weights, bar) for read, weights, bar in unit.gates))
        return [wires[output] for output in unit.outputs]

    blank = placed(*fixed(_BLANK))
    tape: list[Sequence[int]] = [placed(*fixed(_START, machine.start))]
    tape += [[*placed(at_most(0, [wire]), at_least(1, [wire])), *blank[2:]] for wire in range(length)]
    tape += [blank] * (cells - len(tape))
    for _ in range(steps):
        padded = [blank, *tape, blank]
        tape = [stepped([*padded[k], *padded[k + 1], *padded[k + 2]]) for k in range(cells)]
    # No cell after the first holds $, so a cell holds a bit unless its code is 11.
    outputs = placed(*(gate for a, b, *_ in tape[1:] for gate in (at_most(1, [a, b]), at_most(0, [a]))))
    return MachineNetwork(machine, steps, unit, steps * cells, Circuit(length, tuple(gates), tuple(outputs)))
