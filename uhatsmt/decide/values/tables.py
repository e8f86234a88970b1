"""The algebra of tables, and a question in it."""

from collections.abc import Sequence
from functools import cache, cached_property, partial
from operator import mul

from gmpy2 import mpq

from uhatsmt.decide.strings.machine import Literal
from uhatsmt.decide.values.heads import Attention
from uhatsmt.decide.values.partitions import Table, Truth
from uhatsmt.decide.values.sums import Sum, Sums
from uhatsmt.errors import UndecidedError
from uhatsmt.exact import functions
from uhatsmt.exact.numbers import ONE, ZERO, Number
from uhatsmt.programs.exact import Exact
from uhatsmt.programs.graph import Program, table_entry
from uhatsmt.programs.nodes import ONLY_HARD, Division, Nonlinear
from uhatsmt.programs.selection import divided, has_sign
from uhatsmt.programs.unroll import Scoring, Selection, Selector, evaluate

Unknown = Sequence[Literal]  # one coordinate of a letter: the condition for each of its values 0, 1, 2, ...


def _is_whole(number: Sum) -> bool:
    values = [number.constant, *(value for term in number.terms.values() for value in term)]
    return all(isinstance(value, mpq) and value.denominator == 1 for value in values)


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

    def softmax(self, scoring: Scoring[Sum, Truth]) -> Selector[Sum]:
        raise UndecidedError(ONLY_HARD)

    def divide(self, part: Division.Part, dividend: Sum, divisor: Sum) -> Sum:
        """Where it can, the result stays a sum. So a mean times the number of its positions is their count again."""
        if not divisor.terms and divisor.constant != 0:
            quotient = self.total([(dividend, ONE / divisor.constant)])
            if part is Division.Part.QUOTIENT or (part is Division.Part.NEAREST and _is_whole(quotient)):
                return quotient
        return self.number(self.joined(partial(divided, part), self.values(dividend), self.values(divisor)))

    def totals(self, selection: Selection[Sum]) -> list[Sum]:
        """One sum for each value that a query may take, which all the positions that ask it share."""
        nothing = Sum(ZERO)

        @cache
        def compares(comparison: int, query: Number) -> dict[int, Truth]:
            """The positions at which it may hold, and when it does."""
            signs, found = selection.signs[comparison], {}
            for j, key in enumerate(selection.keys):
                partition, values = self.values(key[comparison])
                if (truth := self.where(partition, [has_sign(value, query, signs) for value in values])).cells:
                    found[j] = truth
            return found

        @cache
        def total(query: tuple[Number, ...]) -> Sum:
            tests = [compares(*pair) for pair in enumerate(query)]
            parts = [
                self.choice(self.conjunction([test[j] for test in tests]), selection.values[j], nothing)
                for j in min(tests, key=len, default=range(len(selection.values)))
                if all(j in test for test in tests)
            ]
            return self.total([(part, ONE) for part in parts])

        @cache
        def answer(query: tuple[Sum, ...]) -> Sum:
            cases = self.cases(self.vectors(query))
            return self.selected([(cell, total(asked)) for asked, cell in cases]) if cases[1:] else total(cases[0][0])

        return list(map(answer, selection.queries))

    def attend(self, scoring: Scoring[Sum, Truth]) -> Selector[Sum]:
        return Attention(self, scoring).select
