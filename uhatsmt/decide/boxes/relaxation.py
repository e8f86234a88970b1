"""The ReLUs that a case leaves open, and bounds that pass backwards through them, for many regions at once.

Unit u has an argument h = rows[u]·v, over earlier variables, and a variable of its own, which is defined exactly by
relu(h) = slope·h + scale·(1 + v). For any multipliers a, an objective c·v equals (c + a·rows)·v - a·h. Each term of
that can be maximised alone, and the sum is an upper bound. `bound` evaluates it with a proved rounding error. The
rest of this file only looks for good multipliers, so no verdict depends on it.
"""

from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, Self

import numpy as np

from uhatsmt.decide.boxes.forms import TINY, raised
from uhatsmt.decide.boxes.tape import Array
from uhatsmt.decide.rounding import ROUNDING


@dataclass(eq=False)
class Batch:
    """Arrays with a row for each member."""

    def __len__(self) -> int:
        return len(getattr(self, fields(self)[0].name))

    def __getitem__(self, index: Any) -> Self:
        return type(self)(*(array[index] for array in vars(self).values()))

    def joined(self, other: Self) -> Self:
        return type(self)(*map(np.concatenate, zip(vars(self).values(), vars(other).values(), strict=True)))


@dataclass(eq=False)
class Regions(Batch):
    """Parts of a case. A single one serves for any number of objectives."""

    low: Array  # of each unit's argument
    high: Array
    middle: Array  # of each variable; both are zero for those of the units
    radius: Array

    @property
    def is_open(self) -> Array:
        return (self.low < 0) & (self.high > 0)

    def chords(self) -> tuple[Array, Array]:
        """The slope and the intercept of the lowest line above each ReLU."""
        below, above = np.minimum(self.low, 0), np.maximum(self.high, 0)
        slope = above / (above - below + TINY)
        return slope, -below * slope


@dataclass(eq=False)
class Pass(Batch):
    """A backward pass."""

    multipliers: Array
    weights: Array  # of each variable, once the later units are gone
    slopes: Array  # of the line that stood for each ReLU


@dataclass(frozen=True, eq=False)
class Relaxation:
    rows: Array
    slope: Array  # from 0 to 1, and so short that 1 - slope is exact
    scale: Array  # at least 1e-100
    low: Array
    high: Array
    layers: tuple[tuple[slice, slice], ...]  # units that do not depend on each other, and their variables

    @cached_property
    def columns(self) -> Array:
        return np.array([k for _, own in self.layers for k in range(own.start, own.stop)], dtype=np.intp)

    @cached_property
    def _sizes(self) -> Array:
        return np.abs(self.rows).sum(axis=1) + np.maximum(-self.low, self.high)

    def whole(self) -> Regions:
        middle, radius = np.zeros((1, self.rows.shape[1])), np.ones((1, self.rows.shape[1]))
        middle[0, 0], radius[0, 0], radius[0, self.columns] = 1, 0, 0
        return Regions(self.low[None].copy(), self.high[None].copy(), middle, radius)

    def bound(self, objectives: Array, multipliers: Array, regions: Regions) -> Array:
        """No point of its region gives an objective more. It is infinite after an overflow."""
        weights = objectives + multipliers @ self.rows
        own = weights[:, self.columns]
        best = np.full_like(own, -np.inf)
        for h in (regions.low, regions.high, np.minimum(np.maximum(regions.low, 0), regions.high)):
            variable = np.maximum((1 - self.slope) * h, -self.slope * h) / self.scale - 1
            best = np.maximum(best, own * variable - multipliers * h)
        total = best.sum(axis=1) + (weights * regions.middle + np.abs(weights) * regions.radius).sum(axis=1)
        size = np.abs(objectives).sum(axis=1) + np.abs(multipliers) @ self._sizes
        total += raised(4 * (sum(self.rows.shape) + 8) * ROUNDING * size)
        return np.where(np.isfinite(total), total, np.inf)

    def backward(self, objectives: Array, chords: Array, lower: Array, pushes: Array | None = None) -> Pass:
        """Puts a line in place of each ReLU: the chord, or below it one through 0 with the slope `lower`.

        `pushes` are the multipliers of the constraints that splits have put on the arguments.
        """
        weights = objectives.copy()
        multipliers, slopes = np.empty((2, len(weights), len(self.rows)))
        for units, own in reversed(self.layers):
            slopes[:, units] = slope = np.where(weights[:, own] > 0, chords[:, units], lower[:, units])
            found = weights[:, own] / self.scale[units] * (slope - self.slope[units])
            multipliers[:, units] = found = found if pushes is None else found + pushes[:, units]
            weights[:, : own.start] += found @ self.rows[units, : own.start]
        return Pass(multipliers, weights, slopes)

    def forward(self, points: Array, slopes: Array | None = None, intercepts: Array = None) -> Array:
        """Fills in the units' variables, by these lines or else by the ReLUs themselves, and gives the arguments."""
        arguments = np.empty((len(points), len(self.rows)))
        for units, own in self.layers:
            arguments[:, units] = h = points[:, : own.start] @ self.rows[units, : own.start].T
            value = np.maximum(h, 0) if slopes is None else slopes[:, units] * h + intercepts[:, units]
            points[:, own] = (value - self.slope[units] * h) / self.scale[units] - 1
        return arguments

    def upper(self, objectives: Array, regions: Regions) -> Array:
        """Bounds from one pass, in which each ReLU is at least 0 or at least its argument, whichever is nearer."""
        chords, _ = regions.chords()
        return self.bound(objectives, self.backward(objectives, chords, np.round(chords)).multipliers, regions)

    def before(self, layer: int) -> "Relaxation":
        """All that the arguments of this layer depend on."""
        units, own = self.layers[layer]
        parts = (part[: units.start] for part in (self.slope, self.scale, self.low, self.high))
        slope, scale, low, high = parts
        return Relaxation(self.rows[: units.start, : own.start], slope, scale, low, high, self.layers[:layer])
