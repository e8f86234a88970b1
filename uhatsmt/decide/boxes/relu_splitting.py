"""Branch and bound on the open ReLUs and the entries of one case, hundreds of regions at a time.

A region is closed when some sum of the facts, with multipliers that are not negative, has a bound below 0. A region
costs some tens of microseconds for a small network, and their number may be exponential in the open ReLUs.
"""

from collections.abc import Generator, Iterator
from dataclasses import dataclass

import numpy as np

from uhatsmt.decide.boxes.forms import raised
from uhatsmt.decide.boxes.multipliers import Descent, Guess, descend, optimum, tighten
from uhatsmt.decide.boxes.relaxation import Regions
from uhatsmt.decide.boxes.tape import Array
from uhatsmt.decide.boxes.variables import Variables
from uhatsmt.decide.rounding import ROUNDING

_COEFFICIENTS = 1 << 15  # regions times variables, in one batch
_FIRST_STEPS, _STEPS = 20, 5
_TIE_BREAK = 1e-3
_HALVING = 0.3  # the part of the loss that an entry causes which goes when it is halved
_NARROWEST = 2.0**-40


@dataclass(frozen=True)
class Point:
    """Values of the variables that seem to meet the facts."""

    values: Array
    is_stuck: bool = False  # its region can be neither closed nor split


@dataclass(eq=False)
class _Pending:
    regions: Regions
    guess: Guess

    def __len__(self) -> int:
        return len(self.regions.low)

    def __getitem__(self, index: Array) -> "_Pending":
        return _Pending(self.regions[index], self.guess[index])

    def joined(self, other: "_Pending") -> "_Pending":
        return _Pending(self.regions.joined(other.regions), self.guess.joined(other.guess))


class ReluSearch:
    def __init__(self, variables: Variables, facts: Array) -> None:
        self.variables, self.relaxation = variables, variables.relaxation()
        # Scaling by a power of two is exact, but for an underflow that the bounds allow for.
        self.facts = np.ldexp(facts, -np.frexp(np.abs(facts).sum(axis=1, keepdims=True))[1])
        self.regions = 0  # that have been bounded
        self.shares = np.eye(len(facts))[np.argmin(self.facts[:, 0] + np.abs(self.facts[:, 1:]).sum(axis=1))]
        self.weights = self.shares @ self.facts  # of the variables, in the bound on the whole case

    def points(self) -> Iterator[Point | None]:
        """Gives None after each batch. If it ends and no point was stuck, nothing meets all the facts."""
        relaxation, whole = self.relaxation, self.relaxation.whole()
        if len(self.facts) > 1 and not self._is_closed(self.shares[None], np.zeros_like(whole.low), whole)[0]:
            solution = optimum(self.facts, relaxation, whole, with_units=False)
            self.shares = solution.of_facts if solution.of_facts.any() else self.shares
            self.weights = self.shares @ self.facts
            yield from self._meeting(solution.point[None])
        pending = _Pending(whole, Guess.first(whole, self.shares[None].copy()))
        pending = yield from self._bound(pending, _FIRST_STEPS, may_split=False)
        if not pending:
            return
        tighten(relaxation, pending.regions, _FIRST_STEPS)
        stack, size = [pending], max(4, _COEFFICIENTS // len(self.variables))
        while stack:
            pending = stack.pop()
            while stack and len(pending) < size:
                pending = stack.pop().joined(pending)
            if len(pending) > size:
                stack.append(pending[np.arange(len(pending) - size)])
                pending = pending[np.arange(-size, 0)]
            pending = yield from self._bound(pending, _STEPS, may_split=True)
            stack += [pending] * bool(pending)
            yield None

    def _is_closed(self, shares: Array, multipliers: Array, regions: Regions) -> Array:
        rounding = raised((len(self.facts) + 2) * ROUNDING * shares.sum(axis=1))  # of their sum, as no fact exceeds 1
        return self.relaxation.bound(shares @ self.facts, multipliers, regions) < -rounding

    def _meeting(self, points: Array) -> Iterator[Point]:
        self.relaxation.forward(points := points.copy())
        if (slack := (points @ self.facts.T).min(axis=1)).max() >= 0:
            yield Point(points[slack.argmax()])

    def _bound(self, pending: _Pending, steps: int, may_split: bool) -> Generator[Point, None, _Pending]:
        """Gives the regions that stay open, or their parts, with the most promising last."""
        regions, self.regions = pending.regions, self.regions + len(pending)
        found = descend(self.relaxation, regions, pending.guess, self.facts, steps if self.relaxation.layers else 1)
        closed = self._is_closed(pending.guess.shares, found.backward.multipliers, regions)
        closed |= (regions.low > regions.high).any(axis=1)
        if closed.all():
            return pending[~closed]
        corners = regions.middle + regions.radius * np.sign(found.backward.weights)
        yield from self._meeting(np.concatenate([corners[~closed], found.points[~closed]]))
        if not may_split:
            self.weights = found.backward.weights[0]
            return pending
        is_linear = ~regions.is_open.any(axis=1)
        for k in np.flatnonzero(~closed & is_linear):
            solution = optimum(self.facts, self.relaxation, regions[[k]], with_units=True)
            if not self._is_closed(solution.of_facts[None], solution.of_units[None], regions[[k]])[0]:
                yield Point(solution.point, is_stuck=True)
        order = np.argsort(np.einsum("ij,ij->i", found.objectives, found.points))
        order = order[(~closed & ~is_linear)[order]]
        return self._split(pending[order], *(scores[order] for scores in self._losses(regions, found)))

    def _losses(self, regions: Regions, found: Descent) -> tuple[Array, Array]:
        """How much of each bound is owed to each open ReLU, and to the width of each entry."""
        relaxation, entries = self.relaxation, slice(1, 1 + self.variables.entries)
        own, (_, intercepts) = found.backward.weights[:, relaxation.columns] / relaxation.scale, regions.chords()
        losses = np.maximum(own, 0) * intercepts
        reach, radius = np.abs(relaxation.rows[:, entries]), regions.radius[:, entries]
        of_entries = radius * ((losses / (radius @ reach.T + 1e-300)) @ reach) * (radius > _NARROWEST)
        return np.where(regions.is_open, losses + _TIE_BREAK * np.abs(own) * intercepts, -1), of_entries

    def _split(self, pending: _Pending, of_units: Array, of_entries: Array) -> _Pending:
        if not pending:
            return pending
        halves = _HALVING * of_entries.max(axis=1, initial=0) > of_units.max(axis=1)
        places = of_units.argmax(axis=1)
        if halves.any():
            places[halves] = 1 + of_entries[halves].argmax(axis=1)
        parts = pending[np.repeat(np.arange(len(places)), 2)]
        regions, rows, units = parts.regions, 2 * np.flatnonzero(~halves), places[~halves]
        regions.high[rows, units] = regions.low[rows + 1, units] = 0
        parts.guess.signs[rows, units], parts.guess.signs[rows + 1, units] = -1, 1
        rows, entries = 2 * np.flatnonzero(halves), places[halves]
        for side, sign in ((rows, -1), (rows + 1, 1)):
            regions.radius[side, entries] /= 2
            regions.middle[side, entries] += sign * regions.radius[side, entries]
        if len(rows):  # after the split of a ReLU, this costs more than it saves
            narrowed = regions[np.r_[rows, rows + 1]]
            tighten(self.relaxation, narrowed)
            regions.low[np.r_[rows, rows + 1]], regions.high[np.r_[rows, rows + 1]] = narrowed.low, narrowed.high
        return parts
