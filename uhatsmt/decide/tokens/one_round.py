"""A model whose answer comes from one round of softmax heads, at one length.

Once the asking letter is fixed, each position gives each head a weight and a value that depend on its own letter
alone. The rest of the model, its tail, is a function of the heads' means.
"""

from collections.abc import Mapping
from functools import cached_property
from typing import NamedTuple, TypeAlias

import numpy as np
from gmpy2 import mpq

from uhatsmt.decide.rounding import RAISED, ROUNDING
from uhatsmt.decide.tokens import curves
from uhatsmt.decide.tokens.balls import Array, nearest
from uhatsmt.decide.tokens.columns import Columns, Seen
from uhatsmt.decide.tokens.forward import pointwise, positions_seen
from uhatsmt.decide.tokens.model import TokenModel
from uhatsmt.decide.tokens.steps import Apply, Attend, Step, Sum, Weights
from uhatsmt.languages.answers import Kind
from uhatsmt.programs.nodes import Function

Place: TypeAlias = tuple[Step, int]  # a step, at a position

_SQUARINGS = 4  # a weight is a power of a smaller exponential, so that it may be as small as exp(-640)
_LEAST_WEIGHT = 2.0**-900  # above that
_MOST_WEIGHTS = 1 << 22  # of a head: one for each asking symbol, position and symbol


class Items(NamedTuple):
    """What a head gets from each symbol at each position that it sees. The arrays have these two axes."""

    letters: list[int | None]  # the one that each position holds, if any
    weights: Array
    slack: Array  # how far a weight may be from the exact one
    values: Columns  # a column for each entry of `weights`


class OneRound:
    def __init__(self, model: TokenModel) -> None:
        self.model, self.forward = model, model.forward
        self.heads: list[Place] = []
        self.tables: list[Place] = []  # those that the tail reads
        self.tail: list[Place] = []  # each after those that it needs
        last = self.forward.last
        self.has_classes = isinstance(last, Apply) and last.function is Function.ARGMAX and not model.reader.accepts
        # The scores of the classes; or else the last vector, from which the margin of acceptance is read.
        self.result: Place = self.forward.needs(last, model.read)[0] if self.has_classes else (last, model.read)
        is_one_round = self._sort(self.result) and bool(self.heads)
        queries = [self.forward.needs(*head)[-1] for head in self.heads if head[0].scoring]  # type: ignore[union-attr]
        asking = {letter for place in (*self.tables, *queries) for letter in self.forward.reads(*place)}
        self.asking = min(asking, default=0)
        self.applies = is_one_round and len(asking) <= 1 and (self.has_classes or model.reader.accepts)

    @classmethod
    def of(cls, model: TokenModel) -> "OneRound | None":
        if model.asked.kind is Kind.OUTPUT or not model.model.has_softmax:
            return None
        return (
            found if model.count * model.space.symbols**2 <= _MOST_WEIGHTS and (found := cls(model)).applies else None
        )

    def _sort(self, place: Place) -> bool:
        """Whether it is made of tables, heads that read only tables, and pointwise steps."""
        if place in (*self.heads, *self.tables, *self.tail):
            return True
        (step, position), needs, reads = place, self.forward.needs(*place), self.forward.reads
        if len(reads(*place)) < 2:
            self.tables.append(place)
            return True
        if isinstance(step, Attend) and len(needs) > 1:
            self.heads.append(place)
            letters = [self._letters(step, j) for j in positions_seen(step, position, self.model.count)]
            is_mean = step.head.softmax is not None or not step.scoring
            return is_mean and all(len(found) < 2 for found in (*letters, reads(*needs[-1])))
        is_sorted = all(map(self._sort, needs))
        self.tail.append(place)
        return is_sorted

    def _letters(self, head: Attend, position: int) -> set[int]:
        return {letter for step in (head.value, *head.scoring[1:]) for letter in self.forward.reads(step, position)}

    @property
    def is_linear(self) -> bool:
        return all(isinstance(step, Sum | Attend) for step, _ in self.tail)

    @property
    def classes(self) -> int:
        return self.result[0].width if self.has_classes else 2

    @cached_property
    def reading(self) -> Sum:
        """For a model that accepts: from its last vector to two scores, which are 0 and the margin."""
        weights = nearest(self.model.model.accept)
        matrix = Weights(np.vstack([np.zeros_like(weights), weights]), slice(0, len(weights)), len(weights))
        return Sum(2, ((self.result[0], matrix),), np.zeros((2, 1)))

    def answer_number(self, winner: int) -> int:
        """Among the reader's values. Without classes, 0 rejects and 1 accepts."""
        return self.model.reader.number([self.model.model.accept[0] * mpq(winner)]) if self.has_classes else winner

    def column(self, place: Place, symbols: Array) -> Columns:
        """Those of a table."""
        table = self.forward.table(*place)
        return table[symbols % len(table.distance)]

    def items(self, head: Place, symbol: int) -> Items:
        """Where the asking letter is this symbol."""
        (step, position), symbols = head, np.arange(self.model.space.symbols)
        assert isinstance(step, Attend)
        seen = positions_seen(step, position, self.model.count)

        def everywhere(source: Step) -> Columns:
            parts = [self.column((source, j), symbols) for j in seen]
            return Columns(np.hstack([x.middle for x in parts]), np.concatenate([x.distance for x in parts]))

        count = len(seen) * len(symbols)
        scores, doubt = np.zeros(count), np.zeros(count)
        if step.scoring:
            query = self.column((step.scoring[0], position), np.full(count, symbol))
            (scores,), doubt = Seen([], [everywhere(step.scoring[1])], count).scores(query)
        weights = curves.exp((scores - scores.max()) / 2**_SQUARINGS)
        for _ in range(_SQUARINGS):
            weights *= weights
        # The shift need not be exact, as it is common to all. Subtracting it adds one rounding.
        error = (doubt + np.abs(scores).max() * 2 * ROUNDING + 2 ** (_SQUARINGS + 1) * curves.EXP_ERROR) * RAISED
        slack = weights * (error / np.maximum(1 - error, 0)) * RAISED + _LEAST_WEIGHT
        letters = [min(self._letters(step, j), default=None) for j in seen]
        return Items(letters, weights.reshape(len(seen), -1), slack.reshape(len(seen), -1), everywhere(step.value))

    def scores(self, symbol: int, means: Mapping[Place, Columns]) -> Columns:
        """Those of the classes, where the heads give these."""
        count = len(means[self.heads[0]].distance)
        known = {place: self.column(place, np.full(count, symbol)) for place in self.tables} | dict(means)
        for place in self.tail:
            known[place] = pointwise(*place, [known[need] for need in self.forward.needs(*place)])
        return known[self.result] if self.has_classes else pointwise(self.reading, 0, [known[self.result]])
