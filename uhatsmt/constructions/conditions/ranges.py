"""Which values a column can take. The answer may include values that never occur, but misses none.

Columns that are functions of one thing, such as the symbol here or the symbol that a head picks, are kept as tables
over that thing. So `a[j] + b[j]` is known to be 0 or 1.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import pairwise

from gmpy2 import mpq

from uhatsmt.constructions.layout import summands
from uhatsmt.exact.functions import bounded
from uhatsmt.exact.numbers import ONE, ZERO, Number, common_step, relu
from uhatsmt.programs import nodes
from uhatsmt.programs.graph import Graph
from uhatsmt.programs.nodes import Id, operands
from uhatsmt.walks import parts_first

MAX_VALUES = 4096  # of a column that is not a function of one thing; beyond it only the grid and the bounds are kept
_MAX_SUMS = 1 << 16


@dataclass(frozen=True)
class CaseTable:
    """A value for each of the `size` cases of `source`: `usual`, except in the `special` ones."""

    source: Hashable
    size: int
    usual: Number
    special: dict[int, Number]

    def mapped(self, function: Callable[[Number], Number]) -> "CaseTable":
        return CaseTable(
            self.source, self.size, function(self.usual), {k: function(v) for k, v in self.special.items()}
        )

    @cached_property
    def values(self) -> list[Number]:
        """Ascending. Irrational numbers may be equal without looking so."""
        found = sorted({*self.special.values(), *[self.usual] * (len(self.special) < self.size)})
        return found[:1] + [upper for lower, upper in pairwise(found) if lower < upper]


@dataclass(frozen=True)
class Range:
    grid: mpq | None = None  # every value is a multiple of it
    low: "Number | None" = None
    high: "Number | None" = None
    table: CaseTable | None = None

    @classmethod
    def of(cls, table: CaseTable) -> "Range":
        return cls(_common_grid(table.values), table.values[0], table.values[-1], table)

    @classmethod
    def among(cls, source: Hashable, values: Iterable[Number]) -> "Range":
        listed = list(set(values))
        return cls.of(CaseTable(source, len(listed), listed[0], dict(enumerate(listed))))


def _common_grid(numbers: Sequence["Number | None"]) -> mpq | None:
    rationals = [number for number in numbers if isinstance(number, mpq)]
    return common_step(rationals) if len(rationals) == len(numbers) else None


def _all(combine: Callable[[list[Number]], Number], bounds: Sequence["Number | None"]) -> "Number | None":
    known = [bound for bound in bounds if bound is not None]
    return combine(known) if len(known) == len(bounds) else None


class Ranges:
    """Lazy, so a model without conditions pays nothing. `leaf` gives the range of an input, or None for other nodes."""

    def __init__(self, graph: Graph, leaf: Callable[[Id], Range | None] = lambda _: None) -> None:
        self.graph, self._leaf = graph, cache(leaf)
        self._ranges: dict[Id, Range] = {}
        self._choices: dict[Id, Sequence[Id]] = {}
        self._picked: dict[Hashable, Hashable] = {}  # a source at a head's winner, under a name that does not nest
        self._may_average: Callable[[Id], bool] = lambda _: False

    def averaging(self, may_average: Callable[[Id], bool]) -> "Ranges":
        """The ranges that still hold if these heads average their ties. They share the notes of `one_of`."""
        wider = Ranges(self.graph, self._leaf)
        wider._choices, wider._may_average = self._choices, may_average
        return wider

    def one_of(self, value: Id, choices: Sequence[Id]) -> Id:
        """Notes that the value is always one that some of the choices can take, which its layers do not show."""
        if value > max(choices):
            self._choices.setdefault(value, choices)
        return value

    def choices(self, value: Id) -> Sequence[Id]:
        """Those that `one_of` noted, if any."""
        return self._choices.get(value, ())

    def __getitem__(self, root: Id) -> Range:
        for id in parts_first([root], self._parts, self._ranges):
            self._ranges[id] = self._leaf(id) or _listed(id, self._narrowest(id))
        return self._ranges[root]

    def _parts(self, id: Id) -> Sequence[Id]:
        node = self.graph[id]
        own = (node.value,) if isinstance(node, nodes.Pick) else operands(node)
        return () if self._leaf(id) else (*own, *self.choices(id))

    def _narrowest(self, id: Id) -> Range:
        found = self._range(id)
        if id in self._choices and (found.table is None or found.table.source == id):
            return self._union(id, [self._ranges[choice] for choice in self._choices[id]])
        return found

    def _range(self, id: Id) -> Range:
        """Of any other kind of node, nothing is known."""
        match node := self.graph[id]:
            case nodes.Constant(value):
                return Range.among(id, [value])
            case nodes.Index() | nodes.Length():
                return Range(ONE, ONE)
            case nodes.Product(left, right) if self.graph.number(left) is None and self.graph.number(right) is None:
                one, other = self._ranges[left].grid, self._ranges[right].grid
                return Range(None if one is None or other is None else one * other)
            case nodes.Linear() | nodes.Product():
                return self._sum(id)
            case nodes.Relu(operand):
                given = self._ranges[operand]
                if given.table:
                    return Range.of(given.table.mapped(relu))
                return Range(given.grid, relu(given.low or ZERO), None if given.high is None else relu(given.high))
            case nodes.Pick():
                return self._pick(id, node)
            case nodes.Choice(_, then, otherwise):
                return self._union(id, [self._ranges[then], self._ranges[otherwise]])
            case nodes.Nonlinear(nodes.Function.ARGMAX, arguments):
                return Range.among(id, map(mpq, range(len(arguments))))
            case nodes.Call("prime"):
                return Range.among(id, [ZERO, ONE])
            case nodes.Call("^", (base, exponent)) if self.graph.number(base) == -1:
                return Range.among(id, [-ONE, ONE]) if self._ranges[exponent].grid == 1 else Range()
            case nodes.Call("%", (dividend, divisor)) if isinstance(modulus := self.graph.number(divisor), mpq):
                grid = _common_grid([self._ranges[dividend].grid, modulus])
                return Range(grid, ZERO, modulus - (grid or 0)) if modulus > 0 else Range(grid)
        return Range()

    def _sum(self, id: Id) -> Range:
        constant: Number = ZERO
        groups: dict[Hashable, list[tuple[CaseTable, Number]]] = defaultdict(list)
        parts = []
        for operand, weight in summands(self.graph, id):
            if (value := self.graph.number(operand)) is not None:
                constant += weight * value
            elif table := self._ranges[operand].table:
                groups[table.source].append((table, weight))
            else:
                parts.append(_scaled(self._ranges[operand], weight))
        if len(groups) == 1 and not parts:
            return Range.of(_table_sum(groups.popitem()[1], constant))
        parts += [Range.among(id, [constant]), *(Range.of(_table_sum(group, ZERO)) for group in groups.values())]
        if (totals := _sumset(parts)) is not None:
            return Range.among(id, totals)
        lows, highs = [part.low for part in parts], [part.high for part in parts]
        return Range(_common_grid([part.grid for part in parts]), _all(_total, lows), _all(_total, highs))

    def _pick(self, id: Id, pick: nodes.Pick) -> Range:
        head, given = self.graph[pick.head], self._ranges[pick.value]
        assert isinstance(head, nodes.Head)
        zeroed = head.mask.strict and pick.fallback != pick.value
        if (head.tie.averages or self._may_average(pick.head)) and (given.low is None or given.low != given.high):
            given = Range(None, given.low, given.high)
        if (table := given.table) is None:
            return self._union(id, [given, Range.among(id, [ZERO])]) if zeroed else given
        source = self._picked.setdefault((pick.head, zeroed, table.source), ("picked", id))
        special = table.special | {table.size: ZERO} if zeroed else table.special
        return Range.of(CaseTable(source, table.size + zeroed, table.usual, special))

    def _union(self, id: Id, parts: Sequence[Range]) -> Range:
        if all(part.table for part in parts):
            return Range.among(id, [value for part in parts if part.table for value in part.table.values])
        lows, highs = [part.low for part in parts], [part.high for part in parts]
        return Range(_common_grid([part.grid for part in parts]), _all(min, lows), _all(max, highs))


def _total(values: list[Number]) -> Number:
    return sum(values, ZERO)


def _listed(id: Id, found: Range) -> Range:
    """With a table, if its grid has few points between its bounds."""
    grid, low, high = found.grid, found.low, found.high
    if found.table or not grid or not isinstance(low, mpq) or not isinstance(high, mpq):
        return found
    first, last = -(-low // grid), high // grid
    return Range.among(id, [k * grid for k in range(first, last + 1)]) if last - first < MAX_VALUES else found


def _scaled(given: Range, weight: Number) -> Range:
    low, high = (None if bound is None else bounded(bound * weight) for bound in (given.low, given.high))
    grid = bounded(abs(given.grid * weight)) if given.grid is not None and isinstance(weight, mpq) else None
    return Range(grid, low, high) if weight > 0 else Range(grid, high, low)


def _table_sum(terms: Sequence[tuple[CaseTable, Number]], constant: Number) -> CaseTable:
    usual = bounded(sum((table.usual * weight for table, weight in terms), constant))
    special: dict[int, Number] = {}
    for table, weight in terms:
        for case, value in table.special.items():
            special[case] = bounded(special.get(case, usual) + (value - table.usual) * weight)
    return CaseTable(terms[0][0].source, terms[0][0].size, usual, special)


def _sumset(parts: Sequence[Range]) -> set[Number] | None:
    totals: set[Number] = {ZERO}
    work = 0
    for part in parts:
        if part.table is None or (work := work + len(totals) * len(part.table.values)) > _MAX_SUMS:
            return None
        totals = {total + value for total in totals for value in part.table.values}
    return totals if len(totals) <= MAX_VALUES else None
