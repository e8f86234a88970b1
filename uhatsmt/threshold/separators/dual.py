"""The dual program of a support vector machine, finished in exact arithmetic.

A float solver only says roughly which rows matter. From its answer, or from zero, this active-set method pivots to the
true optimum. In β = α·y the program is: maximise y·β - ½ βᵀKβ with Σβ = 0 and each β between its bounds. The *basis*
is a set of rows, affinely independent under the kernel, that are held on the margin; the other multipliers stand still.
A pivot costs two exact solves the size of the basis, and one pass over the data.
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
from flint import fmpz_mat, nmod_mat
from gmpy2 import mpq

from uhatsmt.exact.numbers import ZERO, common_denominator
from uhatsmt.threshold.separators.data import Dataset
from uhatsmt.threshold.separators.gram import Gram
from uhatsmt.threshold.separators.kernels import PolynomialKernel

_PRIME = (1 << 61) - 1
_START_BITS = 40

_STEPS = 100
_GAP = 1e-10  # as a share of the objective
_HARD_COST = 1e8  # stands for no bound, with features of length about 1
_MAX_FEATURE_ENTRIES = 1 << 24
_NOISE = 1e-14


@dataclass(frozen=True)
class DualSolution:
    """The nonzero β at the optimum; or, if there is none, a direction in which the objective grows for ever."""

    betas: dict[int, mpq]
    bounded: bool


def solve_dual(gram: Gram, signs: Sequence[int], cost: mpq | None, guess: Mapping[int, float]) -> DualSolution:
    """`cost` bounds each α, and `guess` gives rough values of some. Has no time limit."""
    grain = cost or mpq(max(guess.values(), default=1.0))
    grain /= 1 << _START_BITS if guess else 1
    limit = None if cost is None else int(cost / grain)
    alphas = _balanced({row: round(alpha / float(grain)) for row, alpha in guess.items()}, signs, limit)
    outcome = _ActiveSet(gram, signs, gram.scale / grain, limit, alphas).solve()
    return DualSolution({row: beta * grain for row, beta in outcome.betas.items() if beta}, outcome.bounded)


def _balanced(alphas: dict[int, int], signs: Sequence[int], limit: int | None) -> dict[int, int]:
    """Makes a rounded guess feasible, by lowering the heavier class, first where it is not at its limit."""
    alphas = {row: alpha if limit is None else min(alpha, limit) for row, alpha in alphas.items()}
    excess = sum(alpha * signs[row] for row, alpha in alphas.items())
    for row in sorted(alphas, key=lambda row: alphas[row] == limit):
        cut = max(0, min(alphas[row], excess * signs[row]))
        alphas[row] -= cut
        excess -= cut * signs[row]
    return alphas


class _ActiveSet:
    """Works in units that make every β outside the basis a whole number. A margin is `height` in those units."""

    def __init__(
        self, gram: Gram, signs: Sequence[int], height: mpq, limit: int | None, alphas: Mapping[int, int]
    ) -> None:
        self.gram, self.signs, self.height, self.limit = gram, signs, height, limit
        self.betas = [mpq(alphas.get(row, 0) * sign) for row, sign in enumerate(signs)]
        self.basis = self._independent([row for row, alpha in alphas.items() if alpha not in (0, limit)] or [0])
        outside = {row: int(self.betas[row]) for row in set(alphas) - set(self.basis)}
        self.standing = gram.times(outside or {0: 0})  # what the rows outside the basis add to each row's value
        self.balance = sum(outside.values())
        self.targets = np.array(signs, dtype=object) * int(height.numerator)
        self.stalled = False

    def solve(self) -> DualSolution:
        while (entering := self._violated(self._settle())) is not None:
            row, gain = entering
            sign, column = 1 if gain > 0 else -1, self.gram.block([*self.basis, row], [row])[:, 0].tolist()
            shift, *follow = self._solve([mpq(-entry) for entry in [1, *column[:-1]]])
            curvature = sum((u * entry for u, entry in zip(follow, column, strict=False)), shift + column[-1])
            direction = {member: sign * u for member, u in zip(self.basis, follow, strict=True)} | {row: mpq(sign)}
            step, blocker = self._longest(direction, abs(gain) / curvature if curvature else None)
            if step is None:
                return DualSolution(direction, bounded=False)
            self._stand(row, -1)
            self.basis.append(row)
            self._move(direction, step, blocker)
            self.stalled = not step
        return DualSolution(dict(enumerate(self.betas)), bounded=True)

    def _settle(self) -> mpq:
        """Moves the basis onto the margin, dropping the rows that meet a bound on the way. Returns the bias."""
        while True:
            wanted = [self.signs[row] * self.height - self.standing[row] for row in self.basis]
            bias, *goals = self._solve([mpq(-self.balance), *wanted])
            direction = {row: goal - self.betas[row] for row, goal in zip(self.basis, goals, strict=True)}
            step, blocker = self._longest(direction, mpq(1))
            self._move(direction, step or ZERO, blocker)
            if blocker is None:
                return bias

    def _violated(self, bias: mpq) -> tuple[int, mpq] | None:
        """A row whose β should move, and the objective's slope there. After a stall, the first: that cannot cycle."""
        (offset, *weights, _), unit = common_denominator(
            [bias, *(self.betas[row] for row in self.basis), mpq(1, self.height.denominator)]
        )
        values = self.standing * unit + self.gram.times(dict(zip(self.basis, weights, strict=True))) + offset
        gains = self.targets * (unit // int(self.height.denominator)) - values
        rows = (row for row, gain in enumerate(gains) if gain and self._bound(row, gain > 0) != self.betas[row])
        chosen = next(rows, None) if self.stalled else max(rows, key=lambda row: abs(gains[row]), default=None)
        return None if chosen is None else (chosen, mpq(gains[chosen], unit))

    def _bound(self, row: int, upper: bool) -> mpq | None:
        if upper != (self.signs[row] > 0):
            return ZERO
        return None if self.limit is None else mpq(self.limit * self.signs[row])

    def _longest(self, direction: Mapping[int, mpq], step: mpq | None) -> tuple[mpq | None, int | None]:
        """The longest step up to `step` that stays within the bounds, and the row that cuts it short."""
        blocker = None
        for row, rate in sorted(direction.items()):
            if rate and (bound := self._bound(row, rate > 0)) is not None:
                room = (bound - self.betas[row]) / rate
                if step is None or room < step:
                    step, blocker = room, row
        return step, blocker

    def _move(self, direction: Mapping[int, mpq], step: mpq, blocker: int | None) -> None:
        for row, rate in direction.items():
            self.betas[row] += step * rate
        if blocker is not None:
            self.basis.remove(blocker)
            self._stand(blocker, 1)

    def _stand(self, row: int, sign: int) -> None:
        """Counts a row in among those that stand still, or out again."""
        if weight := sign * int(self.betas[row]):
            self.standing += self.gram.times({row: weight})
            self.balance += weight

    def _solve(self, wanted: Sequence[mpq]) -> list[mpq]:
        """The bias and the basis's β for a given total of β and given values at the basis."""
        rows = [[0] + [1] * len(self.basis), *([1, *row] for row in self.gram.block(self.basis, self.basis).tolist())]
        whole, unit = common_denominator(wanted)
        solution: Any = fmpz_mat(rows).solve(fmpz_mat(len(whole), 1, whole))
        numerators, denominator = solution.numer_denom()
        return [mpq(int(entry), int(denominator) * unit) for entry in numerators.entries()]

    def _independent(self, rows: Sequence[int]) -> list[int]:
        """Columns that are independent modulo a prime are independent."""
        matrix = [[1] * len(rows), *(self.gram.block(rows, rows) % _PRIME).tolist()]
        echelon, rank = nmod_mat(matrix, _PRIME).rref()
        return [rows[next(k for k in range(len(rows)) if int(echelon[line, k]))] for line in range(rank)]


# A start for the exact dual program, from an interior-point method in floating point.
#
# It takes a few dozen steps whatever the cost and the columns' units, each a linear system as wide as the kernel's
# rank. Nothing here is trusted: a poor start only costs pivots.


def rough_alphas(data: Dataset, kernel: PolynomialKernel, cost: mpq | None) -> dict[int, float]:
    """Those that are not zero; or none, if floats cannot tell."""
    with suppress(ArithmeticError, np.linalg.LinAlgError), np.errstate(all="raise", under="ignore"):
        features = _features(np.array(data.points, dtype=float), kernel)
        features -= features.mean(0)  # the bias makes up for it
        bound = _HARD_COST / float((features * features).sum(1).mean()) if cost is None else float(cost)
        shares = _optimum(features * bound**0.5, np.array(data.signs, dtype=float))
        if cost or shares.max() < 1 or 8 * np.count_nonzero(shares) < len(shares):  # else it is likely inseparable
            return {row: share * bound for row, share in enumerate(shares.tolist()) if share}
    return {}


def _features(points: Any, kernel: PolynomialKernel) -> Any:
    """Rows whose inner products are the kernel's values, up to a constant: a pivoted Cholesky factor."""
    if kernel.degree == 1:
        return points
    whole = ((points * points).sum(1) + float(kernel.offset)) ** kernel.degree
    left, factor = whole.copy(), np.zeros((min(len(points), _MAX_FEATURE_ENTRIES // len(points)), len(points)))
    for rank in range(len(factor)):
        row = np.where(left > _NOISE * whole, left, 0).argmax()
        if left[row] <= _NOISE * whole[row]:
            return factor[:rank].T
        column = (points @ points[row] + float(kernel.offset)) ** kernel.degree
        factor[rank] = (column - factor[:rank, row] @ factor[:rank]) / left[row] ** 0.5
        left -= factor[rank] ** 2
        left[row] = 0
    return factor.T


def _optimum(features: Any, signs: Any) -> Any:
    """The multipliers for a cost of 1, by Mehrotra's predictor and corrector."""
    rows = np.column_stack([features, np.ones(len(signs))]) * signs[:, None]
    penalty = np.diag([1.0] * features.shape[1] + [0.0])
    plane = np.zeros(rows.shape[1])  # the weights, then the bias
    room = np.full((2, len(signs)), 0.5)  # from each multiplier to 0, and to 1
    slack = np.ones((2, len(signs)))  # by how much each row passes its margin, and falls short of it
    sides = np.array([[1.0], [-1.0]])
    for _ in range(_STEPS):
        gap, ease = (room * slack).mean(), 1 / (slack / room).sum(0)
        system, aim = penalty + (rows.T * ease) @ rows, np.zeros_like(room)
        for _ in ("predictor", "corrector"):
            wanted = 1 - rows @ plane + (sides * aim / room).sum(0)
            turn = np.linalg.solve(system, rows.T @ (room[0] + ease * wanted) - penalty @ plane)
            move = sides * ease * (wanted - rows @ turn)
            shift = (aim - slack * move) / room - slack
            step = 0.99 / max(0.99, -(move / room).min(), -(shift / slack).min())
            reached = ((room + step * move) * (slack + step * shift)).mean()
            aim = gap * (reached / gap) ** 3 - move * shift
        at_bound = move / room < shift / slack  # of each pair, the one that tends to zero shrinks faster
        plane, room, slack = plane + step * turn, room + step * move, slack + step * shift
        if reached < _GAP * room[0].mean():
            break
    return np.where(at_bound[0], 0, np.where(at_bound[1], 1, room[0]))
