"""The steps of a forward pass on many vectors at once, in floats, with a proved bound on each vector's error.

A vector is a column, so that NumPy runs along the words. The bound is only the Euclidean distance of balls.py, which
costs next to nothing beside the vector. After an overflow it is infinite or NaN, and then nothing is certain.

The vectors may be in single or double precision. Their bounds are always doubles.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache, reduce
from typing import NamedTuple

import numpy as np
from gmpy2 import mpq

from uhatsmt.decide.rounding import RAISED, ROUNDING
from uhatsmt.decide.tokens import curves
from uhatsmt.decide.tokens.balls import TINY, Array, Balls, nearest
from uhatsmt.decide.tokens.steps import Apply, Sum, Turn
from uhatsmt.exact import functions
from uhatsmt.programs.nodes import Function

_FEW = 8  # columns


class _Precision(NamedTuple):
    rounding: float  # twice the largest relative error of one operation
    tiny: float  # covers underflow, even of the squares in a length
    large: float  # weights below this cannot make a vector of finite length overflow
    exp_error: float
    curve_error: float

    def error(self, size: float, roundings: int) -> float:
        """Of a sum whose terms have this size in total."""
        return size * roundings * self.rounding + self.tiny if size < self.large else np.inf


_PRECISIONS = {
    np.dtype(np.float64): _Precision(ROUNDING, TINY, 2.0**300, curves.EXP_ERROR, curves.CURVE_ERROR),
    np.dtype(np.float32): _Precision(2.0**-23, 2.0**-50, 2.0**40, curves.SINGLE_EXP_ERROR, curves.SINGLE_CURVE_ERROR),
}


@dataclass(frozen=True)
class Columns:
    middle: Array
    distance: Array
    known_length: Array = None

    @cached_property
    def length(self) -> Array:
        """A bound on the Euclidean norm of each middle."""
        return _length(self.middle) if self.known_length is None else self.known_length

    @classmethod
    def rounded(cls, middle: Array) -> "Columns":
        """For the doubles that are nearest to exact numbers."""
        return cls(middle, _length(middle) * ROUNDING + TINY * len(middle))

    def as_singles(self) -> "Columns":
        single = _PRECISIONS[np.dtype(np.float32)]
        error = np.where(self.length < single.large, self.length * single.rounding + single.tiny, np.inf)
        return Columns(self.middle.astype(np.float32), self.distance + error, self.length + error)

    def as_balls(self) -> Balls:
        return Balls(
            self.middle.T.astype(float, copy=False), self.distance[:, None].repeat(len(self.middle), 1), self.distance
        )

    def __getitem__(self, index: Array) -> "Columns":
        if (count := len(self.distance)) <= _FEW and np.isfinite(self.middle).all():
            middle = self.middle @ np.eye(count, dtype=self.middle.dtype).take(
                index, 1
            )  # exact, and several times as quick
        else:
            middle = self.middle.take(index, 1)
        return Columns(middle, self.distance.take(index), self.length.take(index))


def _length(middle: Array) -> Array:
    precision = _PRECISIONS[middle.dtype]
    squares = np.einsum("kn,kn->n", middle, middle)
    return np.sqrt(squares, dtype=float) * (RAISED + len(middle) * precision.rounding) + precision.tiny


def summed(step: Sum, given: Sequence[Columns]) -> Columns:
    dtype = given[0].middle.dtype if given else np.dtype(float)
    precision, products, copies = _PRECISIONS[dtype], [], []
    distance = np.full(1, precision.error(step.bias_length, len(given) + 2))
    for (_, weights), x in zip(step.terms, given, strict=True):
        if weights.is_identity:
            copies.append(x.middle[weights.rows])
        else:
            products.append((weights.matrix if dtype == np.float64 else weights.singles) @ x.middle[weights.rows])
        gain = precision.error(weights.size, weights.roundings)
        distance = distance + x.distance * (weights.stretch * RAISED) + x.length * gain
    total = products.pop() if products else copies.pop().copy() if copies else np.zeros((step.width, 1))
    for part in (*products, *copies, *[step.bias.astype(dtype)] * bool(step.bias_length)):
        total += part
    return Columns(total, distance)


def applied(step: Apply, given: Sequence[Columns]) -> Columns:
    x = given[0]
    precision = _PRECISIONS[x.middle.dtype]
    match step.function:
        case None:
            return Columns(np.maximum(x.middle, 0), x.distance)
        case Function.LAYER_NORM | Function.RMS_NORM:
            return _normed(x, step.epsilon, centres=step.function is Function.LAYER_NORM)
        case Function.GATE:
            return _gated(*given)
        case Function.ARGMAX:
            best, distance = _only_best(x.middle, (x.distance + x.length * ROUNDING) * RAISED)
            return Columns(np.arange(len(best), dtype=best.dtype)[None] @ best, distance)
    distance = x.distance * curves.SLOPE + (x.length + step.width**0.5) * precision.curve_error
    return Columns(curves.activated(step.function, x.middle), distance * RAISED, x.length * RAISED + distance)


def _gated(x: Columns, y: Columns) -> Columns:
    """An error in one factor grows by at most the largest coordinate of the other, which is far below its length."""
    precision = _PRECISIONS[x.middle.dtype]
    largest_x, largest_y = (np.maximum(z.middle.max(0), -z.middle.min(0)).astype(float) for z in (x, y))
    moved = x.distance * (largest_y + y.distance) + y.distance * largest_x + x.length * y.length * precision.rounding
    return Columns(x.middle * y.middle, moved * RAISED + precision.tiny)


def _normed(x: Columns, epsilon: float, centres: bool) -> Columns:
    """Centring stretches no distance, and dividing stretches it by at most one over the least scale on the way."""
    width, precision = len(x.middle), _PRECISIONS[x.middle.dtype]
    error, root = (width / 2 + 8) * precision.rounding * 1.25, width**0.5
    centred = x.middle - x.middle.mean(0) if centres else x.middle
    scale = np.sqrt(np.einsum("kn,kn->n", centred, centred).astype(float) / width + epsilon)
    moved = (x.distance + x.length * (error * centres)) * RAISED + precision.tiny
    least = np.maximum(np.where(scale < np.inf, scale, np.nan) * (1 - error) - moved * (RAISED / root), 0)
    distance = (moved / least + error * root) * RAISED
    return Columns(centred * (1 / scale).astype(centred.dtype), distance, np.full_like(scale, root * (RAISED + error)))


def _only_best(scores: Array, doubt: Array) -> tuple[Array, Array]:
    """1 at the best score of each column and 0 elsewhere; and 0 if that one is certainly the best, or else infinity."""
    best = (scores >= scores.max(0) - 2 * doubt).astype(scores.dtype)
    return best, np.where((best.sum(0) == 1) & (doubt < np.inf), 0.0, np.inf)


def turned(step: Turn, position: int, x: Columns) -> Columns:
    matrix = rotation(step.angles, position, step.width).astype(x.middle.dtype, copy=False)
    error = x.length * (8 * _PRECISIONS[matrix.dtype].rounding)
    return Columns(matrix @ x.middle, x.distance + error, x.length + error)


@lru_cache(1 << 10)
def rotation(angles: tuple[mpq, ...], position: int, width: int) -> Array:
    matrix = np.eye(width)
    for k, angle in enumerate(angles):
        cos, sin = nearest(functions.apply(name, angle * position) for name in ("cos", "sin"))
        matrix[2 * k : 2 * k + 2, 2 * k : 2 * k + 2] = [[cos, -sin], [sin, cos]]
    return matrix


class Seen:
    """The keys or the values of a head at some positions, for a row of askers.

    The first positions are `shared`: each of their columns serves a run of neighbouring askers, all of one size. At the
    others, each asker has its own.
    """

    def __init__(self, shared: Sequence[Columns], own: Sequence[Columns], askers: int) -> None:
        self.dtype = (*shared, *own)[0].middle.dtype
        self.own, self.count, self.askers = [x.middle for x in own], len(shared) + len(own), askers
        # The axes are the run, the position and the coordinate.
        self.shared: Array = np.array([x.middle for x in shared]).transpose(2, 0, 1).copy() if shared else None

        def largest(of_shared: list[Array], of_own: list[Array]) -> Array:
            spread = [reduce(np.maximum, of_shared).repeat(askers // len(of_shared[0]))] if shared else []
            return reduce(np.maximum, spread + of_own)

        self.distance = largest([x.distance for x in shared], [x.distance for x in own])
        self.length = largest([x.length for x in shared], [x.length for x in own])

    def _by_run(self, columns: Array) -> Array:
        return columns.reshape(len(columns), len(self.shared), -1).swapaxes(0, 1)

    def scores(self, query: Columns) -> tuple[Array, Array]:
        """A row for each position; and a bound on the error of each score, even after the best is subtracted."""
        precision = _PRECISIONS[query.middle.dtype]
        scores, first_own = np.empty((self.count, self.askers), query.middle.dtype), self.count - len(self.own)
        if first_own:
            np.matmul(self.shared, self._by_run(query.middle), out=self._by_run(scores[:first_own]))
        for row, keys in zip(scores[first_own:], self.own, strict=True):
            np.einsum("kn,kn->n", query.middle, keys, out=row)
        rounding = self.length * ((len(query.middle) + 8) * precision.rounding)
        doubt = query.distance * (self.length + self.distance) + query.length * (self.distance + rounding)
        return scores, doubt * RAISED + precision.tiny

    def weighted(self, shares: Array) -> Array:
        first_own = self.count - len(self.own)
        parts = (values * row for values, row in zip(self.own, shares[first_own:], strict=True))
        if first_own:
            total = np.empty((self.shared.shape[2], self.askers), shares.dtype)
            np.matmul(self.shared.swapaxes(1, 2), self._by_run(shares[:first_own]), out=self._by_run(total))
        else:
            total = next(parts)
        for part in parts:
            total += part
        return total


def hard_pick(scores: Array, doubt: Array, values: Seen) -> Columns:
    """A tie is never certain here, whatever the rule."""
    best, distance = _only_best(scores, doubt)
    return Columns(values.weighted(best), distance + values.distance, values.length)


def soft_mean(scores: Array, doubt: Array, values: Seen) -> Columns:
    """If each score is off by at most d, each share is off by a factor of at most exp(2d), which is below 1/(1 - 2d).

    The largest share is off by no more than the others together. So a sharp head hardly passes on an error in a score.
    And in any head, the shares are off by at most 2 tanh(d/2) in total, which is below d.
    """
    scores -= scores.max(0)
    shares = curves.exp(scores)
    total = shares.sum(0)
    shares *= 1 / total
    precision = _PRECISIONS[shares.dtype]
    rounding = (len(shares) + 4) * (2 * precision.rounding + 4 * curves.EXP_TAIL)
    twice = 2 * (doubt + precision.exp_error) * RAISED
    others = 1 - 1 / total.astype(float) + rounding  # the best score is now 0, whose exponential is exactly 1
    moved = np.fmin(2 * others * twice / np.maximum(1 - twice, 0), twice / 2) + rounding
    return Columns(values.weighted(shares), (values.distance + moved * values.length) * RAISED + precision.tiny)
