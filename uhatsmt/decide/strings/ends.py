"""Turns a question about a whole word into one about its last position, with as few guesses as may be.

At the last position nothing lies ahead. And what is asked at a fixed distance from the start, such as "some letter is
a", can be followed as the word is read. Only what looks ahead from every position is left for a machine to guess.
"""

from collections.abc import Generator

from uhatsmt.decide.strings.circuit import (
    FIRST_STEP,
    OFF,
    ON,
    PAST_FIRST,
    STARTED,
    Circuit,
    Kind,
    Wire,
    delay_of,
    delayed,
    has_delay,
    is_negated,
    negated,
    negated_if,
    node_of,
    undelayed,
    wire_of,
)
from uhatsmt.walks import recursively

_LAST = -1
_NEAR = 16  # what is so close to the last position is worked out from there
_Asked = tuple[Wire, int]


class Ends:
    def __init__(self, circuit: Circuit, follows_start: bool = True) -> None:
        """Without `follows_start`, what is asked at the first position stays in one piece."""
        self.circuit, self.follows_start = circuit, follows_start
        self._known: dict[_Asked, Wire] = {}
        # The nodes with logic alone between them and something that looks ahead, or at the first position.
        self._open = set(map(node_of, circuit.initials))
        for number, (kind, parts) in enumerate(circuit.nodes):
            if kind is Kind.NEXT or (kind is Kind.AND and any(node_of(part) in self._open for part in parts)):
                self._open.add(number)

    def at_last(self, wire: Wire) -> Wire:
        return recursively(self._value, (wire, _LAST), self._known)

    def _value(self, asked: _Asked) -> Generator[_Asked, Wire, Wire]:
        """A wire that has, at the last position, this one's value at the given position; false if there is none."""
        circuit, (wire, position) = self.circuit, asked
        exists = ON if position <= 0 else delayed(STARTED, position)
        kind, parts = circuit.nodes[node_of(wire)]
        if wire <= ON:
            return exists if wire else OFF
        if position != _LAST and delay_of(wire) > position:
            return exists if undelayed(wire) in circuit.early else OFF
        if position == _LAST and 0 < delay_of(wire) < _NEAR and node_of(wire) in self._open:
            return (yield from self._before_last(wire))
        if has_delay(wire) or node_of(wire) not in self._open:
            return wire if position == _LAST else self._once(wire, position)
        for flipped in (False, True):
            if (key := negated_if(flipped, wire)) in circuit.finals:
                value = yield circuit.finals[key], _LAST
            elif key in circuit.initials:
                if not self.follows_start and not self._is_final(circuit.initials[key]):
                    return wire
                value = yield circuit.initials[key], 0
            elif key in circuit.untils:
                hold, goal = circuit.untils[key]
                value = (yield goal, _LAST) if position == _LAST else (yield from self._until(hold, goal, position))
            else:
                continue
            return circuit.all_of((exists, negated_if(flipped, value)))
        if kind is Kind.NEXT:
            target = circuit.targets[node_of(wire)]
            if position == _LAST:
                value = OFF
            elif node_of(target) < node_of(wire) or target in circuit.untils:
                value = yield target, position + 1
            else:  # a cycle
                value = self._once(target, position + 1)
        else:
            values = []
            for part in parts:
                values.append((yield part, position))
            value = circuit.all_of(values)
        return circuit.all_of((exists, negated_if(is_negated(wire), value)))

    def _before_last(self, wire: Wire) -> Generator[_Asked, Wire, Wire]:
        """For a delayed wire. What it would have guessed has been read by the last position."""
        circuit, delay = self.circuit, delay_of(wire)
        kind, parts = circuit.nodes[node_of(wire)]
        values = [] if kind is Kind.AND else [delayed(STARTED, delay)]
        if kind is Kind.AND:
            for part in parts:
                values.append((yield delayed(part, delay), _LAST))
        elif kind is Kind.NEXT:
            values.append((yield delayed(circuit.targets[node_of(wire)], delay - 1), _LAST))
        else:  # it is the same at every position
            values.append((yield wire_of(node_of(wire)), _LAST))
        return negated_if(is_negated(wire), circuit.all_of(values))

    def _is_final(self, wire: Wire) -> bool:
        return wire in self.circuit.finals or negated(wire) in self.circuit.finals

    def _once(self, wire: Wire, position: int) -> Wire:
        """Its value at this position, remembered from there on."""
        here = delayed(self.circuit.all_of((STARTED, FIRST_STEP)), position)
        return self.circuit.since(ON, self.circuit.all_of((wire, here)))

    def _until(self, hold: Wire, goal: Wire, position: int) -> Generator[_Asked, Wire, Wire]:
        circuit = self.circuit
        begun = delayed(STARTED, position) if position else ON
        kind, parts = circuit.nodes[node_of(goal)]
        if hold == ON and kind is Kind.AND and not has_delay(goal) and not is_negated(goal) and circuit.last in parts:
            return circuit.all_of((begun, (yield goal, _LAST)))
        broken = delayed(circuit.since(ON, circuit.all_of((negated(hold), begun))), 1)
        return circuit.since(ON, circuit.all_of((goal, begun, negated(broken))))


def with_guesses_checked(circuit: Circuit, goal: Wire) -> Wire:
    """The goal, where every guess so far was right and the word may end."""
    guesses = [number for number in circuit.cone([goal]) if circuit.nodes[number][0] is Kind.NEXT]
    wrong = circuit.any_of([circuit.differ(delayed(wire_of(number), 1), circuit.targets[number]) for number in guesses])
    failed = circuit.since(ON, circuit.all_of((wrong, PAST_FIRST)))
    return circuit.all_of([goal, negated(failed), *(negated(wire_of(number)) for number in guesses)])


def never_again(circuit: Circuit, goal: Wire) -> Wire:
    """A wire that holds only where the goal is false, there and at every later position, whatever is read.

    This is what lets a search drop a word that has already broken a rule.
    """
    settled = {ON: ON, STARTED: STARTED}  # for a wire without a delay: where it is sure to hold from now on

    def sure(wire: Wire) -> Wire:
        return delayed(circuit.inside(settled[undelayed(wire)]), delay_of(wire)) if has_delay(wire) else settled[wire]

    for number in circuit.cone([goal]):
        (kind, parts), wire = circuit.nodes[number], wire_of(number)
        if kind is Kind.AND:
            known = [part for part in parts if undelayed(part) in settled]
            true = circuit.all_of(map(sure, parts)) if len(known) == len(parts) else OFF
            known = [negated(part) for part in parts if negated(undelayed(part)) in settled]
            false = circuit.any_of(map(sure, known)) if known else OFF
        elif kind is Kind.SINCE:
            hold, reach = parts
            true = wire if hold == ON else circuit.all_of((wire, sure(hold))) if undelayed(hold) in settled else OFF
            false = (
                circuit.all_of((negated(wire), sure(negated(reach)))) if negated(undelayed(reach)) in settled else OFF
            )
        else:
            continue
        if true:
            settled[wire] = true
        if false:
            settled[negated(wire)] = false
    return sure(negated(goal)) if negated(undelayed(goal)) in settled else OFF
