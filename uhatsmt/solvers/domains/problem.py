"""A formula whose solutions are sought in some domain: the solver's view of it, and the exact test of a point."""

import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Literal, TypeAlias

from gmpy2 import mpq

from uhatsmt.errors import UndecidedError
from uhatsmt.exact.numbers import ONE, ZERO, Number
from uhatsmt.exact.simple_fractions import simplest
from uhatsmt.programs.graph import TRUE, Graph
from uhatsmt.programs.nodes import Constant, Id, Positive, Variable
from uhatsmt.solvers.protocol import Root, Solution
from uhatsmt.solvers.smtlib import DEFAULT_PRECISION
from uhatsmt.solvers.z3_solver import solve

Assignment: TypeAlias = dict[str, "Number | bool"]  # by the variables' names

MAX_PRECISION = 1 << 14
_ROUNDING_BITS = (1, 4, 12, 32, 96)
_SNAP = mpq(1, 1 << 32)


def number_at(point: Assignment, name: str) -> Number:
    value = point[name]
    assert not isinstance(value, bool)
    return value


def rounded(value: Number, bits: int) -> mpq:
    """The simplest rational within about 2^-bits."""
    lower, upper = (value, value) if isinstance(value, mpq) else value.enclosure(bits)
    return simplest(lower - mpq(1, 1 << bits), upper + mpq(1, 1 << bits))


class Problem:
    """`unknowns` range over the rationals of at most `size`, or over the reals; other variables take any value."""

    def __init__(
        self,
        source: Graph,
        goal: Id,
        unknowns: Sequence[str],
        over: Literal["rationals", "reals"],
        size: int | None = None,
        seconds: float | None = None,
        solved: Solution | None = None,
    ) -> None:
        self.over, self.size = over, size
        self.source, self.goal, self.solved = source, goal, solved
        self.deadline = None if seconds is None else time.process_time() + seconds
        self.cone = source.cone([goal])
        self.variables = {node.name: id for id in self.cone if isinstance(node := source[id], Variable)}
        self.unknowns = [name for name in unknowns if name in self.variables]
        values = [node.value for id in self.cone if isinstance(node := source[id], Constant)]
        self.constants = [value for value in values if not isinstance(value, mpq)]
        self.graph = Graph()  # what the solver is asked stays out of the caller's graph
        self.precision = DEFAULT_PRECISION

    @cached_property
    def is_enclosed(self) -> bool:
        """Whether the solver knows some constant by bounds alone, so that its models may be false."""
        return any(value.minimal_polynomial() is None for value in self.constants)

    def refine(self) -> None:
        if not self.is_enclosed or self.precision >= MAX_PRECISION:
            raise self.too_close()
        self.precision *= 2

    def too_close(self) -> UndecidedError:
        if not self.is_enclosed:
            return UndecidedError("the solver's model could not be confirmed by exact arithmetic")
        return UndecidedError(f"enclosures of the real constants to {self.precision} bits do not decide this")

    def unknown(self, name: str) -> Id:
        return self.graph.add(Variable(name))

    def solve(self, parts: Iterable[Id], patience: float | None = None) -> Assignment | None:
        """Over the reals. Raises `UndecidedError` if the solver gives up."""
        limits = [] if patience is None else [patience]
        if self.deadline is not None:
            if (remaining := self.deadline - time.process_time()) <= 0:
                raise UndecidedError("Z3 gave up: timeout")
            limits.append(remaining)
        goal = self.graph.conjunction(parts)
        return self.point_of(solve(self.graph, goal, seconds=min(limits, default=None), precision=self.precision))

    def point_of(self, solution: Solution) -> Assignment | None:
        if solution.status == "unknown":
            raise UndecidedError(f"Z3 gave up: {solution.reason}")
        if solution.status == "unsat":
            return None
        blanks = {name: False if self.source.is_truth(id) else ZERO for name, id in self.variables.items()}
        return {name: _exact(solution.values.get(name, blank)) for name, blank in blanks.items()}

    def holds(self, point: Assignment) -> bool:
        """True only if exact arithmetic shows that the point satisfies the original formula."""
        graph = Graph()
        try:
            return graph.copy(self.source, [self.goal], self._images(graph, point)) == [TRUE]
        except UndecidedError:
            return False

    def irrational(self, point: Assignment) -> list[str]:
        return [name for name in self.unknowns if not isinstance(point[name], mpq)]

    def roundings(self, point: Assignment, names: Sequence[str]) -> Iterator[Assignment]:
        """With these coordinates moved to simple rationals, the coarsest first."""
        seen = []
        for bits in _ROUNDING_BITS:
            if (moved := {name: rounded(number_at(point, name), bits) for name in names}) not in seen:
                seen.append(moved)
                yield point | moved

    def snapped(self, point: Assignment) -> Assignment:
        """Each coordinate moved onto a boundary that it almost touches, as a model within enclosures does at π."""
        compared = [node.operand for id in self.cone if isinstance(node := self.source[id], Positive)]
        for name in self.unknowns:
            start = number_at(point, name)
            here, there = (self._numbers(compared, point | {name: start + step}) for step in (ZERO, ONE))
            steps = (a / (a - b) for a, b in zip(here, there, strict=True) if a != b and a != 0)
            point = point | {name: start + next((step for step in steps if -_SNAP < step < _SNAP), ZERO)}
        return point

    def _numbers(self, terms: Sequence[Id], point: Assignment) -> list[Number]:
        graph = Graph()
        return [graph.number(id) or ZERO for id in graph.copy(self.source, terms, self._images(graph, point))]

    def _images(self, graph: Graph, point: Mapping[str, "Number | bool"]) -> dict[Id, Id]:
        return {
            self.variables[name]: graph.truth(value) if isinstance(value, bool) else graph.constant(value)
            for name, value in point.items()
        }


def _exact(value: mpq | Root | bool) -> "Number | bool":
    if not isinstance(value, Root):
        return value
    from uhatsmt.exact.reals.real import polynomial_root

    return polynomial_root(value.coefficients, value.lower, value.upper)
