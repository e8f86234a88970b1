"""A model's answers, from tables of states. Every round but the last is tabulated at every position.

The last is followed only at the position that is read.
"""

import math
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from typing import TypeAlias

import numpy as np

from uhatsmt.decide.tokens.balls import Array
from uhatsmt.decide.tokens.batches import Test
from uhatsmt.decide.tokens.bounding import Bounding
from uhatsmt.decide.tokens.cubes import Keep, Space, chunks, is_inhabited
from uhatsmt.decide.tokens.linearising import can_linearise
from uhatsmt.decide.tokens.model import TokenModel
from uhatsmt.decide.tokens.one_round import OneRound
from uhatsmt.decide.tokens.rounds import Application, Round
from uhatsmt.decide.tokens.running import run
from uhatsmt.decide.tokens.states import Ranking, States, UnrankedError
from uhatsmt.decide.tokens.trees import HeadTree, LetterSplitter, Margins, MeanTree, Nodes, pooled_margins

Answers: TypeAlias = Iterator[tuple[Array, Array, Array]]  # parts of cubes, the cube of each, and the answer on each

MOST_STATES = 1 << 19  # of one round
_CELLS_AT_ONCE = 1 << 23  # of the candidates' cubes, and of the pairs of cubes that are compared
_FEW_STATES = 1 << 11  # tables of this size are quick, whatever listing would cost
_FEW_WORDS = 1 << 12  # these are quicker to list than to bound
_MOST_LISTED_FOR_TIES = 1 << 26  # words; with more, every head is taken to tie
# Work, in units of running one letter through one round.
_ASKING, _CONSIDERING = 30, 1 / 100  # to rank the candidates of one state, and for each other state
_SHARED = 16  # listing shares vectors between words, whereas deep tables have one vector in many cubes


class Listing:
    """The last resort for a cube: it runs all its words, a batch at a time. It serves any language."""

    values = (False, True)

    def __init__(self, answer: Test, space: Space, keep: Keep) -> None:
        self.answer, self.space, self.keep = answer, space, keep

    def answers(self, cubes: Array, position: int | None = None) -> Answers:
        for words, origins in self.space.words(cubes, self.keep):
            yield self.space.bits[words], origins, self.answer(words).astype(int)


class _TooManyStatesError(Exception):
    pass


class _ListingIsQuickerError(Exception):
    pass


def _listed(model: TokenModel, keep: Keep, cubes: Array, position: int | None) -> Answers:
    positions = None if position is None else [position]
    return Listing(lambda words: run(model, words, positions).answers[:, 0], model.space, keep).answers(cubes)


