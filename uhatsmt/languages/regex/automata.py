"""The follow automaton of a regular expression: Glushkov's, merging positions followed or reached alike."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import assert_never

from uhatsmt.errors import InputError
from uhatsmt.languages.regex.operations import Operator, RegexOperation, Symbols
from uhatsmt.programs.graph import Graph
from uhatsmt.programs.nodes import Id, Run

MAX_TRANSITIONS = 1 << 21
_ITSELF = -1  # as the source of a loop


@dataclass
class _Part:
    """A subexpression: whether it matches the empty word, and the positions at which its words begin and end."""

    optional: bool
    first: list[int]
    last: list[int]


def _union(one: list[int], other: list[int]) -> list[int]:
    """Adds the shorter to the longer, so that no nesting makes the work quadratic."""
    shorter, longer = sorted((one, other), key=len)
    longer += shorter
    return longer


class FollowAutomaton:
    def __init__(self, operations: Sequence[RegexOperation]) -> None:
        self._work = 0
        self._letters: list[Symbols] = []
        self._groups: dict[tuple[int, ...], int] = {}  # sets of positions that may come next, numbered
        self._follow: list[list[int]] = []  # for each position, such numbers
        whole = self._positions(operations)
        ends, start = set(whole.last), self._group(whole.first)
        kinds = [(frozenset(groups), position in ends) for position, groups in enumerate(self._follow)]
        initial = frozenset([start]), whole.optional
        states = {kind: number for number, kind in enumerate(dict.fromkeys([initial, *kinds]))}
        steps = [list(dict.fromkeys((states[kinds[p]], self._letters[p]) for p in group)) for group in self._groups]
        self._spend(sum(len(steps[group]) for groups, _ in states for group in groups))
        self.accepting = frozenset(number for (_, accepts), number in states.items() if accepts)
        self.edges: dict[tuple[int, int], set[Symbols]] = defaultdict(set)
        for (groups, _), source in states.items():
            for target, letter in (step for group in sorted(groups) for step in steps[group]):
                self.edges[source, target].add(letter)
        self._share_prefixes(len(states))

    def run(self, graph: Graph, symbols: Mapping[str, Id]) -> Run:
        """`symbols` has each symbol's test."""

        @cache
        def guard(letters: frozenset[Symbols]) -> Id:
            names = {name for letter in letters if not letter.negated for name in letter.names} & symbols.keys()
            if not (negated := [letter.names for letter in letters if letter.negated]):
                return any_of(names)
            return graph.negation(any_of((frozenset.intersection(*negated) & symbols.keys()) - names))

        def any_of(names: Iterable[str]) -> Id:
            return graph.disjunction(sorted(symbols[name] for name in names))

        edges = tuple((source, guard(frozenset(letters)), target) for (source, target), letters in self.edges.items())
        return Run(frozenset([0]), edges, self.accepting)

    def _share_prefixes(self, count: int) -> None:
        """Merges states that the same words reach, so that a list of words becomes a tree."""
        arriving: list[list[tuple[int, set[Symbols]]]] = [[] for _ in range(count)]
        for (source, target), letters in self.edges.items():
            arriving[target].append((source, letters))
        leaders, seen = list(range(count)), dict[frozenset[tuple[int, Symbols]], int]()
        for state in range(1, count):
            ways = ((_ITSELF if q == state else leaders[q], x) for q, letters in arriving[state] for x in letters)
            leaders[state] = seen.setdefault(frozenset(ways), state)
        numbers = {leader: number for number, leader in enumerate(dict.fromkeys(leaders))}
        edges, self.edges = self.edges, defaultdict(set)
        for (source, target), letters in edges.items():
            self.edges[numbers[leaders[source]], numbers[leaders[target]]] |= letters
        self.accepting = frozenset(numbers[leaders[state]] for state in self.accepting)

    def _positions(self, operations: Sequence[RegexOperation]) -> _Part:
        stack: list[_Part] = []
        for operation in operations:
            match operation:
                case Symbols():
                    stack.append(_Part(False, [len(self._letters)], [len(self._letters)]))
                    self._letters.append(operation)
                    self._follow.append([])
                case Operator.EMPTY:
                    stack.append(_Part(True, [], []))
                case Operator.OPTIONAL:
                    stack[-1].optional = True
                case Operator.PLUS:
                    self._link(stack[-1].last, stack[-1].first)
                case Operator.OR:
                    right, left = stack.pop(), stack.pop()
                    first, last = _union(left.first, right.first), _union(left.last, right.last)
                    stack.append(_Part(left.optional or right.optional, first, last))
                case Operator.THEN:
                    right, left = stack.pop(), stack.pop()
                    self._link(left.last, right.first)
                    first = _union(left.first, right.first) if left.optional else left.first
                    last = _union(left.last, right.last) if right.optional else right.last
                    stack.append(_Part(left.optional and right.optional, first, last))
                case _:
                    assert_never(operation)
        return stack[0]

    def _link(self, last: Sequence[int], first: Sequence[int]) -> None:
        if last and first:
            self._spend(len(last) + len(first))
            group = self._group(first)
            for position in last:
                self._follow[position].append(group)

    def _group(self, positions: Sequence[int]) -> int:
        return self._groups.setdefault(tuple(positions), len(self._groups))

    def _spend(self, work: int) -> None:
        self._work += work
        if self._work > MAX_TRANSITIONS:
            raise InputError(f"its automaton would have more than the limit of {MAX_TRANSITIONS} transitions")
