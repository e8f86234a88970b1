"""Mercer's condition on given points: a kernel is an inner product only if Σ vᵢ·vⱼ·k(xᵢ, xⱼ) is never negative.

Floats only suggest v. Interval arithmetic decides, on the whole matrix, so at most a few hundred points are looked at.
"""

from collections.abc import Sequence
from random import Random

import numpy as np
from flint import arb, arb_mat, fmpq

from uhatsmt.exact.precision import working_at
from uhatsmt.threshold.separators.data import Vector
from uhatsmt.threshold.separators.kernels import NumericalKernel

MAX_POINTS = 256
_PRECISION = 256


def mercer_violation(kernel: NumericalKernel, points: Sequence[Vector]) -> dict[int, int] | None:
    """A v, by row, for which the sum is certainly negative, if one is found."""
    order = Random(0).sample(range(len(points)), min(len(points), MAX_POINTS))
    with working_at(_PRECISION):
        for doubling in range((len(order) - 1).bit_length() + 1):
            rows = sorted(order[: 1 << doubling])
            matrix = _matrix(kernel, [points[row] for row in rows])
            lowest = np.linalg.eigh(np.array(matrix, dtype=float)).eigenvectors[:, 0]
            for bits in (0, 4, 12, 40):
                weights = [round(weight) for weight in lowest / lowest[np.argmax(abs(lowest))] * 2**bits]
                column = arb_mat(len(rows), 1, weights)
                if (column.transpose() * (arb_mat(matrix) * column))[0, 0] < 0:
                    return {row: weight for row, weight in zip(rows, weights, strict=True) if weight}
    return None


def is_certainly_valid(kernel: NumericalKernel, points: Sequence[Vector]) -> bool:
    """Whether every leading minor is certainly positive. The points must differ."""
    with working_at(_PRECISION):
        matrix = _matrix(kernel, points)
        return all(arb_mat([row[:size] for row in matrix[:size]]).det() > 0 for size in range(1, len(points) + 1))


def _matrix(kernel: NumericalKernel, points: Sequence[Vector]) -> list[list[arb]]:
    function = getattr(arb, kernel.function)
    arguments = ([kernel.argument(left, right) for right in points] for left in points)
    return [[function(arb(fmpq(int(a.numerator), int(a.denominator)))) for a in row] for row in arguments]
