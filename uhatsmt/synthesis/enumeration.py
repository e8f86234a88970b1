"""Every formula up to a size, except those that no word of a sample tells from an earlier one.

The idea is that of Bolt (arXiv:2509.24616): build each size from the smaller ones, as tables of bits, and keep one
formula for each table. Putting an equal table in place of a part changes no table above it. So if any formula of some
size fits the sample, then one that is made of the kept parts does, and is no larger. Hashes only bring equal tables
together. A formula is dropped after its table was compared in full.

The last size is never stored. Only position 1 matters there, and most operands cannot help whatever the other one is.
"""

from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import accumulate

import numpy as np

from uhatsmt.languages.expression import TEMPORAL
from uhatsmt.synthesis.samples import Bits, Indices, Sample, fingerprints
from uhatsmt.synthesis.terms import BINARY, FALSE, PAST, SYMMETRIC, TRUE, UNARY, Term, term

_CHUNK = 1 << 19  # cells that are made and sorted out at a time
_PAIRED = 1 << 17  # cells of pairs that are tried at a time


@dataclass(frozen=True)
class Batch:
    """Formulas side by side. One becomes a term only if it is asked for."""

    columns: Bits
    depths: Indices
    sizes: Indices
    term_at: Callable[[int], Term]

    def __len__(self) -> int:
        return len(self.depths)

    @classmethod
    def of(cls, terms: Sequence[Term], columns: Sequence[Bits]) -> "Batch":
        depths, sizes = [each.depth for each in terms], [each.size for each in terms]
        return cls(np.concatenate(columns, axis=2), np.array(depths), np.array(sizes), terms.__getitem__)

    @classmethod
    def joined(cls, batches: Sequence["Batch"]) -> "Batch":
        starts = np.cumsum([0, *map(len, batches)]).tolist()
        makers = [batch.term_at for batch in batches]  # the batches themselves would keep their columns alive

        def term_at(place: int) -> Term:
            part = bisect_right(starts, place) - 1
            return makers[part](place - starts[part])

        columns = np.concatenate([batch.columns for batch in batches], axis=2)
        depths, sizes = np.concatenate([b.depths for b in batches]), np.concatenate([b.sizes for b in batches])
        return cls(columns, depths, sizes, term_at)

    def only(self, places: Indices) -> "Batch":
        term_at, columns = self.term_at, self.columns.take(places, axis=2)
        return Batch(columns, self.depths[places], self.sizes[places], lambda place: term_at(int(places[place])))

    def pieces(self, width: int) -> Iterator["Batch"]:
        for start in range(0, len(self), width):
            span, term_at = slice(start, start + width), partial(_shifted, self.term_at, start)
            yield Batch(self.columns[:, :, span], self.depths[span], self.sizes[span], term_at)

    def at_start(self) -> "Batch":
        """With the row for position 1 alone."""
        return Batch(self.columns[:1], self.depths, self.sizes, self.term_at)

    def distinct(self) -> "Batch":
        """The first formula for each table."""
        _, firsts, groups = np.unique(fingerprints(self.columns), return_index=True, return_inverse=True)
        is_kept = (self.columns != self.columns.take(firsts[groups], axis=2)).any(axis=(0, 1))
        is_kept[firsts] = True
        return self.only(np.flatnonzero(is_kept))


def _shifted(term_at: Callable[[int], Term], start: int, place: int) -> Term:
    return term_at(start + place)


def unary(sample: Sample, operator: str, operands: Batch) -> Batch:
    term_at, depths = operands.term_at, operands.depths + (operator in TEMPORAL)
    columns = sample.apply(operator, operands.columns)
    return Batch(columns, depths, operands.sizes + 1, lambda place: term(operator, term_at(place)))


