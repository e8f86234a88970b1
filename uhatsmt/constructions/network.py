"""A transformer under construction: values have names, and the matrices come last.

The text form, the Python builder, the compiler and composition all write into one of these. A value is a node of its
graph: a sum, a ReLU or a pick over the letter's coordinates and the positional ones.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from uhatsmt.constructions.layout import lay_out
from uhatsmt.constructions.scores import Scores
from uhatsmt.errors import InputError
from uhatsmt.exact.numbers import ONE, Number
from uhatsmt.languages.alphabet import Embedding
from uhatsmt.languages.answers import Kind
from uhatsmt.languages.transformer import Empty, Origin, PositionCoordinate, Read, Transformer
from uhatsmt.programs.graph import NOUGHT, TRUE, Graph
from uhatsmt.programs.nodes import Head, Id, Letter, Mask, Pick, Tie, Variable

START = "start"  # a place to read, beside those of `Read`
ONE_MARKER = "a model has a start marker or an end marker, not both"


@dataclass(frozen=True)
class Choosing:
    """A head, and what it picks where its mask allows nothing."""

    head: Id
    empty: Empty


class Network:
    def __init__(
        self,
        inputs: Sequence[str],
        embedding: Embedding | None = None,
        end_marker: bool = True,
        start_marker: bool = False,
    ) -> None:
        """A start marker takes the end marker's place: the first layer moves every letter one position on."""
        self.inputs, self.embedding = tuple(inputs), embedding
        self.end_marker, self.start_marker = end_marker or start_marker, start_marker
        self.graph = Graph()
        self.scores = Scores(self.graph)
        self.letter = self._given = [self.graph.add(Letter(k)) for k in range(len(inputs))]
        self.positions: dict[PositionCoordinate, Id] = {}
        self.names = dict(zip(self.letter, inputs, strict=True))
        self.origins: dict[Id, Origin] = {}  # of heads
        self.discrete: set[Id] = set()  # values of which a layer assumes something that an average would not keep
        self.place = ""  # in the user's file, of what is being added
        if start_marker:
            previous = self.helper(Mask.BEFORE, Tie.RIGHTMOST, Empty.ZERO)
            self.letter = [self.pick(previous, value) for value in self._given]

    def note(self, id: Id) -> Id:
        """Records where a head, a position rule or a nonlinear function was written, for messages."""
        if self.place:
            self.graph.places.setdefault(id, self.place)
        return id

    def position(self, rule: PositionCoordinate) -> Id:
        """A positional coordinate. Equal rules share one."""
        if rule not in self.positions:
            self.positions[rule] = self.note(self.graph.add(Variable(f"p{len(self.positions)}")))
        return self.positions[rule]

    def in_view(self, mask: Mask) -> str:
        """The number of positions that a mask allows which is not strict, as a position expression."""
        if mask is Mask.UP_TO:
            return "i"
        if mask is Mask.FROM:
            return f"n + {1 + self.end_marker} - i"
        return "n + 1" if self.end_marker else "n"

    def name(self, name: str, value: Id) -> Id:
        self.names.setdefault(self.scores.own(value), name)
        return value

    def attend(self, score: Id, mask: Mask = Mask.NONE, tie: Tie = Tie.LEFTMOST, empty: Empty = Empty.SELF) -> Choosing:
        """A new head, which chooses the j with the highest score. `scores.at_other` gives a value at j."""
        query, key = self.scores.factors(score)
        head = self.note(self.graph.add(Head(query, key, TRUE, mask, tie, serial=len(self.graph.nodes))))
        self.origins[head] = Origin(head)
        return Choosing(head, empty)

    def helper(
        self, mask: Mask = Mask.NONE, tie: Tie = Tie.LEFTMOST, empty: Empty = Empty.SELF, score: Id = NOUGHT
    ) -> Choosing:
        """A head that the user did not write. Its tie rule is part of what makes it work."""
        choosing = self.attend(score, mask, tie, empty)
        self.origins[choosing.head] = Origin(choosing.head, is_helper=True)
        return choosing

    def attend_by(
        self,
        query: Sequence[Id],
        key: Sequence[Id],
        mask: Mask = Mask.NONE,
        tie: Tie = Tie.LEFTMOST,
        empty: Empty = Empty.SELF,
    ) -> Choosing:
        """Equal calls share one head."""
        return Choosing(self.graph.add(Head(tuple(query), tuple(key), TRUE, mask, tie)), empty)

    def pick(self, choosing: Choosing, value: Id) -> Id:
        """The value at the chosen position."""
        fallback = value if choosing.empty is Empty.SELF else NOUGHT
        if fallback == value and self.graph.number(value) is not None:
            return value
        return self.graph.add(Pick(choosing.head, self.scores.own(value), fallback))

    def at_start(self, value: Id) -> Id:
        """The value at the start marker, everywhere."""
        if not self.start_marker:
            raise InputError("read is start, but there is no start marker; switch it on")
        return self.pick(self.helper(), value)

    def transformer(
        self,
        outputs: Sequence[Id],
        accept: Sequence[Number] = (ONE,),
        read: Read = Read.FIRST,
        strict: bool = True,
        source: str = "the transformer",
        kind: Kind = Kind.ACCEPT,
        declared: Sequence[str] = (),
    ) -> Transformer:
        """`declared` names the first of `outputs`."""
        if self.start_marker:
            if read is Read.END:
                raise InputError("read is end, but the start marker replaces the end marker; read start, first or last")
            following = self.helper(Mask.AFTER, empty=Empty.ZERO)  # back to the positions of the letters
            outputs = [self.pick(following, value) for value in outputs]
        start = [*self.positions.values(), *self._given]
        outputs = [self.scores.own(value) for value in outputs]
        layers, names = lay_out(self.graph, start, outputs, self.names, self.origins)
        rules = read, self.end_marker, strict, self.embedding
        parts = self.inputs, tuple(self.positions), layers, tuple(accept)
        places = tuple(self.graph.places.get(id, "") for id in self.positions.values())
        model = Transformer(*parts, *rules, source, names, kind=kind, outputs=tuple(declared), position_places=places)
        return replace(model, never_averaged=self._never_averaged(source))

    def is_written(self, head: Id) -> bool:
        """Whether the user wrote this head, so that `ties` may give it another rule."""
        return head in self.origins and not self.origins[head].is_helper

    def _never_averaged(self, source: str) -> tuple[str, ...]:
        """The places of the user's heads that pick one position, and on which a discrete value depends."""
        graph = self.graph
        behind = graph.cone(self.discrete, stop=lambda id: isinstance(graph[id], Head))
        heads = [id for id in behind if isinstance(node := graph[id], Head) and not node.tie.averages]
        numbers = {id: number for number, id in enumerate(filter(self.is_written, self.origins), 1)}
        return tuple(graph.places.get(id, f"{source}: head {numbers[id]}") for id in heads if id in numbers)
