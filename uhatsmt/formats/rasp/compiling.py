"""A RASP program as a transformer with the same outputs, on the words on which it does not fail.

A mean over one kind of selected position is a head that averages. No layer divides, so any other quotient is kept as a
numerator and a denominator, until a comparison, a product or a rounding gets rid of it. Each column is built only when
it is asked for, as the counts behind a mean take more heads than the mean does.
"""

from collections.abc import Callable, Mapping
from functools import cache, reduce
from operator import and_, eq, ge, gt, le, lt, ne
from typing import NamedTuple, TypeVar

from gmpy2 import mpq

from uhatsmt.errors import InputError, located
from uhatsmt.exact import functions
from uhatsmt.exact.numbers import ONE, ZERO, Number
from uhatsmt.formats.builder import Attended, Builder
from uhatsmt.formats.builder_values import Value
from uhatsmt.languages.rasp.language import RaspProgram
from uhatsmt.languages.rasp.steps import OUTPUT
from uhatsmt.languages.transformer import Transformer
from uhatsmt.programs import nodes
from uhatsmt.programs.graph import NOUGHT, UNIT
from uhatsmt.programs.nodes import Comparison, Division, Id, Total

T = TypeVar("T")

_RELATIONS = {(-1,): lt, (-1, 0): le, (0,): eq, (-1, 1): ne, (0, 1): ge, (1,): gt}
_MASKS = {(-1,): "j<i", (-1, 0): "j<=i", (0, 1): "j>=i", (1,): "j>i"}
_POSITIONS = {"place": "i", "size": "n", "is_even": "i % 2 == 0"}


class _RefusedError(InputError):
    """It has its place already."""


class _Ratio(NamedTuple):
    """The denominator is never negative. Where it is 0, so are the numerator and the value."""

    numerator: Value
    denominator: Value


def rasp_transformer(program: RaspProgram) -> Transformer:
    try:
        return _Compiler(program).transformer()
    except RecursionError:
        raise InputError(f"{program.source}: too deep to compile") from None
    except _RefusedError as error:
        raise InputError(str(error)) from None


