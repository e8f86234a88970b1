"""Brings programs into one graph in normal form, whatever the length.

The end marker is split off first: each column becomes one column over the letters and one value at the end. The flag
that tells them apart is then a constant, and transformers and formulas speak of the same positions.
"""

from collections.abc import Callable, Sequence
from functools import cache

from gmpy2 import mpq

from uhatsmt.errors import UndecidedError, located
from uhatsmt.exact.numbers import ONE, ZERO
from uhatsmt.programs import nodes
from uhatsmt.programs.graph import NOUGHT, Program
from uhatsmt.programs.nodes import Id, Node, Tie, operands
from uhatsmt.terms.columns import Columns
from uhatsmt.terms.fingerprints import Fingerprints
from uhatsmt.terms.heads import HeadLowering
from uhatsmt.terms.positional import Positional, Refuter
from uhatsmt.terms.scores import Parts
from uhatsmt.terms.selections import Selection


class NoNormalFormError(UndecidedError):
    """The program has a head that the normal form cannot express."""


class Normaliser:
    def __init__(self, refute: Refuter) -> None:
        self.graph = Columns()
        self._positional = Positional(self.graph, refute)
        self._fingerprints = Fingerprints()
        self._columns: dict[tuple[bool, Id], Parts] = {}
        self._heads: dict[tuple[bool, Id], Callable[[int], Selection]] = {}

    def fingerprint(self, program: Program) -> tuple[bool, Id]:
        """Programs with the same fingerprint have the same language. This is quick, and needs no solver."""
        return program.end_marker, self._fingerprints.copy(program.graph, [program.root])[0]

    def acceptance(self, program: Program) -> Id:
        """Whether the program accepts, as a column of `graph` that is the same at every position."""
        source, marker = program.graph, program.end_marker
        order = source.cone([program.root])
        names = dict(zip(order, self._fingerprints.copy(source, order), strict=True))
        images: dict[Id, Parts] = {}
        for id in order:
            node = source[id]
            given = [images.get(operand, ()) for operand in operands(node)]
            if isinstance(node, nodes.Head):
                self._heads.setdefault((marker, names[id]), self._head(node, given, source.places.get(id, "a layer")))
                continue
            # Columns that are affine images of each other are computed once.
            scale, name, offset = (
                (ONE, names[id], ZERO) if source.is_truth(id) else self._fingerprints.decompose(names[id])
            )
            if (known := self._columns.get((marker, name))) is not None:
                images[id] = known if name == names[id] else self._affine(known, scale, offset)
                continue
            if isinstance(node, nodes.Pick):
                select = self._heads[marker, names[node.head]]
                images[id] = tuple(select(part).pick(given[1], given[2][part]) for part in range(1 + marker))
            else:
                with located(source.places.get(id, "a position rule")):
                    images[id] = self._column(node, given, marker)
            self._columns[marker, name] = (
                images[id] if name == names[id] else self._affine(images[id], 1 / scale, -offset / scale)
            )
        return self.graph.at(images[program.root][0], 0)

    def _affine(self, parts: Parts, scale: mpq, offset: mpq) -> Parts:
        return tuple(self.graph.linear([(part, scale)], offset) for part in parts)

    def _head(self, node: nodes.Head, given: Sequence[Parts], place: str) -> Callable[[int], Selection]:
        if node.tie is Tie.AVERAGE:
            raise NoNormalFormError(f"{place} averages its ties")
        width = len(node.query)

        @cache
        def select(part: int) -> Selection:
            lowering = HeadLowering(self.graph, self._positional, node.mask, node.tie, given[-1], part == 1, place)
            return lowering.select([(given[k][part], given[width + k]) for k in range(width)])

        return select

    def _column(self, node: Node, given: Sequence[Parts], marker: bool) -> Parts:
        graph = self.graph
        match node:
            case nodes.Letter() if marker:
                return graph.add(node), NOUGHT
            case nodes.Index() if marker:
                return graph.index, graph.linear([(graph.length, ONE)], ONE)
            case nodes.At(_, position) if marker:
                letters, end = given[0]
                return (end if position == -1 else graph.at(letters, position + (position < 0)),) * 2
            case nodes.Shift() | nodes.Until() | nodes.Run() if marker:
                raise TypeError("only transformers have an end marker")
        parts = [graph.rebuild(node, [operand[part] for operand in given]) for part in range(1 + marker)]
        return tuple(map(graph.compacted, parts)) if isinstance(node, nodes.Linear) else tuple(parts)
