"""Counts over the whole word as variables of their own, at the top of the decision diagrams.

A diagram reads the letters in order. To say something of a letter that depends on a total, it would have to carry that
total's count so far, and its outcome for each value that may come. With the total known from the start it carries
neither. The variables are tied to the letters once, at the end, so each word has just one assignment and counts once.
"""

from collections.abc import Collection, Iterable, Sequence
from operator import itemgetter

from uhatsmt.decide.strings.diagrams import Diagram
from uhatsmt.decide.strings.machine import Literal
from uhatsmt.decide.values.conditions import Diagrams, decoded
from uhatsmt.decide.values.partitions import Partition, Table
from uhatsmt.decide.values.sums import Sum
from uhatsmt.decide.values.tables import Tables
from uhatsmt.exact.numbers import ZERO, Number

_MOST_TOTALS, _BITS = 16, 9  # any further or larger total is counted as other sums are
VARIABLES = _MOST_TOTALS * _BITS
_FEWEST_TERMS = 12  # a shorter sum is cheap to carry


class TablesWithTotals(Tables):
    def __init__(self, diagrams: Diagrams, variables: Sequence[Diagram], length: int) -> None:
        super().__init__(diagrams)
        self.diagrams, self.variables, self.length = diagrams, variables, length
        self.ties: list[Literal] = []  # for each total, that its variables say what the letters do
        self.bits_used = 0
        self._guessed: dict[Partition, Table[int]] = {}

    def total(self, parts: Iterable[tuple[Sum, Number]], constant: Number = ZERO) -> Sum:
        """A total stays whole inside a longer sum, which would otherwise count the letters again."""
        return super().total([(self._kept_whole(part), weight) for part, weight in parts], constant)

    def _kept_whole(self, number: Sum) -> Sum:
        return self.number(self.values(number)) if self._is_total(number.terms.values()) else number

    def _is_total(self, terms: Collection[tuple[Number, ...]]) -> bool:
        return bool(self.variables) and len(terms) >= max(self.length, _FEWEST_TERMS) and len(set(terms)) == 1

    def _added(self, terms: Sequence[tuple[Partition, tuple[Number, ...]]]) -> Table[Number]:
        counted = super()._added(terms)
        if counted.partition not in self._guessed:
            has_room = len(self.ties) < _MOST_TOTALS and _FEWEST_TERMS <= len(counted.values) <= 1 << _BITS
            if not (has_room and self._is_total([values for _, values in terms])):
                return counted
            self._guessed[counted.partition] = self._guess(counted)
        partition, cells = self._guessed[counted.partition]
        return Table(partition, tuple([counted.values[cell] for cell in cells]))

    def _guess(self, counted: Table[Number]) -> Table[int]:
        """The cell of `counted` that new variables name. The bits of the totals alternate, so they compare well."""
        logic, order = self.diagrams, [cell for cell, _ in sorted(enumerate(counted.values), key=itemgetter(1))]
        variables = self.variables[len(self.ties) :: _MOST_TOTALS][::-1][: (len(order) - 1).bit_length()]
        codes = decoded(logic, [logic.literal(logic.everything & variable) for variable in variables])
        agreeing = [logic.both(code, counted.partition.cells[cell]) for code, cell in zip(codes, order, strict=False)]
        self.ties.append(logic.disjunction(agreeing))
        self.bits_used += len(variables)
        return self.table([(order[min(number, len(order) - 1)], code) for number, code in enumerate(codes)])
