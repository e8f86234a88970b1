"""A unique-hard-attention transformer as matrices."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import TypeAlias

from uhatsmt.exact.numbers import ONE, Number
from uhatsmt.languages.expression import Expression
from uhatsmt.languages.language import Language, Signature
from uhatsmt.languages.lowering import lower_position
from uhatsmt.programs.graph import NOUGHT, TRUE, Graph, Program
from uhatsmt.programs.nodes import At, Head, Id, Index, Mask, Pick, Tie


class Empty(StrEnum):
    """What a position picks when its mask allows nothing."""

    SELF = "self"
    ZERO = "zero"


class Read(StrEnum):
    FIRST = "first"
    LAST = "last"
    END = "end"


@dataclass(frozen=True)
class Affine:
    """An affine map, and the layer that applies it. A row lists its nonzero weights with their columns, from 0."""

    rows: tuple[tuple[tuple[int, Number], ...], ...]
    bias: tuple[Number, ...]

    def apply(self, graph: Graph, vector: Sequence[Id]) -> list[Id]:
        return [graph.linear([(vector[k], w) for k, w in row], b) for row, b in zip(self.rows, self.bias, strict=True)]


@dataclass(frozen=True)
class Rectifier:
    coordinates: frozenset[int]  # from 0


@dataclass(frozen=True)
class Attention:
    query: Affine
    key: Affine
    output: Affine  # reads the position's own vector, then the picked one
    mask: Mask = Mask.NONE
    tie: Tie = Tie.LEFTMOST
    empty: Empty = Empty.SELF

    def head(self, graph: Graph, vector: Sequence[Id]) -> Id:
        query, key = tuple(self.query.apply(graph, vector)), tuple(self.key.apply(graph, vector))
        return graph.add(Head(query, key, TRUE, self.mask, self.tie))

    def apply(self, graph: Graph, vector: Sequence[Id], head: Id) -> list[Id]:
        """The attended vector passes through the output map first, so that only the results are picked."""
        width, result = len(vector), []
        for row, bias in zip(self.output.rows, self.output.bias, strict=True):
            terms = [(vector[k], w) for k, w in row if k < width]
            if theirs := [(vector[k - width], w) for k, w in row if k >= width]:
                value = graph.linear(theirs)
                terms.append((graph.add(Pick(head, value, value if self.empty is Empty.SELF else NOUGHT)), ONE))
            result.append(graph.linear(terms, bias))
        return result


Layer: TypeAlias = Affine | Rectifier | Attention
PositionCoordinate: TypeAlias = Expression | tuple[Number, ...]  # a rule in i and n, or a table by i


@dataclass(frozen=True)
class State:
    """The vector that a layer leaves, and its head if it attends."""

    vector: list[Id]
    head: Id | None = None


@dataclass(frozen=True)
class Transformer(Language):
    inputs: tuple[str, ...]
    position: tuple[PositionCoordinate, ...]
    layers: tuple[Layer, ...]
    accept: tuple[Number, ...]
    read: Read = Read.FIRST
    end_marker: bool = True
    strict: bool = True  # accept above 0; otherwise from 0 up
    source: str = field(default="the transformer", compare=False)

    declares_inputs = True

    def states(self, graph: Graph, signature: Signature) -> Iterator[State]:
        """The input vector, then the state after each layer."""
        vector = [self._position(graph, k) for k in range(len(self.position))]
        vector += [signature.letter(graph, name) for name in self.inputs]
        yield State(vector)
        for number, layer in enumerate(self.layers, 1):
            head = None
            match layer:
                case Affine():
                    vector = layer.apply(graph, vector)
                case Rectifier():
                    vector = [graph.relu(value) if k in layer.coordinates else value for k, value in enumerate(vector)]
                case Attention():
                    head = layer.head(graph, vector)
                    graph.places.setdefault(head, f"{self.source}: layer {number}")
                    vector = layer.apply(graph, vector, head)
            yield State(vector, head)

    def margin(self, graph: Graph, output: Sequence[Id]) -> Id:
        """The product of the acceptance vector with the output that is read."""
        position = {Read.FIRST: 0, Read.LAST: -1 - self.end_marker, Read.END: -1}[self.read]
        return graph.add(At(graph.linear(zip(output, self.accept, strict=True)), position))

    def program(self, signature: Signature) -> Program:
        graph = Graph()
        *_, output = self.states(graph, signature)
        margin = self.margin(graph, output.vector)
        return Program(
            graph, graph.positive(margin) if self.strict else graph.at_least(margin, NOUGHT), self.end_marker
        )

    def _position(self, graph: Graph, coordinate: int) -> Id:
        rule, place = self.position[coordinate], f"{self.source}: position {coordinate + 1}"
        if isinstance(rule, Expression):
            return lower_position(graph, rule, place)
        column = graph.lookup(rule, graph.add(Index()))
        graph.places.setdefault(column, place)
        return column
