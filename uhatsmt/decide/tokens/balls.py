"""Vectors in doubles, each with a proved bound on its distance from the exact one.

Rounding is bounded as decide/rounding.py says. A middle that overflows is infinite or NaN, though its radius may be
finite; every test for certainty is written so that it then fails.

There are two bounds: a radius for each coordinate, and a Euclidean distance for the whole vector. Radii keep small and
large coordinates apart, but a dense layer multiplies them by the sum of its weights' sizes, so that after four layers
nothing is certain. The distance grows only by the spectral norms. Each bound is cut down to the other after a round.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np

from uhatsmt.decide.rounding import RAISED, ROUNDING
from uhatsmt.decide.tokens import curves
from uhatsmt.exact.enclosed import Value
from uhatsmt.languages.transformer import Affine
from uhatsmt.programs.nodes import Function

Array: TypeAlias = Any

TINY = 2.0**-200  # covers underflow, and the enclosure from which an irrational number is rounded
_HUGE = 2**1000
_SQUARINGS = 6  # the bound on a spectral norm is then too high by at most the 128th root of the rank


def nearest(values: Iterable[Value]) -> Array:
    rationals = (value.enclosure(320)[0] if hasattr(value, "enclosure") else value for value in values)
    return np.array([float(value) if -_HUGE < value < _HUGE else np.nan for value in rationals])


def _length(vectors: Array) -> Array:
    """A bound on the Euclidean norm of each."""
    return np.sqrt(np.einsum("...k,...k->...", vectors, vectors)) * RAISED + TINY


def spectral_bound(matrix: Array, squarings: int = _SQUARINGS) -> float:
    """The square of a spectral norm is that of the Gram matrix, for which the Frobenius norm is a closer bound."""
    size = float(_length(matrix.ravel()))
    if not squarings or not np.isfinite(size):
        return size
    # The quotient has a Frobenius norm of at most 1, which bounds what its own rounding and the product's can add.
    unit = (matrix if len(matrix) <= matrix.shape[1] else matrix.T) / size
    rounding = (unit.shape[1] + 4) * ROUNDING
    return size * math.sqrt(spectral_bound(unit @ unit.T, squarings - 1) + rounding) * RAISED


@dataclass(frozen=True)
class Balls:
    """The last axis has the coordinates."""

    middle: Array
    radius: Array
    known_distance: Array = None  # for each vector, if more is known than the radii tell

    @property
    def distance(self) -> Array:
        return _length(self.radius) if self.known_distance is None else self.known_distance

    @classmethod
    def around(cls, vectors: Sequence[Sequence[Value]]) -> "Balls":
        middle = nearest(value for vector in vectors for value in vector).reshape(len(vectors), len(vectors[0]))
        return cls(middle, np.abs(middle) * ROUNDING + TINY)

    @classmethod
    def joined(cls, parts: Sequence["Balls"]) -> "Balls":
        return cls(*map(np.concatenate, zip(*((p.middle, p.radius, p.distance) for p in parts), strict=True)))

    def __getitem__(self, rows: Array) -> "Balls":
        known = self.known_distance
        return Balls(self.middle.take(rows, 0), self.radius.take(rows, 0), None if known is None else known.take(rows))

    def coordinates(self, columns: Any) -> "Balls":
        return Balls(self.middle[..., columns], self.radius[..., columns], self.known_distance)

    def tightened(self) -> "Balls":
        radius = np.fmin(self.radius, self.distance[..., None])
        return Balls(self.middle, radius, np.fmin(self.distance, _length(radius)))

    def summable(self, terms: int) -> "Balls":
        """Widened so that the middles and bounds of this many can simply be scaled and added."""
        error = 2 * terms * ROUNDING
        radius = (self.radius + np.abs(self.middle) * error) * RAISED + TINY
        return Balls(self.middle, radius, (self.distance + _length(self.middle) * error) * RAISED + TINY)

    def divided(self, count: int) -> "Balls":
        """Only for balls that `summable` has widened."""
        return Balls(self.middle / count, self.radius / count, self.distance / count)

    def add(self, other: "Balls") -> None:
        """In place, and only for balls that `summable` has widened."""
        np.add(self.middle, other.middle, out=self.middle)
        np.add(self.radius, other.radius, out=self.radius)
        np.add(self.known_distance, other.distance, out=self.known_distance)

    def largest(self) -> tuple[Array, Array]:
        """The coordinate that seems to be the largest, and whether it certainly is the only such."""
        wide = self.summable(2)
        best = wide.middle.argmax(-1)[..., None]
        floor = np.take_along_axis(wide.middle - wide.radius, best, -1)
        return best[..., 0], (wide.middle + wide.radius < floor).sum(-1) == wide.middle.shape[-1] - 1


class Keys:
    """The keys of a head, and the largest of their sizes and errors."""

    def __init__(self, keys: Balls) -> None:
        self.middle, self._size, self._radius = keys.middle, np.abs(keys.middle).max(0), keys.radius.max(0)
        self._length, self._distance = _length(keys.middle).max(), keys.distance.max()

    def close(self, queries: Balls) -> Array:
        """For each query, the gap up to which two of its scores may be in the wrong order."""
        sizes, error = np.abs(queries.middle), (len(self._size) + 8) * ROUNDING
        by_radii = (queries.radius + sizes * error) @ self._size + (sizes + queries.radius) @ self._radius
        length, distance = _length(sizes), queries.distance
        by_distances = (distance + length * error) * self._length + (length + distance) * self._distance
        return 2 * (np.fmin(by_radii, by_distances) * RAISED + TINY)


class LinearMap:
    """An affine map in doubles. Its numbers are off by one rounding, and by what `slack` adds to that."""

    def __init__(
        self, weights: Array, bias: Array, slack: tuple[Array, Array] | None = None, is_diagonal: bool = False
    ) -> None:
        """`weights` has a row for each input."""
        self._is_diagonal = is_diagonal
        self.weights, self.bias, self._error = weights, bias, (len(weights) + 4) * ROUNDING
        self._slack = None if slack is None else slack[0] * RAISED + TINY
        self._sizes = (np.abs(weights) if slack is None else np.abs(weights) + slack[0]) * RAISED + TINY
        self._bias_radius = np.abs(bias) * self._error + (0 if slack is None else slack[1] * RAISED)
        self._bias_distance = _length(self._bias_radius)
        # The distance that a vector of length 1 gains from rounding and from the error of the weights.
        self._gain = _length(self._sizes.ravel()) * self._error + (0 if slack is None else _length(slack[0].ravel()))

    @classmethod
    def of(cls, affine: Affine, width: int, start: int = 0) -> "LinearMap":
        """The columns from `start` on."""
        matrix = np.zeros((width, len(affine.rows)))
        entries = [(k - start, r, w) for r, row in enumerate(affine.rows) for k, w in row if 0 <= k - start < width]
        if entries:
            columns, rows, weights = zip(*entries, strict=True)
            matrix[columns, rows] = nearest(weights)
        is_square = not start and width == len(affine.rows)
        return cls(matrix, nearest(affine.bias), is_diagonal=is_square and all(k == r for k, r, _ in entries))

    @classmethod
    def side_by_side(cls, maps: Sequence["LinearMap"]) -> "LinearMap":
        """The outputs of each in turn. They must all come from `then`."""
        parts = zip(*((m.weights, m.bias, m._slack, m._bias_radius) for m in maps), strict=True)
        weights, bias, slack, bias_slack = map(np.hstack, parts)
        return cls(weights, bias, (slack, bias_slack))

    def then(self, later: "LinearMap", with_its_bias: bool = True) -> "LinearMap":
        """One map for both. It is quicker, and stretches distances less than the two do in turn."""
        radius = np.abs(self.weights) * ROUNDING + (TINY if self._slack is None else self._slack)
        weights = later.linear(Balls(self.weights, radius))
        bias = (later if with_its_bias else later.linear)(Balls(self.bias[None], self._bias_radius[None] + TINY))
        return LinearMap(weights.middle, bias.middle[0], (weights.radius, bias.radius[0]))

    @cached_property
    def _stretch(self) -> Array:
        """A bound on the spectral norm of the exact weights."""
        return spectral_bound(self.weights) + self._gain + TINY * self.weights.size

    def linear(self, x: Balls) -> Balls:
        distance = (x.distance * self._stretch + _length(x.middle) * self._gain) * RAISED + TINY
        spread = np.abs(x.middle)
        if self._is_diagonal:  # the gain of a norm
            spread *= self._error
            spread += x.radius
            spread *= self._sizes.diagonal()
            spread += TINY
            return Balls(x.middle * self.weights.diagonal(), spread, distance)
        radius = TINY if self._slack is None else spread @ self._slack + TINY
        spread *= self._error
        spread += x.radius
        spread = spread @ self._sizes
        spread += radius
        return Balls(x.middle @ self.weights, spread, distance)

    def __call__(self, x: Balls) -> Balls:
        result = self.linear(x)
        np.add(result.middle, self.bias, out=result.middle)
        np.add(result.radius, self._bias_radius, out=result.radius)
        np.add(result.distance, self._bias_distance, out=result.distance)
        return result


def rectified(x: Balls, floor: Array) -> Balls:
    """Overwrites `x`. A middle that has overflowed has a huge radius, and must not pass for a certain 0."""
    middle = np.maximum(x.middle, floor, out=x.middle)
    return x if x.radius.max(initial=0) < _HUGE * ROUNDING else Balls(middle, np.full_like(x.radius, np.inf))


def layer_norm(x: Balls, epsilon: float, centres: bool = True) -> Balls:
    """Without centring, it is RMS norm."""
    width = x.middle.shape[-1]
    error, mean = (width + 8) * ROUNDING, np.full((width, 1), 1 / width)
    centred, spread = x.middle - x.middle @ mean * centres, x.radius + np.abs(x.middle) * error
    spread += spread @ mean
    scale = np.sqrt((centred * centred) @ mean + epsilon)
    # The scale is a norm, so it moves by no more than the norm of what is added to the vector.
    doubt = (np.sqrt((spread * spread) @ mean) + scale * error) * RAISED + TINY
    middle, known = centred / scale, np.where(np.isfinite(scale), scale, np.nan)
    radius = (spread + np.abs(middle) * doubt) * (RAISED / np.maximum(known - doubt, 0)) + TINY
    # Centring stretches no distance, and dividing stretches it by at most one over the least scale on the way.
    moved = (x.distance + _length(x.middle) * (2 * error)) * RAISED + (2 * error * known[..., 0] + TINY) * width**0.5
    least = np.maximum(known[..., 0] - moved * (RAISED / width**0.5), 0)
    return Balls(middle, radius, moved * (RAISED / least) + TINY)


def activated(function: Function, x: Balls) -> Balls:
    error = (np.abs(x.middle) + 1) * curves.CURVE_ERROR
    distance = x.distance * curves.SLOPE + _length(error)
    return Balls(curves.activated(function, x.middle), x.radius * curves.SLOPE + error, distance)


def product(x: Balls, y: Balls) -> Balls:
    sizes, others = np.abs(x.middle), np.abs(y.middle)
    radius = x.radius * (others + y.radius) + sizes * (y.radius + others * ROUNDING)
    return Balls(x.middle * y.middle, radius * RAISED + TINY)
