"""Runs a token model on many words at once, in balls. Positions that hold the same vector share the work.

A head's winners are the positions whose scores in doubles are too near the best to be told from it. Mostly these all
hold one vector, and then neither their exact scores nor the tie rule matter. Only the other cases are scored exactly.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from uhatsmt.decide.rows import distinct_rows, renumbered
from uhatsmt.decide.tokens.balls import Array, Keys
from uhatsmt.decide.tokens.cubes import chunks
from uhatsmt.decide.tokens.model import TokenModel
from uhatsmt.decide.tokens.rounds import Application, candidates_of, has_score
from uhatsmt.decide.tokens.vectors import Vectors
from uhatsmt.languages.transformer import Attention

_NUMBERS_AT_ONCE = 1 << 22  # in the vectors of one round
_WORTH_SINGLES = 1 << 12  # words
_LEAST_WIDTH = 4  # what a letter takes even if its vector is shared
_TABLE_COST = 1  # of a pair of vectors, in scores
_SCORES_AT_ONCE = 1 << 17  # so that they stay in the cache


class Run(NamedTuple):
    """Each has a row for each word."""

    answers: Array  # indices into the reader's values, with a column for each position that was read
    tied: Array  # with a column for each layer, from 1: whether another tie rule there might change a pick


class _Picks(NamedTuple):
    """What one head picks, with an entry for each word and asking position."""

    rows: Array  # of the vectors. The last axis lists those whose mean is taken, and then is padded
    counts: Array  # of those listed
    is_tied: Array  # whether different vectors have the best score


def run(model: TokenModel, words: Array, positions: Sequence[int] | None = None) -> Run:
    """`words` has a row of letters for each. Without `positions`, the model is read wherever its answer is."""
    if not model.model.has_plain_heads:
        return _run_forward(model, words, positions or model.positions_read)
    width, parts, start = max(*model.model.widths, model.count), [], 0
    while start < len(words):
        # The more vectors the last batch shared, the larger this one can be, and the more it shares in turn.
        size = max(1, int(_NUMBERS_AT_ONCE / (model.count * max(width * model.unshared, _LEAST_WIDTH))))
        parts.append(_run(model, words[start : (start := start + size)], positions or model.positions_read))
    return Run(*map(np.concatenate, zip(*parts, strict=True)))


def _run_forward(model: TokenModel, words: Array, read: Sequence[int]) -> Run:
    """First in single precision, while that pays; then in doubles; then exactly.

    Where the floats are sure of every pick, only a head without a score can have tied.
    """
    answers, left = np.zeros((len(words), len(read)), np.intp), np.arange(len(words))
    is_blind = [isinstance(layer, Attention) and not has_score(layer) for layer in (None, *model.model.layers)]
    tied = np.tile(is_blind, (len(words), 1))
    if model.tries_singles and len(words) >= _WORTH_SINGLES:
        found, certain = model.reader.estimates(model.forward.vectors(words, read, in_singles=True))
        answers, (left,) = found.reshape(answers.shape), (~certain.reshape(answers.shape).all(1)).nonzero()
        model.tries_singles = 2 * len(left) * model.count < len(words)  # the words that are left share no prefixes
        left = left if model.tries_singles else np.arange(len(words))
    if len(rest := words[left]):
        enclosed = model.forward.vectors(rest, read)
        exactly = lru_cache(1)(lambda number: model.exactly(rest[number].tolist(), read))
        vectors = Vectors(enclosed, lambda row: exactly(row // len(read))[row % len(read)])
        answers[left] = model.reader.answers(vectors, np.arange(len(vectors))).reshape(len(rest), -1)
        tied[left[~np.isfinite(enclosed.distance).reshape(len(rest), -1).all(1)]] = True
    return Run(answers, tied)


def _run(model: TokenModel, words: Array, read: Sequence[int]) -> Run:
    states, tied = model.letters, np.zeros((len(words), len(model.model.layers) + 1), bool)
    tied[:, model.moving_layers] = True
    vectors, rows = states.vectors, np.empty((len(words), model.count), dtype=np.intp)
    for position, start in enumerate(states.starts[:-1]):
        (source,) = np.nonzero(states.cubes[start] != model.space.any_letter)
        rows[:, position] = states.rows[start + words[:, source].sum(axis=1, dtype=np.intp)]
    most = 0
    if not model.rounds:
        rows = rows[:, read]
    for round, layers in zip(model.rounds, model.head_layers, strict=True):
        application = Application(round, vectors)
        asking = read if round is model.rounds[-1] else range(model.count)
        askers, _ = renumbered(rows[:, asking])
        picks = [_Head(application, number, len(vectors), askers).picks(rows, asking) for number in range(len(layers))]
        tied[:, layers] = np.column_stack([head.is_tied.any(1) for head in picks])
        vectors, rows = _results(application, rows[:, asking], picks)
        most = max(most, len(vectors))
    averages = any(head.tie.averages for round in model.rounds for head in round.heads)  # it lists all its picks
    model.unshared = 1.0 if averages else max(most / (len(words) * model.count), model.unshared / 4)
    return Run(model.reader.answers(vectors, rows.ravel()).reshape(rows.shape), tied)


def _results(application: Application, own: Array, picks: Sequence[_Picks]) -> tuple[Vectors, Array]:
    """Askers are grouped by how many vectors each head takes the mean of."""
    counts = np.column_stack([head.counts.ravel() for head in picks])
    examples, kinds = distinct_rows(counts)
    groups, tables = [(kinds == kind).nonzero()[0] for kind in range(len(examples))], []
    for members, sizes in zip(groups, counts[examples].tolist(), strict=True):
        picked = (head.rows.reshape(own.size, -1)[members, :size] for head, size in zip(picks, sizes, strict=True))
        slots = [head for head, size in enumerate(sizes) for _ in range(size)]
        tables.append((np.column_stack([own.ravel()[members], *picked]), slots))
    vectors, found = application.results(tables)
    rows = np.empty(own.size, np.intp)
    rows[np.concatenate(groups)] = np.concatenate(found)
    return vectors, rows.reshape(own.shape)


class _Head:
    def __init__(self, application: Application, number: int, vectors: int, askers: Array) -> None:
        """`askers` are the vectors whose queries are needed."""
        self.application, self.number, self.head = application, number, application.heads[number]
        self.scores, self.padding = has_score(self.head), vectors
        if self.scores:
            queries = application.scoring(number, askers, keys=False)
            keys = application.all_keys[number]
            self.keys, self.queries, self.close = keys.middle.copy(), np.zeros(keys.middle.shape), np.zeros(vectors)
            self.queries[askers], self.close[askers] = queries.middle, Keys(keys).close(queries)

    def picks(self, rows: Array, asking: Sequence[int]) -> _Picks:
        if not self.scores or self.head.tie.averages or _TABLE_COST * self.padding**2 > rows.size * len(asking):
            return self._by_scores(rows, asking)
        found, is_close = self._by_table(rows, asking)
        if is_close.any():
            for whole, part in zip(found, self._by_scores(rows[is_close], asking), strict=True):
                whole[is_close] = part
        return found

    def _by_table(self, rows: Array, asking: Sequence[int]) -> tuple[_Picks, Array]:
        """For few vectors, so that each pair is scored once. Also gives the words on which a pick is in doubt."""
        columns, shape, end = np.ascontiguousarray(rows.T), (len(asking), len(rows)), self.padding
        rising = (columns + 1).astype(np.min_scalar_type(end + 1))
        falling = end + 1 - rising
        best, counts, doubts = np.zeros(shape, np.intp), np.zeros(shape, np.intp), np.zeros(len(rows), bool)
        for asker, position in enumerate(asking):
            if not (allowed := candidates_of(self.head, position, len(columns))):
                continue
            seen, (own, index) = slice(allowed.start, allowed.stop), renumbered(columns[position])
            table = self.queries[own] @ self.keys.T
            scores = table.take(columns[seen] + index * end)
            near = scores >= scores.max(0) - self.close.take(columns[position])
            # The first and the last vector among those near the best are mostly the same.
            first, last = end - (near * falling[seen]).max(0).astype(int), (near * rising[seen]).max(0).astype(int) - 1
            best[asker], counts[asker] = last, 1
            doubts |= (first != last) | ~np.isfinite(table.sum())
        return _Picks(best.T[..., None], counts.T, np.zeros(shape[::-1], bool)), doubts

    def _by_scores(self, rows: Array, asking: Sequence[int]) -> _Picks:
        (words, count), shape = rows.shape, (len(rows), len(asking))
        listed = np.empty((*shape, count if self.head.tie.averages else 1), np.intp)
        found = _Picks(listed, np.empty(shape, np.intp), np.empty(shape, bool))
        for askers in chunks(len(asking), _SCORES_AT_ONCE // count):
            allowed = np.zeros((len(asking[askers]), count), bool)
            for flags, position in zip(allowed, asking[askers], strict=True):
                seen = candidates_of(self.head, position, count)
                flags[seen.start : seen.stop] = True
            for part in chunks(words, _SCORES_AT_ONCE // allowed.size):
                picked = self._picks(rows[part][:, asking[askers]], rows[part], allowed)
                for whole, piece in zip(found, picked, strict=True):
                    whole[part, askers] = piece
        return found

    def _picks(self, own: Array, rows: Array, allowed: Array) -> _Picks:
        """The axes are the word, the asking position, and the position that it may pick."""
        winners = self._near_the_best(own, rows, allowed)
        best, is_tied = self._first(winners, rows)
        if self.scores and is_tied.any():
            words, askers = is_tied.nonzero()
            winners[words, askers] = self._exactly_best(own[words, askers], rows[words], winners[words, askers])
            best, is_tied = self._first(winners, rows)
        listed, counts = best[..., None], np.broadcast_to(allowed.any(1), best.shape)
        if self.head.tie.averages and is_tied.any():
            listed = np.sort(np.where(winners, rows[:, None], self.padding))
            counts = np.where(is_tied, winners.sum(2), counts)
        return _Picks(listed, counts, is_tied)

    def _near_the_best(self, own: Array, rows: Array, allowed: Array) -> Array:
        if not self.scores:
            return np.broadcast_to(allowed, (len(rows), *allowed.shape))
        scores = self.queries.take(own, 0) @ self.keys.take(rows, 0).swapaxes(1, 2)
        close = self.close[own][..., None]
        if not np.isfinite(scores.sum()):  # after an overflow, doubles rule nothing out
            close = np.where(np.isfinite(scores).all(2, keepdims=True), close, np.nan)
        if not allowed.all():
            scores += np.where(allowed, 0, -np.inf)
        floor = np.take_along_axis(scores, scores.argmax(2)[..., None], 2) - close
        return ~(scores < floor) & allowed

    def _first(self, winners: Array, rows: Array) -> tuple[Array, Array]:
        """The vector of the winner that the tie rule meets first, and whether some winner has another."""
        step = self.head.tie.step
        best = np.take_along_axis(rows[:, ::step], winners[..., ::step].argmax(2), 1)
        if np.count_nonzero(winners) == np.count_nonzero(winners[0].any(1)) * len(rows):
            return best, np.zeros(best.shape, bool)  # each asker that has a candidate has one winner
        return best, (winners & (rows[:, None] != best[..., None])).any(2)

    def _exactly_best(self, own: Array, rows: Array, near: Array) -> Array:
        """Those of the `near` positions that have the best exact score. Each asker has a row."""
        askers, positions = near.nonzero()
        pairs = np.column_stack([own[askers], rows[askers, positions]])
        examples, index = distinct_rows(pairs)
        distinct, places = pairs[examples], np.empty(len(examples), np.intp)
        # The distinct pairs come in order, so those of one asking vector are neighbours.
        for members in np.split(np.arange(len(distinct)), np.diff(distinct[:, 0]).nonzero()[0] + 1):
            others = distinct[members, 1].tolist()
            ranks = self.application.exact_ranks(self.number, int(distinct[members[0], 0]), others)
            places[members] = [ranks[other] for other in others]
        table = np.full(near.shape, len(distinct))
        table[askers, positions] = places[index]
        return table == table.min(1, keepdims=True)
