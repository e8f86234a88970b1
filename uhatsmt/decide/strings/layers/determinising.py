"""From a program over an alphabet to an automaton that reads from left to right, through tables of a bimachine.

With an end marker, the last letter of a word stands for the marker, whatever it is.
"""

from collections.abc import Callable, Collection, Hashable, Sequence
from operator import mul
from typing import Any, TypeAlias, assert_never

from gmpy2 import mpq

from uhatsmt.decide.strings.acceptors import Acceptor
from uhatsmt.decide.strings.drift import Arithmetic, Drifting, function_of, unbounded
from uhatsmt.decide.strings.layers.bimachine import Bimachine, Column, explore
from uhatsmt.errors import UndecidedError, located
from uhatsmt.exact.numbers import ZERO, Number, ranks
from uhatsmt.programs import nodes
from uhatsmt.programs.graph import Graph, Program
from uhatsmt.programs.nodes import Id, Mask, Tie, operands

_MAX_COUNT = 64  # minimising takes a round for each step of a count

Vector: TypeAlias = tuple[Number, ...]
Entry: TypeAlias = tuple[int, Any]  # a rank, and the value that comes with it
Summary: TypeAlias = tuple[Entry, ...]

_NOBODY: Entry = (-1, None)


def determinise(program: Program, symbols: int) -> Acceptor:
    """Raises `NotFiniteError` if the position matters in more than a periodic way."""
    graph = Graph()
    root, position = _read_position(graph, *graph.copy(program.graph, [program.root]))
    columns = _FiniteColumns(graph, symbols, program.end_marker)
    answer = columns.compute(root)
    if position != -1:
        answer = columns.spread(columns.only_at(answer, position), -1)
    left = columns.machine.moves[-1].tolist()
    at_end = [[bool(answer.values[k]) for k in row] for row in answer.table[:, :, 0].tolist()]
    if program.end_marker:
        return Acceptor.of_rows(left, [row[0] for row in at_end])
    states, moves = explore((0, False), lambda state: zip(left[state[0]], at_end[state[0]], strict=True))
    return Acceptor.of_rows(moves.tolist(), [accepted for _, accepted in states])


def _read_position(graph: Graph, root: Id) -> tuple[Id, int]:
    """A transformer compares one output at one position; no other position needs to learn of it."""
    cone = graph.cone([root], stop=lambda id: isinstance(graph[id], nodes.At))
    reads = {id: node for id in cone if isinstance(node := graph[id], nodes.At)}
    local = all(id in reads or isinstance(graph[id], nodes.Pointwise | nodes.Constant) for id in cone)
    if len(reads) != 1 or not local:
        return root, 0
    ((id, read),) = reads.items()
    return graph.copy(graph, [root], {id: read.operand})[0], read.position


class _Head:
    """Each side of the word is summed up by its winner for each ranking of the keys.

    `keys` is None where a position may not be chosen. Queries that order the keys alike are not told apart.
    """

    def __init__(self, machine: Bimachine, queries: Column, keys: Column, mask: Mask, tie: Tie) -> None:
        self.machine, self.mask, self.tie = machine, mask, tie
        rankings = {query: _ranking(query, keys.values) for query in queries.values}
        numbers = {ranking: number for number, ranking in enumerate(dict.fromkeys(rankings.values()))}
        by_key = dict(zip(keys.values, zip(*numbers, strict=True), strict=True))
        self.asked = machine.apply(lambda query: numbers[rankings[query]], queries)
        self.ranks = machine.apply(by_key.__getitem__, keys)
        self.empty: Summary = (_NOBODY,) * len(numbers)

    def pick(self, value: Column, fallback: Column) -> Column:
        machine = self.machine
        own = machine.apply(lambda held, v: tuple(_NOBODY if r < 0 else (r, v) for r in held), self.ranks, value)
        # From left to right; each part is cut down to the asked ranking at once, which keeps the automata small.
        parts = [self._asked(self._side(-1, own))] if self.mask.direction <= 0 else []
        parts += [] if self.mask.strict else [self._asked(own)]
        parts += [self._asked(self._side(1, own))] if self.mask.direction >= 0 else []

        def winner(otherwise: Number, *entries: Entry) -> Any:
            rank, found = max(entries[:: self.tie.step], key=lambda entry: entry[0])
            return otherwise if rank < 0 else found

        return machine.apply(winner, fallback, *parts)

    def _asked(self, summaries: Column) -> Column:
        return self.machine.apply(tuple.__getitem__, summaries, self.asked)

    def _side(self, side: int, own: Column) -> Column:
        nearer_wins = self.tie.step == side

        def update(far: Summary, near: Summary) -> Summary:
            return tuple([new if new[0] + nearer_wins > old[0] else old for old, new in zip(far, near, strict=True)])

        return self.machine.fold(side, own, self.empty, update)


