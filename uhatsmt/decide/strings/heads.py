"""Attention over finitely many queries and keys. Scores are ranked once, exactly, and then only ranks are compared.

Queries that rank the keys alike are one view. In a view, a position wins if no better key lies beyond it, and the head
picks from the nearest winner: one `since` or `until` for each rank, and one for each bit that is picked.
"""

from collections.abc import Sequence
from functools import partial
from operator import add
from typing import TypeAlias

from gmpy2 import mpq

from uhatsmt.decide.strings.circuit import OFF, ON, Wire, negated
from uhatsmt.decide.strings.positions import Positions
from uhatsmt.decide.strings.tables import Move, Table, Tables
from uhatsmt.errors import UndecidedError
from uhatsmt.exact.numbers import ZERO, Number, ranks
from uhatsmt.programs.nodes import Head

Sparse: TypeAlias = tuple[tuple[int, Number], ...]

MAX_SCORES = 1 << 22


class FiniteHead:
    def __init__(
        self,
        tables: Tables,
        positions: Positions,
        node: Head,
        query: Sequence[Table],
        key: Sequence[Table],
        among: Wire,
    ) -> None:
        self.positions, self.mask, self.circuit = positions, node.mask, tables.circuit
        # Without a mask, the winner of the whole word is known at the end that is read last.
        self.step = node.mask.direction or -positions.sign
        self.found = self._seen_from_here(positions.until(ON, among, self.step))
        if among == ON and not node.mask.strict:
            self.found = ON
        queries, keys = _vectors(tables, query), _vectors(tables, key)
        asked, offered = tables.parts(queries)[0], tables.parts(keys)[0]
        if len(asked) * len(offered) > MAX_SCORES:
            raise UndecidedError(f"a head has more different scores than the limit of {MAX_SCORES}")
        holders: dict[int, list[tuple[Table, Number]]] = {}
        for leaf in offered:
            for coordinate, value in tables.values[leaf]:
                holders.setdefault(coordinate, []).append((leaf, value))
        views: dict[tuple[frozenset[Table], ...], set[Table]] = {}
        for leaf in asked:
            views.setdefault(_ranking(tables.values[leaf], offered, holders), set()).add(leaf)
        self.picks: list[Move] = []  # for each view; false where nothing is found
        for ranking in views:
            levels = [among, *(self.circuit.all_of((among, tables.wire(keys, better))) for better in ranking)]
            self.picks.append(partial(self._pick, self._winners(levels, node.tie.step == -self.step)))
        numbers = {tables.values[leaf]: mpq(view) for view, leaves in enumerate(views.values()) for leaf in leaves}
        self.view = tables.apply(numbers.__getitem__, queries)

    def _pick(self, wins: Wire, wire: Wire) -> Wire:
        return self._seen_from_here(self.positions.until(negated(wins), self.circuit.all_of((wins, wire)), self.step))

    def _seen_from_here(self, wire: Wire) -> Wire:
        if not self.mask.direction:
            return self.positions.at(wire, self.positions.read_last)
        return self.positions.shift(wire, self.step) if self.mask.strict else wire

    def _winners(self, levels: list[Wire], farther_wins_ties: bool) -> Wire:
        """`levels` says for each rank whether the key here has at least that."""
        positions = self.positions
        beyond = [positions.shift(positions.until(ON, level, self.step), self.step) for level in levels]
        rivals = beyond if farther_wins_ties else [*beyond[1:], OFF]
        pairs = zip(levels, rivals, strict=True)
        return self.circuit.any_of([self.circuit.all_of((level, negated(rival))) for level, rival in pairs])


def _vectors(tables: Tables, coordinates: Sequence[Table]) -> Table:
    entries = [
        tables.apply(lambda value, k=k: () if value == 0 else ((k, value),), table)
        for k, table in enumerate(coordinates)
    ]
    return tables.fold(add, entries, ())


def _ranking(
    query: Sparse, keys: Sequence[Table], holders: dict[int, list[tuple[Table, Number]]]
) -> tuple[frozenset[Table], ...]:
    """For each score but the lowest, the keys that reach it."""
    scores: dict[Table, Number] = dict.fromkeys(keys, ZERO)
    for coordinate, weight in query:
        for key, value in holders.get(coordinate, ()):
            scores[key] += weight * value
    found = dict(zip(scores, ranks(list(scores.values())), strict=True))
    return tuple(frozenset(key for key in keys if found[key] > rank) for rank in range(max(found.values())))
