"""Columns of bits over a word, simplified as they are made.

A wire is a node, a sign and a delay, packed into one integer, as large circuits have millions of them. It is
`delay * STEP + 2 * node + sign`, so wires sort by their delays. The functions below take it apart and put it together.
Only the loops that run for each operand of each gate spell them out, as a call would cost more than their work: there
`wire ^ 1` is `negated(wire)`, and `wire >= STEP` is `has_delay(wire)`.

Every node has a value before the word begins too, the same at all those positions, so a delay is a plain shift in time
and commutes with everything. Each node is made with the least delay of its operands taken out. A long delay is then no
node at all, and programs that differ in where they delay come out the same. Tests of one symbol are merged into a set
of symbols, and tests of one wire at neighbouring delays into a window. Parities of the same wires are one gate, however
they are bracketed, since a SAT solver takes exponential time to see that.
"""

from collections.abc import Iterable, Sequence
from enum import IntEnum
from itertools import groupby
from typing import TypeAlias

Wire: TypeAlias = int
_Sum: TypeAlias = frozenset[tuple[Wire, int]]  # modulo 2, of wires: each with a bit for every delay at which it counts

STEP = 1 << 32  # added to a wire, it delays it by one position
OFF, ON, STARTED = 0, 1, 2  # never; always, even before the word; at every position of the word
PAST_FIRST = STARTED + STEP  # at every position of the word but the first
FIRST_STEP = PAST_FIRST ^ 1  # at the first position, and before it
_START = 1  # the node of STARTED
_WIDEST = 1 << 17
_MAX_SUMMANDS, _MAX_SUM_DELAY = 64, 1 << 14


class Kind(IntEnum):
    CONSTANT = 0
    SYMBOLS = 1  # with ascending cuts: the symbol's number has reached an odd number of them
    PROPOSITION = 2
    AND = 3
    SINCE = 4  # with a hold and a goal
    PREVIOUS = 5  # its target at the position before; unlike a delay, this may be part of a cycle
    NEXT = 6  # its target at the position after, if there is one. A machine has to guess this


def wire_of(node: int) -> Wire:
    return 2 * node


def node_of(wire: Wire) -> int:
    return wire % STEP >> 1


def is_negated(wire: Wire) -> bool:
    return wire & 1 == 1


def negated(wire: Wire) -> Wire:
    return wire ^ 1


def negated_if(condition: bool, wire: Wire) -> Wire:
    return wire ^ condition


def unsigned(wire: Wire) -> Wire:
    return wire & ~1


def has_delay(wire: Wire) -> bool:
    return wire >= STEP


def delay_of(wire: Wire) -> int:
    return wire // STEP


def undelayed(wire: Wire) -> Wire:
    return wire % STEP


def delayed(wire: Wire, steps: int) -> Wire:
    """A constant stays as it is."""
    return wire + steps * STEP if wire > ON else wire


