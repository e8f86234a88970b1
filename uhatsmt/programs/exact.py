"""The algebra of exact numbers: it runs a program on a word."""

import operator
from collections.abc import Sequence
from itertools import repeat

from gmpy2 import mpq

from uhatsmt.exact import functions
from uhatsmt.exact.numbers import ZERO, Number
from uhatsmt.programs.argmax import winners
from uhatsmt.programs.graph import table_entry
from uhatsmt.programs.unroll import Scoring, Selector


class Exact:
    call = staticmethod(functions.apply)
    lookup = staticmethod(table_entry)
    product = staticmethod(operator.mul)
    negation = staticmethod(operator.not_)
    conjunction = staticmethod(all)
    disjunction = staticmethod(any)

    def constant(self, value: Number) -> Number:
        return value

    def truth(self, value: bool) -> bool:
        return value

    def combine(self, terms: Sequence[tuple[Sequence[Number], mpq]], constant: mpq) -> list[Number]:
        total: list[Number] = [constant] * len(terms[0][0])
        for column, coefficient in terms:
            scaled = column if abs(coefficient) == 1 else map(operator.mul, column, repeat(abs(coefficient)))
            total = list(map(operator.add if coefficient > 0 else operator.sub, total, scaled))
        return total

    def relu(self, operand: Number) -> Number:
        return operand if operand > 0 else ZERO

    def choice(self, test: bool, then: Number, otherwise: Number) -> Number:
        return then if test else otherwise

    def positive(self, operand: Number) -> bool:
        return operand > 0

    def attend(self, scoring: Scoring[Number, bool]) -> Selector[Number]:
        chosen = winners(scoring)

        def select(values: Sequence[Number], fallbacks: Sequence[Number]) -> list[Number]:
            return [
                values[tied[0]] if len(tied) == 1 else sum([values[j] for j in tied], ZERO) / len(tied) if tied else own
                for tied, own in zip(chosen, fallbacks, strict=True)
            ]

        return select
