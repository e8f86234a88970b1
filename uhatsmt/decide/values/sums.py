"""Numbers that depend on the letters, as sums of tables.

A sum stays a sum until its values are needed. So terms cancel, and a count comes out the same whether it was added up
from the left, from the right or by a head. Sums that begin alike share the table of their common beginning.
"""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from operator import add, itemgetter
from typing import TypeAlias

from gmpy2 import mpq

from uhatsmt.decide.strings.machine import FALSE, TRUE, Literal, Logic
from uhatsmt.decide.values.partitions import Partition, Partitions, Table, Truth, V
from uhatsmt.exact.numbers import ONE, ZERO, Number

_FEW_CELLS = 8  # a term with more cells is compared with the rest of a sum, rather than added to it

Terms: TypeAlias = dict[Partition, tuple[Number, ...]]


@dataclass(eq=False, slots=True)
class Sum:
    constant: Number
    terms: Terms = field(default_factory=dict)  # each is zero in its first cell, and not in all
    table: Table[Number] | None = None  # once it has been needed


@dataclass(eq=False, slots=True)
class _Beginning:
    """The total of some terms, and the totals that have one term more."""

    table: Table[Number]
    longer: dict[Table[Number], "_Beginning"] = field(default_factory=dict)


class Sums(Partitions):
    """The arithmetic half of the algebra."""

    def __init__(self, logic: Logic) -> None:
        super().__init__(logic)
        self._nothing = _Beginning(Table(self.whole, (ZERO,)))
        self._ladders: dict[Table[Number], tuple[list[Number], list[Literal]]] = {}

    def constant(self, value: Number) -> Sum:
        return Sum(value)

    def number(self, table: Table[Number]) -> Sum:
        first = table.values[0]
        if all(value == first for value in table.values):
            return Sum(first)
        gaps = table.values if first == ZERO else tuple([value - first for value in table.values])
        return Sum(first, {table.partition: gaps}, table)

    def total(self, parts: Iterable[tuple[Sum, Number]], constant: Number = ZERO) -> Sum:
        terms: Terms = {}
        for part, weight in parts:
            constant = constant + part.constant * weight
            if weight == ONE and not terms:
                terms = dict(part.terms)
                continue
            for partition, values in part.terms.items() if weight != ZERO else ():
                scaled = values if weight == ONE else tuple([value * weight for value in values])
                if (known := terms.pop(partition, None)) is not None:
                    scaled = tuple(map(add, known, scaled))
                if known is None or any(value != ZERO for value in scaled):
                    terms[partition] = scaled
        return Sum(constant, terms)

    def combine(self, terms: Sequence[tuple[Sequence[Sum], mpq]], constant: mpq) -> list[Sum]:
        """A column that is the same at all positions is often one object, and then so is the result."""
        weights, known = [weight for _, weight in terms], dict[tuple[Sum, ...], Sum]()
        rows = list(zip(*[column for column, _ in terms], strict=True))
        for row in rows:
            if row not in known:
                known[row] = self.total(zip(row, weights, strict=True), constant)
        return [known[row] for row in rows]

    def values(self, number: Sum) -> Table[Number]:
        if number.table is None:
            partition, values = self._added(sorted(number.terms.items(), key=lambda term: term[0].number))
            number.table = Table(partition, tuple([value + number.constant for value in values]))
        return number.table

    def _added(self, terms: Sequence[tuple[Partition, tuple[Number, ...]]]) -> Table[Number]:
        if len(terms) < 2:
            return Table(*terms[0]) if terms else self._nothing.table
        # In units of its first entry, a count and a mean are the same sum.
        unit = next(value for value in terms[0][1] if value != ZERO)
        unit, beginning = unit if isinstance(unit, mpq) else ONE, self._nothing
        for partition, values in terms:
            term = Table(partition, values if unit == ONE else tuple([value / unit for value in values]))
            if (longer := beginning.longer.get(term)) is None:
                longer = beginning.longer[term] = _Beginning(self.joined(add, beginning.table, term))
            beginning = longer
        partition, values = beginning.table
        return Table(partition, values if unit == ONE else tuple([value * unit for value in values]))

    def joined(self, function: Callable[[V, V], V], first: Table[V], second: Table[V]) -> Table[V]:
        if (same := self.aligned(first, second)) is not None:
            return Table(same.partition, tuple([function(a, b) for a, b in same.values]))
        return self.table([(function(a, b), literal) for (a, b), literal in self.pairs(first, second)])

    def vectors(self, numbers: Sequence[Sum]) -> Table[tuple[Number, ...]]:
        """The values that these numbers take together."""
        partitions = {partition for number in numbers for partition in number.terms}
        if len(partitions) <= len(numbers):
            return self._vectors_by_terms(numbers, sorted(partitions, key=lambda partition: partition.number))
        found: Table[tuple[Number, ...]] = Table(self.whole, ((),))
        for number in numbers:
            partition, pairs = self.paired(found, self.values(number))
            found = Table(partition, tuple([(*vector, value) for vector, value in pairs]))
        return found

    def _vectors_by_terms(self, numbers: Sequence[Sum], partitions: Sequence[Partition]) -> Table[tuple[Number, ...]]:
        """Numbers with the same few sources are joined once for each source, and not once for each number."""
        found = Table(self.whole, (tuple([number.constant for number in numbers]),))
        for partition in partitions:
            zeros = (ZERO,) * len(partition.cells)
            term = Table(
                partition, tuple(zip(*[number.terms.get(partition, zeros) for number in numbers], strict=True))
            )
            found = self.joined(lambda ours, theirs: tuple(map(add, ours, theirs)), found, term)
        return found

    def mapped(self, function: Callable[[Number], Number], operand: Sum) -> Sum:
        if not operand.terms:
            return Sum(function(operand.constant))
        partition, values = self.values(operand)
        return self.number(Table(partition, tuple(map(function, values))))

    def positive(self, operand: Sum) -> Truth:
        if not operand.terms:
            return self.truth(operand.constant > 0)
        if operand.table is None and len(operand.terms) > 1:
            if operand.constant + sum(map(min, operand.terms.values())) == 0:  # it takes one term above its least
                return self.disjunction([self._above_least(Table(*term)) for term in operand.terms.items()])
            terms = sorted(operand.terms.items(), key=lambda term: term[0].number)
            if len((widest := max(terms, key=lambda term: len(term[1])))[1]) > _FEW_CELLS:
                rest = self._added([term for term in terms if term is not widest])
                return self.truth_of(self._exceeds(rest, Table(*widest), -operand.constant))
        partition, values = self.values(operand)
        return self.where(partition, [value > 0 for value in values])

    def _above_least(self, table: Table[Number]) -> Truth:
        least = min(table.values)
        return self.where(table.partition, [value > least for value in table.values])

    def _exceeds(self, first: Table[Number], second: Table[Number], bound: Number) -> Literal:
        """Whether the sum of the two is above the bound. It takes a gate for each value, and not for each pair."""
        if (same := self.aligned(first, second)) is not None:
            return self.literal(self.where(same.partition, [a + b > bound for a, b in same.values]))
        (values, at_least), both = self._ladder(second), self.logic.both
        ways = [both(literal, at_least[bisect_right(values, bound - value)]) for value, literal in self.cases(first)]
        return self.logic.disjunction(ways)

    def _ladder(self, table: Table[Number]) -> tuple[list[Number], list[Literal]]:
        """The values in order; and for each place among them, that the value is the one there or a later one."""
        if table not in self._ladders:
            cases, at_least = sorted(self.cases(table), key=itemgetter(0)), [FALSE]
            for _, literal in cases[:0:-1]:
                at_least.append(self.logic.disjunction((literal, at_least[-1])))
            self._ladders[table] = [value for value, _ in cases], [TRUE, *at_least[::-1]]
        return self._ladders[table]

    def choice(self, test: Truth, then: Sum, otherwise: Sum) -> Sum:
        if test.partition is self.whole or then is otherwise:
            return then if test.cells else otherwise
        if then.terms.keys() | otherwise.terms.keys() <= {test.partition}:
            pairs = self.paired(self.flags(test), self.paired(self.values(then), self.values(otherwise)))
            return self.number(Table(pairs.partition, tuple([a if holds else b for holds, (a, b) in pairs.values])))
        literal = self.literal(test)
        return self.selected([(literal, then), (-literal, otherwise)])

    def selected(self, options: Iterable[tuple[Literal, Sum]]) -> Sum:
        """Each word must meet just one of the conditions."""
        both = self.logic.both
        cases = [(value, both(guard, cell)) for guard, part in options for value, cell in self.cases(self.values(part))]
        return self.number(self.table(cases))
