"""Columns with finitely many values, as decision diagrams over a few finite sources.

A source is the symbol, a count of positions, a bit, or one of those as some head brought it here. All the coordinates
of a model's vector are tables over the same few sources, so arithmetic on them is done once for each case, exactly.
"""

from collections import Counter
from collections.abc import Callable, Collection, Hashable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeAlias

from uhatsmt.decide.strings.circuit import OFF, ON, Circuit, Wire, is_negated, negated, unsigned
from uhatsmt.errors import UndecidedError

Table: TypeAlias = int
Move: TypeAlias = Callable[[Wire], Wire]  # from a column to its value at some other position

MAX_NODES = 1 << 21
_MAX_MOVES = 16  # a source that has been moved this often is replaced, as its wires recurse through every move
_MAX_DEPTH = 100
_SHALLOW = 5


@dataclass(frozen=True, eq=False)
class Source:
    rank: tuple[Any, ...]  # the order in which tables ask; moving keeps it
    size: int
    among: Callable[[tuple[int, ...]], Wire]  # whether its value is one of these, which ascend
    moves: int = 0


_Branch: TypeAlias = tuple[Source, Table, dict[int, Table]]  # the table for most values, and for each of the others


def cuts_of(values: Sequence[int]) -> list[int]:
    """Where each run of ascending numbers starts and stops."""
    return sorted(set(values).symmetric_difference([value + 1 for value in values]))


