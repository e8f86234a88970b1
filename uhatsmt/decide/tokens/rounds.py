"""A model as rounds: heads that all read the same vectors, and then the pointwise layers up to the next head.

A layer of a PyTorch encoder is one round. Its heads are separate layers of the model, which pass the input along.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache, cached_property
from itertools import accumulate, pairwise
from operator import mul

import numpy as np
from gmpy2 import mpq

from uhatsmt.decide.rows import distinct_rows, renumbered
from uhatsmt.decide.tokens.balls import Array, Balls, LinearMap
from uhatsmt.decide.tokens.cubes import chunks
from uhatsmt.decide.tokens.vectors import ExactMap, Pointwise, PointwiseLayer, Vector, Vectors
from uhatsmt.exact.enclosed import Value
from uhatsmt.exact.numbers import ZERO, ranks
from uhatsmt.languages.transformer import Affine, Attention, Empty, Layer, width_after

_ROWS_AT_ONCE = 1024  # so that they stay in the cache


def has_score(head: Attention) -> bool:
    """A rotation mixes the rows, and makes even a constant key differ between positions."""
    pairs = zip(head.query.rows, head.query.bias, head.key.rows, strict=True)
    return bool(head.rotary) or any((query or bias != 0) and key for query, bias, key in pairs)


def candidates_of(head: Attention, position: int, count: int) -> range:
    return head.mask.allowed(position, count) or range(position, position + (head.empty is Empty.SELF))


def views(head: Attention, position: int, count: int) -> list[range]:
    """The head picks one position from each of these, and takes the mean. Only an average of everything has several."""
    if not (allowed := candidates_of(head, position, count)):
        return []
    if has_score(head):
        return [allowed]
    return [range(j, j + 1) for j in (allowed if head.tie.averages else allowed[:: head.tie.step][:1])]


def split(layers: Sequence[Layer], width: int) -> tuple[Pointwise, list["Round"]]:
    """The layers before the first head, and the rounds."""
    groups: list[tuple[list[Attention | Affine], list[PointwiseLayer]]] = [([], [])]
    picked: set[int] = set()  # the coordinates that depend on a pick of this round
    held = width
    for layer in layers:
        linear, rest = groups[-1]
        if isinstance(layer, Attention):
            assert layer.is_plain
            read = {k for row in (*layer.query.rows, *layer.key.rows) for k, _ in row}
            read |= {k - held for row in layer.output.rows for k, _ in row}
            if rest or not linear or read & picked:
                groups.append((linear := [], []))
                picked = set()
            linear.append(layer)
            picked = {r for r, row in enumerate(layer.output.rows) if any(k >= held or k in picked for k, _ in row)}
        elif isinstance(layer, Affine) and linear and not rest:
            linear.append(layer)
            picked = {r for r, row in enumerate(layer.rows) if any(k in picked for k, _ in row)}
        else:
            rest.append(layer)
        held = width_after(held, layer)
    opening, rounds = Pointwise(groups[0][1], width), list[Round]()
    for linear, rest in groups[1:]:
        rounds.append(Round(linear, rest, (rounds[-1].rest if rounds else opening).width))
    return opening, rounds


class Round:
    def __init__(self, linear: Sequence[Attention | Affine], rest: Sequence[PointwiseLayer], width: int) -> None:
        self.linear, self.heads = linear, [layer for layer in linear if isinstance(layer, Attention)]
        # Each map reads the round's input. `own` gives the result if no head picks anything.
        self.own = LinearMap(np.eye(width), np.zeros(width))
        self.queries, self.keys, self.values = list[LinearMap](), list[LinearMap](), list[LinearMap]()
        for layer in linear:
            step = LinearMap.of(layer.output if isinstance(layer, Attention) else layer, width)
            self.values = [value.then(step, with_its_bias=False) for value in self.values]
            if isinstance(layer, Attention):
                self.queries.append(self.own.then(LinearMap.of(layer.query, width)))
                self.keys.append(self.own.then(LinearMap.of(layer.key, width)))
                self.values.append(self.own.then(LinearMap.of(layer.output, width, start=width), with_its_bias=False))
            self.own, width = self.own.then(step), width_after(width, layer)
        self.rest = Pointwise(rest, width)
        self._exact = [ExactMap(layer.output if isinstance(layer, Attention) else layer) for layer in linear]
        self.exact_queries = [ExactMap(head.query) for head in self.heads]
        self.exact_keys = [ExactMap(head.key) for head in self.heads]

    @cached_property
    def joint_keys(self) -> LinearMap:
        return LinearMap.side_by_side(self.keys)

    def slots(self, position: int, count: int) -> list[tuple[int, range]]:
        """One for each pick that a position makes: the head, and the positions to pick from."""
        return [(number, seen) for number, head in enumerate(self.heads) for seen in views(head, position, count)]

    def run_linear(self, vector: Vector, picked: Sequence[Vector | None]) -> tuple[list[Vector], Vector]:
        """What each head is given, and the result. Heads read only coordinates that no pick has changed."""
        given: list[Vector] = []
        for layer, exactly in zip(self.linear, self._exact, strict=True):
            if isinstance(layer, Attention):
                other = picked[len(given)] or (ZERO,) * len(vector)
                given.append(vector)
                vector = exactly(vector + other)
            else:
                vector = exactly(vector)
        return given, vector


class Application:
    """A round on given vectors. Up to its first nonlinear layer, its result is a sum: one term for each pick."""

    def __init__(self, round: Round, vectors: Vectors) -> None:
        self.round, self.heads, self._vectors = round, round.heads, vectors
        self._given = cache(lambda row: round.run_linear(vectors.exact(row), [None] * len(self.heads))[0])
        self._exact_query = cache(lambda head, row: round.exact_queries[head](self._given(row)[head]))
        self._exact_key = cache(lambda head, row: round.exact_keys[head](self._given(row)[head]))

    def scoring(self, head: int, rows: Array, keys: bool) -> Balls:
        """The queries or keys of these rows."""
        return self._mapped((self.round.keys if keys else self.round.queries)[head], rows)

    def _mapped(self, linear: LinearMap, rows: Array) -> Balls:
        return Balls.joined([linear(self._vectors.balls[rows[part]]) for part in chunks(len(rows), _ROWS_AT_ONCE)])

    @cached_property
    def all_keys(self) -> list[Balls]:
        """For each head, those of every vector. One map for all the heads reads the vectors only once."""
        found = self._mapped(self.round.joint_keys, np.arange(len(self._vectors)))
        ends = accumulate((len(head.key.rows) for head in self.heads), initial=0)
        return [found.coordinates(slice(*pair)) for pair in pairwise(ends)]

    def exact_ranks(self, head: int, own: int, others: Iterable[int]) -> dict[int, int]:
        """For each of the other rows, the number of distinct scores among them that beat its own."""
        query = self._exact_query(head, own)
        scores: dict[int, Value] = {row: sum(map(mul, query, self._exact_key(head, row)), ZERO) for row in others}
        rising = ranks(list(scores.values()))
        best = max(rising)
        return {row: best - rank for row, rank in zip(scores, rising, strict=True)}

    def term(self, head: int | None, rows: Array) -> Balls:
        """What each of these rows adds to the sum when the head picks it, or, for None, as the position's own."""
        return (self.round.own if head is None else self.round.values[head])(self._vectors.balls[rows])

    def _result(self, rows: Array, slots: Sequence[int]) -> Vectors:
        """Each row has the own vector, then a pick for each slot. A head with several `slots` takes their mean."""

        def enclose(batch: Array) -> Iterator[Balls]:
            summands = []
            for head in (None, *dict.fromkeys(slots)):
                columns = batch[:, [k for k, owner in enumerate((None, *slots)) if owner == head]]
                used, index = renumbered(columns)
                term = self.term(head, used).summable(len(slots) + 2).divided(columns.shape[1])
                summands += [(term, picks) for picks in index.T]
            for part in chunks(len(batch), _ROWS_AT_ONCE):
                total, *others = (term[picks[part]] for term, picks in summands)
                for other in others:
                    total.add(other)
                yield self.round.rest.enclose(total)

        def exact(index: int) -> Vector:
            first, *picks = rows[index].tolist()
            given: list[list[Vector]] = [[] for _ in self.heads]
            for head, pick in zip(slots, picks, strict=True):
                given[head].append(self._given(pick)[head])
            means = [tuple(sum(c, ZERO) * mpq(1, len(c)) for c in zip(*part, strict=True)) for part in given]
            return self.round.rest.exactly(self.round.run_linear(self._vectors.exact(first), means)[1])

        batches = (rows[part] for part in chunks(len(rows), 64 * _ROWS_AT_ONCE))
        return Vectors(Balls.joined([part for batch in batches for part in enclose(batch)]), exact)

    def results(self, tables: Sequence[tuple[Array, Sequence[int]]]) -> tuple[Vectors, list[Array]]:
        """For several pairs of rows and slots. Equal rows get one vector; the arrays say which each row gets."""
        parts, found = list[Vectors](), dict[int, Array]()
        for slots in dict.fromkeys(tuple(slots) for _, slots in tables):
            members = [k for k, (_, others) in enumerate(tables) if tuple(others) == slots]
            rows = np.concatenate([tables[k][0] for k in members])
            places, index = distinct_rows(rows)
            ends = np.cumsum([len(tables[k][0]) for k in members])
            found.update(zip(members, np.split(index + sum(map(len, parts)), ends[:-1]), strict=True))
            parts.append(self._result(rows[places], slots))
        return Vectors.joined(parts), [found[k] for k in range(len(tables))]
