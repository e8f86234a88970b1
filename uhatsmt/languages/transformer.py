"""A transformer as matrices. Its attention is hard, unless it reads strings and a layer says softmax."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import partial
from itertools import accumulate
from typing import TypeAlias, assert_never

from gmpy2 import mpq

from uhatsmt.errors import InputError
from uhatsmt.exact.numbers import ONE, ZERO, Number
from uhatsmt.languages.alphabet import Embedding
from uhatsmt.languages.answers import AnswerColumns, Kind, default_outputs
from uhatsmt.languages.expression import Expression
from uhatsmt.languages.language import Signature
from uhatsmt.languages.lowering import lower_position
from uhatsmt.languages.model import Model
from uhatsmt.languages.names import listed
from uhatsmt.programs.graph import NOUGHT, TRUE, Graph
from uhatsmt.programs.nodes import At, Function, Head, Id, Index, Mask, Node, Nonlinear, Pick, Softmax, Tie

LIVE = "i <= n"  # the default position: 1 at a letter and 0 at the end marker
_HEADS_SHOWN = 24  # in a notebook
_LAYERS_LISTED = 8  # a deeper model is shown with the total of its heads


class Empty(StrEnum):
    """What a position picks when its mask allows nothing."""

    SELF = "self"
    ZERO = "zero"


class Read(StrEnum):
    FIRST = "first"
    LAST = "last"
    END = "end"


Row: TypeAlias = tuple[tuple[int, Number], ...]


@dataclass(frozen=True)
class Affine:
    """An affine map, and the layer that applies it. A row lists its nonzero weights with their columns, from 0."""

    rows: tuple[Row, ...]
    bias: tuple[Number, ...]

    @classmethod
    def of(cls, weights: Iterable[Iterable[Number]], bias: Iterable[Number] | None = None) -> "Affine":
        """From a full matrix, with a row for each output."""
        rows = tuple([tuple([(k, w) for k, w in enumerate(row) if w != 0]) for row in weights])
        return cls(rows, (ZERO,) * len(rows) if bias is None else tuple(bias))

    def apply(self, graph: Graph, vector: Sequence[Id]) -> list[Id]:
        return [graph.linear([(vector[k], w) for k, w in row], b) for row, b in zip(self.rows, self.bias, strict=True)]


@dataclass(frozen=True)
class Rectifier:
    coordinates: frozenset[int]  # from 0


@dataclass(frozen=True)
class Nonlinearity:
    """Replaces `coordinates` by their activations or their norm, or the first of them by their argmax.

    A gate multiplies the first half of them by the second half.
    """

    function: Function
    coordinates: tuple[int, ...]  # from 0
    epsilon: mpq = ZERO  # of a norm
    place: str = field(default="", compare=False)  # in the user's file
    # One layer may serve several lines of a file. This has the place of each coordinate that has its own.
    places: Mapping[int, str] = field(default_factory=dict, compare=False)

    def nodes(self, vector: Sequence[Id]) -> dict[int, Nonlinear]:
        """For each coordinate that changes."""
        arguments = tuple(vector[k] for k in self.coordinates)
        match function := self.function:
            case Function.ARGMAX:
                return {self.coordinates[0]: Nonlinear(function, arguments)}
            case Function.LAYER_NORM | Function.RMS_NORM:
                return {k: Nonlinear(function, arguments, own, self.epsilon) for own, k in enumerate(self.coordinates)}
            case Function.GATE:
                pairs = zip(self.coordinates, self.coordinates[len(arguments) // 2 :], strict=False)
                return {k: Nonlinear(function, (vector[k], vector[other])) for k, other in pairs}
            case Function.GELU | Function.GELU_TANH | Function.SILU:
                return {k: Nonlinear(function, (vector[k],)) for k in self.coordinates}
            case _:
                assert_never(function)

    def apply(self, graph: Graph, vector: Sequence[Id], as_written: bool) -> list[Id]:
        result = list(vector)
        for k, node in self.nodes(vector).items():
            compares = self.function is Function.ARGMAX and not as_written
            result[k] = graph.argmax(node.arguments) if compares else graph.add(node)
        return result


@dataclass(frozen=True)
class Origin:
    """The head, as it was written, that a layer was made from. Matrices do not show this, and `ties` needs it."""

    number: int  # the layers of one head share it
    is_helper: bool = False  # the user wrote no such head


FIXED = Origin(-1, is_helper=True)  # of a head that only pools or moves vectors


@dataclass(frozen=True)
class Attention:
    query: Affine
    key: Affine
    output: Affine  # reads the position's own vector, then the picked one
    mask: Mask = Mask.NONE
    tie: Tie = Tie.LEFTMOST
    empty: Empty = Empty.SELF
    origin: Origin | None = field(default=None, compare=False)
    place: str = field(default="", compare=False)  # in the user's file
    # With this factor, the head takes the softmax of its scores times the factor, and `tie` has no meaning.
    softmax: mpq | None = field(default=None, kw_only=True)
    # At position i, rows 2k and 2k + 1 of the query and of the key are turned by i - 1 times angle k, all from 0.
    rotary: tuple[mpq, ...] = field(default=(), kw_only=True)

    @property
    def is_plain(self) -> bool:
        """Whether it is hard and its scores are bilinear, which is all that a solver or the checker takes."""
        return self.softmax is None and not self.rotary

    @property
    def has_score(self) -> bool:
        """Otherwise all the positions that its mask allows tie."""
        return bool(self.rotary) or any(self.key.rows)

    def head(self, graph: Graph, vector: Sequence[Id], serial: int = 0) -> Id:
        assert self.softmax is None
        return graph.add(Head(*self._scoring(graph, vector), TRUE, self.mask, self.tie, serial))

    def _scoring(self, graph: Graph, vector: Sequence[Id]) -> tuple[tuple[Id, ...], tuple[Id, ...]]:
        query, key = self.query.apply(graph, vector), self.key.apply(graph, vector)
        for k, step in enumerate(self.rotary):
            angle = graph.linear([(graph.add(Index()), step)], -step)
            cos, sin = graph.call("cos", angle), graph.call("sin", angle)
            for side in (query, key):
                x, y = side[2 * k : 2 * k + 2]
                side[2 * k] = graph.difference(graph.product(x, cos), graph.product(y, sin))
                side[2 * k + 1] = graph.dot((x, y), (sin, cos))
        return tuple(query), tuple(key)

    def apply(self, graph: Graph, vector: Sequence[Id], head: Id) -> list[Id]:
        return self._output(graph, vector, partial(Pick, head))

    def apply_softmax(self, graph: Graph, vector: Sequence[Id], place: str) -> list[Id]:
        assert self.softmax is not None
        query, key = self._scoring(graph, vector)
        scaled, known = tuple(graph.scaled(id, self.softmax) for id in query), len(graph.nodes)
        result = self._output(graph, vector, partial(Softmax, scaled, key, TRUE, self.mask))
        graph.places |= {id: place for id in range(known, len(graph.nodes)) if isinstance(graph[id], Softmax)}
        return result

    def _output(self, graph: Graph, vector: Sequence[Id], attended: Callable[[Id, Id], Node]) -> list[Id]:
        """The attended vector passes through the output map first, so that only the results are picked."""
        width, result = len(vector), []
        for row, bias in zip(self.output.rows, self.output.bias, strict=True):
            terms = [(vector[k], w) for k, w in row if k < width]
            if theirs := [(vector[k - width], w) for k, w in row if k >= width]:
                value = graph.linear(theirs)
                terms.append((graph.add(attended(value, value if self.empty is Empty.SELF else NOUGHT)), ONE))
            result.append(graph.linear(terms, bias))
        return result


Layer: TypeAlias = Affine | Rectifier | Nonlinearity | Attention
PositionCoordinate: TypeAlias = Expression | tuple[Number, ...]  # a rule in i and n, or a table by i


def width_after(width: int, layer: Layer) -> int:
    if isinstance(layer, Rectifier | Nonlinearity):
        return width
    return len((layer.output if isinstance(layer, Attention) else layer).rows)


@dataclass(frozen=True)
class State:
    """The vector that a layer leaves, and its head if it has hard attention."""

    vector: list[Id]
    head: Id | None = None


@dataclass(frozen=True)
class Size:
    """As papers give it. `heads` has the number of heads in each layer of attention."""

    heads: tuple[int, ...]
    width: int

    def __str__(self) -> str:
        depth, total = len(self.heads), sum(self.heads)
        if not depth:
            return f"no attention, width {self.width}"
        heads = " + ".join(map(str, self.heads)) if depth <= _LAYERS_LISTED else total
        return f"{depth} layer{'s' * (depth > 1)} of attention with {heads} head{'s' * (total > 1)}, width {self.width}"

    def to_json(self) -> dict[str, object]:
        return {"depth": len(self.heads), "heads": list(self.heads), "width": self.width}


def _heads_by_depth(layers: Sequence[Layer], width: int) -> tuple[int, ...]:
    """An `Attention` layer has one head. It goes into the first layer of attention after all those that it reads."""
    heads: dict[int, set[Origin | int]] = defaultdict(set)
    depths = [0] * width  # how many layers of attention each coordinate comes after
    last_scored = max([0, *(k for k, layer in enumerate(layers) if isinstance(layer, Attention) and layer.has_score)])
    for number, layer in enumerate(layers):
        if isinstance(layer, Attention):
            picked = [k - len(depths) for row in layer.output.rows for k, _ in row if k >= len(depths)]
            scored = [k for row in (*layer.query.rows, *layer.key.rows) for k, _ in row]
            # A paper has no head for moving the letters past a start marker, or for pooling the answer.
            is_fixed = layer.origin is not None and layer.origin.is_helper and not layer.has_score
            if not picked or (is_fixed and not (layer.tie.averages and number < last_scored)):
                depths = _deepest(layer.output, depths * 2)
                continue
            depth = 1 + max(depths[k] for k in (*picked, *scored))
            heads[depth].add(layer.origin if layer.origin and layer.origin != FIXED else number)
            depths = _deepest(layer.output, depths + [depth] * len(depths))
        elif isinstance(layer, Affine):
            depths = _deepest(layer, depths)
        elif isinstance(layer, Nonlinearity) and not layer.function.is_elementwise:
            depth = max(depths[k] for k in layer.coordinates)
            for k in layer.coordinates[:1] if layer.function is Function.ARGMAX else layer.coordinates:
                depths[k] = depth
    return tuple(len(heads[depth]) for depth in sorted(heads))


def _deepest(affine: Affine, depths: Sequence[int]) -> list[int]:
    return [max((depths[k] for k, _ in row), default=0) for row in affine.rows]


@dataclass(frozen=True)
class Transformer(Model):
    inputs: tuple[str, ...]
    position: tuple[PositionCoordinate, ...]
    layers: tuple[Layer, ...]
    accept: tuple[Number, ...]  # reads out the margin, or the predicted number; empty if there are only outputs
    read: Read = Read.FIRST
    end_marker: bool = True
    strict: bool = True  # accept above 0; otherwise from 0 up
    embedding: Embedding | None = None  # with one, it reads strings, and `inputs` name the embedding's coordinates
    source: str = field(default="the transformer", compare=False)
    # The user's names for the coordinates of each of `states`, "" where there is none. Matrices come without any.
    names: tuple[tuple[str, ...], ...] = field(default=(), compare=False)
    kind: Kind = field(default=Kind.ACCEPT, kw_only=True)
    # The names of the outputs, if it declares any. They are the first coordinates of the last vector.
    outputs: tuple[str, ...] = field(default=(), kw_only=True, compare=False)
    # A model that accepts may stand for two classes. It then also predicts: 1 if it accepts, and otherwise 0.
    predicts_verdict: bool = field(default=False, kw_only=True)
    hints: tuple[str, ...] = field(default=(), kw_only=True, compare=False)  # on what is probably not meant
    # Where in the user's file each coordinate of `position` was written, "" where that is not known.
    position_places: tuple[str, ...] = field(default=(), kw_only=True, compare=False)
    # For each output, the symbols that it may be, sorted; none for a number. See constructions/spelling.py.
    spellings: tuple[tuple[str, ...], ...] = field(default=(), kw_only=True)
    # The places of the heads that must pick one position, or else the layers no longer do what the user wrote.
    # Such a head may have no layer: `a[j] & b[j]` is 0 at any one position, and so is compiled to 0.
    never_averaged: tuple[str, ...] = field(default=(), kw_only=True, compare=False)

    declares_inputs = True

    def __post_init__(self) -> None:
        if self.read is Read.END and not self.end_marker:
            raise InputError("read is end, but the end marker is switched off; read first or last")
        if self.is_enclosed and not self.embedding:
            if self.has_softmax:
                raise InputError("only hard attention is supported over numbers; softmax is verified over tokens")
            raise InputError(
                "rotary positions, gates, SiLU, RMS norm, layer norm and GELU are not piecewise linear: "
                "they are verified over tokens, not over numbers"
            )

    def __repr__(self) -> str:
        return f"<Transformer: {self.source}, {self.size}>"

    def _repr_html_(self) -> str:
        from uhatsmt.languages.display.tables import html_table

        positions = ("a table" if isinstance(rule, tuple) else rule.text.strip() for rule in self.position)
        rows = [("transformer", self.source), ("size", str(self.size))]
        rows.append(("alphabet", listed(self.alphabet)) if self.alphabet else ("inputs", listed(self.inputs)))
        rows.append(("positions", listed(dict.fromkeys(positions))))
        heads = [(k, layer) for k, layer in enumerate(self.layers, 1) if isinstance(layer, Attention)]
        for number, head in heads[:_HEADS_SHOWN]:
            rows.append((f"head at {self.place_within(number)}", f"mask {head.mask}, tie {head.tie}"))
        rows += [("…", f"{len(heads) - _HEADS_SHOWN} more")] * (len(heads) > _HEADS_SHOWN)
        rows.append(("answer", self.kind.verb + f", reading {self.read}" * bool(self.accept)))
        return html_table((name, [text]) for name, text in rows)

    @property
    def alphabet(self) -> tuple[str, ...] | None:
        return self.embedding.symbols if self.embedding else None

    def over(self, alphabet: tuple[str, ...]) -> "Transformer":
        assert self.embedding is not None
        vectors = dict(zip(self.embedding.symbols, self.embedding.vectors, strict=True))
        return replace(self, embedding=Embedding(alphabet, tuple(vectors[symbol] for symbol in alphabet)))

    @property
    def kinds(self) -> tuple[Kind, ...]:
        return (self.kind, Kind.PREDICT) if self.predicts_verdict else (self.kind,)

    @property
    def has_table(self) -> bool:
        return any(isinstance(rule, tuple) for rule in self.position)

    @property
    def is_enclosed(self) -> bool:
        """Whether it has a part that can be run, but not given to a solver, such as layer norm or softmax."""
        functions = (layer.function for layer in self.layers if isinstance(layer, Nonlinearity))
        return not self.has_plain_heads or any(function.is_enclosed for function in functions)

    @property
    def has_plain_heads(self) -> bool:
        return all(layer.is_plain for layer in self.layers if isinstance(layer, Attention))

    @property
    def has_softmax(self) -> bool:
        return any(isinstance(layer, Attention) and layer.softmax is not None for layer in self.layers)

    def hard_copy(self) -> "Transformer":
        """The same weights, with argmax in the place of each softmax."""
        layers = tuple(replace(layer, softmax=None) if isinstance(layer, Attention) else layer for layer in self.layers)
        return replace(self, layers=layers, source=f"{self.source}:hard")

    def require_plain_heads(self, refusal: str) -> None:
        """`refusal` has {} for the name of what is not plain."""
        if not self.has_plain_heads:
            raise InputError(refusal.format("softmax attention" if self.has_softmax else "rotary positions"))

    @property
    def widths(self) -> list[int]:
        """The number of coordinates in each of `states`."""
        return list(accumulate(self.layers, width_after, initial=len(self.position) + len(self.inputs)))

    @property
    def size(self) -> Size:
        widths = self.widths
        return Size(_heads_by_depth(self.layers, widths[0]), max(widths))

    def states(self, graph: Graph, signature: Signature) -> Iterator[State]:
        """The input vector, then the state after each layer."""
        vector = [self.position_column(graph, k) for k in range(len(self.position))]
        return self.states_from(graph, vector + self._letter(graph, signature))

    def states_from(self, graph: Graph, vector: list[Id], heads_apart: bool = False) -> Iterator[State]:
        """Layers that attend alike share a head. `heads_apart` keeps them apart, and keeps each argmax whole."""
        yield State(vector)
        serials: dict[Origin | int, int] = {}
        # A chain of comparisons would also have to settle the ties between enclosed scores that lose.
        keeps_argmax = heads_apart or self.is_enclosed
        for number, layer in enumerate(self.layers, 1):
            head = None
            match layer:
                case Affine():
                    vector = layer.apply(graph, vector)
                case Rectifier():
                    vector = [graph.relu(value) if k in layer.coordinates else value for k, value in enumerate(vector)]
                case Nonlinearity():
                    vector = layer.apply(graph, vector, keeps_argmax)
                    for k, id in enumerate(vector):
                        if isinstance(graph[id], Nonlinear):
                            graph.places.setdefault(id, layer.places.get(k) or self.place_of(layer, number))
                case Attention() if layer.softmax is not None:
                    vector = layer.apply_softmax(graph, vector, self.place_of(layer, number))
                case Attention():
                    serial = serials.setdefault(layer.origin or number, len(graph.nodes)) if heads_apart else 0
                    head = layer.head(graph, vector, serial)
                    graph.places.setdefault(head, self.place_of(layer, number))
                    vector = layer.apply(graph, vector, head)
            yield State(vector, head)

    def place_of(self, layer: Attention | Nonlinearity, number: int) -> str:
        """A layer's number, from 1, is the last resort: a file seldom shows it."""
        return layer.place or f"{self.source}: layer {number}"

    def place_within(self, number: int) -> str:
        """The place of a head, for a message that has named the model already."""
        layer = self.layers[number - 1]
        assert isinstance(layer, Attention)
        return self.place_of(layer, number).removeprefix(f"{self.source}: ")

    def position_place(self, coordinate: int) -> str:
        written = self.position_places[coordinate] if coordinate < len(self.position_places) else ""
        return written or f"{self.source}: position {coordinate + 1}"

    def margin(self, graph: Graph, output: Sequence[Id]) -> Id:
        """The product of the acceptance vector with the output that is read."""
        position = {Read.FIRST: 0, Read.LAST: -1 - self.end_marker, Read.END: -1}[self.read]
        return graph.add(At(graph.linear(zip(output, self.accept, strict=True)), position))

    @property
    def output_symbols(self) -> Mapping[str, tuple[str, ...]]:
        return {name: symbols for name, symbols in zip(self.outputs, self.spellings, strict=False) if symbols}

    def output_names(self) -> tuple[str, ...]:
        """Matrices that name no outputs give their whole last vector."""
        if self.outputs:
            return self.outputs
        if self.names:
            raise InputError(f"{self.source} has no output line")
        return default_outputs(self.widths[-1])

    def answer_columns(self, signature: Signature, kind: Kind | None = None) -> AnswerColumns:
        graph = Graph()
        *_, last = self.states(graph, signature)
        return self.answer_from(graph, last.vector, kind or self.kind)

    def answer_from(self, graph: Graph, vector: Sequence[Id], kind: Kind) -> AnswerColumns:
        """`vector` is what the last layer leaves."""
        if kind is Kind.OUTPUT:
            names = self.output_names()
            return AnswerColumns(kind, graph, tuple(vector[: len(names)]), self.end_marker, names, self.output_symbols)
        answer = self.margin(graph, vector)
        if self.kind is Kind.ACCEPT:
            accepts = graph.positive(answer) if self.strict else graph.at_least(answer, NOUGHT)
            answer = accepts if kind is Kind.ACCEPT else graph.indicator(accepts)
        return AnswerColumns(kind, graph, (answer,), self.end_marker)

    @property
    def _instead(self) -> str:
        return "give it an accept line, or use run, equiv, satisfies, ties or robust"

    def _letter(self, graph: Graph, signature: Signature) -> list[Id]:
        if self.embedding is None:
            return [signature.letter(graph, name) for name in self.inputs]
        here = signature.symbols(graph)
        flags = [graph.indicator(here[symbol]) for symbol in self.embedding.symbols]
        return [graph.linear(zip(flags, column, strict=True)) for column in zip(*self.embedding.vectors, strict=True)]

    def position_column(self, graph: Graph, coordinate: int) -> Id:
        rule, place = self.position[coordinate], self.position_place(coordinate)
        if isinstance(rule, Expression):
            return lower_position(graph, rule, place)
        column = graph.lookup(rule, graph.add(Index()))
        graph.places.setdefault(column, place)
        return column