class Partition:
    """Where the tables for all words would be too large, there are tables for each way to begin a word."""

    def __init__(self, model: TokenModel, keep: Keep, prefix: Sequence[int] = ()) -> None:
        """It will be asked only about words that begin with `prefix`."""
        self.model, self.keep, self.values = model, keep, model.reader.values
        self._root = tuple(model.space.beginning(prefix)[0].tolist())
        self._tables = lru_cache(1)(lambda root: _Tables(model, keep, np.array([root], model.space.bits.dtype)))
        self._too_large: set[tuple[int, ...]] = set()
        self.one_round = OneRound.of(model)

    def answers(self, cubes: Array, position: int | None = None) -> Answers:
        """Splits the cubes by the answer, or by the outputs at a position.

        Parts that `keep` does not want may be missing, and the answer may be wrong on unwanted words.
        """
        if self._bounding is not None:
            yield from self._bounded(self._bounding, cubes)
            return
        for root, tables in self._pieces(cubes):
            if tables is None:
                yield from _listed(self.model, self.keep, cubes & root, position)
            else:
                yield from tables.answers(cubes & root, position)

    @cached_property
    def _bounding(self) -> Bounding | None:
        round, space = self.one_round, self.model.space
        is_worth_it = space.symbols**space.length > _FEW_WORDS
        return Bounding(round, self.keep) if round and is_worth_it and can_linearise(round) else None

    def _bounded(self, bounding: Bounding, cubes: Array) -> Answers:
        for parts, origins, answers in bounding.parts(cubes):
            if answers is not None:
                yield parts, origins, answers
                continue
            for words, within, found in _listed(self.model, self.keep, parts, None):
                yield words, origins[within], found

    def tied_layers(self) -> set[int]:
        """Those whose tie rule may change a pick, on some word."""
        model, tied = self.model, set(self.model.moving_layers)
        for root, tables in self._pieces(model.space.everything()):
            if tables is not None and (found := tables.tied_layers()) is not None:
                tied |= found
            elif model.space.size(root) > _MOST_LISTED_FOR_TIES:
                return set(range(1, len(model.model.layers) + 1))
            else:
                for words, _ in model.space.words(root, None):
                    tied.update(run(model, words).tied.any(0).nonzero()[0].tolist())
        return tied

    def _pieces(self, cubes: Array) -> Iterator[tuple[Array, "_Tables | None"]]:
        """Ways to begin a word of these cubes, each with its tables, or None if its words must be listed."""
        space, pending = self.model.space, [self._root]
        while pending:
            key = pending.pop()
            root = np.array([key], space.bits.dtype)
            if not is_inhabited(cubes & root).any() or not (self.keep is None or self.keep(root)[0]):
                continue
            if not self.model.model.has_plain_heads:
                tables = None
            elif key not in self._too_large:
                try:
                    tables = self._tables(key)
                except _TooManyStatesError:
                    self._too_large.add(key)
                except (UnrankedError, _ListingIsQuickerError):
                    tables = None
            if key in self._too_large:
                place = key.index(space.any_letter)
                pending += [(*key[:place], bit, *key[place + 1 :]) for bit in space.bits.tolist()[::-1]]
            else:
                yield root, tables


