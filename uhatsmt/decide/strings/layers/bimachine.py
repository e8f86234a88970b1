"""Columns with finitely many values, for all words at once.

One automaton reads what lies left of a position and another, from the far end, what lies right of it. A column is a
table by left state, letter and right state. Each cell occurs in some word, so no value is computed in vain. Looking
along the word refines one automaton, at a cost that may be exponential in the other; both are then minimised again.
"""

from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeAlias, TypeVar
from weakref import WeakSet

import numpy as np
from numpy.typing import NDArray

from uhatsmt.decide.rows import renumbered
from uhatsmt.decide.strings.acceptors import Numbering
from uhatsmt.errors import UndecidedError

S = TypeVar("S", bound=Hashable)
Table: TypeAlias = NDArray[np.int32]

MAX_CELLS = 1 << 26
_DENSE = 1 << 16  # with more possible codes than this, those that occur are renumbered before the next column


@dataclass(eq=False)
class Column:
    table: Table  # indices into `values`
    values: list[Any]


class _Numbering(dict[Any, int]):
    def __missing__(self, value: Hashable) -> int:
        return self.setdefault(value, len(self))


class Bimachine:
    """A `side` is -1 for the left and 1 for the right. State 0 stands for no letters on that side."""

    def __init__(self, letters: int) -> None:
        self.letters = letters
        self.moves = {side: np.zeros((1, letters), np.int32) for side in (-1, 1)}
        self._columns: WeakSet[Column] = WeakSet()  # a column that is dropped no longer keeps states apart

    def _column(self, table: Table, values: Collection[Any]) -> Column:
        column = Column(table.astype(np.min_scalar_type(len(values))), list(values))
        self._columns.add(column)
        return column

    def by_letter(self, values: Sequence[Hashable]) -> Column:
        numbers = _Numbering()
        row = np.array([numbers[value] for value in values], np.int32)
        shape = len(self.moves[-1]), self.letters, len(self.moves[1])
        return self._column(np.broadcast_to(row[None, :, None], shape), numbers)

    def constant(self, value: Hashable) -> Column:
        return self.by_letter([value] * self.letters)

    def apply(self, function: Callable[..., Hashable], *columns: Column) -> Column:
        """The function is called once for each combination of values that occurs."""
        first, *others = columns
        codes, count = first.table.ravel().astype(np.int64), len(first.values)
        for column in others:
            if count > _DENSE:
                distinct, codes = renumbered(codes)
                count = len(distinct)
            codes, count = codes * len(column.values) + column.table.ravel(), count * len(column.values)
        distinct, codes = renumbered(codes)
        cells = np.empty(len(distinct), np.int64)
        cells[codes] = np.arange(len(codes))
        arguments = [map(column.values.__getitem__, column.table.flat[cells].tolist()) for column in columns]
        numbers = _Numbering()
        results = np.array([numbers[value] for value in map(function, *arguments)], np.int32)
        return self._column(results[codes].reshape(first.table.shape), numbers)

    def fold(self, side: int, column: Column, start: S, update: Callable[[S, Any], S]) -> Column:
        """What `update` makes of the column's values on that side of each position, taken from the far end inwards."""
        self._minimise()
        table, moves = _facing(column.table, side), self.moves[side].tolist()
        beyond, summaries, numbers = self.moves[-side].T.tolist(), [start], _Numbering({start: 0})

        @cache
        def step(summary: int, value: int) -> int:
            if (number := numbers[updated := update(summaries[summary], column.values[value])]) == len(summaries):
                summaries.append(updated)
            return number

        # The values that were passed depend on what is still unread, so a state has a summary for each case of that.
        def successors(state: tuple[int, tuple[int, ...]]) -> Iterable[tuple[int, tuple[int, ...]]]:
            old, cases = state
            for target, others, values in zip(moves[old], beyond, table[old].tolist(), strict=True):
                yield target, tuple(map(step, map(cases.__getitem__, others), values))

        limit = MAX_CELLS // table[0].size
        states, self.moves[side] = explore((0, (0,) * table.shape[2]), successors, limit)
        self._keep(side, np.array([old for old, _ in states], np.int32))
        passed = np.array([cases for _, cases in states], np.int32)[:, self.moves[-side].T]
        return self._column(_facing(passed, side), summaries)

    def _minimise(self) -> None:
        for side, moves in self.moves.items():
            outputs = [row_classes(_facing(column.table, side).reshape(len(moves), -1)) for column in self._columns]
            kept, self.moves[side] = quotient(moves, np.column_stack(outputs))
            if len(kept) < len(moves):
                self._keep(side, kept)

    def _keep(self, side: int, states: Table) -> None:
        for column in self._columns:
            column.table = column.table.take(states, axis=1 + side)


def _facing(table: Table, side: int) -> Table:
    """The table with that side's states on its first axis. Doing it twice gives the table back."""
    return table if side < 0 else table.transpose()


def explore(start: S, successors: Callable[[S], Iterable[S]], limit: int = MAX_CELLS) -> tuple[list[S], Table]:
    """The reachable states, nearest first, and the number of each one's successor on each letter."""
    number, moves = Numbering(start), list[int]()
    for state in number:
        moves += map(number, successors(state))
        if len(number.states) > limit:
            raise UndecidedError(f"the automaton is too large: it passed {limit} states on the way")
    return number.states, np.array(moves, np.int32).reshape(len(number.states), -1)


def row_classes(rows: Table) -> Table:
    """Equal rows get equal numbers, in the order in which they first appear."""
    packed = np.ascontiguousarray(rows).view(np.dtype((np.void, rows.shape[1] * rows.itemsize))).ravel()
    _, first, classes = np.unique(packed, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(first)).astype(np.int32)[classes]


def quotient(moves: Table, outputs: Table) -> tuple[Table, Table]:
    """Merges the states that no word tells apart by their rows of `outputs`. Gives those kept, and their moves."""
    classes = row_classes(outputs)
    while (finer := row_classes(np.column_stack([classes, classes[moves]]))).max() > classes.max():
        classes = finer
    kept = np.unique(classes, return_index=True)[1].astype(np.int32)
    return kept, classes[moves[kept]]
