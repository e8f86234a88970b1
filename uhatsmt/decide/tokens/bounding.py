"""Splits cubes until bounds settle the answer of a model with one round of softmax heads.

A head's mean leaves any point by a sum with a term for each position, over the total of the weights. So over a cube it
lies in a box, whose axes are the principal directions of the head's values. linearising.py carries the boxes through
the tail. A cube that is not settled is split at the letter that moves the weakest lead most, and a small one is listed.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from uhatsmt.decide.rounding import RAISED
from uhatsmt.decide.tokens.balls import TINY, Array
from uhatsmt.decide.tokens.cubes import Keep, chunks, is_inhabited
from uhatsmt.decide.tokens.linearising import LOOSE, Zone, least_leads
from uhatsmt.decide.tokens.one_round import OneRound, Place

_CELLS_AT_ONCE = 1 << 19
_REFINEMENTS = 2  # of the point about which a mean is bounded. Near the bound, the total of the weights hardly matters
_LISTED = 64  # words, which are quicker to run than to bound where the margins are small
_FEW_CLASSES = 8  # with more, a box costs more in proportion
_UNDERFLOW = 2.0**-1000  # what a sum of products may lose. TINY would swamp the smallest weights
_MOST_PENDING = 1 << 24  # letters of cubes. Beyond that, small cubes come first, which takes little memory


class _Box(NamedTuple):
    """The last axis has the cubes."""

    radius: Array  # along each axis
    middle: Array
    shares: Array  # for each position that is seen and each symbol: its weight if it is allowed, over the least total
    effects: Array  # for each position that is seen and each axis: about how far its letter moves the mean


class _Head:
    def __init__(self, round: OneRound, place: Place) -> None:
        by_symbol = [round.items(place, symbol) for symbol in range(round.model.space.symbols)]
        self.letters, values = [letter or 0 for letter in by_symbol[0].letters], by_symbol[0].values
        self.weights = np.stack([items.weights for items in by_symbol], axis=2)
        self.slack = np.stack([items.slack for items in by_symbol], axis=2) + self.weights * LOOSE
        known = np.nan_to_num(values.middle, posinf=0, neginf=0)
        self.origin = known.mean(1, keepdims=True)
        axes, sizes, _ = np.linalg.svd(known - self.origin, full_matrices=False)
        self.axes = axes[:, : max(1, np.count_nonzero(sizes > sizes[0] * LOOSE))]
        # Nothing rests on the axes being exact: what they miss is measured.
        places = self.axes.T @ (values.middle - self.origin)
        missed = np.abs(self.origin + self.axes @ places - values.middle) + values.distance
        self.extent = np.abs(places).max(1, keepdims=True)
        self.error = missed.max(1, keepdims=True) * RAISED + (np.abs(self.origin) + self.extent.sum()) * LOOSE + TINY
        self.places = places.T.reshape(*self.weights.shape[:2], -1)

    def box(self, allowed: Array, symbols: Array) -> _Box:
        """`allowed` has a truth value for each letter, symbol and cube, and `symbols` are the asking ones."""
        allowed, weights = allowed[self.letters], self.weights.take(symbols, 2)
        own = weights * allowed
        slack = (self.slack.take(symbols, 2) * allowed).max(1).sum(0) * RAISED
        least = np.maximum(np.where(allowed, weights, np.inf).min(1).sum(0) - slack, 0)
        usual = (own / allowed.sum(1, keepdims=True)).reshape(-1, len(symbols))
        centre = np.clip(self.places.reshape(len(usual), -1).T @ usual / usual.sum(0), -self.extent, self.extent)
        present, most = np.where(allowed, weights, np.nan)[:, :, None], own.max(1).sum(0) + slack

        def furthest(sign: int) -> tuple[Array, Array]:
            """A bound on the mean times the sign; and the largest term of each position, about the centre."""
            point, bounds, largest = sign * centre, [self.extent], []  # a mean stays among its values
            for _ in range(_REFINEMENTS):
                terms = sign * self.places[..., None] - point
                terms *= present
                largest.append(np.fmax.reduce(terms, 1))
                total = largest[-1].sum(0) + 4 * slack * self.extent + _UNDERFLOW
                bounds.append(np.fmin(bounds[-1], point + total / np.where(total < 0, most, least)))
                point = np.clip(
                    point + total / np.where(total < 0, least, np.sqrt(least * most)), -self.extent, bounds[-1]
                )
            return bounds[-1], largest[0]

        (high, highs), (low, lows) = furthest(1), (-found for found in furthest(-1))
        radius, shares = (high - low) / 2 * RAISED + self.extent * LOOSE, own / (least + TINY)
        varying = shares.max(1) - np.where(allowed, shares, np.inf).min(1)
        effects = (highs - lows) / (least + TINY) + varying[:, None] * radius
        return _Box(radius, self.origin + self.axes @ ((low + high) / 2), shares, effects)


class Bounding:
    def __init__(self, round: OneRound, keep: Keep) -> None:
        self.round, self.keep, self.space = round, keep, round.model.space
        self.heads = [_Head(round, place) for place in round.heads]
        self.numbers = np.array([round.answer_number(winner) for winner in range(round.classes)])
        self._listed = _LISTED * max(1, round.classes // _FEW_CLASSES)
        widest = max(step.width for step, _ in (round.result, *round.tail))
        cells = widest * max(round.classes, sum(len(head.extent) for head in self.heads))
        self._at_once = max(_CELLS_AT_ONCE // max(cells, *(head.places.size for head in self.heads)), 16)

    def parts(self, cubes: Array) -> Iterator[tuple[Array, Array, Array | None]]:
        """Each batch has parts of the cubes, the cube of each, and the answer on each; or None, if they are small."""
        space, pending = self.space, defaultdict[int, list[tuple[Array, Array]]](list)
        origins, symbols = space.letters(cubes[:, self.round.asking] * is_inhabited(cubes)).nonzero()
        cubes, held = cubes[origins], 0
        cubes[:, self.round.asking] = space.bits[symbols]
        while True:
            if self.keep is not None:
                wanted = self.keep(cubes)
                cubes, origins = cubes[wanted], origins[wanted]
            bits = np.log2(space.letters(cubes).sum(2)).sum(1)
            ranks = np.where(bits <= np.log2(self._listed), 0, bits // 2 + 1).astype(int)
            for rank in np.unique(ranks).tolist():
                pending[rank].append((cubes[ranks == rank], origins[ranks == rank]))
            if not (held := held + cubes.size):
                return
            rank = max(pending) if held < _MOST_PENDING else min(pending)
            cubes, origins = _taken(pending[rank], self._at_once * (1 if rank else 32))
            held -= cubes.size
            if not pending[rank]:
                del pending[rank]
            if not rank:
                yield cubes, origins, None
                cubes, origins = cubes[:0], origins[:0]
                continue
            winners, is_settled, letters, masks = self._examined(cubes)
            if is_settled.any():
                yield cubes[is_settled], origins[is_settled], self.numbers[winners[is_settled]]
            rows = np.tile((~is_settled).nonzero()[0], 2)
            cubes, origins, half = cubes[rows], origins[rows], len(rows) // 2
            cubes[np.arange(len(rows)), letters[rows]] &= np.concatenate([masks[rows[:half]], ~masks[rows[:half]]])

    def _examined(self, cubes: Array) -> tuple[Array, Array, Array, Array]:
        """For each: the likely class, whether it is certain, and a letter and the symbols to split off there."""
        allowed = np.ascontiguousarray(self.space.letters(cubes).transpose(1, 2, 0))
        symbols = allowed[self.round.asking].argmax(0)
        boxes = [head.box(allowed, symbols) for head in self.heads]
        winners, least, gradients = least_leads(
            self.round, symbols, dict(zip(self.round.heads, self._zones(boxes), strict=True))
        )
        effects, shares = np.zeros((len(allowed), len(cubes))), np.zeros(allowed.shape)
        for head, box, gradient in zip(self.heads, boxes, gradients, strict=True):
            weights = np.abs(head.axes.T @ np.nan_to_num(gradient))
            own = np.einsum("jdn,dn->jn", box.effects, weights + weights.mean(0) + TINY)
            effects[head.letters] += own
            shares[head.letters] += box.shares / (box.shares.max(1, keepdims=True) + TINY) * own[:, None]
        letters, rows = np.where(allowed.sum(1) > 1, np.nan_to_num(effects), -1).argmax(0), np.arange(len(cubes))
        choices, shares = allowed[letters, :, rows], np.nan_to_num(shares[letters, :, rows])
        heavy = choices & (shares > shares.max(1, keepdims=True) / 2)
        heaviest = np.where(choices, shares, -1).argmax(1)
        masks = np.bitwise_or.reduce(heavy * self.space.bits, axis=1)
        is_proper = heavy.any(1) & (heavy != choices).any(1)
        return winners, least > 0, letters, np.where(is_proper, masks, self.space.bits[heaviest])

    def _zones(self, boxes: Sequence[_Box]) -> Iterator[Zone]:
        start, total = 0, sum(len(box.radius) for box in boxes)
        for head, box in zip(self.heads, boxes, strict=True):
            slopes = np.zeros((len(head.axes), total, box.middle.shape[1]))
            slopes[:, start : (start := start + len(box.radius))] = head.axes[..., None] * box.radius
            error = np.broadcast_to(head.error, box.middle.shape)
            yield Zone(box.middle, slopes, error, error)


def _taken(batches: list[tuple[Array, Array]], count: int) -> tuple[Array, Array]:
    """Removes up to this many cubes, with their origins."""
    found, size = [], 0
    while batches and size < count:
        found.append(batches.pop())
        size += len(found[-1][0])
    cubes, origins = map(np.concatenate, zip(*found, strict=True))
    batches += [(cubes[part], origins[part]) for part in list(chunks(size, count))[1:]]
    return cubes[:count], origins[:count]