class _Tables:
    def __init__(self, model: TokenModel, keep: Keep, root: Array) -> None:
        self.model, self.keep, self.states = model, keep, model.letters
        self._margins: Margins | None = None
        self._letters = model.space.size(root) * model.count
        self._tied: list[set[int]] = []  # for each round
        for round in model.rounds[:-1]:
            self.states = self._next_states(round, root)
        self._last = self._ranking(model.rounds[-1]) if model.rounds else None
        self._margins = pooled_margins(model, self._last) if self._last else None

    def _give_way_to_listing(self, round: Round, states: int) -> None:
        """In a deep model, states are as many as words, and ranking them for the next round costs their square."""
        model = self.model
        askers = states * len(model.positions_read) / model.count if round is model.rounds[-1] else states
        listing = self._letters * len(model.rounds) / (_SHARED if len(model.rounds) > 2 else 1)
        if states > _FEW_STATES and askers * (_ASKING + states * _CONSIDERING) > listing:
            raise _ListingIsQuickerError

    def _ranking(self, round: Round) -> Ranking:
        self._give_way_to_listing(round, len(self.states.rows))
        ranking = Ranking(self.states, Application(round, self.states.vectors))
        self._tied.append(ranking.tied)
        return ranking

    def tied_layers(self) -> set[int] | None:
        """None if it cannot be told. Ranking the candidates shows the ties, so the last round splits no cube."""
        try:
            if self._last is not None:
                for asker in np.concatenate(list(map(self.states.at, self.model.positions_read))).tolist():
                    self._last.candidates(asker)
        except UnrankedError:
            return None
        return {layers[head] for layers, tied in zip(self.model.head_layers, self._tied, strict=True) for head in tied}

    def _next_states(self, round: Round, root: Array) -> States:
        space, ranking, cubes, tables = self.states.space, self._ranking(round), [], []
        room = MOST_STATES if space.symbols > 1 and space.any_letter in root else math.inf
        states = 0
        for position in range(self.states.count):
            found = []
            for leaves in self._leaves(ranking, position, root, None):
                found.append(leaves)
                if (states := states + len(leaves)) > room:
                    raise _TooManyStatesError
                if number := self.model.rounds.index(round):
                    self._give_way_to_listing(self.model.rounds[number + 1], states)
            leaves = Nodes.joined(found)
            cubes.append(leaves.cubes)
            tables.append((self._rows(leaves), ranking.slots(position)))
        vectors, rows = ranking.application.results(tables)
        positions = np.repeat(np.arange(len(cubes)), list(map(len, cubes)))
        return States(space, positions, np.concatenate(cubes), np.concatenate(rows), vectors)

    def _rows(self, leaves: Nodes) -> Array:
        return self.states.rows[np.column_stack([leaves.askers, leaves.picks])]

    def _leaves(
        self, ranking: Ranking | None, position: int, cubes: Array, unranked: list[int] | None
    ) -> Iterator[Nodes]:
        """The parts of the cubes on which this position's own state, the asker, and all its picks are known.

        Askers whose candidates cannot be ranked are added to `unranked`, if it is given.
        """
        states = self.states
        for askers, candidates in self._groups(ranking, position, unranked):
            splitting = self._splitter(askers, candidates)
            for part in chunks(len(cubes), _CELLS_AT_ONCE // (len(askers) * cubes.shape[1])):
                both = cubes[part, None] & states.cubes[askers]
                origins, chosen = is_inhabited(both).nonzero()
                nodes = Nodes(both[origins, chosen], chosen, origins + part.start, np.zeros((len(chosen), 0), np.int32))
                if len(nodes := nodes.wanted(self.keep)):
                    for leaves in splitting.leaves(nodes):
                        yield Nodes(leaves.cubes, askers[leaves.askers], leaves.origins, leaves.picks)

    def _splitter(self, askers: Array, candidates: list[list[Array]]) -> LetterSplitter | HeadTree | MeanTree:
        states = self.states
        if self._margins is not None:
            classes, own, terms = self._margins
            margins = Margins(classes, own[states.rows[askers]], terms[states.rows])
            return MeanTree(states, candidates, self.keep, margins)
        return (LetterSplitter if states is self.model.letters else HeadTree)(states, candidates, self.keep)

    def _groups(
        self, ranking: Ranking | None, position: int, unranked: list[int] | None
    ) -> Iterator[tuple[Array, list[list[Array]]]]:
        """Askers whose lists of candidates are about equally long, since the lists of a group are padded."""
        groups: dict[int, dict[int, list[Array]]] = {}
        for asker in self.states.at(position).tolist():
            try:
                lists = ranking.candidates(asker) if ranking else []
            except UnrankedError:
                if unranked is None:
                    raise
                unranked.append(asker)
                continue
            size = max(64, sum(map(len, lists))).bit_length()
            groups.setdefault(size, {})[asker] = lists
            if len(groups[size]) * self.states.space.length << size >= _CELLS_AT_ONCE:
                group = groups.pop(size)
                yield np.array(list(group)), list(group.values())
        yield from ((np.array(list(group)), list(group.values())) for group in groups.values())

    def answers(self, cubes: Array, position: int | None) -> Answers:
        model, last, unranked = self.model, self._last, list[int]()
        read = model.read if position is None else position
        for leaves in self._leaves(last, read, cubes, unranked):
            vectors, rows = self.states.vectors, [self.states.rows[leaves.askers]]
            if last is not None:
                vectors, rows = last.application.results([(self._rows(leaves), last.slots(read))])
            yield leaves.cubes, leaves.origins, model.reader.answers(vectors, rows[0])
        for part in chunks(len(unranked), _CELLS_AT_ONCE // cubes.size):
            both = self.states.cubes[unranked[part], None] & cubes
            for words, origins, answers in _listed(model, self.keep, np.concatenate(both), position):
                yield words, origins % len(cubes), answers
