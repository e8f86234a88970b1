"""The algebra that records a tape. What does not depend on the moving entries is computed here, exactly."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import reduce
from operator import and_
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from gmpy2 import mpq

from uhatsmt.decide.boxes.forms import LARGEST, TOO_LARGE
from uhatsmt.decide.boxes.tape import Affine, Array, Attend, Operation, Pick, Pointwise, Stage, Tape
from uhatsmt.decide.rounding import ROUNDING
from uhatsmt.errors import UndecidedError
from uhatsmt.exact.numbers import ONE, ZERO, Number
from uhatsmt.programs.argmax import winners
from uhatsmt.programs.exact import Exact
from uhatsmt.programs.unroll import Scoring, Selector

_FEW_TERMS = 2  # such a sum of entries keeps an exact range, as it is often compared with the very edge of the box
_MAX_SCORES = 1 << 24  # pairs of positions, times coordinates
_SPARSEST = 16  # entries of a matrix for each weight
_IRRATIONAL_BITS = 80

Value: TypeAlias = Any  # a wire, whose type is `int`, or else an exact number or a `bool`
Tests: TypeAlias = tuple[tuple[int, bool], ...]  # wires, and the truth value of each
Cases: TypeAlias = list[tuple[Tests, Number]]  # every word is in exactly one

_MOST_CASES = 64


class _Column(NamedTuple):
    values: Sequence[Value]
    wires: tuple[int, ...]
    depth: int
    constant_at: int  # a bit for each position


@dataclass
class _Matrix:
    columns: dict[tuple[int, ...], int] = field(default_factory=dict)
    rows: list[tuple[range, list[int], list[float], float]] = field(default_factory=list)
    terms: int = 0

    def stage(self) -> Affine:
        weights = np.zeros((len(self.rows), len(self.columns)))
        for row, (_, places, values, _) in zip(weights, self.rows, strict=True):
            row[places] = values
        results, bias = np.array([row[0] for row in self.rows]), np.array([row[3] for row in self.rows])
        return Affine(results, np.array(list(self.columns)), weights, bias)


def _doubles(values: Sequence[mpq]) -> list[float]:
    try:
        doubles = list(map(float, values))
    except OverflowError:
        raise UndecidedError(TOO_LARGE) from None
    if max(map(abs, doubles)) >= LARGEST:
        raise UndecidedError(TOO_LARGE)
    return doubles


class Recorder:
    """Wires of one kind and one depth go into one stage."""

    call, lookup = staticmethod(Exact.call), staticmethod(Exact.lookup)

    def __init__(self, limits: Sequence[tuple[mpq, mpq]]) -> None:
        self.limits = [(low, high) for low, high in limits if low < high]
        _doubles([ZERO, *(end for ends in self.limits for end in ends)])
        moving = iter(range(len(self.limits)))
        self.entries: list[Value] = [next(moving) if low < high else low for low, high in limits]
        self._depths = [0] * len(self.limits)
        self._ranges = dict(enumerate(self.limits))
        self._few = _FewValues()
        self._constants: dict[Number, int] = {}
        self._columns: dict[int, _Column] = {}
        self._matrices: dict[tuple[int, int], list[_Matrix]] = defaultdict(lambda: [_Matrix()])
        self._pointwise: dict[tuple[int, Operation, int], list[tuple[int, ...]]] = defaultdict(list)
        self._heads: list[tuple[int, Attend]] = []
        self._picks: dict[tuple[int, Attend], list[tuple[range, tuple[int, ...]]]] = defaultdict(list)

    def tape(self, goal: Value) -> Tape:
        stages: list[tuple[int, Stage]] = [*self._heads]
        stages += [(depth, matrix.stage()) for (depth, _), group in self._matrices.items() for matrix in group]
        for (depth, operation, _), records in self._pointwise.items():
            table = np.array(records).T
            stages.append((depth, Pointwise(table[0], table[1:], operation)))
        for (depth, head), picks in self._picks.items():
            results, values = (np.array(part).T for part in zip(*picks, strict=True))
            stages.append((depth, Pick(results, values, head)))
        constants = {wire: _enclosed(value) for value, wire in self._constants.items()}
        ordered = [stage for _, stage in sorted(stages, key=lambda pair: pair[0])]
        return Tape(self.limits, constants, ordered, len(self._depths), goal)

    def _fresh(self, count: int, depth: int) -> range:
        self._depths += [depth] * count
        return range(len(self._depths) - count, len(self._depths))

    def _wire(self, value: Value) -> int:
        if type(value) is int:
            return value
        if value not in self._constants:
            self._constants[value] = self._fresh(1, 0)[0]
        return self._constants[value]

    def _column(self, values: Sequence[Value]) -> _Column:
        """A dense layer reads each column many times. The record keeps the list alive, and so its id unique."""
        wires = tuple(map(self._wire, values))
        constant_at = int("".join(["0" if type(value) is int else "1" for value in reversed(values)]), 2)
        found = self._columns[id(values)] = _Column(values, wires, max([self._depths[w] for w in wires]), constant_at)
        return found

    def _record(self, operation: Operation, *operands: Value) -> int:
        wires = list(map(self._wire, operands))
        depth = 1 + max([self._depths[wire] for wire in wires])
        (result,) = self._fresh(1, depth)
        self._pointwise[depth, operation, len(wires)].append((result, *wires))
        return result

    def constant(self, value: Number) -> Value:
        return value

    def truth(self, value: bool) -> Value:
        return value

    def combine(self, terms: Sequence[tuple[Sequence[Value], mpq]], constant: mpq) -> list[Value]:
        if not any(int in map(type, values) for values, _ in terms):
            return Exact().combine(terms, constant)
        known = self._columns.get
        columns = [known(id(values)) or self._column(values) for values, _ in terms]
        weights, count = [weight for _, weight in terms], len(columns[0].wires)
        wires = self._fresh(count, depth := 1 + max([column.depth for column in columns]))
        self._add_row(self._matrices[depth, count], wires, [column.wires for column in columns], weights, constant)
        results: list[Value] = list(wires)
        constant_at = reduce(and_, [column.constant_at for column in columns])
        for k in range(count) if constant_at or len(terms) <= _FEW_TERMS else ():
            row = [(values[k], weight) for values, weight in terms]
            if constant_at >> k & 1:
                results[k] = sum([value * weight for value, weight in row], constant)
            elif len(row) <= _FEW_TERMS and (ends := self._range(row, constant)):
                self._ranges[wires[k]] = ends
            elif len(row) <= _FEW_TERMS:
                self._few.add_sum(wires[k], row, constant)
        return results

    def _add_row(
        self, group: list[_Matrix], results: range, operands: list[tuple[int, ...]], weights: list[mpq], bias: mpq
    ) -> None:
        if len(set(operands)) < len(operands):
            merged: dict[tuple[int, ...], mpq] = defaultdict(mpq)
            for operand, weight in zip(operands, weights, strict=True):
                merged[operand] += weight
            operands, weights = list(merged), list(merged.values())
        if len(group[-1].rows) * len(group[-1].columns) > _SPARSEST * group[-1].terms:
            group.append(_Matrix())
        matrix, (*doubles, offset) = group[-1], _doubles([*weights, bias])
        places = [matrix.columns.setdefault(operand, len(matrix.columns)) for operand in operands]
        matrix.rows.append((results, places, doubles, offset))
        matrix.terms += len(places)

    def _range(self, terms: Sequence[tuple[Value, mpq]], constant: mpq) -> tuple[mpq, mpq] | None:
        low = high = constant
        for value, weight in terms:
            ends = (value, value) if type(value) is mpq else self._ranges.get(value) if type(value) is int else None
            if ends is None:
                return None
            low, high = low + weight * ends[weight < 0], high + weight * ends[weight > 0]
        return low, high

    def _is_positive(self, operand: Value) -> bool | None:
        if type(operand) is not int:
            return bool(operand > 0)
        low, high = self._ranges.get(operand, (-ONE, ONE))
        return True if low > 0 else False if high <= 0 else None

    def product(self, left: Value, right: Value) -> Value:
        return self._record(Operation.PRODUCT, left, right) if int in (type(left), type(right)) else left * right

    def relu(self, operand: Value) -> Value:
        sign = self._is_positive(operand)
        return self._record(Operation.RELU, operand) if sign is None else operand if sign else ZERO

    def positive(self, operand: Value) -> Value:
        if type(operand) is int and (cases := self._few.of(operand)):
            above, rest = ([tests for tests, value in cases if (value > 0) == side] for side in (True, False))
            return self._in_one_of(above) if len(above) <= len(rest) else self.negation(self._in_one_of(rest))
        sign = self._is_positive(operand)
        return self._record(Operation.POSITIVE, operand) if sign is None else sign

    def choice(self, test: Value, then: Value, otherwise: Value) -> Value:
        if type(test) is bool:
            return then if test else otherwise
        self._few.add_choice(wire := self._record(Operation.CHOICE, test, then, otherwise), test, then, otherwise)
        return wire

    def _in_one_of(self, cases: Sequence[Tests]) -> Value:
        spelt = ([test if holds else self.negation(test) for test, holds in tests] for tests in cases)
        return self.disjunction(map(self.conjunction, spelt))

    def negation(self, operand: Value) -> Value:
        return not operand if type(operand) is bool else self._record(Operation.NOT, operand)

    def conjunction(self, parts: Iterable[Value]) -> Value:
        kept = [part for part in parts if part is not True]
        if not kept or any(part is False for part in kept):
            return not kept
        return kept[0] if len(kept) == 1 else self._record(Operation.AND, *kept)

    def disjunction(self, parts: Iterable[Value]) -> Value:
        return self.negation(self.conjunction(map(self.negation, parts)))

    def attend(self, scoring: Scoring[Value, Value]) -> Selector[Value]:
        if int in map(type, scoring.among):
            raise UndecidedError("the positions that a head may choose depend on the letters")
        if not any(int in map(type, vector) for vector in (*scoring.queries, *scoring.keys)):
            chosen = winners(scoring)
            return lambda values, fallbacks: [
                self._mean([values[j] for j in tied]) if tied else own
                for tied, own in zip(chosen, fallbacks, strict=True)
            ]
        if len(scoring.asking) * len(scoring.keys) * len(scoring.keys[0]) > _MAX_SCORES:
            raise UndecidedError("the word is too long to score every pair of positions")
        allowed = np.zeros((len(scoring.asking), len(scoring.keys)), dtype=bool)
        for row, i in zip(allowed, scoring.asking, strict=True):
            seen = scoring.mask.allowed(i, len(row))
            row[seen.start : seen.stop] = scoring.among[seen.start : seen.stop]
        if not (askers := np.flatnonzero(allowed.any(axis=1)).tolist()):
            return lambda values, fallbacks: list(fallbacks)
        queries, keys = self._table([scoring.queries[k] for k in askers]), self._table(scoring.keys)
        depth = 1 + max(self._depths[wire] for table in (queries, keys) for wire in table.ravel().tolist())
        head = Attend(np.array(self._fresh(len(askers), depth)), queries, keys, allowed[askers], scoring.tie)
        self._heads.append((depth, head))

        def select(values: Sequence[Value], fallbacks: Sequence[Value]) -> list[Value]:
            column, picked = self._column(values), list(fallbacks)
            results = self._fresh(len(askers), later := 1 + max(depth, column.depth))
            self._picks[later, head].append((results, column.wires))
            for asker, wire in zip(askers, results, strict=True):
                picked[asker] = wire
            return picked

        return select

    def _table(self, vectors: Sequence[Sequence[Value]]) -> Array:
        return np.array([list(map(self._wire, vector)) for vector in vectors])

    def _mean(self, values: Sequence[Value]) -> Value:
        return values[0] if len(values) == 1 else self.combine([([v], ONE / len(values)) for v in values], ZERO)[0]


def _enclosed(value: Number) -> tuple[float, float]:
    low, high = _doubles((value, value) if isinstance(value, mpq) else value.enclosure(_IRRATIONAL_BITS))
    return low, high - low + 2 * ROUNDING * max(abs(low), abs(high))


# Wires that choose among a few constants, such as the number of a class.
#
# Bounds with a rounding error never show that such a wire equals a constant, so it is compared through its tests.


class _FewValues:
    def __init__(self) -> None:
        self._cases: dict[int, Cases] = {}

    def of(self, value: Value) -> Cases:
        """Empty if it is no such wire."""
        return self._cases.get(value, []) if type(value) is int else [((), value)]

    def add_choice(self, wire: int, test: int, then: Value, otherwise: Value) -> None:
        sides = {True: self.of(then), False: self.of(otherwise)}
        if all(sides.values()) and sum(map(len, sides.values())) <= _MOST_CASES:
            self._cases[wire] = [(((test, side), *tests), value) for side in sides for tests, value in sides[side]]

    def add_sum(self, wire: int, terms: Sequence[tuple[Value, mpq]], constant: mpq) -> None:
        """Only if one term varies, so that the cases do not multiply."""
        if self._cases and sum(type(value) is int for value, _ in terms) == 1:
            cases = self.of(constant)
            for value, weight in terms:
                cases = [(tests + more, total + weight * v) for tests, total in cases for more, v in self.of(value)]
            if cases:
                self._cases[wire] = cases