class Circuit:
    def __init__(self, symbols: int | None) -> None:
        """Without a number of symbols, the letters are sets of propositions."""
        self.symbols, self.is_propositional = symbols or 1, symbols is None
        self.nodes: list[tuple[Kind, tuple[int, ...]]] = [(Kind.CONSTANT, ()), (Kind.SYMBOLS, (0,))]
        self.targets: dict[int, Wire] = {}  # of PREVIOUS and NEXT nodes
        # These keep what a result of `until`, `final` or `initial` was made from, which its gates do not show.
        self.untils: dict[Wire, tuple[Wire, Wire]] = {}
        self.finals: dict[Wire, Wire] = {}
        self.initials: dict[Wire, Wire] = {}
        self.early = {ON, negated(STARTED)}  # the wires without a delay that hold before the word
        self._wires: dict[tuple[Kind, tuple[int, ...]], Wire] = {self.nodes[1]: STARTED}
        self._chains: dict[Wire, list[Wire]] = {}  # for a wire: that it held at the last 1, 2, 3, ... positions
        self._windows: dict[Wire, tuple[Wire, int]] = {}  # the other way round
        self._sums: dict[Wire, _Sum] = {}  # of the gates that are parities. ON stands for the constant 1
        self._parities: dict[_Sum, Wire] = {}  # the other way round
        self._nexts: dict[Wire, Wire] = {}
        self._untils: dict[tuple[Wire, Wire], Wire] = {}

    def _add(self, kind: Kind, parts: tuple[int, ...], early: bool = False) -> Wire:
        node, fresh = (kind, parts), 2 * len(self.nodes)
        if (wire := self._wires.setdefault(node, fresh)) == fresh:
            self.nodes.append(node)
            self.early.add(wire if early else wire ^ 1)
        return wire

    # One position

    def proposition(self, number: int) -> Wire:
        return self._add(Kind.PROPOSITION, (number,))

    def symbols_from(self, cuts: Sequence[int]) -> Wire:
        """The symbols from the first cut up to the second, from the third up to the fourth, and so on."""
        kept = tuple(cuts[:-1] if cuts and cuts[-1] >= self.symbols else cuts)
        return self._add(Kind.SYMBOLS, kept) if kept else OFF

    def inside(self, wire: Wire) -> Wire:
        """The same in the word, and false before it."""
        return self.all_of((wire, STARTED)) if undelayed(wire) in self.early else wire

    def all_of(self, wires: Iterable[Wire]) -> Wire:
        parts = set(wires)
        parts.discard(ON)
        if len(parts) < 2 or OFF in parts:
            return min(parts, default=ON)
        nodes, tests, has_start = self.nodes, 0, False
        for part in parts:
            if part ^ 1 in parts:
                return OFF
            kind, operands = nodes[node_of(part)]
            if kind is Kind.SYMBOLS:
                tests += 1
                has_start = has_start or node_of(part) == _START
            elif kind is Kind.SINCE and is_negated(part) and part >= STEP and operands[0] == ON:
                # If a goal fails here and has never held before, then it has never held up to here.
                now = delayed(operands[1], delay_of(part) - 1) ^ 1
                if now in parts:
                    return self.all_of((parts - {now, part}) | {part - STEP})
        if (tests > 1 or has_start) and (fewer := self._with_tests_merged(parts)) != parts:
            return self.all_of(fewer)
        ordered = sorted(parts)
        has_several_delays = ordered[-1] >= STEP and delay_of(ordered[0]) < delay_of(ordered[-1])
        if has_several_delays and len(fewer := self._with_windows_merged(ordered)) < len(parts):
            return self.all_of(fewer)
        return self._gate(ordered)

    def _gate(self, ordered: list[Wire]) -> Wire:
        """The least delay of the operands is taken out of the node, and put on its wire."""
        if shift := ordered[0] - undelayed(ordered[0]):
            ordered = [part - shift for part in ordered]
        total = self._sum_of(*ordered) if len(ordered) == 2 else None
        if total is not None and total in self._parities:
            return self._parities[total] + shift
        early = self.early.issuperset(ordered if ordered[-1] < STEP else [undelayed(part) for part in ordered])
        wire = self._add(Kind.AND, tuple(ordered), early)
        if total is not None:
            self._sums[wire], self._parities[total] = total, wire
            self._parities[total ^ {(ON, 1)}] = negated(wire)
        return wire + shift

    def _sum_of(self, first: Wire, second: Wire) -> _Sum | None:
        """If these are `not (x and y)` and `not (not x and not y)`, both hold just when x + y is odd."""
        if not (is_negated(first) and is_negated(second)):
            return None
        (kind, pair), (other_kind, other_pair) = self.nodes[node_of(first)], self.nodes[node_of(second)]
        if not (kind is other_kind is Kind.AND and len(pair) == len(other_pair) == 2):
            return None
        summands = {delayed(part, delay_of(first)) for part in pair}
        if summands != {negated(delayed(part, delay_of(second))) for part in other_pair}:
            return None
        if delay_of(max(summands)) > _MAX_SUM_DELAY:
            return None
        total: dict[Wire, int] = {}
        for summand in summands:
            plain = unsigned(undelayed(summand))
            for wire, delays in [*self._sums.get(plain, [(plain, 1)]), (ON, is_negated(summand))]:
                total[wire] = total.get(wire, 0) ^ (delays if wire == ON else delays << delay_of(summand))
        if len(total) > _MAX_SUMMANDS or max(total.values()) >> _MAX_SUM_DELAY:
            return None
        return frozenset((wire, delays) for wire, delays in total.items() if delays)

    def any_of(self, wires: Iterable[Wire]) -> Wire:
        return self.all_of([wire ^ 1 for wire in wires]) ^ 1

    def choice(self, test: Wire, then: Wire, otherwise: Wire) -> Wire:
        if then == otherwise:
            return then
        return self.any_of((self.all_of((test, then)), self.all_of((negated(test), otherwise))))

    def differ(self, left: Wire, right: Wire) -> Wire:
        return self.choice(left, negated(right), right)

    def _with_windows_merged(self, ordered: list[Wire]) -> set[Wire]:
        """One wire over a run of delays is a window. However it was written, it becomes the same chain of gates."""
        runs: dict[Wire, list[list[int]]] = {}  # by wire: the first delay of each run, and the one after its last
        for part in ordered:
            start, plain = divmod(part, STEP)  # its delay, and the wire without it
            wire, width = self._windows.get(plain, (plain, 1))
            found = runs.setdefault(wire, [])
            if found and start <= found[-1][1] and start + width - found[-1][0] <= _WIDEST:
                found[-1][1] = max(found[-1][1], start + width)
            else:
                found.append([start, start + width])
        return {self._window(wire, stop - start) + start * STEP for wire in runs for start, stop in runs[wire]}

    def _window(self, wire: Wire, width: int) -> Wire:
        if width == 1:
            return wire
        chain = self._chains.setdefault(wire, [wire])
        while len(chain) < width:
            chain.append(self._gate([wire, chain[-1] + STEP]))
            self._windows[chain[-1]] = wire, len(chain)
        return chain[width - 1]

    def _with_tests_merged(self, parts: set[Wire]) -> set[Wire]:
        tests = sorted(part for part in parts if self.nodes[node_of(part)][0] is Kind.SYMBOLS)
        merged = parts.difference(tests)
        for delay, group in groupby(tests, delay_of):
            merged.add(delayed(self._common_symbols([undelayed(test) for test in group]), delay))
        for start in [part for part in merged if node_of(part) == _START]:
            # A part that is false before the word, and is delayed at least as much, shows that the word has begun.
            older = (part for part in merged if part != start and delay_of(part) >= delay_of(start))
            if any(undelayed(part) not in self.early for part in older):
                if is_negated(start):
                    return {OFF}
                merged.remove(start)
        return merged

    def _common_symbols(self, tests: list[Wire]) -> Wire:
        """One test for the symbols that pass all of these, which have no delay.

        Each test changes its answer at each of its cuts. So a walk up the symbols can count the tests that fail, and
        the result has a cut wherever that count reaches 0 or leaves it.
        """
        if len(tests) == 1:
            return tests[0]
        failing = sum(not is_negated(test) for test in tests)  # before the word, where no cut is reached
        changes: dict[int, int] = {}
        for test in tests:
            change = 1 if is_negated(test) else -1
            for cut in self.nodes[node_of(test)][1]:
                changes[cut] = changes.get(cut, 0) + change
                change = -change
        early, cuts = failing == 0, []
        for cut in sorted(changes):
            all_passed = failing == 0
            failing += changes[cut]
            if (failing == 0) != all_passed:
                cuts.append(cut)
        return negated_if(early, self.symbols_from(cuts))

    # Looking back

    def since(self, hold: Wire, goal: Wire) -> Wire:
        """The goal held at some position of the word up to here, and the hold at each one after it."""
        if hold in (negated(goal), STARTED):  # it is asked only after the latest goal, where it cannot fail
            hold = ON
        goal = self.inside(goal)
        kind, operands = self.nodes[node_of(goal)]
        # A goal that stays true once it has held is its own `since`.
        stays = not is_negated(goal) and (undelayed(goal) == STARTED or (kind is Kind.SINCE and operands[0] == ON))
        if stays or goal == OFF or hold in (OFF, goal, negated(STARTED)):
            return goal
        if hold in (ON, negated(goal)):
            return delayed(self._add(Kind.SINCE, (ON, undelayed(goal))), delay_of(goal))
        shared = delay_of(min(hold, goal))
        return delayed(self._add(Kind.SINCE, (delayed(hold, -shared), delayed(goal, -shared))), shared)

    def initial(self, wire: Wire) -> Wire:
        """Its value at the first position, everywhere."""
        if wire <= ON:
            return wire
        result = self.since(ON, self.all_of((self.inside(wire), FIRST_STEP)))
        if not has_delay(result) and self.nodes[node_of(result)][0] is Kind.SINCE:
            self.initials.setdefault(result, wire)
        return result

    def open_loop(self, kind: Kind) -> Wire:
        """A new PREVIOUS or NEXT node, whose target `close_loop` gives later."""
        return self._add(kind, (len(self.nodes),))

    def close_loop(self, wire: Wire, target: Wire) -> None:
        self.targets[node_of(wire)] = target

    # Looking ahead

    def next(self, wire: Wire) -> Wire:
        if wire == OFF:
            return OFF
        target = ON if wire == STARTED else wire
        if target not in self._nexts:
            self._nexts[target] = self.open_loop(Kind.NEXT)
            self.close_loop(self._nexts[target], target)
        return self._nexts[target]

    @property
    def last(self) -> Wire:
        return negated(self.next(ON))

    def until(self, hold: Wire, goal: Wire) -> Wire:
        """The goal holds here or later, and the hold at each position before that. It is a loop through a guess."""
        hold = ON if hold in (negated(goal), STARTED) else hold
        if goal <= STARTED or hold in (OFF, goal) or self.untils.get(goal, (OFF,))[0] == ON:
            return goal
        if (wire := self._untils.get((hold, goal))) is None:
            later = self.open_loop(Kind.NEXT)
            wire = self.any_of((goal, self.all_of((hold, later))))
            self.close_loop(later, wire)
            self._untils[hold, goal], self._nexts[wire], self.untils[wire] = wire, later, (hold, goal)
        return wire

    def final(self, wire: Wire) -> Wire:
        """Its value at the last position, everywhere."""
        if wire <= ON or wire in self.finals or negated(wire) in self.finals:
            return wire
        result = self.until(ON, self.all_of((wire, self.last)))
        if result in self.untils:
            self.finals.setdefault(result, wire)
        return result

    def cone(self, roots: Iterable[Wire]) -> list[int]:
        """The nodes that the wires depend on, in the order in which they were made."""
        nodes, seen = self.nodes, set(map(node_of, roots))
        pending = list(seen)
        for number in pending:
            kind, parts = nodes[number]
            if kind >= Kind.AND:
                for part in parts if kind <= Kind.SINCE else (self.targets[number],):
                    if (operand := node_of(part)) not in seen:
                        seen.add(operand)
                        pending.append(operand)
        return sorted(seen)