def _ranking(query: Vector, keys: list[Vector | None]) -> tuple[int, ...]:
    scores = {k: sum(map(mul, query, key), ZERO) for k, key in enumerate(keys) if key is not None}
    found = dict(zip(scores, ranks(list(scores.values())), strict=True))
    return tuple(found.get(k, -1) for k in range(len(keys)))


class _FiniteColumns(Arithmetic[Column]):
    def __init__(self, graph: Graph, symbols: int, end_marker: bool) -> None:
        self.graph, self.end_marker, self.machine = graph, end_marker, Bimachine(symbols)

    def constant(self, value: Number) -> Column:
        return self.machine.constant(value)

    def apply(self, function: Callable[..., Hashable], *columns: Column) -> Column:
        return self.machine.apply(function, *columns)

    def weighted_sum(self, terms: Sequence[tuple[Column, mpq]], constant: mpq) -> Column:
        columns, weights = zip(*terms, strict=True)
        return self.apply(lambda *values: sum(map(mul, weights, values), constant), *columns)

    def values(self, column: Column) -> Collection[Number]:
        return column.values

    def multiples(self, side: int, slope: mpq, size: int, wraps: bool) -> Column:
        if size > _MAX_COUNT:
            raise UndecidedError(f"it counts more than {_MAX_COUNT} positions")

        def kept(count: int) -> int:
            return count % size if wraps else min(count, size - 1)

        sides = [side] if side else [-1, 1]
        counts = [self.machine.fold(each, self.constant(ZERO), 0, lambda k, _: kept(k + 1)) for each in sides]
        least = int(not side and self.end_marker and not wraps)  # the marker alone is no word
        return self.apply(lambda *parts: slope * max(kept(sum(parts)), least), *counts)

    def compute(self, root: Id) -> Column:
        order = self.graph.cone([root])
        last_user = {operand: id for id in order for operand in operands(self.graph[id])}
        held: dict[Id, Any] = {}
        for id in order:
            needed = operands(self.graph[id])
            held[id] = self._node(id, [held[operand] for operand in needed])
            for operand in needed:
                if last_user[operand] == id:
                    held.pop(operand, None)
        column: Column = held[root]
        return column

    def count(self, side: int, cap: int) -> Column:
        """The number of positions on that side, up to `cap`."""
        return self.machine.fold(side, self.machine.constant(None), 0, lambda k, _: min(k + 1, cap))

    def only_at(self, column: Column, position: int) -> Column:
        """None everywhere else."""
        side, distance = (-1, position) if position >= 0 else (1, -1 - position)
        return self.machine.apply(lambda v, k: v if k == distance else None, column, self.count(side, distance + 1))

    def spread(self, column: Column, side: int) -> Column:
        """The one value that is not None, if it is here or on that side."""
        return self.machine.apply(_either, column, self.machine.fold(side, column, None, _either))

    def _node(self, id: Id, given: list[Any]) -> Column | Drifting[Column] | _Head:
        node, machine = self.graph[id], self.machine
        match node:
            case nodes.Index() | nodes.Length():
                return self.position(node, self.end_marker)
            case nodes.Linear():
                return self.linear(node, given)
            case nodes.Constant() | nodes.Truth():
                return machine.constant(node.value)
            case nodes.Symbol():
                column = machine.by_letter([index == node.index for index in range(node.count)])
                return machine.apply(lambda *v: all(v), column, self.count(1, 1)) if self.end_marker else column
            case nodes.Positive():
                column = self.near_edges(id, given[0]) if isinstance(given[0], Drifting) else given[0]
                return machine.apply(lambda value: value > 0, column)
            case nodes.Letter() | nodes.Variable():
                raise TypeError(f"{node} is no column of a program over strings")
        if any(isinstance(operand, Drifting) for operand in given):
            return self.of_drifting(id, given)
        if isinstance(node, nodes.Division):
            raise UndecidedError(nodes.ONLY_TABULATED)
        if isinstance(node, nodes.Sequential):
            return self._sequential(id, node, given)
        with located(self.graph.places.get(id, "a position rule")):
            return machine.apply(function_of(node), *given)

    def _sequential(self, id: Id, node: nodes.Sequential, given: list[Any]) -> Column | _Head:
        machine = self.machine
        match node:
            case nodes.Shift():
                column, blank = given[0], False if self.graph.is_truth(id) else ZERO
                start = (blank,) * abs(node.offset)
                window = machine.fold(1 if node.offset > 0 else -1, column, start, lambda w, v: (*w[1:], v))
                return machine.apply(lambda values: values[0], window)
            case nodes.At():
                found = self.spread(self.spread(self.only_at(given[0], node.position), -1), 1)
                blank = False if self.graph.is_truth(id) else ZERO  # the end marker alone has no last letter
                return machine.apply(lambda value: blank if value is None else value, found)
            case nodes.Until():
                return self._scan(node.step, given, False, lambda further, here: here[1] or (here[0] and further))
            case nodes.Run():
                return self._run(node, given)
            case nodes.Sum() | nodes.Mean() | nodes.Head(tie=nodes.Tie.AVERAGE):
                raise unbounded(self.graph, id)
            case nodes.Head():
                width = len(node.query)
                queries = machine.apply(lambda _, *query: query, given[-1], *given[:width])
                keys = machine.apply(lambda among, *key: key if among else None, given[-1], *given[width:-1])
                return _Head(machine, queries, keys, node.mask, node.tie)
            case nodes.Pick():
                head: _Head = given[0]
                return head.pick(given[1], given[2])
            case nodes.Softmax():
                raise UndecidedError(nodes.ONLY_HARD)
            case nodes.Total():
                raise UndecidedError(nodes.ONLY_TABULATED)
        assert_never(node)

    def _scan(self, side: int, given: list[Column], start: Any, update: Callable[[Any, Any], Any]) -> Column:
        """A fold that takes in the position itself."""
        joint = self.machine.apply(lambda *values: values, *given)
        return self.machine.apply(update, self.machine.fold(side, joint, start, update), joint)

    def _run(self, node: nodes.Run, given: list[Column]) -> Column:
        guards = dict(zip(operands(node), given, strict=True))
        places = {guard: place for place, guard in enumerate(guards)}
        leaving: dict[int, list[tuple[int, int]]] = {}
        for source, guard, target in node.transitions:
            leaving.setdefault(source, []).append((places[guard], target))

        def update(states: frozenset[int], holds: tuple[bool, ...]) -> frozenset[int]:
            return frozenset(target for state in states for place, target in leaving.get(state, ()) if holds[place])

        reached = self._scan(-1, [*guards.values(), self.machine.constant(None)], node.initial, update)
        return self.machine.apply(lambda states: not node.accepting.isdisjoint(states), reached)


def _either(first: Any, second: Any) -> Any:
    return second if first is None else first
