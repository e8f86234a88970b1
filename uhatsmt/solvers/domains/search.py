"""Solutions over the rationals, from a solver that works over the reals.

"No real solution" settles the question. Otherwise a model is rounded and tested exactly; its irrational coordinates are
ruled out by their minimal polynomials, which no rational meets; and coordinates are pinned to small rationals. What is
left is Hilbert's tenth problem over Q, so the search gives up after a fixed effort.
"""

import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from copy import copy
from itertools import product

from gmpy2 import mpq

from uhatsmt.errors import UndecidedError
from uhatsmt.exact.simple_fractions import of_size
from uhatsmt.programs.graph import NOUGHT, UNIT
from uhatsmt.programs.nodes import Id
from uhatsmt.solvers.domains.problem import Assignment, Problem, number_at, rounded
from uhatsmt.solvers.domains.sizes import LAST_LISTED, listed_point, small_point, small_point_near

_INNER_PRECISIONS = (16, 96, 512, 4096)
_LENIENT_BITS = 96
_EXCLUSIONS = 12
_SHARED_DEGREE = 4  # a minimal polynomial up to this degree is ruled out for all coordinates at once
_PATIENCE = 2.0  # seconds for each optional call of the solver, unless the first call took longer
_PINNING_SECONDS = 0.3  # of processor time
_PINNED_SIZE = 7
_PINNED_INTEGERS = 48


class IrrationalPointError(UndecidedError):
    def __init__(self, point: Assignment) -> None:
        super().__init__("there is a real solution, and no rational one was found or ruled out")
        self.point = point


def find_point(problem: Problem) -> Assignment | None:
    """A solution in the problem's domain that was tested exactly, or None if there is none."""
    started = time.process_time()
    with suppress(UndecidedError):
        if problem.constants:
            if (model := problem.solve([_outer(problem, loosely=True)], 5 * _PATIENCE)) is None:
                return None
            if (point := _near(problem, model)) is not None:
                return point
    formula = _outer(problem)
    for precision in _INNER_PRECISIONS:
        if problem.constants and (point := _inner_point(problem, precision)) is not None:
            return point
        if precision == _INNER_PRECISIONS[0] or problem.is_enclosed:
            problem.precision = max(problem.precision, precision)
            model = problem.point_of(problem.solved) if problem.solved else problem.solve([formula])
            if model is None:
                return None
            if problem.size is not None:
                return _sized_point(problem, formula, model, problem.size)
            if (point := _near(problem, model)) is not None:
                return point
    assert model is not None
    if problem.over == "rationals" and problem.irrational(model):
        return _RationalSearch(problem, formula, _PATIENCE + 4 * (time.process_time() - started)).run(model)
    raise problem.too_close()


def _outer(problem: Problem, loosely: bool = False) -> Id:
    if not problem.constants:
        return problem.graph.copy(problem.source, [problem.goal])[0]
    from uhatsmt.solvers.domains.constants import outer_formula

    rational = [problem.variables[name] for name in problem.unknowns] if problem.over == "rationals" else []
    return outer_formula(problem.graph, problem.source, problem.goal, rational, loosely)


def _inner_point(problem: Problem, precision: int) -> Assignment | None:
    from uhatsmt.solvers.domains.constants import inner_formula

    with suppress(UndecidedError):
        formula = inner_formula(problem.graph, problem.source, problem.goal, precision)
        if (model := problem.solve([formula], _PATIENCE)) is not None:
            return _near(problem, model)
    return None


def _sized_point(problem: Problem, formula: Id, model: Assignment, most: int) -> Assignment | None:
    """A set that can be listed is first walked without the constants, whose products slow the solver at every step."""
    if problem.constants and most <= LAST_LISTED:
        from uhatsmt.solvers.domains.constants import lenient_formula

        lenient = lenient_formula(problem.graph, problem.source, problem.goal, _LENIENT_BITS)
        with suppress(UndecidedError):
            return small_point(copy(problem), lenient, model, most)  # refining must not outlast this attempt
    return small_point(problem, formula, model, most)


def _near(problem: Problem, model: Assignment) -> Assignment | None:
    if problem.size is not None:
        return small_point_near(problem, model, problem.size)

    def candidates() -> Iterator[Assignment]:
        if problem.constants:  # the models then have long numbers
            yield from problem.roundings(model, problem.unknowns)
        yield from problem.roundings(model, problem.irrational(model))
        if problem.over == "reals":
            yield model
            with suppress(UndecidedError):
                yield problem.snapped(model)

    return next(filter(problem.holds, candidates()), None)


class _RationalSearch:
    def __init__(self, problem: Problem, formula: Id, patience: float) -> None:
        self.problem, self.formula, self.patience = problem, formula, patience

    def run(self, first: Assignment) -> Assignment | None:
        problem, facts, model = self.problem, [self.formula], first
        with suppress(UndecidedError):
            for _ in range(_EXCLUSIONS):
                if (point := self._rounded(model) or self._slid(model)) is not None:
                    return point
                if not (exclusions := list(self._exclusions(model))):
                    break
                facts += exclusions
                if (another := problem.solve(facts, self.patience)) is None:
                    return None
                model = another
        if (point := self._pinned(problem.irrational(first))) is not None:
            return point
        raise IrrationalPointError(first) if problem.holds(first) else problem.too_close()

    def _rounded(self, model: Assignment) -> Assignment | None:
        return next(filter(self.problem.holds, self.problem.roundings(model, self.problem.irrational(model))), None)

    def _slid(self, model: Assignment) -> Assignment | None:
        """Rounds one coordinate after another and lets the rest follow, as along y = x²."""
        pins: dict[str, mpq] = {}
        current: Assignment | None = model
        while current is not None and (loose := self.problem.irrational(current)):
            pins[loose[0]] = rounded(number_at(current, loose[0]), 12)
            current = self._attempt(pins)
        return current and self._rounded(current)

    def _exclusions(self, model: Assignment) -> Iterator[Id]:
        problem, graph = self.problem, self.problem.graph
        for name in problem.irrational(model):
            value = number_at(model, name)
            if not isinstance(value, mpq) and len(polynomial := value.minimal_polynomial() or ()) > 2:
                for other in problem.unknowns if len(polynomial) <= _SHARED_DEGREE + 1 else [name]:
                    total = NOUGHT
                    for c in reversed(polynomial):
                        total = graph.linear([(graph.product(total, problem.unknown(other)), mpq(1)), (UNIT, mpq(c))])
                    yield graph.negation(graph.equal(total, NOUGHT))

    def _pinned(self, names: Sequence[str]) -> Assignment | None:
        """All coordinates among the small values; then one at each small value, with the others free."""
        with suppress(UndecidedError):
            if (point := listed_point(self.problem, [self.formula], _PINNED_SIZE, self.patience)) is not None:
                return point
        whole = [mpq(sign * k) for k in range(_PINNED_INTEGERS) for sign in (1, -1)]
        limit = time.process_time() + _PINNING_SECONDS
        for value, name in product(dict.fromkeys([*whole, *of_size(5)]), names):
            if time.process_time() > limit:
                break
            if (model := self._attempt({name: value})) is not None and (point := self._rounded(model)):
                return point
        return None

    def _attempt(self, pins: Mapping[str, mpq]) -> Assignment | None:
        problem, graph = self.problem, self.problem.graph
        equations = [graph.equal(problem.unknown(name), graph.constant(value)) for name, value in pins.items()]
        with suppress(UndecidedError):
            return problem.solve([self.formula, *equations], self.patience)
        return None