class _Compiler:
    def __init__(self, program: RaspProgram) -> None:
        self.program, self.lowering = program, program.lowering
        self.graph, self.alphabet = self.lowering.graph, self.lowering.signature.names
        # A symbol such as a space cannot name its input.
        self.inputs = [
            symbol if symbol.strip() and symbol.isprintable() else _unlike(f"symbol{k}", self.alphabet)
            for k, symbol in enumerate(self.alphabet)
        ]
        letters = {symbol: [int(symbol == other) for other in self.alphabet] for symbol in self.alphabet}
        names = {name: _unlike(name, self.alphabet) for name in _POSITIONS}
        positions = {names[name]: rule for name, rule in _POSITIONS.items()}
        self.net = net = Builder(*self.inputs, position=positions, alphabet=letters, end_marker=False)
        self.place, self.size, self.is_even = (net[name] for name in names.values())
        self.one, self.here = self.place * 0 + 1, self.place.operations.here
        self.indices = self.graph.linear([(self.graph.add(nodes.Index()), ONE)], -ONE)
        self.counts = {UNIT, self.place.id, self.size.id}  # the values that are known to be whole, and from 0 to n
        self.quotients: set[Id] = set()  # and the sums, products and choices that have one in them
        for id, node in enumerate(self.graph.nodes):
            is_arithmetic = isinstance(node, nodes.Linear | nodes.Product | nodes.Choice)
            is_quotient = isinstance(node, Division) and node.part is Division.Part.QUOTIENT
            if is_quotient or (is_arithmetic and not self.quotients.isdisjoint(nodes.operands(node))):
                self.quotients.add(id)
        self._head_at = cache(self._new_head)
        self.value, self.ratio = cache(self._placed(self._value)), cache(self._placed(self._ratio))

    def transformer(self) -> Transformer:
        lowering, step = self.lowering, self.program.output
        if step in lowering.columns:
            return self.net.output({OUTPUT: self.value(lowering.columns[step])})
        scores = {text: self.value(holds) for text, holds in lowering.spellings[step].items()}
        with located(f"{self.program.steps[step].place}: no layers are known for this"):
            return self.net.output({OUTPUT: self.net.symbol(scores)})

    def _placed(self, build: Callable[[Id], T]) -> Callable[[Id], T]:
        def placed(id: Id) -> T:
            try:
                return build(id)
            except _RefusedError:
                raise
            except InputError as error:
                place = self.graph.places.get(id, self.program.source)
                raise _RefusedError(f"{place}: no layers are known for this: {error}") from None

        return placed

    def _value(self, id: Id) -> Value:
        """A truth value is 1 or 0."""
        match node := self.graph[id]:
            case nodes.Constant(number):
                return self.one * number
            case nodes.Truth(holds):
                return self.one * int(holds)
            case nodes.Symbol(index):
                return self.net[self.inputs[index]]
            case nodes.Index():
                return self.place
            case nodes.Length():
                return self.size
            case nodes.Not(operand):
                return ~self.value(operand)
            case nodes.And(parts):
                return reduce(and_, map(self.value, parts))
            case nodes.Positive(operand):
                return self._is_positive(operand)
            case nodes.Linear(terms, constant):
                total = sum((self.value(operand) * weight for operand, weight in terms), self.one * constant)
                return self._counting(total) if id in self.lowering.counts or id == self.indices else total
            case nodes.Choice(test, then, otherwise):
                chosen = self._chosen(self.value(test), self.value(then), self.value(otherwise))
                return self._counting(chosen) if id in self.lowering.counts else chosen
            case Total():
                return self._counting(self._total(node)) if id in self.lowering.counts else self._total(node)
            case Division(Division.Part.NEAREST):
                return self._rounded(node.dividend)
            case Division(Division.Part.REMAINDER):
                return self._remainder(self.value(node.dividend), self.graph.number(node.divisor))
            case Division() if (mean := self._mean(node)) is not None:
                return mean
        numerator, denominator = self.ratio(id)
        if denominator.id != UNIT:
            raise InputError("it divides by a number that the word decides; compare the quotient, or round it")
        return numerator

    def _counting(self, value: Value) -> Value:
        self.counts.add(value.id)
        return value

    def _chosen(self, test: Value, then: Value, otherwise: Value) -> Value:
        return then if then.id == otherwise.id else test * then + ~test * otherwise

    # Quotients

    def _ratio(self, id: Id) -> _Ratio:
        match node := self.graph[id]:
            case nodes.Product(left, right):
                return self._multiplied(self.ratio(left), self.ratio(right))
            case _ if id not in self.quotients:
                pass
            case nodes.Linear(terms, constant):
                parts = [(self.ratio(operand), weight) for operand, weight in terms]
                scaled = (_Ratio(part.numerator * weight, part.denominator) for part, weight in parts)
                return reduce(self._added, scaled, _Ratio(self.one * constant, self.one))
            case nodes.Choice(test, then, otherwise):
                pairs = zip(self.ratio(then), self.ratio(otherwise), strict=True)
                return _Ratio(*(self._chosen(self.value(test), *pair) for pair in pairs))
            case Division(Division.Part.QUOTIENT) if self._is_mean(node):
                # Nothing is cancelled here, as a mean of ones is 0 where it selects nothing.
                is_pointer = self._pointer(self.graph[node.divisor])
                return _Ratio(self.value(node.dividend), self.one if is_pointer else self.value(node.divisor))
            case Division(Division.Part.QUOTIENT):
                dividend, divisor = self.ratio(node.dividend), self.ratio(node.divisor)
                if divisor.numerator.id not in self.counts:
                    raise InputError("a divisor must be a count, the length, or a mean of truth values")
                # Where the divisor is 0 the program fails, so any value will do.
                return self._multiplied(dividend, _Ratio(divisor.denominator, divisor.numerator))
        return _Ratio(self.value(id), self.one)

    def _positive(self, denominator: Value) -> Value:
        return denominator if denominator.id in (UNIT, self.place.id, self.size.id) else self.net.max(denominator, 1)

    def _added(self, first: _Ratio, second: _Ratio) -> _Ratio:
        if first.numerator.id == NOUGHT:
            return second
        if first.denominator.id == second.denominator.id:
            return _Ratio(first.numerator + second.numerator, first.denominator)
        ours, theirs = self._positive(first.denominator), self._positive(second.denominator)
        return _Ratio(first.numerator * theirs + second.numerator * ours, ours * theirs)

    def _multiplied(self, first: _Ratio, second: _Ratio) -> _Ratio:
        for ratio, factor in ((first, second), (second, first)):
            if factor.denominator.id == UNIT and factor.numerator.id == ratio.denominator.id:
                return _Ratio(ratio.numerator, self.one)
        return _Ratio(first.numerator * second.numerator, first.denominator * second.denominator)

    def _rounded(self, operand: Id) -> Value:
        """A quotient of counts is at most the length, so it is the place that a head finds nearest to it."""
        numerator, denominator = self.ratio(operand)
        grid = self.here.grid(numerator.id)
        if denominator.id == UNIT and grid is not None and grid.denominator == 1:
            return numerator
        if denominator.id == UNIT and (points := self.here.values(numerator.id)):
            return self._by_cases(numerator, {point: functions.apply("round", point) for point in points})
        match self.graph[operand]:
            case nodes.Linear([(dividend, weight)], 0) if weight.numerator == 1 and denominator.id == UNIT:
                numerator, denominator = self.ratio(dividend).numerator, self.one / weight
                is_of_counts = numerator.id in self.counts
            case _:
                is_of_counts = {numerator.id, denominator.id} <= self.counts
        if not is_of_counts:
            raise InputError("only a whole number, or a count over a count or a whole constant, can be rounded")
        nearness = 2 * numerator * self.place.j - self._positive(denominator) * (self.place * self.place).j
        nearest = self.net.attend(nearness + self.is_even.j / 2).pick(self.place)  # a half goes to the even place
        return (2 * numerator > denominator) * nearest

    def _remainder(self, dividend: Value, modulus: "Number | None") -> Value:
        """That of a count is read at the place that the count names."""
        if modulus is not None and (points := self.here.values(dividend.id)):
            return self._by_cases(dividend, {point: functions.apply("%", point, modulus) for point in points})
        if modulus is None or modulus <= 0 or dividend.id not in self.counts:
            raise InputError("a remainder needs a positive constant divisor, and a count, an index or a few values")
        rests = Value(dividend.operations, self.here.coordinate(f"i % ({modulus})"))
        return self.net.attend(where=self.place.j == dividend, empty=0).pick(rests)

    def _by_cases(self, value: Value, results: Mapping[Number, Number]) -> Value:
        return sum(((value == point) * result for point, result in results.items()), self.one * 0)

    def _is_positive(self, operand: Id) -> Value:
        """That a count is positive takes one head, which looks for any position to count."""
        if isinstance(total := self.graph[operand], Total) and (test := self._counted(total)) is not None:
            mask, where = self._selection(total.comparisons)
            return self.net.attend(mask=mask, where=where & test.j, empty=0).pick(self.one)
        return self.ratio(operand).numerator > 0

    # Heads

    def _selection(self, comparisons: tuple[Comparison, ...]) -> tuple[str, Value]:
        """A mask, and a condition on i and j."""
        mask, where = "none", self.one
        for key, query, signs in comparisons:
            if mask == "none" and key == query == self.indices and signs in _MASKS:
                mask = _MASKS[signs]
            else:
                where &= _RELATIONS[signs](self.value(key).j, self.value(query))
        return mask, where

    def _unequal(self, total: Total) -> Comparison | None:
        """No score prefers every key but one, unless the query has a few values."""
        found = (each for each in total.comparisons if each.signs == (-1, 1))
        return next((each for each in found if self.here.values(self.value(each.query).id) is None), None)

    def _counted(self, total: Total) -> Value | None:
        """The condition whose positions it counts, if it is a count that one head can search."""
        if self._pointer(total) or self._unequal(total):
            return None
        test, value = self._gated(total.value)
        return test if value == UNIT else None

    def _gated(self, value: Id) -> tuple[Value, Id]:
        """A condition, and what the value is where that holds. Elsewhere it is 0."""
        test = self.one
        while isinstance(node := self.graph[value], nodes.Choice) and node.otherwise == NOUGHT:
            test, value = test & self.value(node.test), node.then
        return test, value

    def _pointer(self, node: nodes.Node) -> Comparison | None:
        """For a total over one position at most: the equation of `indices` that names it."""
        comparisons = node.comparisons if isinstance(node, Total) else ()
        return next((each for each in comparisons if each.signs == (0,) and self._offset(each.key) is not None), None)

    def _offset(self, key: Id) -> mpq | None:
        """From the place, if that is constant."""
        match self.graph[key]:
            case nodes.Index():
                return ZERO
            case nodes.Linear([(operand, weight)], offset) if weight == 1 and self.graph[operand] == nodes.Index():
                return offset
        return None

    def _pointed(self, total: Total, pointer: Comparison) -> Value:
        """One head goes to the nearest place, whatever is read there. The comparisons are then tested on its picks."""
        head = self._head_at(pointer.query, self._offset(pointer.key))
        tests = [
            _RELATIONS[signs](head.pick(self.value(key)), self.value(query)) for key, query, signs in total.comparisons
        ]
        is_there: Value = reduce(and_, tests)
        return is_there * head.pick(self.value(total.value))

    def _new_head(self, query: Id, offset: mpq) -> Attended:
        return self.net.attend(2 * (self.value(query) - offset) * self.place.j - (self.place * self.place).j)

    def _total(self, total: Total) -> Value:
        if pointer := self._pointer(total):
            return self._pointed(total, pointer)
        if (unequal := self._unequal(total)) is not None:
            others = tuple(each for each in total.comparisons if each != unequal)
            same = Total((*others, unequal._replace(signs=(0,))), total.value)
            return self._total(Total(others, total.value)) - self._total(same)
        mask, where = self._selection(total.comparisons)
        if where.id == total.value == UNIT:
            before, after = self.value(self.indices), self.size - self.place
            return {"none": self.size, "j<i": before, "j<=i": self.place, "j>=i": after + 1, "j>i": after}[mask]
        test, value = self._gated(total.value)
        return self.net.sum(self.value(value).j, where & test.j, mask)

    def _is_mean(self, quotient: Division) -> bool:
        return (quotient.dividend, quotient.divisor) in self.lowering.means

    def _mean(self, quotient: Division) -> Value | None:
        """If it is an aggregate whose selector has one case."""
        total, width = self.graph[quotient.dividend], self.graph[quotient.divisor]
        if not self._is_mean(quotient) or not isinstance(total, Total) or not isinstance(width, Total):
            return None
        if self._pointer(width):
            return self.value(quotient.dividend)
        mask, where = self._selection(width.comparisons)
        where &= self.value(width.value).j
        return self.net.attend(mask=mask, tie="average", where=where, empty=0).pick(self.value(total.value))


def _unlike(name: str, taken: tuple[str, ...]) -> str:
    while name in taken:
        name += "_"
    return name
