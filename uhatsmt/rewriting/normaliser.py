"""Brings programs into one graph in normal form, whatever the length.

The end marker is split off first: each column becomes one column over the letters and one value at the end. The flag
that tells them apart is then a constant, and transformers and formulas speak of the same positions.
"""

from collections.abc import Callable, Sequence
from functools import cache, partial
from operator import call
from typing import assert_never

from gmpy2 import mpq

from uhatsmt.errors import UndecidedError, located
from uhatsmt.exact.numbers import ONE, ZERO
from uhatsmt.programs import nodes
from uhatsmt.programs.graph import FALSE, NOUGHT, TRUE, Program
from uhatsmt.programs.nodes import Id, Node, operands
from uhatsmt.programs.symbols import carrier_tests
from uhatsmt.rewriting.affine import INDEX, LENGTH
from uhatsmt.rewriting.attention.heads import HeadLowering
from uhatsmt.rewriting.attention.positional import Guard, Positional
from uhatsmt.rewriting.attention.selections import Selection
from uhatsmt.rewriting.fingerprints import Fingerprints
from uhatsmt.rewriting.marker import Parts, split_at_marker
from uhatsmt.rewriting.rewriter import Rewriter
from uhatsmt.rewriting.rules.pointwise import compacted
from uhatsmt.rewriting.rules.tables import COLUMNS


class Normaliser:
    def __init__(self, longest: int | None, guard: Guard = call) -> None:
        """The result is right up to length `longest`, if given."""
        self.graph = Rewriter(COLUMNS)
        self._positional = Positional(self.graph, longest, guard)
        self._fingerprints = Fingerprints()
        self._symbols = cache(partial(carrier_tests, self.graph))
        self._names = cache(self._fingerprints.names)
        self._columns: dict[tuple[bool, Id], Parts] = {}
        self._heads: dict[tuple[bool, Id], Callable[[int], Selection]] = {}

    def fingerprint(self, program: Program) -> tuple[bool, Id]:
        """Programs with the same fingerprint have the same language. This is quick, and needs no solver."""
        return program.end_marker, self._names(program)[program.root]

    def acceptance(self, program: Program) -> Id:
        """Whether the program accepts, as a column of `graph` that is the same at every position."""
        return self.graph.at(self.columns(program)[program.root][0], 0)

    def columns(self, program: Program) -> dict[Id, Parts]:
        """What each column of the program becomes in `graph`. A head has no parts."""
        source, marker, graph, names = program.graph, program.end_marker, self.graph, self._names(program)
        self._columns |= {(marker, id): (id,) * (1 + marker) for id in (FALSE, TRUE, NOUGHT)}
        images: dict[Id, Parts] = {}
        for id, name in names.items():
            node, known = source[id], len(graph.nodes)
            given = [images[operand] for operand in operands(node)]
            if isinstance(node, nodes.Head):
                self._heads.setdefault((marker, name), self._head(node, given, source.places.get(id, "a layer")))
                images[id] = ()
            else:
                head = names[node.head] if isinstance(node, nodes.Pick) else None
                with located(source.places.get(id, "a position rule")):
                    images[id] = self._shared(marker, name, partial(self._column, node, given, marker, head))
                if place := source.places.get(node.head if isinstance(node, nodes.Pick) else id):
                    graph.places |= dict.fromkeys(range(known, len(graph.nodes)), place)
        return images

    def _shared(self, marker: bool, name: Id, compute: Callable[[], Parts]) -> Parts:
        """Columns whose fingerprints are affine images of each other are computed once."""
        fingerprints = self._fingerprints
        scale, unit, offset = (ONE, name, ZERO) if fingerprints.is_truth(name) else fingerprints.decompose(name)
        if (known := self._columns.get((marker, unit))) is not None:
            return known if unit == name else self._affine(known, scale, offset)
        parts = compute()
        self._columns[marker, unit] = parts if unit == name else self._affine(parts, 1 / scale, -offset / scale)
        return parts

    def _affine(self, parts: Parts, scale: mpq, offset: mpq) -> Parts:
        return tuple(self.graph.linear([(part, scale)], offset) for part in parts)

    def _head(self, node: nodes.Head, given: Sequence[Parts], place: str) -> Callable[[int], Selection]:
        width = len(node.query)

        @cache
        def select(part: int) -> Selection:
            lowering = HeadLowering(self.graph, self._positional, node.mask, node.tie, given[-1], part == 1, place)
            return lowering.select([(given[k][part], given[width + k]) for k in range(width)])

        return select

    def _column(self, node: Node, given: Sequence[Parts], marker: bool, head: Id | None) -> Parts:
        graph = self.graph
        if isinstance(node, nodes.Division | nodes.Total):
            raise UndecidedError(nodes.ONLY_TABULATED)
        if isinstance(node, nodes.Pick):
            assert head is not None
            select = self._heads[marker, head]
            return tuple(select(part).pick(given[1], given[2][part]) for part in range(1 + marker))
        if isinstance(node, nodes.Symbol):
            return (self._symbols(node.count)[node.index], FALSE)[: 1 + marker]
        if not marker or isinstance(node, nodes.Pointwise | nodes.Constant | nodes.Truth | nodes.Length):
            parts = [graph.rebuild(node, [operand[part] for operand in given]) for part in range(1 + marker)]
            return tuple(compacted(graph, part) if isinstance(node, nodes.Linear) else part for part in parts)
        match node:
            case nodes.Letter():
                return graph.add(node), NOUGHT
            case nodes.Index():
                return INDEX, graph.linear([(LENGTH, ONE)], ONE)
            case nodes.At(_, position):
                letters, end = given[0]
                return (end if position == -1 else graph.at(letters, position + (position < 0)),) * 2
            case nodes.Shift() | nodes.Until() | nodes.Sum() | nodes.Run():
                return split_at_marker(graph, node, given)
            case nodes.Softmax():
                raise UndecidedError(nodes.ONLY_HARD)
            case nodes.Variable() | nodes.Head() | nodes.Mean():
                raise TypeError(f"{node} is no column of a transformer")
        assert_never(node)
