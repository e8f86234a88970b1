"""A model over tokens at one length: the states of its letters, its rounds, and how its answer is read."""

from collections.abc import Sequence
from functools import cached_property, lru_cache

import numpy as np

from uhatsmt.decide.letters import spelt
from uhatsmt.decide.tokens.balls import Balls
from uhatsmt.decide.tokens.cubes import Space
from uhatsmt.decide.tokens.forward import Forward
from uhatsmt.decide.tokens.reading import Asked, Reader
from uhatsmt.decide.tokens.rounds import Round, split, views
from uhatsmt.decide.tokens.states import States
from uhatsmt.decide.tokens.steps import Step, last_step
from uhatsmt.decide.tokens.vectors import ExactMap, Pointwise, Vector, Vectors
from uhatsmt.errors import InputError, UndecidedError
from uhatsmt.exact.numbers import ZERO
from uhatsmt.languages.answers import Kind
from uhatsmt.languages.language import Signature
from uhatsmt.languages.transformer import Attention, Read, Transformer
from uhatsmt.programs.exact import Exact
from uhatsmt.programs.graph import TRUE, Graph, Program
from uhatsmt.programs.nodes import Id
from uhatsmt.programs.unroll import columns


@lru_cache(4)
def _rounds(asked: Asked, skipped: int) -> tuple[Pointwise, list[Round]]:
    """They are the same at every length, and slow to make for a large model."""
    model = asked.language
    assert isinstance(model, Transformer)
    return split(model.layers[skipped:], model.widths[skipped])


@lru_cache(4)
def _last_step(asked: Asked) -> Step:
    assert isinstance(asked.language, Transformer)
    return last_step(asked.language)


@lru_cache(4)
def _lowered(asked: Asked, signature: Signature) -> tuple[Program, list[Id]]:
    """With the coordinates of the last vector."""
    model = asked.language
    assert isinstance(model, Transformer)
    *_, last = model.states(graph := Graph(), signature)
    return Program(graph, TRUE, model.end_marker), last.vector


class TokenModel:
    def __init__(self, asked: Asked, signature: Signature, length: int) -> None:
        model = asked.language
        assert isinstance(model, Transformer) and model.embedding and signature.alphabet
        self.asked, self.model, self.signature = asked, model, signature
        self.space, self.count = Space(len(signature.alphabet), length), length + model.end_marker
        self.read = {Read.FIRST: 0, Read.LAST: length - 1, Read.END: length}[model.read]
        self.positions_read: Sequence[int] = range(length) if asked.kind is Kind.OUTPUT else [self.read]
        by_symbol = dict(zip(model.embedding.symbols, model.embedding.vectors, strict=True))
        self._letters = [by_symbol[symbol] for symbol in signature.alphabet]
        self._move = self._moving_layer()
        self.moving_layers = [] if self._move is None else [1]  # layers are numbered from 1
        self.reader = Reader(model, asked)
        self.tries_singles = True  # until single precision has left too many words open
        self.unshared = 1.0  # the share of the letters that had a vector of their own, in the batch that ran last

    @cached_property
    def rounds(self) -> list[Round]:
        """Only for a model with plain heads, as are `head_layers` and `letters`."""
        return _rounds(self.asked, len(self.moving_layers))[1]

    @cached_property
    def head_layers(self) -> list[list[int]]:
        attending = (number for number, layer in enumerate(self.model.layers, 1) if isinstance(layer, Attention))
        numbers = (number for number in attending if number not in self.moving_layers)
        return [[next(numbers) for _ in round.heads] for round in self.rounds]

    @cached_property
    def forward(self) -> Forward:
        symbols, positions = (Balls.around(vectors).middle.T for vectors in (self._letters, self._positional()))
        return Forward(_last_step(self.asked), symbols, positions, self.space.length)

    def exactly(self, word: Sequence[int], positions: Sequence[int]) -> list[Vector]:
        """The last vectors at some neighbouring positions, from the model's own program."""
        program, ids = _lowered(self.asked, self.signature)
        wanted = dict.fromkeys(ids, range(positions[0], positions[-1] + 1))
        found = columns(program, Exact(), spelt(self.signature, word).columns, len(word), wanted)
        return list(zip(*(found[id] for id in ids), strict=True))

    def _moving_layer(self) -> Attention | None:
        """A first layer that only moves the letters to other positions, as for a class token."""
        first, tables = next(iter(self.model.layers), None), len(self.model.position)
        if not isinstance(first, Attention):
            return None
        is_fixed = all(sum(map(len, views(first, position, self.count))) <= 1 for position in range(self.count))
        keeps_letter = any(tables <= k < self.model.widths[0] for row in first.output.rows for k, _ in row)
        return first if is_fixed and not keeps_letter else None

    def _positional(self) -> list[Vector]:
        graph, everywhere = Graph(), range(self.count)
        ids = [self.model.position_column(graph, k) for k in range(len(self.model.position))]
        program = Program(graph, TRUE, self.model.end_marker)
        try:
            found = columns(program, Exact(), [], self.space.length, dict.fromkeys(ids, everywhere))
        except InputError as error:  # the answer may not need the rule at that position
            raise UndecidedError(str(error)) from None
        return [tuple(found[id][position] for id in ids) for position in everywhere]

    @cached_property
    def letters(self) -> States:
        space, positional, blank = self.space, self._positional(), (ZERO,) * len(self.model.inputs)
        positions, cubes, rows, distinct = list[int](), [], [], dict[Vector, int]()
        moved = None if self._move is None else ExactMap(self._move.output)
        for position in range(self.count):
            picked = [position] if self._move is None else [seen[0] for seen in views(self._move, position, self.count)]
            source = picked[0] if picked and picked[0] < space.length else None
            cubes.append(space.everything(1 if source is None else space.symbols))
            if source is not None:
                cubes[-1][:, source] = space.bits
            for letter in [blank] if source is None else self._letters:
                vector = positional[picked[0]] + letter if picked else (ZERO,) * self.model.widths[0]
                if moved is not None:
                    vector = moved(positional[position] + blank + vector)
                positions.append(position)
                rows.append(distinct.setdefault(vector, len(distinct)))
        given, (opening, _) = list(distinct), _rounds(self.asked, len(self.moving_layers))
        vectors = Vectors(opening.enclose(Balls.around(given)), lambda row: opening.exactly(given[row]))
        return States(space, np.array(positions), np.concatenate(cubes), np.array(rows), vectors)
