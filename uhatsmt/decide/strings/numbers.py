"""The numeric columns of a program, as tables.

If a longest length is given, i and n are sources like any other, and then any rule or table of positions will do.
"""

from collections.abc import Callable, Collection, Hashable, Sequence
from functools import cache, partial
from operator import add, mul
from typing import Any, assert_never

from gmpy2 import mpq

from uhatsmt.decide.strings.circuit import OFF, ON, Kind, Wire, has_delay, is_negated, negated, node_of
from uhatsmt.decide.strings.drift import BOTH, Arithmetic, Drifting, NotFiniteError, choice, function_of, unbounded
from uhatsmt.decide.strings.heads import FiniteHead
from uhatsmt.decide.strings.positions import Positions
from uhatsmt.decide.strings.tables import Source, Table, Tables, cuts_of
from uhatsmt.errors import InputError, UndecidedError
from uhatsmt.exact.numbers import ONE, ZERO, Number
from uhatsmt.programs import nodes
from uhatsmt.programs.graph import Graph
from uhatsmt.programs.nodes import Id, operands


class Numbers(Arithmetic[Table]):
    def __init__(self, graph: Graph, positions: Positions, wires: dict[Id, Wire], longest: int | None) -> None:
        """`wires` has the truth values so far. `longest` is for programs that use positions freely."""
        self.graph, self.positions, self.circuit, self.wires = graph, positions, positions.circuit, wires
        self.longest, self.tables = longest, Tables(self.circuit)
        self.columns: dict[Id, Any] = {}  # tables, drifting sums and heads
        self._tests: dict[Wire, Table] = {}
        self._symbol = self.tables.source(self.circuit.symbols + (positions.marker != OFF), self._among_symbols)
        self._count = cache(self._counted)
        self._shift = cache(lambda offset: partial(positions.shift, offset=offset))
        self._at = cache(lambda position: partial(positions.at, position=position))

    def positive(self, id: Id, operand: Id) -> Wire:
        column = self.columns[operand]
        if isinstance(column, Drifting):
            column = self.near_edges(id, column)
        test = self.tables.apply(lambda value: ONE if value > 0 else ZERO, column)
        wire = self.tables.where(test, bool)
        self._tests.setdefault(wire, self.tables.compact(test))
        return wire

    def add(self, id: Id, node: nodes.Numeric | nodes.Shift | nodes.At) -> None:
        try:
            column = self._column(id, node)
        except InputError as error:  # perhaps at a position that no word has, or that the answer does not depend on
            raise NotFiniteError(f"{self.graph.places.get(id, 'a position rule')}: {error}") from None
        self.columns[id] = self.tables.compact(column) if isinstance(column, int) else column

    def _column(self, id: Id, node: nodes.Numeric | nodes.Shift | nodes.At) -> Table | Drifting[Table] | FiniteHead:
        tables = self.tables
        given: list[Any] = [self.columns.get(operand) for operand in operands(node)]
        if not isinstance(node, nodes.Linear) and any(isinstance(column, Drifting) for column in given):
            return self.of_drifting(id, given)
        match node:
            case nodes.Constant():
                return tables.constant(node.value)
            case nodes.Letter():
                return self._letter(node.coordinate)
            case nodes.Index() | nodes.Length():
                if self.longest is None:
                    return self.position(node, self.positions.sees_marker)
                return self._tabulated(isinstance(node, nodes.Length))
            case nodes.Call() | nodes.Lookup() | nodes.Product() | nodes.Relu():
                return tables.apply(function_of(node), *given)
            case nodes.Linear():
                return self.linear(node, given)
            case nodes.Choice():
                return tables.apply(choice, self._test(node.test), *given[1:])
            case nodes.Shift():
                found = self.positions.shift(ON, node.offset)
                return self._if_found(found, tables.moved(given[0], self._shift(node.offset)), tables.constant(ZERO))
            case nodes.At():
                return tables.moved(given[0], self._at(node.position))
            case nodes.Sum() | nodes.Mean() | nodes.Head(tie=nodes.Tie.AVERAGE):
                raise unbounded(self.graph, id)
            case nodes.Head():
                width = len(node.query)
                return FiniteHead(tables, self.positions, node, given[:width], given[width:-1], self.wires[node.among])
            case nodes.Pick():
                head, value, fallback = given
                value = tables.compact(value, 0)  # each of its sources would take registers of its own
                picked = tables.selected(head.view, lambda view: tables.moved(value, head.picks[int(view)]))
                return self._if_found(head.found, picked, fallback)
            case nodes.Softmax():
                raise UndecidedError(self.graph.placed(id, nodes.ONLY_HARD))
            case nodes.Nonlinear():
                raise UndecidedError(self.graph.placed(id, nodes.ONLY_EVALUATED))
            case nodes.Division() | nodes.Total():
                raise UndecidedError(self.graph.placed(id, nodes.ONLY_TABULATED))
        assert_never(node)

    def _if_found(self, found: Wire, then: Table, otherwise: Table) -> Table:
        return self.tables.apply(choice, self.tables.by_bit(found, ONE, ZERO), then, otherwise)

    def constant(self, value: Number) -> Table:
        return self.tables.constant(value)

    def apply(self, function: Callable[..., Hashable], *columns: Table) -> Table:
        return self.tables.apply(function, *columns)

    def weighted_sum(self, terms: Sequence[tuple[Table, mpq]], constant: mpq) -> Table:
        parts = [table if weight == 1 else self.apply(partial(mul, weight), table) for table, weight in terms]
        return self.tables.fold(add, [*parts, self.constant(constant)], ZERO)

    def values(self, column: Table) -> Collection[Number]:
        return [self.tables.values[leaf] for leaf in self.tables.parts(column)[0]]

    # Letters

    def _among_symbols(self, values: tuple[int, ...]) -> Wire:
        """The value after the last symbol is the end marker."""
        circuit, marker = self.circuit, self.positions.marker
        symbols = circuit.symbols_from(cuts_of([value for value in values if value < circuit.symbols]))
        return (
            circuit.any_of((symbols, marker))
            if values[-1] == circuit.symbols
            else circuit.all_of((symbols, negated(marker)))
        )

    def _letter(self, coordinate: int) -> Table:
        circuit = self.circuit
        if circuit.is_propositional:
            return self.tables.by_bit(
                circuit.all_of((circuit.proposition(coordinate), negated(self.positions.marker))), ONE, ZERO
            )
        return self.tables.listed(self._symbol, [*map(mpq, range(circuit.symbols)), ZERO][: self._symbol.size])

    def _test(self, id: Id) -> Table:
        """A truth value as 1 or 0. A test of one source branches on it, so that two can exclude each other."""
        tables, wire = self.tables, self.wires[id]
        zero, one = tables.constant(ZERO), tables.constant(ONE)
        if isinstance(node := self.graph[id], nodes.Symbol):
            return tables.branch(self._symbol, zero, {node.index: one})
        kind, parts = self.circuit.nodes[node_of(wire)]
        if kind is Kind.SYMBOLS and not has_delay(wire) and self._symbol.size == self.circuit.symbols:
            cuts = [*parts, self.circuit.symbols]
            inside = [value for start, stop in zip(cuts[::2], cuts[1::2], strict=False) for value in range(start, stop)]
            within, otherwise = (zero, one) if is_negated(wire) else (one, zero)
            return tables.branch(self._symbol, otherwise, dict.fromkeys(inside, within))
        if negated(wire) in self._tests:
            return tables.apply(lambda value: ONE - value, self._tests[negated(wire)])
        return self._tests[wire] if wire in self._tests else tables.by_bit(wire, ONE, ZERO)

    # Positions

    def _counted(self, side: int, size: int, wraps: bool) -> Source:
        """The number of positions on that side, which stops at `size` - 1 or else wraps."""
        positions, circuit = self.positions, self.circuit
        at_least = positions.counter(side or -positions.sign, size, wraps)

        def among(values: tuple[int, ...]) -> Wire:
            reached = [at_least(cut) if cut < size else OFF for cut in cuts_of(values)]
            wire = circuit.any_of(
                [circuit.all_of((a, negated(b))) for a, b in zip(reached[::2], reached[1::2], strict=True)]
            )
            return wire if side else positions.at(wire, positions.read_last)

        return self.tables.source(size, among)

    def _tabulated(self, is_length: bool) -> Table:
        tables, marker = self.tables, self.positions.sees_marker
        assert self.longest is not None
        counts = [mpq(count) for count in range(1, self.longest + marker + 1)]
        length = tables.listed(self._count(BOTH, len(counts), False), [max(count - marker, ONE) for count in counts])
        if is_length:
            return length
        index = tables.listed(self._count(-1, len(counts), False), counts)
        if any(isinstance(node, nodes.Length) for node in self.graph.nodes):  # a rule may be undefined beyond n
            return tables.apply(lambda i, n: min(i, n + marker), index, length)
        return index

    def multiples(self, side: int, slope: mpq, size: int, wraps: bool) -> Table:
        least = int(side == BOTH and self.positions.sees_marker and not wraps)  # the marker alone is no word
        return self.tables.listed(self._count(side, size, wraps), [slope * max(k, least) for k in range(size)])
