"""Bounds on the leads of a class, where the heads' means range over boxes. There is a column for each box.

Each step of the tail is linearised at the middle of its box, with a bound on the remainder. The slopes are carried
forward, which gives the ranges that those bounds need. Then the gradient of each lead is carried back, so that every
remainder counts only with its own effect on the lead. The middles are just the doubles that were computed, so their
rounding is one more remainder.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import TypeAlias, cast

import numpy as np

from uhatsmt.decide.rounding import RAISED
from uhatsmt.decide.tokens import curves
from uhatsmt.decide.tokens.balls import TINY, Array
from uhatsmt.decide.tokens.columns import Columns
from uhatsmt.decide.tokens.forward import pointwise
from uhatsmt.decide.tokens.one_round import OneRound, Place
from uhatsmt.decide.tokens.steps import Apply, Attend, Step, Sum, Weights
from uhatsmt.programs.nodes import Function

Linear: TypeAlias = Callable[[Array], Array]  # on arrays whose axes are the coordinate, any other, and the box

LOOSE = 2.0**-30  # relative to the sizes of its terms, far above the rounding of any sum of slopes


@dataclass(frozen=True, eq=False)
class Zone:
    """A vector is `middle`, plus the slopes times numbers from -1 to 1, plus at most `rest` in each coordinate."""

    middle: Array
    slopes: Array | None
    rest: Array
    remainder: Array  # the part of `rest` that this step adds
    sources: Sequence[tuple["Zone", Linear]] = ()  # each with the transpose of the step's linear part
    along_middle: Array = field(default=0.0, kw_only=True)  # a further remainder, as a multiple of `middle`

    @cached_property
    def reach(self) -> Array:
        return (self.rest if self.slopes is None else np.abs(self.slopes).sum(1) + self.rest) * RAISED + TINY


def can_linearise(round: OneRound) -> bool:
    return all(
        isinstance(s, Sum | Attend) or (isinstance(s, Apply) and s.function is not Function.ARGMAX)
        for s, _ in round.tail
    )


def least_leads(round: OneRound, symbols: Array, heads: Mapping[Place, Zone]) -> tuple[Array, Array, list[Array]]:
    """The class that wins at the middle; its least lead; and its gradient at each head."""
    zones = dict(heads)
    for place in round.tables:
        middle, distance = (table := round.column(place, symbols)).middle, table.distance
        zones[place] = Zone(middle, None, (error := np.broadcast_to(distance, middle.shape)), error)
    last_norm, scaling = _last_norm(round), (0.0, 0.0)
    for place in round.tail:
        given = [zones[need] for need in round.forward.needs(*place)]
        if place == last_norm:
            zones[place], scaling = _undivided(cast(Apply, place[0]), *given)
        else:
            zones[place] = _linearised(place, given)
    scores = zones[round.result] if round.has_classes else _summed(round.reading, [zones[round.result]])
    winners, classes = scores.middle.argmax(0), np.arange(len(scores.middle))[:, None]
    is_winner = classes == winners
    leads = scores.middle.max(0) - scores.middle
    gradients = {scores: is_winner[:, None] - np.eye(len(classes))[..., None]}
    loss = leads * LOOSE
    if last_norm is not None:
        bias = cast(Sum, round.result[0]).bias
        loss += (np.abs(bias[winners, 0] - bias) + 2 * scores.remainder.max(0)) * scaling[1] * RAISED
    order = [zones[place] for place in (*round.tables, *round.heads, *round.tail)]
    for zone in reversed(dict.fromkeys([*order, scores])):
        if (gradient := gradients.get(zone)) is None:
            continue
        if zone.slopes is not None and not zone.sources:  # a head
            loss += np.abs(np.einsum("krn,kgn->rgn", gradient, zone.slopes)).sum(1)
        loss += np.einsum("krn,kn->rn", np.abs(gradient), zone.remainder)
        if np.ndim(zone.along_middle):
            loss += np.abs(np.einsum("krn,kn->rn", gradient, zone.middle)) * zone.along_middle
        for source, back in zone.sources:
            gradients[source] = back(gradient) + gradients[source] if source in gradients else back(gradient)
    least = np.where(is_winner, np.inf, leads - loss * RAISED - TINY)
    weakest, boxes = least.argmin(0), np.arange(len(winners))
    least = least.min(0) / np.where(least.min(0) > 0, 1 + scaling[1], np.maximum(1 - scaling[0], 0))
    return winners, least, [gradients[zone][:, weakest, boxes] for zone in heads.values()]


def _last_norm(round: OneRound) -> Place | None:
    """The norm that the scores are an affine map of, if there is one."""
    if round.has_classes and round.result in round.tail and isinstance(round.result[0], Sum):
        match round.forward.needs(*round.result):
            case [(Apply(function=Function.LAYER_NORM | Function.RMS_NORM), _) as place]:
                return place
    return None


def _linearised(place: Place, given: Sequence[Zone]) -> Zone:
    step = place[0]
    if isinstance(step, Attend):  # with one position to look at
        return given[0]
    if isinstance(step, Sum):
        return _summed(step, given)
    assert isinstance(step, Apply)
    if step.function is not None and step.function.is_norm:
        return _normed(step, *given)
    result, x = _at_the_middles(step, given), given[0]
    if step.function is Function.GATE:
        y = given[1]
        return _scaled(result, [(x, y.middle), (y, x.middle)], x.reach * y.reach)
    return _activated(step.function, result, x)


def _at_the_middles(step: Step, given: Sequence[Zone]) -> Columns:
    return pointwise(step, 0, [Columns(x.middle, np.zeros(x.middle.shape[1])) for x in given])


def _total(parts: Sequence[Array]) -> Array | None:
    return sum(parts[1:], parts[0]) if parts else None


def _summed(step: Sum, given: Sequence[Zone]) -> Zone:
    result, terms = (
        _at_the_middles(step, given),
        [(x, weights) for x, (_, weights) in zip(given, step.terms, strict=True)],
    )
    remainder = result.distance + sum(
        np.abs(w.matrix) @ (x.reach[w.rows] * LOOSE) + x.reach.sum(0) * TINY for x, w in terms
    )
    slopes = _total(
        [
            x.slopes[w.rows] if w.is_identity else _times(w.matrix, x.slopes[w.rows])
            for x, w in terms
            if x.slopes is not None
        ]
    )
    rest = sum((np.abs(w.matrix) @ x.rest[w.rows] for x, w in terms), remainder)
    sources = [(x, partial(_back, w, len(x.middle))) for x, w in terms]
    return Zone(result.middle, slopes, rest, remainder, sources)


def _times(matrix: Array, array: Array) -> Array:
    return (matrix @ array.reshape(len(array), -1)).reshape(len(matrix), *array.shape[1:])


def _back(weights: Weights, width: int, gradient: Array) -> Array:
    found = gradient if weights.is_identity else _times(weights.matrix.T, gradient)
    return (
        found
        if len(found) == width
        else np.pad(found, [(weights.rows.start, width - weights.rows.stop), (0, 0), (0, 0)])
    )


def _scaled(result: Columns, terms: Sequence[tuple[Zone, Array]], remainder: Array) -> Zone:
    """For a step that works on each coordinate alone, and has these factors as its linear part."""
    remainder = (remainder + result.distance + sum(np.abs(factor) * x.reach for x, factor in terms) * LOOSE) * RAISED
    slopes = _total([x.slopes * factor[:, None] for x, factor in terms if x.slopes is not None])
    rest = sum((np.abs(factor) * x.rest for x, factor in terms), remainder)
    return Zone(result.middle, slopes, rest, remainder, [(x, partial(np.multiply, f[:, None])) for x, f in terms])


def _activated(function: Function | None, result: Columns, x: Zone) -> Zone:
    """The slope is that of the chord. The remainder is 0 at the middle, and `bend` at both ends.

    In between, that of ReLU is convex, and any other leaves its own chords by at most its curvature times reach² / 8.
    """
    reach = x.reach + np.abs(x.middle) * LOOSE
    curve = partial(np.maximum, 0) if function is None else partial(curves.activated, function)
    low, high = curve(x.middle - reach), curve(x.middle + reach)
    bend = np.abs((low + high) / 2 - result.middle) + (np.abs(x.middle) + reach + 1) * LOOSE + result.distance
    between = 0 if function is None else reach * reach * (curves.CURVATURE / 8)
    return _scaled(result, [(x, np.clip((high - low) / (2 * reach), -2, 2))], bend + between)


class _Norm:
    """Let n be the middle's norm and s its scale, and let the centred vector move by s·d. With a = mean(n·d) and
    b = mean(d²), the new norm is r·(n + d), where r = 1/sqrt(1 + 2a + b). The fields `a` and `b` bound their sizes.
    """

    def __init__(self, step: Apply, x: Zone) -> None:
        result, self.centres = _at_the_middles(step, [x]), step.function is Function.LAYER_NORM
        self.middle, self.inverse = result.middle, 1 / np.sqrt((self._centred(x.middle) ** 2).mean(0) + step.epsilon)
        self.rest, self.reach = ((r + r.mean(0) * self.centres) * self.inverse * RAISED for r in (x.rest, x.reach))
        self.b = ((x.reach * self.inverse) ** 2).mean(0) * RAISED
        self.a_of_rest = (np.abs(self.middle) * x.rest).mean(0) * self.inverse
        a_of_slopes = 0 if x.slopes is None else np.abs(self.along(x.slopes)).sum(0) * self.inverse
        # The scale and the norm in doubles are those of a vector that is off by what rounding they may have had.
        error = np.where(result.distance < LOOSE, 16 * LOOSE, np.inf)
        self.a = (self.a_of_rest + a_of_slopes + np.sqrt(self.b) * error) * RAISED
        self.rounding = error * (1 + np.sqrt(self.b) * step.width)

    def _centred(self, array: Array) -> Array:
        return array - array.mean(0) if self.centres else array

    def scaled(self, array: Array) -> Array:
        return self._centred(array) * self.inverse

    def along(self, array: Array) -> Array:
        return np.einsum("kn,kgn->gn", self.middle, array) / len(array)

    def linear(self, array: Array) -> Array:
        scaled = self.scaled(array)
        return scaled - self.middle[:, None] * self.along(scaled)


def _normed(step: Apply, x: Zone) -> Zone:
    """The linear part is n + d - a·n, which leaves (r - 1)·d + (r - 1 + a)·n.

    As b is at least a², the last factor lies between -b/2 and a²/(1 + a).
    """
    norm = _Norm(step, x)
    a, b, room = norm.a, norm.b, np.maximum(1 - norm.a, 0)
    stretch = np.maximum(a / room, 1 - 1 / np.sqrt(1 + 2 * a + b)) * RAISED + LOOSE
    along = np.maximum(a * a / room, b / 2) * RAISED
    remainder = stretch * norm.reach + norm.rounding * (1 + along)
    rest = (norm.rest + np.abs(norm.middle) * (norm.a_of_rest + along) + remainder) * RAISED
    slopes = None if x.slopes is None else norm.linear(x.slopes)
    return Zone(norm.middle, slopes, rest, remainder, [(x, norm.linear)], along_middle=along)


def _undivided(step: Apply, x: Zone) -> tuple[Zone, tuple[Array, Array]]:
    """For the last norm: n + d, and how far 1/r may be below and above 1.

    A lead divided by r has the same sign. It is linear in n + d, except that its bias is divided by r too.
    """
    norm = _Norm(step, x)
    remainder = np.broadcast_to(norm.rounding, norm.middle.shape)
    slopes = None if x.slopes is None else norm.scaled(x.slopes)
    zone = Zone(norm.middle, slopes, norm.rest + remainder, remainder, [(x, norm.scaled)])
    return zone, (norm.a, (norm.a + norm.b / 2) * RAISED)
