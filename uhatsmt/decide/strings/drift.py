"""Sums of i and n. They are kept symbolic until a comparison or a remainder makes them finite."""

from abc import ABC, abstractmethod
from bisect import bisect_left
from collections.abc import Callable, Collection, Hashable, Sequence
from dataclasses import dataclass
from functools import partial
from operator import add, mul, not_
from typing import Any, Generic, TypeVar, assert_never

from gmpy2 import mpq

from uhatsmt.errors import UndecidedError
from uhatsmt.exact import functions
from uhatsmt.exact.numbers import ONE, ZERO, Number, relu
from uhatsmt.programs import nodes
from uhatsmt.programs.graph import Graph, table_entry
from uhatsmt.programs.nodes import Id

C = TypeVar("C")  # a column with finitely many values

MAX_COUNT = 1 << 20
BOTH = 0  # as a side: the positions before and after together


class NotFiniteError(UndecidedError):
    """Some column may take infinitely many values."""


@dataclass(frozen=True)
class Drifting(Generic[C]):
    """A finite column, plus multiples of the numbers of positions before and after this one."""

    finite: C
    before: mpq = ZERO
    after: mpq = ZERO

    @property
    def slopes(self) -> dict[int, mpq]:
        sides = [(BOTH, self.before)] if self.before == self.after else [(-1, self.before), (1, self.after)]
        return {side: slope for side, slope in sides if slope}


class Arithmetic(ABC, Generic[C]):
    graph: Graph

    @abstractmethod
    def constant(self, value: Number) -> C: ...

    @abstractmethod
    def apply(self, function: Callable[..., Hashable], *columns: C) -> C: ...

    @abstractmethod
    def weighted_sum(self, terms: Sequence[tuple[C, mpq]], constant: mpq) -> C: ...

    @abstractmethod
    def values(self, column: C) -> Collection[Number]: ...

    @abstractmethod
    def multiples(self, side: int, slope: mpq, size: int, wraps: bool) -> C:
        """The slope times the number of positions on that side, which stops at `size` - 1 or else wraps."""

    def position(self, node: nodes.Index | nodes.Length, has_marker: bool) -> Drifting[C]:
        if isinstance(node, nodes.Index):
            return Drifting(self.constant(ONE), ONE)
        return Drifting(self.constant(ONE - has_marker), ONE, ONE)

    def linear(self, node: nodes.Linear, given: Sequence[Any]) -> C | Drifting[C]:
        terms, before, after = [], ZERO, ZERO
        for (_, weight), column in zip(node.terms, given, strict=True):
            if isinstance(column, Drifting):
                before, after = before + weight * column.before, after + weight * column.after
            terms.append((column.finite if isinstance(column, Drifting) else column, weight))
        total = self.weighted_sum(terms, node.constant)
        return Drifting(total, before, after) if before or after else total

    def of_drifting(self, id: Id, given: Sequence[Any]) -> C | Drifting[C]:
        """A node that is no sum or comparison, and has a drifting operand."""
        form: Drifting[C] = given[0]
        match self.graph[id]:
            case nodes.Relu() if form.before + form.after < 0:
                return self.apply(relu, self.near_edges(id, form))
            case nodes.Relu():
                lifted = self.apply(lambda own, total: own - min(total, ZERO), form.finite, self.near_edges(id, form))
                return Drifting(lifted, form.before, form.after)
            case nodes.Call("%", (_, divisor)) if isinstance(modulus := self.graph.number(divisor), mpq) and modulus:
                total = form.finite
                for side, slope in form.slopes.items():
                    total = self._plus(total, side, slope, int((slope / modulus).denominator), wraps=True)
                return self.apply(partial(functions.apply, "%"), total, given[1])
        raise self._irregular(id)

    def near_edges(self, id: Id, form: Drifting[C]) -> C:
        """A finite column with the sign of the form, and equal to it near the ends of the word.

        Far enough from an end, the count of positions outweighs the finite part, so it can stop growing there.
        """
        if form.before * form.after < 0:
            raise self._irregular(id)
        total, values = form.finite, self.values(form.finite)
        for side, slope in form.slopes.items():
            enough = bisect_left(range(MAX_COUNT), True, key=partial(_outweighs, slope, values))
            total = self._plus(total, side, slope, enough + 1, wraps=False)
        return total

    def _plus(self, column: C, side: int, slope: mpq, size: int, wraps: bool) -> C:
        if size > MAX_COUNT:
            raise NotFiniteError(f"it counts positions beyond the limit of {MAX_COUNT}")
        return self.apply(add, column, self.multiples(side, slope, size, wraps))

    def _irregular(self, id: Id) -> NotFiniteError:
        place = self.graph.places.get(id, "arithmetic on i and n")
        return NotFiniteError(f"{place} depends on the position in a way that need not be regular")


def function_of(
    node: nodes.Rule | nodes.Product | nodes.Relu | nodes.Choice | nodes.Not | nodes.And | nodes.Nonlinear,
) -> Callable[..., Any]:
    """What the node makes of the values of its operands at one position."""
    match node:
        case nodes.Call():
            return partial(functions.apply, node.function)
        case nodes.Lookup():
            return partial(table_entry, node.table)
        case nodes.Product():
            return mul
        case nodes.Relu():
            return relu
        case nodes.Choice():
            return choice
        case nodes.Not():
            return not_
        case nodes.And():
            return lambda *parts: all(parts)
        case nodes.Nonlinear():
            raise UndecidedError(nodes.ONLY_EVALUATED)
    assert_never(node)


def unbounded(graph: Graph, id: Id) -> NotFiniteError:
    """For a running sum, a mean or a head that averages."""
    if isinstance(graph[id], nodes.Sum):
        return NotFiniteError(graph.placed(id, "a count has no bound"))
    return NotFiniteError(f"{graph.places.get(id, 'a layer')} averages its ties")


def choice(test: object, then: Number, otherwise: Number) -> Number:
    return then if test else otherwise


def _outweighs(slope: mpq, values: Collection[Number], count: int) -> bool:
    return all(value + slope * count > 0 if slope > 0 else value + slope * count <= 0 for value in values)
