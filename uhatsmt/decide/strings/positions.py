"""The positions of one program inside a circuit, which may read the word backwards, and may have an end marker."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from graphlib import CycleError, TopologicalSorter

from uhatsmt.decide.strings.circuit import (
    FIRST_STEP,
    OFF,
    ON,
    STARTED,
    Circuit,
    Kind,
    Wire,
    delayed,
    has_delay,
    is_negated,
    negated,
    node_of,
)
from uhatsmt.errors import UndecidedError
from uhatsmt.programs.nodes import Run

MAX_LOOKAHEAD = 1 << 16  # against the direction of reading
_LONGEST_CHAIN = {-1: 1024, 1: 16}  # looking back and ahead: a longer count is kept in binary
_WINDOW_DEPTH = 40


def _in_order(ways: Mapping[int, Sequence[tuple[int, Wire]]]) -> list[int] | None:
    """The states that have a way in, each after its other sources. None if there is no such order."""
    sources = {state: [other for other, _ in ways[state] if other != state and other in ways] for state in ways}
    try:
        return list(TopologicalSorter(sources).static_order())
    except CycleError:
        return None


class Positions:
    """A `step` is the program's: 1 towards the end of the word and -1 towards its start."""

    def __init__(self, circuit: Circuit, backwards: bool, has_marker: bool, sees_marker: bool) -> None:
        self.circuit, self.sign, self.sees_marker = circuit, -1 if backwards else 1, sees_marker
        self.marker = OFF if not has_marker else FIRST_STEP if backwards else circuit.last
        self.live = ON if sees_marker else negated(self.marker)
        self._skips_marker = has_marker and not sees_marker
        self.counter = cache(self._counter)
        self._next = cache(self._pushed_next)

    def shift(self, wire: Wire, offset: int) -> Wire:
        circuit = self.circuit
        if self._skips_marker:
            wire = circuit.all_of((wire, self.live))
        if offset * self.sign < 0:
            return delayed(circuit.inside(wire), abs(offset))
        if abs(offset) > MAX_LOOKAHEAD:
            raise UndecidedError(f"it looks further ahead than the limit of {MAX_LOOKAHEAD} letters")
        for _ in range(abs(offset)):
            wire = self._next(wire, 0)
        return wire

    def _pushed_next(self, wire: Wire, depth: int) -> Wire:
        """`next`, moved inside a window onto its parts, so that windows that overlap share their guesses."""
        circuit = self.circuit
        if depth < _WINDOW_DEPTH and self._is_window(wire, depth):
            parts = circuit.nodes[node_of(wire)][1]
            return circuit.any_of([self._next(negated(part), depth + 1) for part in parts])
        return circuit.next(wire)

    def _is_window(self, wire: Wire, depth: int) -> bool:
        """A disjunction with a part that is next, or that is such a disjunction itself."""
        circuit = self.circuit
        if has_delay(wire) or not is_negated(wire) or wire in circuit.untils or depth >= _WINDOW_DEPTH:
            return False
        kind, parts = circuit.nodes[node_of(wire)]
        if kind is not Kind.AND:
            return False
        newest = negated(parts[-1])
        is_next = not has_delay(newest) and not is_negated(newest) and circuit.nodes[node_of(newest)][0] is Kind.NEXT
        return is_next or self._is_window(newest, depth + 1)

    def until(self, hold: Wire, goal: Wire, step: int) -> Wire:
        circuit = self.circuit
        if self._skips_marker:
            goal = circuit.all_of((goal, self.live))
        return circuit.since(hold, goal) if step * self.sign < 0 else circuit.until(hold, goal)

    def at(self, wire: Wire, position: int) -> Wire:
        """As `nodes.At`."""
        circuit = self.circuit
        position -= self._skips_marker and position < 0
        position = position if self.sign > 0 else -1 - position
        if position < 0:
            return circuit.final(wire if position == -1 else delayed(circuit.inside(wire), -1 - position))
        if position == 0:
            return circuit.initial(wire)
        here = delayed(circuit.all_of((STARTED, FIRST_STEP)), position)
        return circuit.final(circuit.since(ON, circuit.all_of((wire, here))))

    @property
    def read_last(self) -> int:
        """The end of the word, 0 or -1, at which the circuit has seen all of it."""
        return -1 if self.sign > 0 else 0

    def run(self, node: Run, guards: Sequence[Wire]) -> Wire:
        """An automaton that never returns to a state needs no loops, but only delays and `since`, which simplify."""
        circuit, first = self.circuit, negated(self.shift(ON, -1))
        ways: dict[int, list[tuple[int, Wire]]] = {}
        for (source, _, target), guard in zip(node.transitions, guards, strict=True):
            ways.setdefault(target, []).append((source, circuit.all_of((guard, self.live))))
        order = _in_order(ways) if self.sign > 0 else None
        looped = sorted(ways) if order is None else []
        reached, now = {state: self._loop(-1) for state in looped}, {}
        for target in order or looped:
            entries = []
            for source, guard in ways[target]:
                before = circuit.any_of((reached.get(source, OFF), first if source in node.initial else OFF))
                entries.append(circuit.all_of((before, guard)))
            now[target] = circuit.any_of(entries)
            if not looped:
                stays = circuit.any_of([guard for source, guard in ways[target] if source == target])
                now[target] = circuit.since(stays, now[target])
                reached[target] = self.shift(now[target], -1)
        for state in looped:
            circuit.close_loop(reached[state], now[state])
        return circuit.any_of([wire for target, wire in now.items() if target in node.accepting])

    def _loop(self, step: int) -> Wire:
        return self.circuit.open_loop(Kind.PREVIOUS if step * self.sign < 0 else Kind.NEXT)

    def _counter(self, step: int, size: int, wraps: bool) -> Callable[[int], Wire]:
        """Whether the positions on that side number at least k, for k below `size`. The count stops there, or wraps."""
        circuit = self.circuit
        if not wraps and size <= _LONGEST_CHAIN[step * self.sign]:
            return lambda count: self.shift(ON, step * count) if count else ON
        if not wraps and size.bit_count() > 1:  # sizes that round up to one power of two share a counter
            return self.counter(step, 1 << size.bit_length(), False)
        bits = [self._loop(step) for _ in range((size - 1).bit_length())]

        def at_least(count: int) -> Wire:
            result = ON
            for place, bit in enumerate(bits):
                result = (circuit.all_of if count >> place & 1 else circuit.any_of)((bit, result))
            return result

        full = at_least(size - 1)
        carry = self.live if wraps else circuit.all_of((self.live, negated(full)))
        reset = circuit.all_of((self.live, full)) if wraps else OFF
        for bit in bits:
            circuit.close_loop(bit, circuit.all_of((circuit.differ(bit, carry), negated(reset))))
            carry = circuit.all_of((carry, bit))
        return at_least
