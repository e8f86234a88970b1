"""Looks for multipliers that give low bounds: by gradient descent on many regions, or by HiGHS on one.

Nothing here is trusted.
"""

from dataclasses import dataclass

import numpy as np

from uhatsmt.decide.boxes.relaxation import Batch, Pass, Regions, Relaxation
from uhatsmt.decide.boxes.tape import Array

_SLOPE_STEP, _PUSH_STEP, _FACT_STEP = 0.3, 0.07, 0.1
_DECAY = 0.93
_COEFFICIENTS = 1 << 17  # in one pass, so that it stays in the cache


@dataclass(eq=False)
class Guess(Batch):
    """What the multipliers of a region are made from. Its parts start from the same."""

    lower: Array  # the slope of the line below each open ReLU
    signs: Array  # 1 or -1 for a unit that was split, and otherwise 0
    pushes: Array  # the multiplier of each such sign
    shares: Array  # the multiplier of each fact

    @classmethod
    def first(cls, regions: Regions, shares: Array) -> "Guess":
        lower = np.broadcast_to(regions.chords()[0], (len(shares), regions.low.shape[1]))
        return cls(lower.copy(), np.zeros_like(lower), np.zeros_like(lower), shares)


@dataclass(eq=False)
class Descent:
    backward: Pass
    objectives: Array
    points: Array  # where the bounds are reached, on average over the last steps


class _Adam:
    def __init__(self) -> None:
        self.mean = self.square = 0.0

    def step(self, gradient: Array) -> Array:
        self.mean = 0.6 * self.mean + 0.4 * gradient
        self.square = 0.85 * self.square + 0.15 * gradient * gradient
        return self.mean / (np.sqrt(self.square) + 1e-30)


def descend(relaxation: Relaxation, regions: Regions, guess: Guess, facts: Array | None, steps: int) -> Descent:
    """Improves the guess in place. Each objective is its shares times the facts, or without facts its shares."""
    (chords, intercepts), is_open = regions.chords(), regions.is_open
    reach = _PUSH_STEP / (relaxation.high - relaxation.low)
    has_pushes, has_facts = guess.signs.any(), facts is not None and len(facts) > 1
    for_slopes, for_pushes, for_facts = _Adam(), _Adam(), _Adam()
    lower, pushes, shares = guess.lower.copy(), guess.pushes.copy(), guess.shares.copy()
    least, mean_points = np.full(len(guess), np.inf), 0.0
    for step in range(steps):
        objectives = shares if facts is None else shares @ facts
        signed = guess.signs * pushes if has_pushes else None
        found = relaxation.backward(objectives, chords, np.where(is_open, lower, chords), signed)
        points, own = regions.middle + regions.radius * np.sign(found.weights), found.weights[:, relaxation.columns]
        arguments = relaxation.forward(points, found.slopes, intercepts * (own > 0))
        values = np.einsum("ij,ij->i", objectives, points)
        if signed is not None:
            values += np.einsum("ij,ij->i", signed, arguments)
        better, least = values < least, np.fmin(values, least)
        guess.lower[better], guess.pushes[better], guess.shares[better] = lower[better], pushes[better], shares[better]
        weight, rate = 2 / (step + 2), _DECAY**step
        mean_points += weight * (points - mean_points)
        if facts is not None and np.all(least < 0):
            break
        lower = np.clip(lower - rate * _SLOPE_STEP * for_slopes.step(np.minimum(own, 0) * arguments), 0, 1)
        if has_pushes:
            pushes = np.maximum(pushes - rate * reach * for_pushes.step(guess.signs * arguments), 0)
        if has_facts:
            assert facts is not None
            shares = np.maximum(shares - rate * _FACT_STEP * for_facts.step(points @ facts.T - values[:, None]), 0)
            shares /= shares.sum(axis=1, keepdims=True) + 1e-30
    objectives = guess.shares if facts is None else guess.shares @ facts
    found = relaxation.backward(objectives, chords, np.where(is_open, guess.lower, chords), guess.signs * guess.pushes)
    return Descent(found, objectives, mean_points)


