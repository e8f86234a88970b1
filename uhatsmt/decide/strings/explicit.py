"""A breadth-first search of the states of a machine, made on demand. A state that can no longer fail is dropped.

This is the engine for a machine with few states however many steps lie between them, such as one that checks a count.
"""

from collections.abc import Iterator
from heapq import heappop, heappush
from time import process_time
from typing import Any, Protocol

from uhatsmt.decide.strings.compiled_steps import CompiledStepper
from uhatsmt.decide.strings.events import Clear, Event, Safe, Trace
from uhatsmt.decide.strings.machine import MAX_INPUTS, TRUE, Input, Machine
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


def search_states(machine: Machine, start: int) -> Iterator[Event]:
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


def _best_first(machine: Machine, stepper: Stepper, inputs: list[Input]) -> Iterator[Trace]:
    """Looks for any trace among too many states to visit (best-first width search, of Lipovetzky and Geffner).

    It prefers states in which more things have happened once, and keeps those that set a register new to such states.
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


def _stepper(machine: Machine, inputs: list[Input]) -> Stepper:
    """NumPy is slow to load, and takes as long for each level of gates as Python does for some tens of them."""
    levels = [0] * len(machine.gates)
    for variable, operands in enumerate(machine.gates):
        levels[variable] = 1 + max([levels[abs(operand)] for operand in operands], default=0)
    if len(machine.gates) * len(inputs) <= min(_COMPILED_GATES + 60 * max(levels), 20 * _COMPILED_GATES):
        return CompiledStepper(machine, inputs)
    from uhatsmt.decide.strings.batch_steps import BatchStepper

    return BatchStepper(machine, inputs)
