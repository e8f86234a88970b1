"""A cube is the set of words whose letter at each position lies in a given set. A row of bit masks holds one."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from operator import iand, imul
from typing import TypeAlias

import numpy as np

from uhatsmt.decide.rows import renumbered
from uhatsmt.decide.tokens.balls import Array

Keep: TypeAlias = Callable[[Array], Array] | None  # says which cubes hold a word that matters

LETTERS_AT_ONCE = 1 << 20  # in a batch of words


@dataclass(frozen=True)
class Space:
    """The words of one length."""

    symbols: int
    length: int

    @cached_property
    def bits(self) -> Array:
        """The mask of each letter. Beyond 64 letters they are Python's integers."""
        return np.array([1 << letter for letter in range(self.symbols)], np.min_scalar_type(self.any_letter))

    @property
    def any_letter(self) -> int:
        return (1 << self.symbols) - 1

    def everything(self, copies: int = 1) -> Array:
        return np.full((copies, self.length), self.any_letter, self.bits.dtype)

    def beginning(self, prefix: Sequence[int]) -> Array:
        """The words that begin with these letters, as a list of one cube."""
        cubes = self.everything()
        cubes[0, : len(prefix)] = self.bits[list(prefix)]
        return cubes

    def letters(self, masks: Array) -> Array:
        """For each mask, a truth value for each letter."""
        return (masks[..., None] & self.bits) != 0

    def words(self, cubes: Array, keep: Keep) -> Iterator[tuple[Array, Array]]:
        """Batches of those that `keep` wants, in order. Each word is a row of letters, and comes with its cube."""
        runs = (self.symbols**k for k in range(min(self.length, LETTERS_AT_ONCE.bit_length())))
        inhabited, room = is_inhabited(cubes).nonzero()[0], in_whole_runs(max(LETTERS_AT_ONCE // self.length, 2), runs)
        pending = [(np.zeros((len(inhabited), 0), np.min_scalar_type(self.symbols)), inhabited)]
        while pending:
            words, origins = pending.pop()
            if len(words) > room:
                pending += reversed([(words[part], origins[part]) for part in chunks(len(words), room)])
            elif len(words) and (place := words.shape[1]) < self.length:
                rows, letters = self.letters(cubes[origins, place]).nonzero()
                words, origins = np.column_stack([words[rows], letters.astype(words.dtype)]), origins[rows]
                if keep is not None:
                    wanted = keep(np.column_stack([self.bits[words], cubes[origins, place + 1 :]]))
                    words, origins = words[wanted], origins[wanted]
                pending.append((words, origins))
            elif len(words):
                yield words, origins

    def batches(self, prefix: Sequence[int] = ()) -> Iterator[Array]:
        """All the words that begin with these letters, in order."""
        return (words for words, _ in self.words(self.beginning(prefix), None))

    def size(self, cubes: Array) -> int:
        """The number of words in disjoint cubes."""
        distinct, index = (np.arange(256, dtype=np.uint8), cubes) if self.symbols <= 8 else renumbered(cubes)
        sizes = self.letters(distinct).sum(1).astype(np.int64 if self.symbols**self.length < 2**63 else object)
        return int(reduce(imul, (sizes.take(column) for column in index.T)).sum())


def is_inhabited(cubes: Array) -> Array:
    """For an array of cubes. NumPy is slow to reduce along a short last axis, so this goes place by place."""
    return reduce(iand, (masks != 0 for masks in np.moveaxis(cubes, -1, 0)))


def in_whole_runs(most: int, runs: Iterable[int]) -> int:
    """A size up to `most` that cuts through no run that fits in it. Each run divides the longer ones."""
    return most - most % max((run for run in runs if run <= most), default=1)


def chunks(count: int, size: int) -> Iterator[slice]:
    size = max(size, 1)
    return (slice(start, start + size) for start in range(0, count, size))
