"""The steps of rewriting, in the order in which they were finished.

Each step says that two columns are equal at every position of every word. It may rest on any earlier step; those from
`first` on were taken on its behalf. Storage takes no steps: it folds constants, and keeps sums flat and sorted.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

from uhatsmt.programs.graph import Graph, Program
from uhatsmt.programs.nodes import Id, Mask, Node, Tie
from uhatsmt.rewriting.rankings import Ranking, Stage

# A column's node for the letters and, if the program has an end marker, a node for its value there.
Parts: TypeAlias = tuple[Id, ...]
Score: TypeAlias = list[tuple[Id, Parts]]  # the sum of query times key


@dataclass(frozen=True)
class Rewrite:
    """`node`, whose operands are in `graph`, equals the column `result`."""

    rule: str
    graph: Graph
    node: Node
    result: Id
    first: int


@dataclass(frozen=True)
class Image:
    """The root of `source` equals `parts` in `graph`, given that its operands equal `given`. A head has no parts.

    For the rule "fingerprint" there is one part, and `graph` is read with an end marker if `source` has one.
    The rule "same fingerprint" reuses an earlier column whose fingerprint is an affine image of this one's.
    """

    rule: str
    source: Program
    given: Sequence[Parts]
    graph: Graph
    parts: Parts
    first: int


class HeadReading(NamedTuple):
    """A head as the letters ask it or, with `at_end`, the end marker. That is a candidate if `among` has two parts."""

    score: Score
    among: Parts
    mask: Mask
    tie: Tie
    at_end: bool


@dataclass(frozen=True)
class Picked:
    """The head has a candidate just where `exists` holds, and there it picks `result` from `value`.

    Elsewhere `result` equals the fallback, if there is one.
    """

    rule: str
    graph: Graph
    head: HeadReading
    value: Parts
    fallback: Id | None
    exists: Id
    result: Id
    first: int


@dataclass(frozen=True)
class Ranked:
    """A positional score chooses by the first of `stages` that has a candidate, at lengths up to `ranking.longest`.

    The proof is that each formula of `refuted`, about symbolic positions, is unsatisfiable.
    """

    graph: Graph
    ranking: Ranking
    stages: Sequence[Stage]
    refuted: Sequence[tuple[Graph, Id]]
    rule: str = "positional score"


Step: TypeAlias = Rewrite | Image | Picked | Ranked
Log: TypeAlias = list[Step]
