"""A circuit as a hardware model checker sees it: inputs, registers that start at false, and AND gates.

Variables are numbered from 1, which is true, and a negative number is a negation. A gate follows its operands. One
step reads one position. The symbol comes in as a ladder of bits, one for each cut: whether its number has reached that.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from operator import neg
from typing import TYPE_CHECKING, NamedTuple, TypeAlias, TypeVar

from gmpy2 import mpz

from uhatsmt.decide.strings.circuit import ON, Wire, negated_if
from uhatsmt.exact.numbers import ONE, ZERO
from uhatsmt.languages.language import Signature
from uhatsmt.languages.word import Word

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

Literal: TypeAlias = int
Clause: TypeAlias = tuple[Literal, ...]
Bits = TypeVar("Bits", int, mpz)

TRUE, FALSE = 1, -1
MAX_INPUTS = 1 << 12  # that are tried one by one


class Input(NamedTuple):
    """What one step reads."""

    symbol: int = 0
    bits: int = 0  # bit k is the value of `BitMachine.free[k]`


@dataclass
class BitMachine:
    gates: list[Clause] = field(default_factory=lambda: [(), ()])  # by variable: its operands, if it is a gate
    wires: list[Wire | None] = field(default_factory=lambda: [None, ON])  # by variable: the column that it holds
    registers: dict[int, Literal] = field(default_factory=dict)  # with the value that each takes over
    ladder: dict[int, int] = field(default_factory=dict)  # by ascending cut
    free: list[int] = field(default_factory=list)  # the other inputs
    propositions: dict[int, int] = field(default_factory=dict)  # for some of those, the number of the proposition
    guesses: dict[int, Literal] = field(
        default_factory=dict
    )  # for the rest, the literal of the next step that it guesses
    sinces: dict[int, tuple[Literal, Literal]] = field(default_factory=dict)  # registers that hold a delayed `since`
    facts: list[Clause] = field(default_factory=list)  # they say that no ladder, here or delayed, has a gap
    bad: Literal = FALSE  # what has been read is a counterexample
    stop: Literal = FALSE  # no longer word with this beginning is a counterexample

    def add(self, operands: Clause = (), wire: Wire | None = None) -> int:
        self.gates.append(operands)
        self.wires.append(wire)
        return len(self.gates) - 1

    @property
    def inputs(self) -> list[int]:
        return [*self.ladder.values(), *self.free]

    def input_where(self, holds: Callable[[int], object]) -> Input:
        symbol = max([cut for cut, variable in self.ladder.items() if holds(variable)], default=0)
        return Input(symbol, sum(1 << k for k, variable in enumerate(self.free) if holds(variable)))

    def values_of(self, given: Input) -> dict[int, bool]:
        ladder = {variable: given.symbol >= cut for cut, variable in self.ladder.items()}
        return ladder | {variable: bool(given.bits >> k & 1) for k, variable in enumerate(self.free)}

    @property
    def is_enumerable(self) -> bool:
        return (len(self.ladder) + 1) << len(self.free) <= MAX_INPUTS

    def every_input(self) -> list[Input]:
        """Symbols between the same two cuts are alike to the machine, so the first stands for them all."""
        return [Input(symbol, bits) for symbol in (0, *self.ladder) for bits in range(1 << len(self.free))]

    def input_table(self) -> "NDArray[np.uint8]":
        """`values_of` each of `every_input`, as a row."""
        import numpy as np

        symbols, bits = np.array(self.every_input()).T[:, :, None]
        rungs = symbols >= np.array(list(self.ladder), np.int64)
        return np.hstack([rungs, bits >> np.arange(len(self.free)) & 1]).astype(np.uint8)

    def earliest(self) -> list[int]:
        """For each literal, a step before which it cannot hold, from 0. Negations index the list from its end."""
        steps = [0] * (2 * len(self.gates))
        get, registers, steps[FALSE] = steps.__getitem__, self.registers, 1 << 60
        for variable, operands in enumerate(self.gates):
            if operands:
                steps[variable] = max(map(get, operands))
                steps[-variable] = min([steps[-operand] for operand in operands])
            elif variable in registers:
                source = self.sinces[variable][1] if variable in self.sinces else registers[variable]
                steps[variable] = steps[source] + 1  # from 0, if the source is still to come
        return steps

    def origins(self) -> dict[int, tuple[Literal, int]]:
        """For each register, the literal that its chain of registers delays, and by how many steps."""
        origins: dict[int, tuple[Literal, int]] = {}
        for register, source in sorted(self.registers.items()):
            origin, delay = origins.get(source, (source, 0))
            origins[register] = origin, delay + 1
        return origins

    def memory(self) -> tuple[int, bool]:
        """The most registers on a path from an input, where no cycle is followed; and whether there is a cycle."""
        depths, has_cycle = [0] * len(self.gates), False
        for variable, operands in enumerate(self.gates):
            if operands:
                depths[variable] = max([depths[abs(operand)] for operand in operands])
            elif variable in self.registers:
                depths[variable] = depths[source := abs(self.registers[variable])] + 1
                has_cycle |= source >= variable
        return max(depths), has_cycle

    def merged(self, equals: Mapping[int, Literal]) -> "BitMachine":
        """With each of these variables replaced by its equal, an earlier literal, and without what is then unused."""
        needed, pending = set(), [1, *self.inputs, abs(self.bad), abs(self.stop)]
        while pending:
            if (variable := pending.pop()) not in needed:
                needed.add(variable)
                follows = (self.registers[variable],) if variable in self.registers else self.gates[variable]
                pending += map(abs, (equals[variable],) if variable in equals else follows)
        result, images = BitMachine(), {TRUE: TRUE, FALSE: FALSE}
        logic = Logic(result.add)
        for variable in sorted(needed.union(equals))[1:]:
            if variable in equals:
                if (image := images.get(equals[variable], 0)) == 0:
                    continue
            elif operands := self.gates[variable]:
                image = logic.all_of([images[operand] for operand in operands])
            else:
                image = result.add()
            images[variable], images[-variable] = image, -image
            if result.wires[abs(image)] is None and (wire := self.wires[variable]) is not None:
                result.wires[abs(image)] = negated_if(image < 0, wire)
        kept = [register for register in self.registers if register in needed and register not in equals]
        result.registers = {images[register]: images[self.registers[register]] for register in kept}
        sinces = [(register, *self.sinces[register]) for register in kept if register in self.sinces]
        result.sinces = {images[r]: (images[a], images[b]) for r, a, b in sinces if a in images and b in images}
        result.ladder = {cut: images[variable] for cut, variable in self.ladder.items()}
        result.free = [images[variable] for variable in self.free]
        result.propositions = {images[variable]: number for variable, number in self.propositions.items()}
        facts = {(images[a], images[b]) for a, b in self.facts if a in images and b in images}
        sources = {*result.registers, *result.inputs}  # a fact about a gate cannot be assumed before the gate is proved
        result.facts = sorted((a, b) for a, b in facts if a != -b and sources.issuperset((abs(a), abs(b))))
        result.bad, result.stop = images[self.bad], images[self.stop]
        return result


def evaluated(machine: BitMachine, given: Mapping[int, Bits], every: Bits) -> list[Bits]:
    """Each literal's value in one step, for many cases at once. A case is one of the bits that `every` has."""
    values = [every] * (2 * len(machine.gates))
    for variable, operands in enumerate(machine.gates[1:], 1):
        value = values[operands[0]] if operands else given.get(variable, every)
        for operand in operands[1:]:
            value &= values[operand]
        values[variable], values[-variable] = value, every ^ value
    return values


