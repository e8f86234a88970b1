"""From a circuit to a machine: each delay and each `since` becomes registers."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import assert_never

from uhatsmt.decide.strings.circuit import (
    OFF,
    ON,
    STEP,
    Circuit,
    Kind,
    Wire,
    delay_of,
    delayed,
    has_delay,
    negated,
    negated_if,
    node_of,
    undelayed,
    wire_of,
)
from uhatsmt.decide.strings.machine import FALSE, TRUE, BitMachine, Literal
from uhatsmt.errors import UndecidedError

MAX_REGISTERS = 1 << 21
_COPIED_DEPTH = 2  # the levels of gates below one that are weighed with it


def machine_for(circuit: Circuit, bad: Wire, stop: Wire) -> BitMachine:
    builder = _Builder(circuit)
    machine, cone = builder.machine, circuit.cone([bad, stop])
    loops: dict[int, list[int]] = {}  # by the node after which they can be closed
    for number in sorted(circuit.targets.keys() & cone):
        loops.setdefault(max(number, node_of(circuit.targets[number])), []).append(number)
    copied = _copied_gates(circuit, cone)
    for number in cone:
        builder.add(number)
        for delay in sorted(copied.get(number, ())):
            builder.copy(number, delay)
        for loop in loops.get(number, ()):
            links = machine.guesses if circuit.nodes[loop][0] is Kind.NEXT else machine.registers
            links[builder.literals[wire_of(loop)]] = builder.literal(circuit.targets[loop])
    machine.bad, machine.stop = builder.literal(bad), builder.literal(stop)
    builder.finish_ladders()
    return machine


class _Builder:
    def __init__(self, circuit: Circuit) -> None:
        self.circuit, self.machine = circuit, BitMachine()
        self.literals: dict[Wire, Literal] = {OFF: FALSE, ON: TRUE}
        self._delays: dict[Wire, list[Literal]] = {}  # for a wire that is false before the word, by delay
        self._rungs: dict[int, list[Literal]] = {0: [TRUE]}  # likewise for each cut

    def add(self, number: int) -> None:
        machine, wire, (kind, parts) = self.machine, wire_of(number), self.circuit.nodes[number]
        literals = self.literals
        if kind is Kind.AND:
            operands = [literals.get(part) or self.literal(part) for part in parts]
            if len(parts) > 2:
                operands = self._with_letter_apart(parts, operands)
            literal = machine.add(tuple(operands), wire)
        elif kind is Kind.SINCE:
            hold, goal = self.literal(parts[0]), self.literal(parts[1])
            register = machine.add((), delayed(wire, 1))
            kept = register if hold == TRUE else machine.add((hold, register))
            literal = machine.registers[register] = -machine.add((-goal, -kept), wire ^ 1)
            machine.sinces[register], self._delays[wire] = (hold, goal), [literal, register]
        elif kind is Kind.SYMBOLS or kind is Kind.CONSTANT:
            return  # made where it is used, at the delay at which it is used
        elif kind is Kind.PREVIOUS:
            literal = machine.add((), wire)
        elif kind is Kind.PROPOSITION or kind is Kind.NEXT:
            machine.free.append(literal := machine.add((), wire))
            if kind is Kind.PROPOSITION:
                machine.propositions[literal] = parts[0]
        else:
            assert_never(kind)
        literals[wire], literals[wire ^ 1] = literal, -literal

    def _with_letter_apart(self, parts: Sequence[Wire], operands: list[Literal]) -> list[Literal]:
        """The operands other than the letter get a gate of their own. Induction can then speak of it for any letter."""
        for place, part in enumerate(parts):
            if not has_delay(part) and self.circuit.nodes[node_of(part)][0] is Kind.SYMBOLS:
                return [operands.pop(place), self.machine.add(tuple(operands))]
        return operands

    def copy(self, number: int, delay: int) -> None:
        wire, parts = delayed(wire_of(number), delay), self.circuit.nodes[number][1]
        gate = self.machine.add(tuple([self.literal(delayed(part, delay)) for part in parts]), wire)
        self.literals[wire], self.literals[negated(wire)] = gate, -gate

    def literal(self, wire: Wire) -> Literal:
        if (known := self.literals.get(wire)) is not None:
            return known
        delay, plain = delay_of(wire), undelayed(wire)
        if (
            plain in self.circuit.early
        ):  # a register starts at false, so it holds the sign that is false before the word
            plain = negated(plain)
        held, (kind, cuts) = delayed(plain, delay), self.circuit.nodes[node_of(plain)]
        if kind is Kind.SYMBOLS and (len(cuts) <= 2 or not delay):
            literal = self._symbols(cuts, delay, held)
        else:
            if plain not in self._delays:
                self._delays[plain] = [self.literal(plain)]
            literal = self._delayed(self._delays[plain], delay, plain)
        self.literals[held], self.literals[negated(held)] = literal, -literal
        return self.literals[wire]

    def _delayed(self, chain: list[Literal], delay: int, wire: Wire) -> Literal:
        machine = self.machine
        if len(machine.registers) + delay - len(chain) >= MAX_REGISTERS:
            raise UndecidedError(f"its circuit has more registers than the limit of {MAX_REGISTERS}")
        while len(chain) <= delay:
            machine.registers[register := machine.add((), wire + len(chain) * STEP)] = chain[-1]
            chain.append(register)
        return chain[delay]

    def _symbols(self, cuts: tuple[int, ...], delay: int, wire: Wire) -> Literal:
        machine, rungs = self.machine, []
        for cut in cuts:
            rung = self.circuit.symbols_from((cut,))
            if cut not in self._rungs:
                self._rungs[cut] = [machine.add((), rung)]
            rungs.append(self._delayed(self._rungs[cut], delay, rung))
        pairs = zip(rungs[::2], [*rungs[1::2], FALSE], strict=False)
        runs = [a if b == FALSE else -b if a == TRUE else machine.add((a, -b)) for a, b in pairs]
        literal = runs[0] if len(runs) == 1 else -machine.add(tuple([-run for run in runs]))
        if machine.wires[abs(literal)] is None:
            machine.wires[abs(literal)] = negated_if(literal < 0, wire)
        return literal

    def finish_ladders(self) -> None:
        machine, chains = self.machine, [self._rungs[cut] for cut in sorted(self._rungs)]
        machine.ladder = {cut: self._rungs[cut][0] for cut in sorted(self._rungs) if cut}
        machine.facts = [(-later, sooner) for sooner, later in pairwise(chains[0][1:])]
        for delay in range(max(map(len, chains))):
            chains = [chain for chain in chains if len(chain) > delay]
            machine.facts += [(-high[delay], low[delay]) for low, high in pairwise(chains) if low[delay] != TRUE]


def _copied_gates(circuit: Circuit, cone: Sequence[int]) -> dict[int, set[int]]:
    """The gates that are better made again at each delay, from delayed operands, than delayed themselves.

    Many tests on one window can then share its registers, where each would have had a chain of its own.
    """
    nodes = circuit.nodes
    gates = [number for number in cone if nodes[number][0] in (Kind.AND, Kind.SINCE)]
    delays: dict[int, set[int]] = {}
    for part in [part for number in gates for part in nodes[number][1] if part >= 2 * STEP]:
        delays.setdefault(node_of(part), set()).add(delay_of(part))
    if not delays:
        return {}
    readers = Counter(operand for number in gates for operand in set(map(node_of, nodes[number][1])))
    longest, copied = {number: max(found) for number, found in delays.items()}, {}
    unfinished = _inside_guesses(circuit, cone)

    def can_copy(number: int) -> bool:
        return nodes[number][0] is Kind.AND and number not in unfinished

    def registers_for(number: int, reach: int, depth: int) -> float:
        """The registers that it takes to see a node `reach` steps back, divided among its readers.

        A gate with one reader may itself be made again from its operands, down to `depth` levels.
        """
        added: float = max(0, reach - longest.get(number, 0))
        if added and depth and can_copy(number) and readers[number] == 1:
            parts = nodes[number][1]
            return min(added, sum(registers_for(node_of(p), delay_of(p) + reach, depth - 1) + 1 / 8 for p in parts))
        return added / readers[number]

    for number in reversed(gates):
        if number in delays and can_copy(number):
            parts, length = nodes[number][1], longest[number]
            reaches = {node_of(part): delay_of(part) + length for part in parts}
            added = sum(registers_for(k, reach, _COPIED_DEPTH) for k, reach in reaches.items())
            if added + len(delays[number]) * len(parts) / 8 < length:
                copied[number] = delays[number]
                for part in parts:
                    delays.setdefault(node_of(part), set()).update(delay_of(part) + delay for delay in copied[number])
                longest |= {k: max(reach, longest.get(k, 0)) for k, reach in reaches.items()}
    return copied


def _inside_guesses(circuit: Circuit, cone: Sequence[int]) -> set[int]:
    """The nodes between a guess and what it is about. A register that holds a guess must come after both."""
    found, end = set(), 0
    for number in cone:
        if circuit.nodes[number][0] is Kind.NEXT:
            end = max(end, node_of(circuit.targets[number]))
        if number < end:
            found.add(number)
    return found
