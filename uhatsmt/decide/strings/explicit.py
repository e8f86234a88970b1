"""A breadth-first search of the states of a machine, made on demand. A state that can no longer fail is dropped.

This is the engine for a machine with few states however many steps lie between them, such as one that checks a count.
"""

from collections.abc import Callable, Iterator
from heapq import heappop, heappush
from time import process_time
from typing import Any, Protocol

from uhatsmt.decide.strings.events import Clear, Event, Safe, Trace
from uhatsmt.decide.strings.machine import FALSE, MAX_INPUTS, TRUE, BitMachine, Input, Literal, Logic
from uhatsmt.decide.strings.proof import Reached
from uhatsmt.errors import UndecidedError

MAX_BYTES = 1 << 30
_WIDE = 200  # states at one depth
_BEST_FIRST_SECONDS = 2.0  # of CPU; mostly it ends far sooner
_STATE_BYTES = 200  # besides its bits
_COMPILED_GATES = 6000  # over all inputs

Parents = dict[bytes, tuple[Any, int]]  # for each state that was reached: from where, and by which input


class Stepper(Protocol):
    registers: list[int]  # in the order of a state's bits
    start: bytes

    def expand(self, frontier: list[bytes], seen: Parents, may_end: bool, /) -> list[bytes] | tuple[bytes, int]:
        """The successors that are new to `seen`, which gets them. Or, if `may_end`, a state and input that are bad."""


def search_states(machine: BitMachine, start: int) -> Iterator[Event]:
    if not machine.is_enumerable:
        raise UndecidedError(f"its letters and guesses have more combinations than the limit of {MAX_INPUTS}")
    inputs = machine.every_input()
    stepper = _stepper(machine, inputs)
    room, steps, reported = MAX_BYTES // (_STATE_BYTES + len(stepper.start)), 0, 0
    frontier = [stepper.start]
    seen: Parents = {stepper.start: (None, 0)}
    layers: list[Parents] = []  # a state may come again in each step until the run is long enough
    has_guessed = False
    while frontier:
        steps += 1
        if steps < start:
            layers.append(seen)
            room, seen = room - len(seen), {}
        found = stepper.expand(frontier, seen, steps >= start)
        if isinstance(found, tuple):
            yield Clear(steps - 1)
            state, word = found[0], [found[1]]
            for step in range(steps - 1, 0, -1):
                state, number = (layers[step] if step < len(layers) else seen)[state]
                word.append(number)
            yield Trace([inputs[number] for number in reversed(word)])
            return
        frontier = found
        if len(frontier) > _WIDE and not has_guessed:
            has_guessed = True
            yield from _best_first(machine, stepper, inputs)
        if steps > reported * 1.05 or len(frontier) > 1000:
            reported = steps
            yield Clear(steps)
        if len(seen) > room:
            raise UndecidedError(f"the search passed its limit of {room} states")
    yield Safe(Reached(machine, stepper.registers, list(seen), layers))


def _best_first(machine: BitMachine, stepper: Stepper, inputs: list[Input]) -> Iterator[Trace]:
    """Looks for any trace among too many states to visit (best-first width search, of Lipovetzky and Geffner).

    A state's progress is the number of its registers that stay set for ever. Those with the most go first, and one is
    kept only if it sets a register that no earlier state with the same progress has set.
    """
    lasting = {register for register, (hold, _) in machine.sinces.items() if hold == TRUE}
    mask = sum(1 << k for k, register in enumerate(stepper.registers) if register in lasting)
    seen: Parents = {stepper.start: (None, 0)}
    queue, met, deadline = [(0, 0, stepper.start)], dict[int, int](), process_time() + _BEST_FIRST_SECONDS
    while queue and process_time() < deadline:
        found = stepper.expand([heappop(queue)[2]], seen, True)
        if isinstance(found, tuple):
            word = []
            while found[0] is not None:
                word.append(inputs[found[1]])
                found = seen[found[0]]
            yield Trace(word[::-1])
            return
        for state in found:
            bits = int.from_bytes(state, "little")
            if bits & ~(known := met.get(progress := (bits & mask).bit_count(), 0)):
                met[progress] = known | bits
                heappush(queue, (-progress, len(seen), state))


