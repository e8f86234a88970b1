"""Finds the maximum-margin separator from the dual program."""

from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np
from gmpy2 import mpq

from uhatsmt.errors import InputError, InternalError, UndecidedError
from uhatsmt.exact.numbers import ONE, ZERO
from uhatsmt.processes.workers import Budget, confined
from uhatsmt.threshold.separators.answers import Inseparable, NumericalSeparator, Separator
from uhatsmt.threshold.separators.data import Dataset, as_rational
from uhatsmt.threshold.separators.dual import rough_alphas, solve_dual
from uhatsmt.threshold.separators.gram import Gram
from uhatsmt.threshold.separators.kernels import (
    LINEAR,
    GaussianKernel,
    Kernel,
    NumericalKernel,
    PolynomialKernel,
    TanhKernel,
)
from uhatsmt.threshold.separators.mercer import mercer_violation

_FEW_COLUMNS = 16  # up to here a hard linear margin needs no start, as it takes a few pivots for each column

_HARD_COST = 1e10  # stands for no bound
_TOLERANCE = 1e-4
_STEPS_PER_ROW = 10_000
_KEPT_ENTRIES = 1 << 25
_FLAT = 1e-12


def separate(
    data: Dataset, kernel: Kernel = LINEAR, cost: object = None, budget: Budget | None = None
) -> Separator | Inseparable | NumericalSeparator:
    """A hard margin, or a soft one with a `cost` for each unit by which a point falls short of it."""
    bound = None if cost is None else as_rational(cost)
    if bound is not None and bound <= 0:
        raise InputError(f"the cost of a soft margin must be positive, not {bound}")

    def solve() -> Separator | Inseparable | NumericalSeparator:
        if bound is None and (clash := data.clash()):
            return Inseparable(data, LINEAR, dict.fromkeys(clash, ONE))  # equal points stay equal under any kernel
        if isinstance(kernel, PolynomialKernel):
            return exact_separator(data, kernel, bound)
        return _numerical_separator(data, kernel, bound)

    return confined(solve, budget or Budget())


def exact_separator(
    data: Dataset, kernel: PolynomialKernel = LINEAR, cost: mpq | None = None
) -> Separator | Inseparable:
    """Has no time limit."""
    outcome = solve_dual(Gram(data.points, kernel), data.signs, cost, _start(data, kernel, cost))
    alphas = {row: abs(beta) for row, beta in sorted(outcome.betas.items())}
    if outcome.bounded:
        separator = _centred(Separator(data, kernel, cost, alphas, ZERO))
        if separator.is_optimal():
            return separator
    else:
        total = sum(alphas.values(), ZERO)
        certificate = Inseparable(data, kernel, {row: 2 * alpha / total for row, alpha in alphas.items()})
        if certificate.is_valid():
            return certificate
    raise InternalError("the solution of the dual program does not pass its check")


def _start(data: Dataset, kernel: PolynomialKernel, cost: mpq | None) -> dict[int, float]:
    return rough_alphas(data, kernel, cost) if cost or kernel.degree > 1 or len(data.names) > _FEW_COLUMNS else {}


def _centred(unbiased: Separator) -> Separator:
    """With the bias that the multipliers allow. If no row pins it, that is the middle of a range."""
    floors: list[mpq] = []
    ceilings: list[mpq] = []
    for row, (sign, margin) in enumerate(zip(unbiased.data.signs, unbiased.margins, strict=True)):
        alpha, pinned = unbiased.alphas.get(row, ZERO), sign * (1 - margin)
        if alpha != unbiased.cost:
            (floors if sign > 0 else ceilings).append(pinned)
        if alpha:
            (ceilings if sign > 0 else floors).append(pinned)
    return replace(unbiased, bias=(max(floors) + min(ceilings)) / 2)


def _numerical_separator(data: Dataset, kernel: NumericalKernel, cost: mpq | None) -> NumericalSeparator:
    found = _estimate(data, kernel, cost)
    proof = mercer_violation(kernel, data.points) if isinstance(kernel, TanhKernel) else None
    if not found.converged:
        cause = "this tanh kernel is not a valid (Mercer) kernel on these rows, and " if proof else ""
        advice = "try a soft margin, with -C" if cost is None else "try a smaller cost"
        raise UndecidedError(f"{cause}the numerical solver found no maximum; {advice}")
    return NumericalSeparator(data, kernel, found.alphas, found.bias, found.margins, proof)


# The dual program in floating point, for the kernels that have no exact values.
#
# Sequential minimal optimisation moves two multipliers at a time: the one that breaks the conditions of optimality
# most, and the partner with which it gains most. It needs only their two columns of the kernel, which need not be
# convex.


@dataclass(frozen=True)
class Estimate:
    alphas: dict[int, float]
    bias: float
    margins: list[float]  # y·f(x) for each row
    converged: bool


def _estimate(data: Dataset, kernel: NumericalKernel, cost: mpq | None) -> Estimate:
    try:
        with np.errstate(all="raise", under="ignore"):
            found = _optimise(data, kernel, _HARD_COST if cost is None else float(cost))
    except ArithmeticError:
        raise UndecidedError("these numbers are out of the range of floating point; rescale the data") from None
    bounded = cost is not None or max(found.alphas.values(), default=0) < _HARD_COST
    return Estimate(found.alphas, found.bias, found.margins, found.converged and bounded)


def _optimise(data: Dataset, kernel: NumericalKernel, cost: float) -> Estimate:
    """Works in β = α·y. A row's gain is the bias that would put it on its margin."""
    points, signs = np.array(data.points, dtype=float), np.array(data.signs, dtype=float)
    column = lru_cache(_KEPT_ENTRIES // len(signs) + 2)(lambda row: _values(kernel, points, points[row]))
    diagonal, gains, betas = _values(kernel, points, points), signs.copy(), np.zeros(len(signs))
    lows, highs = np.minimum(cost * signs, 0), np.maximum(cost * signs, 0)
    for _ in range(_STEPS_PER_ROW * len(signs)):
        rising, falling = np.where(betas < highs, gains, -np.inf), np.where(betas > lows, gains, np.inf)
        up = int(rising.argmax())
        slopes = np.maximum(rising[up] - falling, 0)
        if converged := bool(slopes.max() < _TOLERANCE):
            break
        curvatures = np.maximum(diagonal + diagonal[up] - 2 * column(up), _FLAT)
        down = int((slopes * slopes / curvatures).argmax())
        above, below = highs[up] - betas[up], betas[down] - lows[down]
        step = min(slopes[down] / curvatures[down], above, below)
        betas[up] = highs[up] if step == above else betas[up] + step
        betas[down] = lows[down] if step == below else betas[down] - step
        gains -= step * (column(up) - column(down))
    free = (lows < betas) & (betas < highs)
    bias = float(gains[free].mean() if free.any() else (rising[up] + falling.min()) / 2)
    alphas = {row: abs(beta) for row, beta in enumerate(betas.tolist()) if beta}
    return Estimate(alphas, bias, (1 + signs * (bias - gains)).tolist(), converged)


def _values(kernel: NumericalKernel, left: Any, right: Any) -> Any:
    """The kernel between each row of `left` and that of `right`, which may be one point."""
    if isinstance(kernel, GaussianKernel):
        gaps = left - right
        return np.exp((gaps * gaps).sum(1) * float(-1 / (2 * mpq(kernel.variance))))
    return np.tanh((left * right).sum(1) * float(kernel.slope) + float(kernel.offset))
