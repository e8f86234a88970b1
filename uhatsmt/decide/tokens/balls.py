"""Vectors in doubles, each with a proved bound on its distance from the exact one.

A sum of d products, in any order, is off by at most about d·2^-53 times the sum of their sizes. Each bound here allows
twice that, and is then raised by far more than the rounding of the bound itself. A middle that overflows is infinite
or NaN, though its radius may be finite; every test for certainty is written so that it then fails.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeAlias

import numpy as np

from uhatsmt.exact.enclosed import Value, gelu_formula
from uhatsmt.languages.transformer import Affine

Array: TypeAlias = Any

ROUNDING = 2.0**-52
RAISED = 1 + 2.0**-24
TINY = 2.0**-200  # covers underflow, and the enclosure from which an irrational number is rounded
_HUGE = 2**1000

_GELU_EDGE, _GELU_STEPS, _GELU_DEGREE = 10, 32, 7
_GELU_SLOPE = 1.25  # both kinds stay below 1.13
_GELU_TAIL = 1e-20  # both are this near to ReLU beyond the edge


def nearest(values: Iterable[Value]) -> Array:
    rationals = (value.enclosure(320)[0] if hasattr(value, "enclosure") else value for value in values)
    return np.array([float(value) if -_HUGE < value < _HUGE else np.nan for value in rationals])


@dataclass(frozen=True)
class Balls:
    """The last axis has the coordinates."""

    middle: Array
    radius: Array

    @classmethod
    def around(cls, vectors: Sequence[Sequence[Value]]) -> "Balls":
        middle = nearest(value for vector in vectors for value in vector).reshape(len(vectors), len(vectors[0]))
        return cls(middle, np.abs(middle) * ROUNDING + TINY)

    @classmethod
    def joined(cls, parts: Sequence["Balls"]) -> "Balls":
        return cls(np.concatenate([part.middle for part in parts]), np.concatenate([part.radius for part in parts]))

    def __getitem__(self, index: Any) -> "Balls":
        return Balls(self.middle[index], self.radius[index])

    def summable(self, terms: int) -> "Balls":
        """Widened so that the middles and radii of this many can simply be scaled and added."""
        return Balls(self.middle, (self.radius + np.abs(self.middle) * (2 * terms * ROUNDING)) * RAISED + TINY)

    def largest(self) -> tuple[Array, Array]:
        """The coordinate that seems to be the largest, and whether it certainly is the only such."""
        wide = self.summable(2)
        best = wide.middle.argmax(-1)[..., None]
        floor = np.take_along_axis(wide.middle - wide.radius, best, -1)
        return best[..., 0], (wide.middle + wide.radius < floor).sum(-1) == wide.middle.shape[-1] - 1


def score_doubt(queries: Balls, size: Array, radius: Array) -> Array:
    """For each query, the gap up to which two of its scores may be in the wrong order.

    `size` and `radius` have, for each coordinate, the largest among the keys.
    """
    sizes = np.abs(queries.middle)
    spread = queries.radius + sizes * ((len(size) + 8) * ROUNDING)
    return 2 * ((spread @ size + (sizes + queries.radius) @ radius) * RAISED + TINY)


class LinearMap:
    """The columns of an affine map from `start` on."""

    def __init__(self, affine: Affine, width: int, start: int = 0) -> None:
        self.weights, self.bias = np.zeros((width, len(affine.rows))), nearest(affine.bias)
        entries = [(k - start, r, w) for r, row in enumerate(affine.rows) for k, w in row if 0 <= k - start < width]
        if entries:
            columns, rows, weights = zip(*entries, strict=True)
            self.weights[columns, rows] = nearest(weights)
        self._error = (width + 4) * ROUNDING
        self._sizes = np.abs(self.weights) * RAISED + TINY

    def linear(self, x: Balls) -> Balls:
        spread = np.abs(x.middle)
        spread *= self._error
        spread += x.radius
        return Balls(x.middle @ self.weights, spread @ self._sizes + TINY)

    def __call__(self, x: Balls) -> Balls:
        result = self.linear(x)
        np.add(result.middle, self.bias, out=result.middle)
        np.add(result.radius, np.abs(self.bias) * self._error, out=result.radius)
        return result


def rectified(x: Balls, floor: Array) -> Balls:
    """Overwrites `x`. A middle that has overflowed has a huge radius, and must not pass for a certain 0."""
    radius = x.radius if x.radius.max(initial=0) < _HUGE * ROUNDING else np.full_like(x.radius, np.inf)
    return Balls(np.maximum(x.middle, floor, out=x.middle), radius)


def layer_norm(x: Balls, epsilon: float) -> Balls:
    width = x.middle.shape[-1]
    error, mean = (width + 8) * ROUNDING, np.full((width, 1), 1 / width)
    centred, spread = x.middle - x.middle @ mean, x.radius + np.abs(x.middle) * error
    spread += spread @ mean
    scale = np.sqrt((centred * centred) @ mean + epsilon)
    # The scale is a norm, so it moves by no more than the norm of what is added to the vector.
    doubt = (np.sqrt((spread * spread) @ mean) + scale * error) * RAISED + TINY
    middle, least = centred / scale, np.where(np.isfinite(scale), np.maximum(scale - doubt, 0), np.nan)
    return Balls(middle, (spread + np.abs(middle) * doubt) * (RAISED / least) + TINY)


def gelu(x: Balls, tanh: bool) -> Balls:
    """By Taylor polynomials on a grid, since NumPy's own functions come with no bound."""
    coefficients, remainder = _gelu_table(tanh)
    inside = np.clip(np.nan_to_num(x.middle), -_GELU_EDGE, _GELU_EDGE)
    node = np.rint(inside * _GELU_STEPS)
    offset, index = inside - node / _GELU_STEPS, node.astype(np.intp) + _GELU_EDGE * _GELU_STEPS
    value = coefficients[-1][index]
    for row in coefficients[-2::-1]:
        value *= offset
        value += row[index]
    middle = np.where(inside == x.middle, value, np.maximum(x.middle, 0))
    rounding = (np.abs(x.middle) + 1) * (4 * _GELU_DEGREE * ROUNDING)
    return Balls(middle, x.radius * _GELU_SLOPE + rounding + (remainder + _GELU_TAIL))


@cache
def _gelu_table(tanh: bool) -> tuple[Array, float]:
    """The coefficients at each node, and a bound on Lagrange's remainder within half a step of any node."""
    from flint import arb, arb_series

    from uhatsmt.exact.precision import working_at

    def expansion(point: Any) -> list[Any]:
        series = gelu_formula(arb_series([point, 1], prec=_GELU_DEGREE + 2), tanh)
        return [series[k] for k in range(_GELU_DEGREE + 2)]

    half, rows, remainder = 0.5 / _GELU_STEPS, [], 0.0
    with working_at(128, series_terms=_GELU_DEGREE + 2):
        for node in np.arange(-_GELU_EDGE * _GELU_STEPS, _GELU_EDGE * _GELU_STEPS + 1) / _GELU_STEPS:
            exact = expansion(arb(node))[:-1]
            rows.append([float(term) for term in exact])
            last = expansion(arb(node, half))[-1] * half ** (_GELU_DEGREE + 1)
            bound = abs(last) + sum(abs(term - float(term)) for term in exact)
            assert bound.is_finite()
            remainder = max(remainder, float(bound.upper()) * RAISED)
    return np.array(rows).T.copy(), remainder