class Tables:
    def __init__(self, circuit: Circuit) -> None:
        self.circuit = circuit
        self.values: dict[Table, Any] = {}  # of the leaves
        self.branches: dict[Table, _Branch] = {}
        self._tables: dict[Hashable, Table] = {}
        self._depths: dict[Table, int] = {}  # the most sources that a table asks in one case
        self._ranks: dict[Hashable, int] = {}
        self._moved: dict[tuple[Move, Source], Source] = {}
        self._bits: dict[Wire, Source] = {}

    def source(self, size: int, among: Callable[[tuple[int, ...]], Wire]) -> Source:
        return Source((0, self._ranks.setdefault(among, len(self._ranks) + 1)), size, cache(among))

    def constant(self, value: Hashable) -> Table:
        table = self._tables.setdefault((value,), len(self._tables))
        self.values.setdefault(table, value)
        return table

    def branch(self, source: Source, usual: Table, others: dict[int, Table]) -> Table:
        if 2 * len(others) >= source.size:
            every = [others.get(value, usual) for value in range(source.size)]
            usual, others = Counter(every).most_common(1)[0][0], dict(enumerate(every))
        if not (others := {value: table for value, table in others.items() if table != usual}):
            return usual
        table = self._tables.setdefault((source, usual, frozenset(others.items())), len(self._tables))
        if table not in self.branches:
            self.branches[table] = source, usual, others
            self._depths[table] = 1 + max([self._depths.get(row, 0) for row in (usual, *others.values())])
        if len(self._tables) > MAX_NODES:
            raise UndecidedError(f"its columns take more cases than the limit of {MAX_NODES}")
        return table

    def listed(self, source: Source, values: Sequence[Hashable]) -> Table:
        return self.branch(source, 0, dict(enumerate(map(self.constant, values))))

    def by_bit(self, wire: Wire, then: Hashable, otherwise: Hashable) -> Table:
        if wire <= ON:
            return self.constant(then if wire else otherwise)
        if (plain := unsigned(wire)) not in self._bits:
            self._bits[plain] = self.source(2, lambda values: plain if values[0] else negated(plain))
        return self.listed(self._bits[plain], (then, otherwise) if is_negated(wire) else (otherwise, then))

    def apply(self, function: Callable[..., Hashable], *tables: Table, neutral: Table | None = None) -> Table:
        """`neutral` is for a function of two operands, as 0 is for a sum: where one is neutral, it gives the other."""
        values, branches = self.values, self.branches

        @cache
        def result(*given: Table) -> Table:
            if neutral in given:
                return given[given[0] == neutral]
            asking = [branches.get(table) for table in given]
            if not any(asking):
                return self.constant(function(*[values[table] for table in given]))
            source = min([branch[0] for branch in asking if branch], key=lambda source: source.rank)
            rows = [
                branch[1:] if branch and branch[0] is source else (table, {})
                for table, branch in zip(given, asking, strict=True)
            ]
            cases = set[int]().union(*[others for _, others in rows])
            found = {case: result(*[others.get(case, usual) for usual, others in rows]) for case in cases}
            return self.branch(source, result(*[usual for usual, _ in rows]) if len(cases) < source.size else 0, found)

        return result(*tables)

    def fold(self, function: Callable[[Any, Any], Hashable], tables: Sequence[Table], neutral: Hashable) -> Table:
        """In halves, so that many sparse tables take little more than linear time."""
        if len(tables) < 2:
            return tables[0] if tables else self.constant(neutral)
        halves = (
            self.fold(function, half, neutral) for half in (tables[: len(tables) // 2], tables[len(tables) // 2 :])
        )
        return self._bounded(self.apply(function, *halves, neutral=self.constant(neutral)))

    def parts(self, table: Table) -> tuple[list[Table], set[Source]]:
        """Its leaves, and the sources that it asks."""
        seen, pending, leaves, sources = {table}, [table], [], set()
        for part in pending:
            if (branch := self.branches.get(part)) is None:
                leaves.append(part)
                continue
            sources.add(branch[0])
            pending += (fresh := {branch[1], *branch[2].values()} - seen)
            seen |= fresh
        return leaves, sources

    def wire(self, table: Table, leaves: Collection[Table]) -> Wire:
        """Whether the table leads to one of these leaves."""
        circuit = self.circuit

        @cache
        def reaches(part: Table) -> Wire:
            if part not in self.branches:
                return ON if part in leaves else OFF
            source, usual, others = self.branches[part]
            groups: dict[Wire, list[int]] = {}
            for value in sorted(others):
                groups.setdefault(reaches(others[value]), []).append(value)
            groups.pop(otherwise := reaches(usual), None)
            tests = {then: source.among(tuple(values)) for then, values in groups.items()}
            options = [circuit.all_of((test, then)) for then, test in tests.items()]
            if otherwise:
                options.append(
                    circuit.all_of([otherwise, *(negated(test) for then, test in tests.items() if then != ON)])
                )
            return circuit.any_of(options)

        return reaches(table)

    def where(self, table: Table, test: Callable[[Any], object]) -> Wire:
        return self.wire(table, {leaf for leaf in self.parts(table)[0] if test(self.values[leaf])})

    def moved(self, table: Table, move: Move) -> Table:
        """The column at the position that the move finds. Where it finds none, the result means nothing."""
        rank = self._ranks.setdefault(move, len(self._ranks) + 1)

        def brought(source: Source) -> Source:
            if (move, source) not in self._moved:
                among = cache(lambda values: move(source.among(values)))
                self._moved[move, source] = Source((rank, source.rank), source.size, among, source.moves + 1)
            return self._moved[move, source]

        return self._rebuilt(table, lambda leaf: leaf, brought)

    def selected(self, selector: Table, option: Callable[[Any], Table]) -> Table:
        """In each case of the selector, the option for its value. The options ask later sources than it does."""
        return self._rebuilt(selector, lambda leaf: option(self.values[leaf]), lambda source: source)

    def _rebuilt(self, table: Table, at_leaf: Callable[[Table], Table], asked: Callable[[Source], Source]) -> Table:
        @cache
        def result(part: Table) -> Table:
            if part not in self.branches:
                return at_leaf(part)
            source, usual, others = self.branches[part]
            return self.branch(asked(source), result(usual), {case: result(row) for case, row in others.items()})

        return result(table)

    def compact(self, table: Table, tolerated: int = _SHALLOW) -> Table:
        """A table that makes few values of many sources, as logic does, becomes a source itself."""
        leaves, sources = self.parts(table)
        is_deep = self._depths.get(table, 0) > max(len(leaves), tolerated)
        if is_deep or any(source.moves >= _MAX_MOVES for source in sources):
            return self._as_source(table, leaves)
        return self._bounded(table)

    def _bounded(self, table: Table) -> Table:
        return self._as_source(table, self.parts(table)[0]) if self._depths.get(table, 0) > _MAX_DEPTH else table

    def _as_source(self, table: Table, leaves: list[Table]) -> Table:
        if len(leaves) == 2:
            low, high = sorted(leaves)
            return self.by_bit(self.wire(table, {high}), self.values[high], self.values[low])
        wires = [self.wire(table, {leaf}) for leaf in leaves]
        source = self.source(len(leaves), lambda values: self.circuit.any_of([wires[value] for value in values]))
        return self.branch(source, 0, dict(enumerate(leaves)))
