"""The algebra of tables, and a question in it."""

from collections.abc import Sequence
from functools import cached_property, partial
from operator import mul

from gmpy2 import mpq

from uhatsmt.decide.strings.machine import Literal
from uhatsmt.decide.values.heads import Attention
from uhatsmt.decide.values.partitions import Table, Truth
from uhatsmt.decide.values.sums import Sum, Sums
from uhatsmt.exact import functions
from uhatsmt.exact.numbers import ZERO, Number
from uhatsmt.programs.exact import Exact
from uhatsmt.programs.graph import Program, table_entry
from uhatsmt.programs.nodes import Nonlinear
from uhatsmt.programs.unroll import Scoring, Selector, evaluate

Unknown = Sequence[Literal]  # one coordinate of a letter: the condition for each of its values 0, 1, 2, ...


class Tables(Sums):
    def answers(self, programs: Sequence[Program], word: Sequence[Sequence[Unknown]]) -> list[Literal]:
        """When each program accepts. The word has an unknown for each position and coordinate."""
        letters = [[self.number(self.table([(mpq(k), cell) for k, cell in enumerate(x)])) for x in xs] for xs in word]
        inputs = list(zip(*letters, strict=True))
        return [self.literal(evaluate(program, self, inputs, len(word))) for program in programs]

    def product(self, left: Sum, right: Sum) -> Sum:
        if not left.terms or not right.terms:
            factor, other = (left, right) if right.terms else (right, left)
            return self.total([(other, factor.constant)])
        return self.number(self.joined(mul, self.values(left), self.values(right)))

    def relu(self, operand: Sum) -> Sum:
        lowest = operand.constant + sum(map(min, operand.terms.values()))
        return operand if lowest >= 0 else self.mapped(partial(max, ZERO), operand)

    def call(self, function: str, *arguments: Sum) -> Sum:
        assert not any(argument.terms for argument in arguments)
        return Sum(functions.apply(function, *(argument.constant for argument in arguments)))

    def lookup(self, table: tuple[Number, ...], index: Sum) -> Sum:
        return self.mapped(partial(table_entry, table), index)

    @cached_property
    def _exact(self) -> Exact:
        return Exact()

    def nonlinear(self, node: Nonlinear, arguments: tuple[Sum, ...]) -> Sum:
        partition, vectors = self.vectors(arguments)
        return self.number(Table(partition, tuple([self._exact.nonlinear(node, vector) for vector in vectors])))

    def attend(self, scoring: Scoring[Sum, Truth]) -> Selector[Sum]:
        return Attention(self, scoring).select
