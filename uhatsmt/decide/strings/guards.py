"""The guards of an automaton over propositions, as text.

A long part is defined once and then named, so that a guard is never much larger than its diagram.

The edges can far outnumber the diagrams' tests: a few thousand states may have millions, each with its own guard. So
the diagrams of a large automaton are cut in two, above the moves that have few targets. An edge is then a way to the
cut and a way on from it, and only those halves are worked out. Two states may then be joined by several edges.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from math import inf, sqrt
from typing import TypeAlias

from uhatsmt.decide.strings.acceptors import Acceptor, Move

_LONGEST = 200  # characters
_MOST_UNCUT = 1 << 16  # edges
_SAMPLES = 16  # states
_AND = " & "

# For each move that can be reached, when it is. Each factor of a condition follows an `_AND`, so conditions are joined
# by adding their texts, and the empty one always holds.
_Ways: TypeAlias = dict[Move, str]


@dataclass(frozen=True, eq=False)
class Bundle:
    """Edges that leave one state. Many states may share it, each with an ending of its own for all the guards."""

    guards: dict[int, str]  # by target; empty where every letter passes


class Guards:
    def __init__(self, acceptor: Acceptor, names: Sequence[str], prefix: str) -> None:
        """`names` has the proposition that each level tests."""
        self.definitions: dict[str, str] = {}  # each may use those before it
        self._tests, self._names, self._prefix = acceptor.tests, names, prefix
        self._most_targets = _targets_below_cut(acceptor)
        self._to_states, self._to_cut = cache(self._ways_to_states), cache(self._ways_to_cut)
        self._bundle, self._named = cache(self._lower_halves), cache(self._define)

    def of(self, root: Move) -> Iterator[tuple[Bundle, str]]:
        """A state's edges, in bundles, each with the ending of its guards."""
        if whole := self._to_states(root):
            yield Bundle({state: _bare(whole[state]) for state in sorted(whole)}), ""
        else:
            for move, condition in self._to_cut(root).items():
                yield self._bundle(move), self._named(condition)

    def _lower_halves(self, move: Move) -> Bundle:
        ways = self._to_states(move) or {}
        return Bundle({state: self._named(ways[state]).removeprefix(_AND) or "true" for state in sorted(ways)})

    def _ways_to_states(self, move: Move) -> _Ways | None:
        """None if the move is above the cut."""
        if move >= 0:
            return {move: ""}
        level, low, high = self._tests[~move]
        if not (if_clear := self._to_states(low)) or not (if_set := self._to_states(high)):
            return None
        if len(if_clear.keys() | if_set) > self._most_targets:
            return None
        return self._joined(self._names[level], if_clear, if_set)

    def _ways_to_cut(self, move: Move) -> _Ways:
        if self._to_states(move):
            return {move: ""}
        level, low, high = self._tests[~move]
        return self._joined(self._names[level], self._to_cut(low), self._to_cut(high))

    def _joined(self, name: str, if_clear: _Ways, if_set: _Ways) -> _Ways:
        if_clear, if_set = self._shortened(if_clear), self._shortened(if_set)
        is_clear, is_set = f"{_AND}!{name}", f"{_AND}{name}"
        ways = {move: is_clear + condition for move, condition in if_clear.items()}
        for move, condition in if_set.items():
            ways[move] = _either(name, if_clear[move], condition) if move in if_clear else is_set + condition
        return ways

    def _shortened(self, ways: _Ways) -> _Ways:
        if max(map(len, ways.values())) <= _LONGEST:
            return ways
        return {move: self._named(text) if len(text) > _LONGEST else text for move, text in ways.items()}

    def _define(self, condition: str) -> str:
        if " " not in (text := _bare(condition)):
            return condition
        self.definitions[name := f"{self._prefix}{len(self.definitions) + 1}"] = text
        return _AND + name


def _targets_below_cut(acceptor: Acceptor) -> float:
    """The halves cost about the same if each has the square root of a state's targets. A sample estimates those."""
    roots = acceptor.roots
    sample = roots[:: 1 + len(roots) // _SAMPLES]
    counts = sorted(len(acceptor.tests.new_targets(root, set(), acceptor.letters)) for root in sample)
    typical = counts[len(counts) // 2]
    return inf if typical * len(roots) <= _MOST_UNCUT else 2 * sqrt(typical)


def _either(name: str, if_clear: str, if_set: str) -> str:
    if if_clear == if_set:
        return if_set
    if not if_clear:
        return f"{_AND}(!{name} | {_bare(if_set)})"
    if not if_set:
        return f"{_AND}({name} | {_bare(if_clear)})"
    return f"{_AND}({name}{if_set} | !{name}{if_clear})"


def _bare(condition: str) -> str:
    """As a formula that stands alone. Only the last factor can be in brackets, so if the first is, it is all."""
    text = condition.removeprefix(_AND)
    return text[1:-1] if text.startswith("(") else text
