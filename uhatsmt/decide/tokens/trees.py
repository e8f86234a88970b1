"""Splits cubes until every head's pick is known, for many cubes at once.

In the first round, each candidate wins on one cube, which `LetterSplitter` works out in advance. Later rounds need
trees of cases. A node keeps the candidates that can still occur as a row of bits, in order of rank. It is split at a
letter that one of them needs. Letters that no contender needs are never split, which is where the work falls below
listing words. With mean pooling, `MeanTree` stops as soon as bounds on the mean settle the class.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import combinations
from operator import iand, ior
from typing import NamedTuple

import numpy as np

from uhatsmt.decide.tokens.balls import Array, Balls, LinearMap
from uhatsmt.decide.tokens.cubes import Keep, chunks, is_inhabited
from uhatsmt.decide.tokens.model import TokenModel
from uhatsmt.decide.tokens.states import Ranking, States
from uhatsmt.exact.numbers import ONE, ZERO
from uhatsmt.languages.answers import Kind
from uhatsmt.languages.transformer import Affine, Nonlinearity
from uhatsmt.programs.nodes import Function

NODES_AT_ONCE = 1 << 13

_GROUP = 4  # letters whose subsets are tabulated together
_LEADERS = 24  # the candidates that have a say in the order of the letters

_MOST_CLASSES = 6  # a node costs the square of their number


@dataclass(frozen=True)
class Nodes:
    """Cubes on their way to being split, with a row of each field for each."""

    cubes: Array
    askers: Array  # indices into the candidate lists
    origins: Array  # the cubes that they were split from
    picks: Array  # a state for each slot that is settled

    def __len__(self) -> int:
        return len(self.askers)

    def __getitem__(self, index: Array) -> "Nodes":
        return Nodes(*(field.take(index, 0) for field in vars(self).values()))

    @classmethod
    def joined(cls, parts: Sequence["Nodes"]) -> "Nodes":
        return cls(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))

    def wanted(self, keep: Keep) -> "Nodes":
        return self if keep is None else self[keep(self.cubes).nonzero()[0]]

    def picking(self, picks: Array, cubes: Array) -> "Nodes":
        return Nodes(cubes, self.askers, self.origins, np.column_stack([self.picks, picks]))


def _padded(lists: Sequence[Array], size: int) -> Array:
    """A row of this size for each list, filled up with -1."""
    result = np.full((len(lists), size), -1, np.int32)
    for row, items in zip(result, lists, strict=True):
        row[: len(items)] = items
    return result


class LetterSplitter:
    """For states that depend on one letter each. A state wins on one cube: its letter is there, and no better one."""

    def __init__(self, states: States, candidates: Sequence[Sequence[Array]], keep: Keep) -> None:
        self.keep, self.slots = keep, []
        for lists in zip(*candidates, strict=True):
            sizes = np.array([len(items) for items in lists])
            ranked = _padded(lists, sizes.max())
            cubes = states.cubes[ranked]
            is_certain = (cubes == states.space.any_letter).all(-1)  # such as a class token
            better = np.bitwise_or.accumulate(np.where(cubes == states.space.any_letter, 0, cubes), axis=1)
            cubes[:, 1:] &= ~better[:, :-1]
            cubes[(np.arange(sizes.max()) >= sizes[:, None]) | (is_certain.cumsum(1) > is_certain)] = 0
            self.slots.append((ranked, cubes))

    def leaves(self, nodes: Nodes) -> Iterator[Nodes]:
        pending = [nodes]
        while pending:
            nodes = pending.pop()
            if (slot := nodes.picks.shape[1]) == len(self.slots):
                yield nodes
                continue
            ranked, winning = self.slots[slot]
            if len(nodes) > (size := max(8 * NODES_AT_ONCE // ranked.shape[1], 1)):
                pending += [nodes[np.arange(len(nodes))[part]] for part in chunks(len(nodes), size)]
                continue
            cubes = winning[nodes.askers] & nodes.cubes[:, None]
            parents, ranks = is_inhabited(cubes).nonzero()
            nodes = nodes[parents].picking(ranked[nodes.askers[parents], ranks], cubes[parents, ranks])
            if len(nodes := nodes.wanted(self.keep)):
                pending.append(nodes)


def _blocks(lists: Sequence[Array]) -> int:
    """The integers of 64 bits that it takes to have a bit for each item of the longest list."""
    return -(-max(map(len, lists)) // 64)


class _Tree(ABC):
    def __init__(self, states: States, ranked: Array, keep: Keep) -> None:
        """`ranked` has a row of states for each asker, padded with -1 to a multiple of 64."""
        self.states, self.ranked, self.keep = states, ranked, keep
        cubes = np.where(ranked[..., None] >= 0, states.cubes[ranked], 0)
        self._columns = np.ascontiguousarray(cubes.swapaxes(1, 2))
        bits = states.space.bits
        self._allowing = [self._table(bits[part]) for part in chunks(len(bits), _GROUP)]

    def _table(self, letters: Array) -> Array:
        """For each set of these letters, each asker and each place, the candidates that allow one of them there."""
        table = np.zeros((1, self._columns[..., 0].size, self.ranked.shape[1] // 64), "<u8")
        for bit in letters:
            allowing = np.packbits((self._columns & bit) != 0, axis=-1, bitorder="little").view("<u8")
            table = np.concatenate([table, table | allowing.reshape(table.shape[1:])])
        return table.reshape(-1, table.shape[2])

    @abstractmethod
    def _examine(self, nodes: Nodes, alive: Array) -> tuple[Array, Array, Array]:
        """For each node: the picks if it is a leaf, and otherwise a place and the letters to split off there."""

    def _urgency(self, leaders: slice) -> Array:
        """For each asker and place, about how many of these candidates need something there."""
        columns = self._columns[..., leaders]
        return (1 + 254 * ((columns != self.states.space.any_letter) & (columns != 0)).mean(-1)).astype(np.uint8)

    def _against(self, nodes: Nodes, candidates: Array, urgency: Array) -> tuple[Array, Array]:
        """The most urgent place with letters that rule a candidate out, and those letters; none if it is certain."""
        against = nodes.cubes & ~self.states.cubes.take(candidates, 0)
        places = ((against != 0) * urgency.take(nodes.askers, 0)).argmax(1)
        return places, against[np.arange(len(nodes)), places]

    def grown(self, batches: Iterator[Nodes]) -> Iterator[Nodes]:
        for batch in batches:
            pending = [(batch, np.arange(len(batch))[part], None) for part in chunks(len(batch), NODES_AT_ONCE)]
            done: list[Nodes] = []
            while pending:
                nodes, part, alive = pending.pop()
                nodes = nodes[part]
                alive = self._alive(nodes) if alive is None else alive.take(part, 0)
                while 0 < len(nodes) <= 2 * NODES_AT_ONCE:
                    nodes, alive = self._split(nodes, alive, done)
                pending += [(nodes, np.arange(len(nodes))[part], alive) for part in chunks(len(nodes), NODES_AT_ONCE)]
                if done and (not pending or sum(map(len, done)) >= 8 * NODES_AT_ONCE):
                    yield Nodes.joined(done)
                    done = []

    def _meeting(self, askers: Array, places: Array, masks: Array) -> Array:
        """The candidates that allow one of these letters at this place."""
        index, stride = askers * self.states.space.length + places, self._columns[..., 0].size
        sets = ((masks >> _GROUP * k & (1 << _GROUP) - 1).astype(np.intp) for k in range(len(self._allowing)))
        return reduce(ior, (table.take(s * stride + index, 0) for s, table in zip(sets, self._allowing, strict=True)))

    def _alive(self, nodes: Nodes) -> Array:
        return reduce(iand, (self._meeting(nodes.askers, place, masks) for place, masks in enumerate(nodes.cubes.T)))

    def _split(self, nodes: Nodes, alive: Array, done: list[Nodes]) -> tuple[Nodes, Array]:
        picks, places, against = self._examine(nodes, alive)
        if len(leaves := nodes[rows := (against == 0).nonzero()[0]]):
            done.append(leaves.picking(picks[rows], leaves.cubes))
        rows = against.nonzero()[0]
        masks = np.concatenate([against[rows], nodes.cubes[rows, places[rows]] ^ against[rows]])
        rows = np.concatenate([rows, rows])
        nodes, places = nodes[rows], places[rows]
        nodes.cubes[np.arange(len(rows)), places] = masks
        alive = alive.take(rows, 0) & self._meeting(nodes.askers, places, masks)
        if self.keep is None:
            return nodes, alive
        rows = self.keep(nodes.cubes).nonzero()[0]
        return nodes[rows], alive[rows]


def _first_bit(rows: Array) -> Array:
    word = (rows != 0).argmax(1)
    bits = rows[np.arange(len(rows)), word]
    return 64 * word + np.frexp((bits & (~bits + np.uint64(1))).astype(float))[1] - 1


def _last_bit(rows: Array) -> Array:
    word = rows.shape[1] - 1 - (rows[:, ::-1] != 0).argmax(1)
    bits = rows[np.arange(len(rows)), word]
    # With the bit below the highest cleared, the conversion to a double cannot round up to the next power of two.
    return 64 * word + np.frexp((bits & ~(bits >> np.uint64(1))).astype(float))[1] - 1


class _SlotTree(_Tree):
    """Splits until the best candidate that is left is certain."""

    def __init__(self, states: States, lists: Sequence[Array], keep: Keep) -> None:
        super().__init__(states, _padded(lists, 64 * _blocks(lists)), keep)
        self.urgency = self._urgency(slice(_LEADERS))

    def _examine(self, nodes: Nodes, alive: Array) -> tuple[Array, Array, Array]:
        best = self.ranked[nodes.askers, _first_bit(alive)]
        return best, *self._against(nodes, best, self.urgency)


class HeadTree:
    """Settles one slot after another."""

    def __init__(self, states: States, candidates: Sequence[Sequence[Array]], keep: Keep) -> None:
        self.trees = [_SlotTree(states, lists, keep) for lists in zip(*candidates, strict=True)]

    def leaves(self, nodes: Nodes) -> Iterator[Nodes]:
        found = iter([nodes])
        for tree in self.trees:
            found = tree.grown(found)
        return found


class Margins(NamedTuple):
    """The lead of the later class over the earlier, for each pair of classes, as a sum. The last axis has the pairs."""

    classes: int
    own: Balls  # what each vector adds where it is read
    terms: Balls  # and what it adds to the mean


class MeanTree(_Tree):
    """For outputs that are sums of one term for each position. Splits until bounds show that one class beats the rest.

    Each pair of classes has its own order of the candidates. The picks of a leaf are any that can occur: all of them
    give the same answer.
    """

    def __init__(self, states: States, candidates: Sequence[Sequence[Array]], keep: Keep, margins: Margins) -> None:
        """`margins` has a row of `own` for each asker, and one of `terms` for each state."""
        self.own, self.terms = margins.own.middle, np.ascontiguousarray(margins.terms.middle.T)
        lists = [items[np.argsort(-terms[items])] for slots in candidates for terms in self.terms for items in slots]
        self.blocks, self.slots = _blocks(lists), len(candidates[0])
        # The largest error of a term counts twice for each slot: once for the term, and once for the bound on it.
        self.doubt = margins.own.radius + 2 * self.slots * margins.terms.radius.max(0)
        # `_examine` lists each pair's least lead for its later class, then for its earlier. A row finds one class's.
        earlier, later = np.array(list(combinations(range(margins.classes), 2))).T
        self.leads = np.argsort(np.concatenate([later, earlier]), kind="stable").reshape(margins.classes, -1)
        super().__init__(states, _padded(lists, 64 * self.blocks).reshape(len(candidates), -1), keep)
        self.urgency = self._urgency(slice(64 * self.blocks * self.slots))

    def leaves(self, nodes: Nodes) -> Iterator[Nodes]:
        return self.grown(iter([nodes]))

    def _examine(self, nodes: Nodes, alive: Array) -> tuple[Array, Array, Array]:
        lists, rows, pairs = alive.reshape(-1, self.blocks), np.arange(len(nodes)), len(self.terms)
        starts = nodes.askers[:, None] * self.ranked.shape[1] + np.arange(0, self.ranked.shape[1], 64 * self.blocks)
        starts = starts.reshape(len(nodes), pairs, self.slots)
        best, worst = (self.ranked.take(starts + end(lists).reshape(starts.shape)) for end in (_first_bit, _last_bit))
        high, low = (self.terms.take(ends + self.terms.shape[1] * np.arange(pairs)[:, None]) for ends in (best, worst))
        upper, lower = (self.own[nodes.askers] + terms.sum(-1) for terms in (high, low))
        least = np.hstack([lower - self.doubt[nodes.askers], -upper - self.doubt[nodes.askers]])
        leader = least[:, self.leads].min(-1).argmax(1)
        leads = self.leads[leader]
        weakest = leads[rows, np.take_along_axis(least, leads, 1).argmin(1)]  # or one that is NaN
        pair, is_open = weakest % pairs, ~(least[rows, weakest] > 0)
        differ = best[rows, pair] != worst[rows, pair]
        widest = np.where(differ, high[rows, pair] - low[rows, pair], -1).argmax(1)
        in_the_way = np.where(weakest < pairs, worst[rows, pair, widest], best[rows, pair, widest])
        places, against = self._against(nodes, in_the_way, self.urgency)
        return best[:, 0], places, np.where(is_open & differ.any(1), against, 0)


def pooled_margins(model: TokenModel, last: Ranking) -> Margins | None:
    """None unless the answer depends only on the signs of some linear functions of a mean.

    They have a row for each vector that comes into the last round.
    """
    application, slots = last.application, len(last.slots(model.read))
    if slots < 2 or len(application.heads) > 1 or model.asked.kind is Kind.OUTPUT or not (found := _leads(model)):
        return None
    (classes, leads), rows = found, np.arange(len(last.states.vectors))
    terms = leads.linear(application.term(0, rows)).summable(slots + 2)
    own = leads(application.term(None, rows)).summable(slots + 2)
    return Margins(classes, own, terms.divided(slots))


def _leads(model: TokenModel) -> tuple[int, LinearMap] | None:
    """The number of classes, and the map from the last round's sum to their leads."""
    match model.rounds[-1].rest.layers:
        case [] if model.reader.accepts:
            return 2, model.reader.map
        case [Nonlinearity(Function.ARGMAX, classes), Affine(rows)] if 2 <= len(classes) <= _MOST_CLASSES:
            if all(k == classes[0] for row in rows for k, _ in row):
                leads = tuple(((earlier, -ONE), (later, ONE)) for earlier, later in combinations(classes, 2))
                return len(classes), LinearMap.of(Affine(leads, (ZERO,) * len(leads)), model.model.widths[-2])
    return None