def binary(sample: Sample, operator: str, left: Batch, right: Batch) -> Batch:
    """Each of the left with each of the right."""
    width, left_at, right_at = len(right), left.term_at, right.term_at
    first, second = left.columns, right.columns
    if len(left) > 1 and width > 1:
        first, second = np.repeat(first, width, axis=2), np.tile(second, len(left))
        sample.meter.spent += 2 * first.size
    depths = np.maximum.outer(left.depths, right.depths).ravel() + (operator in TEMPORAL)
    sizes = np.add.outer(left.sizes, right.sizes).ravel() + 1
    sample.meter.spent += 4 * len(sizes) + 10_000

    def term_at(place: int) -> Term:
        return term(operator, left_at(place // width), right_at(place % width))

    return Batch(sample.apply(operator, first, second), depths, sizes, term_at)


def _all_pairs(sample: Sample, operator: str, left: Batch, right: Batch) -> Iterator[Batch]:
    width = max(1, _PAIRED // (left.columns.shape[0] * left.columns.shape[1]))
    if len(left) > len(right):
        for lefts in left.pieces(width):
            yield from (binary(sample, operator, lefts, rights) for rights in right.pieces(width // len(lefts)))
    else:
        for rights in right.pieces(width):
            yield from (binary(sample, operator, lefts, rights) for lefts in left.pieces(width // len(rights)))


@dataclass
class Bank:
    """`levels[k]` has the formulas with k operators. With a `max_depth`, it is no longer complete."""

    sample: Sample
    leaves: Sequence[Term]  # of any sizes
    max_depth: int | None = None
    levels: list[Batch] = field(default_factory=list)
    _helpful: dict[tuple[str, int, int], Batch] = field(default_factory=dict)

    def next_cells(self) -> int:
        """How many cells the next level takes to build. Far fewer are kept."""
        counts = [len(level) for level in self.levels]
        pairs = sum(left * right for left, right in zip(counts, reversed(counts), strict=True))
        candidates = len(UNARY) * sum(counts[-1:]) + (len(BINARY) - len(SYMMETRIC) // 2) * pairs
        return candidates * self.sample.inside.size

    def grow(self) -> None:
        known = Batch.joined(self.levels) if self.levels else None
        hashes = fingerprints(known.columns) if known else np.zeros(0, np.uint64)
        order = np.argsort(hashes)
        hashes, fresh = hashes[order], []
        for batch in _gathered(self._candidates(len(self.levels))):
            self.sample.meter.spent += 8 * batch.columns.size + 150 * len(batch)
            batch = self._shallow(batch).distinct()
            if known:
                alike = order[np.searchsorted(hashes, fingerprints(batch.columns)) % len(order)]
                batch = batch.only(np.flatnonzero((batch.columns != known.columns.take(alike, axis=2)).any((0, 1))))
            fresh.append(batch)
        level = Batch.joined(fresh or [self.levels[0].only(np.arange(0))])
        self.sample.meter.spent += 12 * level.columns.size + 200 * len(level)
        self.levels.append(level.distinct())

    def smallest(self, most: int) -> Batch:
        """Whole levels, and at least the first."""
        return Batch.joined(self.levels[: max(1, bisect_right(list(accumulate(map(len, self.levels))), most))])

    def fits(self, size: int) -> Iterator[list[Term]]:
        """Formulas of this size that label the sample rightly, a few at a time, and often none.

        If the bank has all smaller sizes, and nothing smaller fits, then it finds one if there is one.
        """
        for batch in self._roots(size):
            places = self.sample.fitting(batch.columns[0])
            if self.max_depth is not None:
                places = places[batch.depths[places] <= self.max_depth]
            yield [batch.term_at(int(place)) for place in places[:8]]

    def _shallow(self, batch: Batch) -> Batch:
        return batch if self.max_depth is None else batch.only(np.flatnonzero(batch.depths <= self.max_depth))

    def _leaves(self, size: int) -> Iterator[Batch]:
        if leaves := [leaf for leaf in self.leaves if leaf.size == size]:
            yield Batch.of(leaves, [self.sample.column(leaf) for leaf in leaves])

    def _unary(self, size: int, operators: Sequence[str]) -> Iterator[Batch]:
        for operator in operators if 0 < size <= len(self.levels) else ():
            for piece in self.levels[size - 1].pieces(max(1, _PAIRED // self.sample.inside.size)):
                yield unary(self.sample, operator, piece)

    def _splits(self, size: int, operator: str) -> list[tuple[int, int]]:
        """The sizes of two operands that the bank has."""
        splits = [(left, size - 1 - left) for left in range(size) if max(left, size - 1 - left) < len(self.levels)]
        return [(left, right) for left, right in splits if left <= right or operator not in SYMMETRIC]

    def _candidates(self, size: int) -> Iterator[Batch]:
        yield from self._leaves(size)
        yield from self._unary(size, UNARY)
        for operator in BINARY:
            for left, right in self._splits(size, operator):
                yield from _all_pairs(self.sample, operator, self.levels[left], self.levels[right])

    def _roots(self, size: int) -> Iterator[Batch]:
        """At position 1, a past operator is a constant or its operand."""
        yield from self._leaves(size)
        yield from self._unary(size, [operator for operator in UNARY if operator not in PAST])
        for operator in (operator for operator in BINARY if operator not in PAST):
            for left, right in self._splits(size, operator):
                operands = self._operands(operator, 0, left), self._operands(operator, 1, right)
                if operator in ("<->", "xor"):
                    yield from self._matches(operator, *operands)
                else:
                    yield from _all_pairs(self.sample, operator, *operands)

    def _operands(self, operator: str, side: int, size: int) -> Batch:
        """Those that could stand on this side of the outermost operator.

        It is monotone in the other operand, or reads it at position 1 alone. So a word on which `true` and `false`
        there give the same wrong answer is lost.
        """
        if (key := (operator, side, size)) not in self._helpful:
            level, sample = self.levels[size], self.sample
            level = level if operator in TEMPORAL else level.at_start()
            extremes = [sample.column(extreme)[: len(level.columns)] for extreme in (FALSE, TRUE)]
            is_lost = [np.zeros(0, bool)]
            for piece in level.pieces(max(1, _PAIRED // sample.inside.size)):
                sides = [(other, piece.columns) if side else (piece.columns, other) for other in extremes]
                low, high = (sample.apply(operator, *pair)[0] ^ sample.wanted for pair in sides)
                is_lost.append((low & high).any(axis=0))
            level = level.only(np.flatnonzero(~np.concatenate(is_lost)))
            sample.meter.spent += 100 * len(level)
            self._helpful[key] = level if operator in TEMPORAL else level.distinct()
        return self._helpful[key]

    def _matches(self, operator: str, left: Batch, right: Batch) -> Iterator[Batch]:
        """One operand of `xor` or `<->` settles what the other must be."""
        needed = fingerprints(self.sample.apply(operator, left.columns, self.sample.wanted[None]))
        offered = fingerprints(right.columns)
        self.sample.meter.spent += 100 * (len(left) + len(right))
        for place in np.flatnonzero(np.isin(needed, offered)):
            partners = right.only(np.flatnonzero(offered == needed[place]))
            yield binary(self.sample, operator, left.only(np.array([place])), partners)


def _gathered(batches: Iterator[Batch]) -> Iterator[Batch]:
    waiting, cells = [], 0
    for batch in batches:
        waiting.append(batch)
        if (cells := cells + batch.columns.size) > _CHUNK:
            yield Batch.joined(waiting)
            waiting, cells = [], 0
    if waiting:
        yield Batch.joined(waiting)