def _stepper(machine: BitMachine, inputs: list[Input]) -> Stepper:
    """NumPy is slow to load, and takes as long for each level of gates as Python does for some tens of them."""
    levels = [0] * len(machine.gates)
    for variable, operands in enumerate(machine.gates):
        levels[variable] = 1 + max([levels[abs(operand)] for operand in operands], default=0)
    if len(machine.gates) * len(inputs) <= min(_COMPILED_GATES + 60 * max(levels), 20 * _COMPILED_GATES):
        return _CompiledStepper(machine, inputs)
    from uhatsmt.decide.strings.batch_steps import BatchStepper

    return BatchStepper(machine)


# Steps of a small machine. Those of a large one need NumPy, and are in batch_steps.py.


class _CompiledStepper:
    """One step of a small machine, for one state at a time, as a Python function made for it.

    The function holds nothing of the user's: only numbers of gates and masks of bits.
    """

    def __init__(self, machine: BitMachine, inputs: list[Input]) -> None:
        self.registers, self.start = _in_chains(machine), bytes(len(machine.registers) + 7 >> 3)
        self._bits = {register: 1 << k for k, register in enumerate(self.registers)}
        self._gates = BitMachine(gates=[()] * len(machine.gates))
        logic = Logic(self._gates.add)
        steps = [self._specialised(machine, logic, given) for given in inputs]
        shared: set[int] = set()
        lines = self._computed([values[end] for values in steps for end in (machine.bad, machine.stop)], shared)
        for number, values in enumerate(steps):
            lines.append(f"if {_text(values[machine.bad])} and may_end: return key, {number}")
            lines.append(f"if {_text(-values[machine.stop])}:")
            after = {bit: values[machine.registers[register]] for register, bit in self._bits.items()}
            moved = {bit for bit, source in after.items() if self._bits.get(source) == bit >> 1}
            tested = {bit: source for bit, source in after.items() if abs(source) != TRUE and bit not in moved}
            body = self._computed(list(tested.values()), set(shared))
            body.append(f"new = state << 1 & {sum(moved):#x} | {sum(bit for bit in after if after[bit] == TRUE):#x}")
            body += [f"if {_text(source)}: new |= {bit:#x}" for bit, source in tested.items()]
            body.append(f"new = new.to_bytes({len(self.start)}, 'little')")
            body.append(f"if new not in seen: seen[new] = key, {number}; found.append(new)")
            lines += [f" {line}" for line in body]
        head = ["def expand(frontier, seen, may_end):", " found = []", " for key in frontier:"]
        lines.insert(0, "state = int.from_bytes(key, 'little')")
        names: dict[str, Callable[..., Any]] = {}
        exec("\n".join([*head, *(f"  {line}" for line in lines), " return found"]), names)
        self.expand = names["expand"]

    def _specialised(self, machine: BitMachine, logic: Logic, given: Input) -> dict[Literal, Literal]:
        """What is left of each literal once the input is fixed."""
        values, fixed = dict[Literal, Literal](), machine.values_of(given)
        for variable, operands in enumerate(machine.gates):
            if variable in fixed:
                value = TRUE if fixed[variable] else FALSE
            else:
                value = logic.all_of([values[operand] for operand in operands]) if operands else variable
            values[variable], values[-variable] = value, -value
        return values

    def _computed(self, literals: list[Literal], done: set[int]) -> list[str]:
        """The lines that work out these literals, but for the variables in `done`. It adds to `done`."""
        pending, needed = list(map(abs, literals)), []
        while pending:
            if (variable := pending.pop()) not in done and variable != TRUE:
                done.add(variable)
                needed.append(variable)
                pending += map(abs, self._gates.gates[variable])
        return [
            f"v{v} = " + (" and ".join(map(_text, self._gates.gates[v])) or f"state & {self._bits[v]:#x}")
            for v in sorted(needed)
        ]


def _text(literal: Literal) -> str:
    return str(literal == TRUE) if abs(literal) == TRUE else f"v{literal}" if literal > 0 else f"not v{-literal}"


def _in_chains(machine: BitMachine) -> list[int]:
    """Each register right after the one whose value it takes, if it can be, so that one shift moves them all."""
    follower = {source: register for register, source in machine.registers.items()}
    order: dict[int, None] = {}
    for register in sorted(machine.registers):
        while register and register not in order:
            order[register] = None
            register = follower.get(register, 0)
    return list(order)
