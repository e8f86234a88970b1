"""The algebra of exact numbers: it runs a program on a word."""

import operator
from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache
from itertools import repeat
from typing import assert_never

from gmpy2 import mpq

from uhatsmt.exact import enclosed, functions
from uhatsmt.exact.enclosed import SoftmaxMean, WeightedSum, has_enclosed
from uhatsmt.exact.numbers import ONE, Number
from uhatsmt.programs import selection
from uhatsmt.programs.argmax import Tied, Vector, winners
from uhatsmt.programs.dense import DenseSums
from uhatsmt.programs.graph import table_entry
from uhatsmt.programs.nodes import Function, Nonlinear
from uhatsmt.programs.unroll import Scoring, Selector

_LONGEST_CHAIN = 64  # nested maps use the C stack
_DENSE = 16  # terms
_PACKED = range(6, 2000)  # positions


def _scaled(column: Sequence[Number], factor: mpq) -> Iterable[Number]:
    return column if factor == ONE else map(operator.mul, column, repeat(factor))


@lru_cache(8)  # each value of a head asks again
def _softmax_means(
    queries: tuple[Vector, ...], keys: tuple[Vector, ...], views: tuple[tuple[int, ...], ...]
) -> list[SoftmaxMean | None]:
    scores = ([score(keys[j]) for j in view] for score, view in zip(map(WeightedSum, queries), views, strict=True))
    return [SoftmaxMean(row) if row else None for row in scores]


class Exact:
    call = staticmethod(functions.apply)
    lookup = staticmethod(table_entry)
    divide = staticmethod(selection.divided)
    totals = staticmethod(selection.totals)
    product = staticmethod(operator.mul)
    relu = staticmethod(enclosed.relu)
    negation = staticmethod(operator.not_)
    conjunction = staticmethod(all)
    disjunction = staticmethod(any)

    @cached_property
    def _dense(self) -> DenseSums:
        return DenseSums()

    def constant(self, value: Number) -> Number:
        return value

    def truth(self, value: bool) -> bool:
        return value

    def combine(self, terms: Sequence[tuple[Sequence[Number], mpq]], constant: mpq) -> list[Number]:
        if len(terms) >= _DENSE:
            if has_enclosed(column[-1] for column, _ in terms):
                weighted = WeightedSum([weight for _, weight in terms])
                return [weighted(row) + constant for row in zip(*[column for column, _ in terms], strict=True)]
            if len(terms[0][0]) < _PACKED.start:
                return [
                    sum([column[k] * weight for column, weight in terms], constant) for k in range(len(terms[0][0]))
                ]
            if len(terms[0][0]) in _PACKED and (sums := self._dense.combine(terms, constant)) is not None:
                return sums
        # Lazy maps make one pass with no lists in between. A gain comes first, so that nothing is negated needlessly.
        (first, factor), *rest = sorted(terms, key=lambda term: term[1] < 0)
        total = _scaled(first, factor)
        for count, (column, coefficient) in enumerate(rest, 1):
            total = map(operator.add if coefficient > 0 else operator.sub, total, _scaled(column, abs(coefficient)))
            if count % _LONGEST_CHAIN == 0:
                total = list(total)
        return list(map(operator.add, total, repeat(constant)) if constant else total)

    def nonlinear(self, node: Nonlinear, arguments: tuple[Number, ...]) -> Number:
        value: Number
        match node.function:
            case Function.GELU | Function.GELU_TANH:
                value = enclosed.gelu(arguments[0], tanh=node.function is Function.GELU_TANH)
            case Function.SILU:
                value = enclosed.silu(arguments[0])
            case Function.LAYER_NORM:
                value = enclosed.layer_norm(arguments, node.epsilon)[node.coordinate]
            case Function.RMS_NORM:
                value = enclosed.rms_norm(arguments, node.epsilon)[node.coordinate]
            case Function.GATE:
                value = arguments[0] * arguments[1]
            case Function.ARGMAX:
                value = mpq(enclosed.argmax(arguments))
            case _:
                assert_never(node.function)
        return value

    def softmax(self, scoring: Scoring[Number, bool]) -> Selector[Number]:
        views = [
            tuple(j for j in scoring.mask.allowed(i, len(scoring.keys)) if scoring.among[j]) for i in scoring.asking
        ]
        means = _softmax_means(tuple(scoring.queries), tuple(scoring.keys), tuple(views))

        def select(values: Sequence[Number], fallbacks: Sequence[Number]) -> list[Number]:
            askers = zip(means, views, fallbacks, strict=True)
            return [mean([values[j] for j in view]) if mean else own for mean, view, own in askers]

        return select

    def choice(self, test: bool, then: Number, otherwise: Number) -> Number:
        return then if test else otherwise

    def positive(self, operand: Number) -> bool:
        return operand > 0

    def attend(self, scoring: Scoring[Number, bool]) -> Selector[Number]:
        sizes, unions = [1] * len(scoring.keys), []

        def merge(first: Tied, second: Tied) -> Tied:
            """A tie to be averaged is one more position, which holds the sum. A running mean then takes linear time."""
            unions.append((first[0], second[0]))
            sizes.append(sizes[first[0]] + sizes[second[0]])
            return (len(sizes) - 1,)

        chosen = winners(scoring, merge)

        def select(values: Sequence[Number], fallbacks: Sequence[Number]) -> list[Number]:
            if unions:
                sums = list(values)
                for first, second in unions:
                    sums.append(sums[first] + sums[second])
                values = list(map(operator.truediv, sums, sizes))
            return [values[tied[0]] if tied else own for tied, own in zip(chosen, fallbacks, strict=True)]

        return select
