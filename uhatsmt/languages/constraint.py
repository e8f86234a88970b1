"""Languages of one length that are given by a formula over the coordinates of all the letters."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from gmpy2 import mpq

from uhatsmt.languages.language import Language, Signature
from uhatsmt.programs.graph import Graph, Program
from uhatsmt.programs.nodes import At, Id, Shift


class FixedLength(Language):
    """Over an alphabet, a letter's one coordinate is its symbol's place in `signature`, counted from 0."""

    signature: Signature
    length: int
    declares_inputs = True

    @abstractmethod
    def formula(self, graph: Graph, variables: Sequence[Id]) -> Id:
        """Membership, given the coordinates of each letter in turn."""

    @property
    def inputs(self) -> tuple[str, ...]:  # type: ignore[override]
        return self.signature.inputs

    @property
    def only_length(self) -> int:
        return self.length

    @property
    def alphabet(self) -> tuple[str, ...] | None:
        return self.signature.alphabet

    def program(self, signature: Signature) -> Program:
        graph = Graph()
        if self.alphabet:
            here = signature.symbols(graph)
            letter = [graph.linear([(graph.indicator(here[s]), mpq(k)) for k, s in enumerate(self.alphabet)])]
        else:
            letter = [signature.letter(graph, name) for name in self.inputs]
        # Searches also run a program on shorter words. A shift is defined there, and a later position is not.
        ahead = [graph.add(Shift(column, k)) if k else column for k in range(self.length) for column in letter]
        return Program(graph, self.formula(graph, [graph.add(At(column, 0)) for column in ahead]))


@dataclass(frozen=True, eq=False, repr=False)
class Constraint(FixedLength):
    """As read from a file: `root` of `graph`, where `places` gives each variable's place among the coordinates."""

    signature: Signature
    length: int
    graph: Graph
    root: Id
    places: Mapping[Id, int]
    source: str

    def formula(self, graph: Graph, variables: Sequence[Id]) -> Id:
        return graph.copy(self.graph, [self.root], {id: variables[place] for id, place in self.places.items()})[0]

    def __repr__(self) -> str:
        return f"<Constraint: {self.source}, length {self.length}>"
