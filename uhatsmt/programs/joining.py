"""Columns of several programs in one graph. That has an end marker if any of them has, and the others ignore it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import assert_never

from uhatsmt.programs import nodes
from uhatsmt.programs.graph import NOUGHT, TRUE, UNIT, Graph, Program
from uhatsmt.programs.nodes import Id, Node, operands


class Joint:
    def __init__(self, end_marker: bool) -> None:
        self.graph = graph = Graph()
        self.end_marker = end_marker
        self._live = graph.at_least(graph.add(nodes.Length()), graph.add(nodes.Index())) if end_marker else TRUE

    def program(self, root: Id) -> Program:
        return Program(self.graph, root, self.end_marker)

    def at_letters(self, column: Id) -> Id:
        """Zero or false at the end marker."""
        if self.graph.is_truth(column):
            return self.graph.conjunction([column, self._live])
        return self.graph.choice(self._live, column, NOUGHT)

    def at_some_letter(self, truth: Id) -> Id:
        return self.graph.add(nodes.Until(TRUE, self.at_letters(truth), 1))

    def include(
        self, source: Graph, roots: Sequence[Id], end_marker: bool, letters: Mapping[int, Id] | None = None
    ) -> list[Id]:
        """Columns that equal `roots` at every letter. `letters` has columns of this graph to read as coordinates."""
        graph, cone, is_padded = self.graph, source.cone(roots), self.end_marker and not end_marker
        has_rules = any(isinstance(source[id], nodes.Rule) for id in cone)
        images: dict[Id, Id] = {}
        for id in cone:
            node, given = source[id], [images[operand] for operand in operands(source[id])]
            if letters is not None and isinstance(node, nodes.Letter):
                images[id] = self.at_letters(letters[node.coordinate]) if end_marker else letters[node.coordinate]
            elif isinstance(node, nodes.Positive) and (test := self._indicated(*given)) is not None:
                images[id] = test
            elif is_padded and has_rules and isinstance(node, nodes.Index):  # a rule may be undefined at n + 1
                images[id] = graph.choice(self._live, graph.add(node), graph.add(nodes.Length()))
            else:
                images[id] = graph.rebuild(*self._ignoring_marker(node, given) if is_padded else (node, given))
            if id in source.places:
                graph.places.setdefault(images[id], source.places[id])
        return [images[root] for root in roots]

    def _indicated(self, number: Id) -> Id | None:
        node = self.graph[number]
        return node.test if isinstance(node, nodes.Choice) and (node.then, node.otherwise) == (UNIT, NOUGHT) else None

    def _ignoring_marker(self, node: Node, given: list[Id]) -> tuple[Node, list[Id]]:
        """The result may be anything at the marker, so whatever looks ahead must not see it."""
        match node:
            case nodes.Shift():
                looks_ahead = node.offset > 0
            case nodes.Until() | nodes.Sum():
                looks_ahead = node.step > 0
            case nodes.Head():
                looks_ahead = node.mask.direction >= 0
            case nodes.Softmax():
                return node, [*given[:-3], self.at_letters(given[-3]), *given[-2:]]
            case nodes.Total():
                looks_ahead = True
            case nodes.At():
                return replace(node, position=node.position - (node.position < 0)), given
            case nodes.Mean():
                raise TypeError("only a normal form has a mean")
            case _:
                if not isinstance(node, nodes.Leaf | nodes.Pointwise | nodes.Pick | nodes.Run):
                    assert_never(node)
                looks_ahead = False
        return node, [*given[:-1], self.at_letters(given[-1])] if looks_ahead else given
