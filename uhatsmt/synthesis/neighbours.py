"""Formulas that differ from a given one in one part. They take the search past the sizes that it can enumerate."""

from collections.abc import Iterator

import numpy as np

from uhatsmt.synthesis.enumeration import Batch, binary, unary
from uhatsmt.synthesis.samples import Bits, Sample
from uhatsmt.synthesis.terms import BINARY, HUGE, SYMMETRIC, UNARY, Counting, Term, replaced

_NEAR = 3  # levels below a part, from which a new part may take its operands


class Neighbours:
    def __init__(self, sample: Sample, root: Term) -> None:
        self.sample, self.root, self.columns = sample, root, sample.columns(root)

    @property
    def parts(self) -> list[Term]:
        """Those that may be replaced, outermost first. A comparison of counts is replaced only as a whole."""
        reached = {self.root}
        for part in reversed(self.columns):
            if part in reached and not isinstance(part.payload, Counting):
                reached.update(part.operands)
        return [part for part in reversed(self.columns) if part in reached]

    def batch(self, parts: list[Term]) -> Batch:
        return Batch.of(parts, [self.columns[part] for part in parts])

    def wrapped(self, part: Term, others: Batch) -> Iterator[Batch]:
        """The part under one more operator, whose second operand is one of the others."""
        own = self.batch([part])
        yield from (unary(self.sample, operator, own) for operator in UNARY)
        for operator in BINARY:
            yield binary(self.sample, operator, others, own)
            if operator not in SYMMETRIC:
                yield binary(self.sample, operator, own, others)

    def regrouped(self, part: Term) -> Iterator[Batch]:
        """The formula's smaller parts, and one operator on those just below this part."""
        if smaller := [other for other in self.columns if other.size < part.size]:
            yield self.batch(smaller)
        near = list(part.operands)
        for _ in range(_NEAR - 1):
            near = list(dict.fromkeys([*near, *(operand for other in near for operand in other.operands)]))
        if near:
            operands = self.batch(near)
            yield from (unary(self.sample, operator, operands) for operator in UNARY)
            yield from (binary(self.sample, operator, operands, operands) for operator in BINARY)

    def with_each(self, part: Term, substitutes: Batch) -> Batch:
        """The whole formula with each of these in place of the part, at position 1."""
        columns: dict[Term, Bits] = {part: substitutes.columns}
        # For each formula above the part: how often the part occurs in it, and under how many temporal operators.
        uses, nesting = {part: 1}, {part: 0}
        for above in self.columns:
            changed = [operand for operand in above.operands if operand in columns]
            if changed and not isinstance(above.payload, Counting):
                operands = [columns.get(operand, self.columns[operand]) for operand in above.operands]
                columns[above] = self.sample.apply(above.operator, *operands)
                uses[above] = min(sum(uses[operand] for operand in changed), HUGE)
                own_depth = above.depth - max(operand.depth for operand in above.operands)
                nesting[above] = own_depth + max(nesting[operand] for operand in changed)
        root, term_at = self.root, substitutes.term_at
        return Batch(
            columns[root][:1],
            substitutes.depths + nesting[root],  # the rest of the formula may be deeper
            np.clip(root.size - uses[root] * (part.size - substitutes.sizes), 0, HUGE),
            lambda place: replaced(root, part, term_at(place)),
        )
