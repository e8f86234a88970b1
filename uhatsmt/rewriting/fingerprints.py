"""Names for columns, such that columns with the same name are equal at every length.

Picking is linear, so a picked form is spread over its atoms. That makes permuted, rescaled and re-based copies of a
model meet. It also multiplies the picks, so these nodes only serve as names and are never encoded.
"""

from collections.abc import Sequence

from uhatsmt.exact.numbers import ONE
from uhatsmt.programs.graph import NOUGHT, TRUE, UNIT, Program
from uhatsmt.programs.nodes import At, Head, Id, Node, Pick, operands
from uhatsmt.rewriting.attention.scores import factored
from uhatsmt.rewriting.rewriter import Rewriter
from uhatsmt.rewriting.rules.tables import POINTWISE

_MAX_SPREAD = 64  # along a residual stream, each head would double the atoms
_MAX_SHALLOW_SPREAD = 512  # before any pick has been picked again, the atoms are many only because the model is wide


class Fingerprints(Rewriter):
    def __init__(self) -> None:
        super().__init__(POINTWISE, end_marker=True)

    def names(self, program: Program) -> dict[Id, Id]:
        """Of each column of the program, operands first."""
        source, names = program.graph, dict[Id, Id]()
        for id in source.cone([program.root]):
            names[id] = self.rebuild(source[id], [names[operand] for operand in operands(source[id])])
            if id in source.places:
                self.places.setdefault(names[id], source.places[id])
        return names

    def rebuild(self, node: Node, images: Sequence[Id]) -> Id:
        match node:
            case Head():
                width = len(node.query)
                score = factored(self, [(images[k], (images[width + k],)) for k in range(width)])
                query, key = tuple(query for query, _ in score), tuple(key for _, (key,) in score)
                return self.add(Head(query, key, images[-1], node.mask, node.tie))
            case Pick():
                return self._pick(*images)
            case At() if not self.is_truth(images[0]):
                terms, constant = self.form(images[0])
                return self.linear([(self.add(At(atom, node.position)), weight) for atom, weight in terms], constant)
        return super().rebuild(node, images)

    def _pick(self, head: Id, value: Id, fallback: Id) -> Id:
        node = self.nodes[head]
        assert isinstance(node, Head)
        always = node.among == TRUE and not node.mask.strict

        def spread(atom: Id) -> Id:
            if atom == UNIT and (always or fallback == value):
                return UNIT
            return self.add(Pick(head, atom, atom if fallback == value and not always else NOUGHT))

        terms = self.monomials(value)
        is_deep = any(self._is_picked_twice(atom) for atom, _ in terms)
        if len(terms) > (_MAX_SPREAD if is_deep else _MAX_SHALLOW_SPREAD):
            scale, unit, offset = self.decompose(value)
            terms = ((unit, scale), (UNIT, offset))
        parts = [(spread(atom), weight) for atom, weight in terms]
        if not always and fallback not in (value, NOUGHT):
            parts.append((self.add(Pick(head, NOUGHT, fallback)), ONE))
        return self.linear(parts)

    def _is_picked_twice(self, atom: Id) -> bool:
        return isinstance(node := self.nodes[atom], Pick) and isinstance(self.nodes[node.value], Pick)
