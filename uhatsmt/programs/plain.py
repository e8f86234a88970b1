"""The plain encoding: constants are folded and equal terms shared, and attention is a chain of comparisons.

It is slow and easy to read. The simplifying encoding is checked against it.
"""

from collections.abc import Sequence

from gmpy2 import mpq

from uhatsmt.exact.numbers import ONE
from uhatsmt.programs.graph import FALSE, NOUGHT, Graph
from uhatsmt.programs.nodes import Id, Variable
from uhatsmt.programs.unroll import Scoring, Selector


def letter_name(position: int, coordinate: int) -> str:
    """The variable for a coordinate of a letter; both are given from 0 and written from 1."""
    return f"x_{position + 1}_{coordinate + 1}"


class Plain(Graph):
    def letters(self, length: int, dimension: int) -> list[list[Id]]:
        """A column of unknowns for each coordinate."""
        rows = [[self.add(Variable(letter_name(p, c))) for c in range(dimension)] for p in range(length)]
        return [list(column) for column in zip(*rows, strict=True)]

    def combine(self, terms: Sequence[tuple[Sequence[Id], mpq]], constant: mpq) -> list[Id]:
        columns, coefficients = zip(*terms, strict=True)
        return [self.linear(zip(row, coefficients, strict=True), constant) for row in zip(*columns, strict=True)]

    def attend(self, scoring: Scoring[Id, Id]) -> Selector[Id]:
        if scoring.tie.averages:
            return self._average(scoring)
        askers = zip(scoring.asking, scoring.queries, strict=True)
        return self.overriding([self._challenges(scoring, i, query)[0] for i, query in askers])

    def overriding(self, chains: Sequence[Sequence[tuple[int, Id]]]) -> Selector[Id]:
        """Each asking position picks the last position in its chain whose test holds."""

        def select(values: Sequence[Id], fallbacks: Sequence[Id]) -> list[Id]:
            result = []
            for chain, picked in zip(chains, fallbacks, strict=True):
                for j, wins in chain:
                    picked = self.choice(wins, values[j], picked)
                result.append(picked)
            return result

        return select

    def _challenges(self, scoring: Scoring[Id, Id], i: int, query: Sequence[Id]) -> tuple[list[tuple[int, Id]], Id]:
        """For each candidate, in order of preference, whether it beats those before it; and the best score."""
        allowed = scoring.mask.allowed(i, len(scoring.keys))
        chain, best, found = [], NOUGHT, FALSE
        for j in allowed[:: scoring.tie.step]:
            score = self.dot(query, scoring.keys[j])
            wins = self.conjunction([scoring.among[j], self.implication(found, self.greater(score, best))])
            best, found = self.choice(wins, score, best), self.disjunction([found, scoring.among[j]])
            chain.append((j, wins))
        return chain, best

    def _average(self, scoring: Scoring[Id, Id]) -> Selector[Id]:
        ties = []
        for i, query in zip(scoring.asking, scoring.queries, strict=True):
            chain, best = self._challenges(scoring, i, query)
            reaches = {j: self.at_least(self.dot(query, scoring.keys[j]), best) for j, _ in chain}
            ties.append({j: self.conjunction([scoring.among[j], test]) for j, test in reaches.items()})
        return lambda values, fallbacks: [self._mean(values, *pair) for pair in zip(ties, fallbacks, strict=True)]

    def _mean(self, values: Sequence[Id], tied: dict[int, Id], fallback: Id) -> Id:
        """A case for each size of the tie keeps the division linear."""
        count = self.total([self.indicator(test) for test in tied.values()])
        total = self.total([self.choice(test, values[j], NOUGHT) for j, test in tied.items()])
        mean = fallback
        for size in range(1, len(tied) + 1):
            mean = self.choice(self.at_least(count, self.constant(mpq(size))), self.scaled(total, ONE / size), mean)
        return mean
