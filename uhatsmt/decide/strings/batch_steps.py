"""One step of a large machine for many states and inputs at once, a level of gates at a time."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from uhatsmt.decide.strings.machine import TRUE, BitMachine, Literal

_BATCH_BYTES = 1 << 23
_Bits = NDArray[np.uint8]


class BatchStepper:
    """A row of the table is a signal, and a bit of that row one pair of a state and an input."""

    def __init__(self, machine: BitMachine) -> None:
        self.registers = list(machine.registers)
        self.start = bytes(len(self.registers) + 7 >> 3)
        self._inputs = np.pad(machine.input_table(), ((0, 0), (0, 1)), constant_values=1)  # the last column is TRUE
        self._count = len(self._inputs)
        levels, pairs = _in_pairs(machine)
        order = [*self.registers, *machine.inputs, TRUE, *(gate for level in levels for gate in level)]
        self._size = size = len(order)
        rows = np.zeros(2 * size + 1, np.intp)  # by literal; the negations are the second half of the table
        rows[order], rows[np.negative(order)] = np.arange(size), np.arange(size, 2 * size)
        self._levels = [rows[np.array([pairs[gate] for gate in level]).T] for level in levels]
        self._outputs = rows[[*machine.registers.values(), machine.bad, machine.stop]]

    def expand(self, frontier: list[bytes], seen: dict[Any, Any], may_end: bool) -> list[bytes] | tuple[bytes, int]:
        count, width, found = self._count, len(self.start), []
        size = max(1, 8 * _BATCH_BYTES // (self._size + 8 * len(self.registers)) // count)
        for first in range(0, len(frontier), size):
            states = frontier[first : first + size]
            outputs = self._step(states)
            bad, stop = np.unpackbits(outputs[-2:], axis=1, count=len(states) * count, bitorder="little")
            if may_end and bad.any():
                state, number = divmod(int(bad.argmax()), count)
                return states[state], number
            going = np.flatnonzero(stop == 0)
            bits = np.ascontiguousarray(outputs[:-2].T)[going >> 3] & (1 << (going & 7)).astype(np.uint8)[:, None]
            data = np.packbits(bits, axis=1, bitorder="little").tobytes()
            for place, pair in enumerate(going.tolist()):
                if (new := data[place * width : (place + 1) * width]) not in seen:
                    seen[new] = states[pair // count], pair % count
                    found.append(new)
        return found

    def _step(self, states: list[bytes]) -> _Bits:
        packed = np.frombuffer(b"".join(states), np.uint8).reshape(len(states), len(self.start))
        bits = np.unpackbits(packed, axis=1, count=len(self.registers), bitorder="little")
        pairs = np.arange(len(states) * self._count + 7 & -8) % (len(states) * self._count)
        sources = np.hstack([_in_lanes(bits, pairs // self._count), _in_lanes(self._inputs, pairs % self._count)]).T
        table, size, done = np.empty((2 * self._size, sources.shape[1]), np.uint8), self._size, len(sources)
        table[:done] = sources
        np.invert(table[:done], out=table[size : size + done])
        for left, right in self._levels:
            rows = table[done : done + len(left)]
            np.bitwise_and(table.take(left, axis=0), table.take(right, axis=0), out=rows)
            np.invert(rows, out=table[size + done : size + done + len(left)])
            done += len(left)
        return table.take(self._outputs, axis=0)


def _in_lanes(bits: _Bits, chosen: NDArray[np.intp]) -> _Bits:
    """The chosen rows of zeros and ones, with each eight of them as the bits of one."""
    packed = bits[chosen[7::8]]
    for lane in range(6, -1, -1):
        packed += packed
        packed |= bits[chosen[lane::8]]
    return packed


def _in_pairs(machine: BitMachine) -> tuple[list[list[int]], dict[int, tuple[Literal, Literal]]]:
    """The gates by depth, and the two operands of each. A wider gate becomes a tree, with new variables."""
    depths, levels, pairs = [0] * len(machine.gates), list[list[int]](), {}

    def join(gate: int, left: Literal, right: Literal) -> int:
        depth = max(depths[abs(left)], depths[abs(right)])
        if depth == len(levels):
            levels.append([])
        levels[depth].append(gate)
        depths[gate], pairs[gate] = depth + 1, (left, right)
        return gate

    for variable, operands in enumerate(machine.gates):
        if operands:
            queue = list(operands)
            for place in range(0, 2 * len(operands) - 4, 2):
                depths.append(0)
                queue.append(join(len(depths) - 1, queue[place], queue[place + 1]))
            join(variable, *queue[-2:])
    return levels, pairs