def tighten(relaxation: Relaxation, regions: Regions, steps: int = 0) -> None:
    """Bounds the arguments of the open units again, one layer after another. A region may turn out to be empty."""
    for layer, (units, own) in enumerate(relaxation.layers):
        earlier, (members, unsure) = relaxation.before(layer), np.nonzero(regions.is_open[:, units])
        ranges, box = (regions.low, regions.high), (regions.middle, regions.radius)
        seen = Regions(*(end[:, : units.start] for end in ranges), *(part[:, : own.start] for part in box))
        count = max(1, _COEFFICIENTS // own.start)
        for start in range(0, len(members), count):
            member, unit = members[start : start + count], unsure[start : start + count] + units.start
            rows, around = relaxation.rows[unit, : own.start], seen[member]
            above, below = (_upper(earlier, objectives, around, steps) for objectives in (rows, -rows))
            regions.high[member, unit] = np.minimum(regions.high[member, unit], above)
            regions.low[member, unit] = np.maximum(regions.low[member, unit], -below)


def _upper(relaxation: Relaxation, objectives: Array, regions: Regions, steps: int) -> Array:
    if not steps or not relaxation.layers:
        return relaxation.upper(objectives, regions)
    found = descend(relaxation, regions, Guess.first(regions, objectives), None, steps)
    return relaxation.bound(objectives, found.backward.multipliers, regions)


# The best multipliers for one region, from HiGHS. They are only suggestions, like its point.


@dataclass(frozen=True)
class Optimum:
    point: Array
    of_facts: Array
    of_units: Array


def optimum(facts: Array, relaxation: Relaxation, region: Regions, with_units: bool) -> Optimum:
    """Maximises the least slack of the facts and, `with_units`, of the signs of the units, none of which is open."""
    from uhatsmt.exact.linear import highs

    units = np.arange(len(relaxation.rows) if with_units else 0)
    is_active, width = region.low[0, units] >= 0, facts.shape[1]
    # A unit has a row for its sign, and an equation for its variable. These are their multiples of its argument.
    signs = np.where(is_active, 1, -1) / (relaxation.high - relaxation.low)[units]
    slopes = (is_active - relaxation.slope[units]) / relaxation.scale[units]
    equations = slopes[:, None] * relaxation.rows[units]
    equations[:, 0] -= 1
    equations[units, relaxation.columns[units]] = -1
    rows = np.concatenate([facts, signs[:, None] * relaxation.rows[units], equations])
    slack = np.arange(len(rows)) < len(facts) + len(units)
    low, high = (region.middle - region.radius)[0], (region.middle + region.radius)[0]
    low[relaxation.columns], high[relaxation.columns] = (-np.inf, np.inf) if with_units else (-1, 1)
    low[0], high[0] = -np.inf, 1  # the slack takes the place of the constant
    least, rows[:, 0] = -rows[:, 0], -1.0 * slack
    solver = highs.new_solver()
    solver.addVars(width, low, high)
    solver.changeColCost(0, -1.0)
    places, columns = np.nonzero(rows)
    starts, most = np.searchsorted(places, np.arange(len(rows))), np.where(slack, np.inf, least)
    solver.addRows(len(rows), least, most, len(places), starts, columns, rows[places, columns])
    highs.run(solver)
    found = solver.getSolution()
    point, duals = np.zeros(width), np.zeros(len(rows))
    if found.value_valid and found.dual_valid:
        point[:], duals[:] = np.clip(found.col_value, -1, 1), found.row_dual
    point[0], multipliers = 1, np.zeros(len(relaxation.rows))
    of_facts, of_signs, of_equations = np.split(duals, [len(facts), len(facts) + len(units)])
    multipliers[units] = of_signs * signs + of_equations * slopes
    return Optimum(point, np.maximum(of_facts, 0), multipliers)