class Logic:
    """Makes AND gates, once each, with constants folded."""

    def __init__(self, new_gate: Callable[[Clause], int]) -> None:
        self._new_gate = new_gate
        self._gates: dict[Clause, int] = {}

    def all_of(self, literals: Iterable[Literal]) -> Literal:
        parts = set(literals)
        parts.discard(TRUE)
        if len(parts) < 2:
            return parts.pop() if parts else TRUE
        if FALSE in parts or len(set(map(abs, parts))) < len(parts):
            return FALSE
        if (gate := self._gates.get(operands := tuple(sorted(parts)))) is None:
            gate = self._gates[operands] = self._new_gate(operands)
        return gate

    def both(self, first: Literal, second: Literal) -> Literal:
        """`all_of` for two, and quicker."""
        if first > second:
            first, second = second, first
        if (gate := self._gates.get((first, second))) is not None:
            return gate
        if first == FALSE or second == FALSE or first == -second:
            return FALSE
        if first == TRUE or second in (TRUE, first):
            return second if first == TRUE else first
        gate = self._gates[first, second] = self._new_gate((first, second))
        return gate

    def choice(self, test: Literal, then: Literal, otherwise: Literal) -> Literal:
        if then == otherwise:
            return then
        return -self.both(-self.both(test, then), -self.both(-test, otherwise))

    # As `Question.refutation` names them.
    conjunction, negation = all_of, staticmethod(neg)

    def disjunction(self, literals: Iterable[Literal]) -> Literal:
        return -self.all_of(map(neg, literals))


@dataclass(frozen=True)
class WordMachine:
    """A machine whose bad runs are the counterexamples to a question, and how to read a run as a word."""

    machine: BitMachine
    signature: Signature
    backwards: bool  # whether it reads the word from its end
    has_marker: bool  # whether it reads an end marker too, as one more position
    lag: int  # a counterexample has this many more positions than steps, and they may hold anything

    @property
    def extra(self) -> int:
        """A word's length, less the number of steps."""
        return self.lag - self.has_marker

    def word(self, inputs: Sequence[Input]) -> Word:
        signature, letters = self.signature, [*inputs, *[Input()] * self.lag]
        letters = (letters[::-1] if self.backwards else letters)[: len(inputs) + self.extra]
        if signature.alphabet:
            return signature.spell([signature.alphabet[letter.symbol] for letter in letters])
        bits = {self.machine.propositions.get(variable): 1 << k for k, variable in enumerate(self.machine.free)}
        masks = [bits.get(coordinate, 0) for coordinate in range(len(signature.inputs))]
        columns = [[ONE if letter.bits & mask else ZERO for letter in letters] for mask in masks]
        return Word(signature.inputs, tuple(columns), len(letters))
