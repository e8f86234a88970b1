"""Splittings of the words of one length into cells, and truth values as sets of cells.

Whatever depends on one letter alone, or on one count alone, lives on that letter's or that count's partition. Logic and
arithmetic between such things then go cell by cell, and make no new condition.
"""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Generic, NamedTuple, TypeVar

from uhatsmt.decide.strings.machine import FALSE, TRUE, Literal, Logic
from uhatsmt.errors import UndecidedError

V = TypeVar("V", bound=Hashable)
W = TypeVar("W", bound=Hashable)

MAX_PAIRS = 1 << 20  # of cells, in one meet


@dataclass(eq=False)
class Partition:
    """Each word meets just one of the conditions. Gates may leave some that no word meets."""

    number: int  # in the order of making
    cells: tuple[Literal, ...]
    unions: dict[int, Literal] = field(default_factory=dict)

    @property
    def everywhere(self) -> int:
        return (1 << len(self.cells)) - 1


class Truth(NamedTuple):
    partition: Partition
    cells: int  # a bit for each cell in which it holds


class Table(NamedTuple, Generic[V]):
    partition: Partition
    values: tuple[V, ...]  # by cell

    def groups(self) -> dict[V, int]:
        """For each value, the cells that have it."""
        found: dict[V, int] = {}
        for place, value in enumerate(self.values):
            found[value] = found.get(value, 0) | 1 << place
        return found


def places(cells: int) -> list[int]:
    found = []
    while cells:
        found.append((cells & -cells).bit_length() - 1)
        cells &= cells - 1
    return found


class Partitions:
    """Makes each partition once. It is also the logical half of the algebra."""

    def __init__(self, logic: Logic) -> None:
        self.logic, self.whole = logic, Partition(0, (TRUE,))
        self.true, self.false = Truth(self.whole, 1), Truth(self.whole, 0)
        self._partitions = {self.whole.cells: self.whole}
        self._truths = {TRUE: self.true, FALSE: self.false}

    def literal(self, truth: Truth) -> Literal:
        partition, cells = truth
        if not cells & cells - 1:
            return partition.cells[cells.bit_length() - 1] if cells else FALSE
        if (literal := partition.unions.get(cells)) is None:
            others = partition.everywhere ^ cells
            if (others.bit_count(), others) < (cells.bit_count(), cells):
                literal = -self.literal(Truth(partition, others))
            else:
                literal = self.logic.disjunction([partition.cells[place] for place in places(cells)])
            partition.unions[cells] = literal
            self._remember(literal, truth)
        return literal

    def _remember(self, literal: Literal, truth: Truth) -> None:
        if literal not in self._truths:
            self._truths[literal], self._truths[-literal] = truth, self.negation(truth)

    def truth_of(self, literal: Literal) -> Truth:
        if literal not in self._truths:
            self.table([(True, literal), (False, -literal)])
        return self._truths[literal]

    def cases(self, table: Table[V]) -> list[tuple[V, Literal]]:
        """Each value once, with its condition."""
        return [(value, self.literal(Truth(table.partition, cells))) for value, cells in table.groups().items()]

    def table(self, cases: Iterable[tuple[V, Literal]]) -> Table[V]:
        """Each word must meet just one of the cases. A value may come several times."""
        alternatives: dict[V, list[Literal]] = {}
        for value, literal in cases:
            if literal != FALSE:
                alternatives.setdefault(value, []).append(literal)
        if len(alternatives) == 1:
            return Table(self.whole, tuple(alternatives))
        if len(alternatives) == 2:  # the conditions should be opposite at a glance
            (value, few), (other, _) = sorted(alternatives.items(), key=lambda entry: len(entry[1]))
            values = {(literal := self.logic.disjunction(few)): value, -literal: other}
        else:
            values = {self.logic.disjunction(literals): value for value, literals in alternatives.items()}
        if TRUE in values:
            return Table(self.whole, (values[TRUE],))
        cells = tuple(sorted(values))
        return Table(self._partition(cells), tuple(map(values.__getitem__, cells)))

    def _partition(self, cells: tuple[Literal, ...]) -> Partition:
        if (partition := self._partitions.get(cells)) is None:
            partition = self._partitions[cells] = Partition(len(self._partitions), cells)
            for place, cell in enumerate(cells):
                self._remember(cell, Truth(partition, 1 << place))
        return partition

    def paired(self, first: Table[V], second: Table[W]) -> Table[tuple[V, W]]:
        if (same := self.aligned(first, second)) is not None:
            return same
        return self.table(self.pairs(first, second))

    def aligned(self, first: Table[V], second: Table[W]) -> Table[tuple[V, W]] | None:
        """The pairs of values, if one of the two partitions serves for both."""
        if first.partition is second.partition:
            return Table(first.partition, tuple(zip(first.values, second.values, strict=True)))
        if first.partition is self.whole:
            return Table(second.partition, tuple([(first.values[0], value) for value in second.values]))
        if second.partition is self.whole:
            return Table(first.partition, tuple([(value, second.values[0]) for value in first.values]))
        return None

    def pairs(self, first: Table[V], second: Table[W]) -> list[tuple[tuple[V, W], Literal]]:
        ours, theirs, both = self.cases(first), self.cases(second), self.logic.both
        if len(ours) * len(theirs) > MAX_PAIRS:
            raise UndecidedError("its numbers take too many values")
        theirs.sort(key=lambda case: case[0] != 0)  # a masked number is mostly zero, and one case may be all there is
        found = []
        for a, p in ours:
            for b, q in theirs:
                if (meet := both(p, q)) != FALSE:
                    found.append(((a, b), meet))
                if meet == p:
                    break
        return found

    # Logic

    def truth(self, value: bool) -> Truth:
        return self.true if value else self.false

    def among(self, partition: Partition, cells: int) -> Truth:
        return Truth(partition, cells) if 0 < cells < partition.everywhere else self.truth(cells > 0)

    def negation(self, operand: Truth) -> Truth:
        return Truth(operand.partition, operand.partition.everywhere ^ operand.cells)

    def conjunction(self, parts: Iterable[Truth]) -> Truth:
        common: dict[Partition, int] = {}
        for partition, cells in parts:
            if not (cells := common.get(partition, cells) & cells):
                return self.false
            if partition is not self.whole:
                common[partition] = cells
        if len(common) < 2:
            return self.among(*common.popitem()) if common else self.true
        return self.truth_of(self.logic.all_of([self.literal(Truth(*part)) for part in common.items()]))

    def disjunction(self, parts: Iterable[Truth]) -> Truth:
        return self.negation(self.conjunction(map(self.negation, parts)))

    def where(self, partition: Partition, holds: Sequence[bool]) -> Truth:
        return self.among(partition, sum(1 << place for place, is_true in enumerate(holds) if is_true))

    def flags(self, truth: Truth) -> Table[bool]:
        partition, cells = truth
        return Table(partition, tuple([bool(cells >> place & 1) for place in range(len(partition.cells))]))
