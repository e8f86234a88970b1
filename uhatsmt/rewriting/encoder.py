"""The simplifying encoding at one length: the pointwise rules, with a strategy for each kind of head."""

from collections.abc import Sequence
from itertools import pairwise
from operator import itemgetter

from uhatsmt.exact.numbers import ONE, ZERO, Number
from uhatsmt.programs.argmax import winners
from uhatsmt.programs.graph import FALSE, NOUGHT, TRUE
from uhatsmt.programs.nodes import Id, Tie
from uhatsmt.programs.plain import Plain
from uhatsmt.programs.unroll import Scoring, Selector
from uhatsmt.rewriting.cases import split
from uhatsmt.rewriting.rewriter import Rewriter
from uhatsmt.rewriting.rules.tables import POINTWISE


class Encoder(Rewriter, Plain):
    def __init__(self) -> None:
        super().__init__(POINTWISE)
        self._lemmas: dict[Id, list[Id]] = {}

    def with_lemmas(self, goal: Id) -> Id:
        """The goal, with facts about its maxima that hold for every word and spare the solver a case split."""
        used = self.cone([goal]) if self._lemmas else []
        return self.conjunction([goal, *(lemma for id in used for lemma in self._lemmas.get(id, ()))])

    def attend(self, scoring: Scoring[Id, Id]) -> Selector[Id]:
        unique = () if scoring.tie.averages else (self._running_best, self._by_thresholds, self._by_priority)
        for strategy in (self._known_winners, *unique):
            if (selector := strategy(scoring)) is not None:
                return selector
        return super().attend(scoring)

    def _numbers(self, vectors: Sequence[tuple[Id, ...]]) -> list[tuple[Number, ...]] | None:
        result = []
        for vector in vectors:
            values = tuple([value for id in vector if (value := self.number(id)) is not None])
            if len(values) < len(vector):
                return None
            result.append(values)
        return result

    def _known_winners(self, scoring: Scoring[Id, Id]) -> Selector[Id] | None:
        """Scores made of positions alone are evaluated."""
        queries, keys = self._numbers(scoring.queries), self._numbers(scoring.keys)
        if queries is None or keys is None or not {TRUE, FALSE}.issuperset(scoring.among):
            return None
        among = [test == TRUE for test in scoring.among]
        chosen = winners(Scoring(scoring.asking, queries, keys, among, scoring.mask, scoring.tie))

        def select(values: Sequence[Id], fallbacks: Sequence[Id]) -> list[Id]:
            means = {
                tied: self.linear([(values[j], ONE / len(tied)) for j in tied])
                for tied in dict.fromkeys(chosen)
                if tied[1:]
            }
            return [
                means.get(tied, values[tied[0]]) if tied else own for tied, own in zip(chosen, fallbacks, strict=True)
            ]

        return select

    def _running_best(self, scoring: Scoring[Id, Id]) -> Selector[Id] | None:
        """Where all positions ask the same query, one chain of comparisons serves them all."""
        if len(set(scoring.queries)) > 1:
            return None
        wins: dict[int, Id] = {}
        anyone: dict[int | None, Id] = {}
        best, found = NOUGHT, FALSE
        for arriving, asker in scoring.sweep():
            for j in arriving:
                score, among = self.dot(scoring.queries[0], scoring.keys[j]), scoring.among[j]
                beats = self.at_least(score, best) if scoring.later_wins_ties else self.greater(score, best)
                wins[j] = self.conjunction([among, self.implication(found, beats)])
                previous, best = best, self.choice(wins[j], score, best)
                if best not in (score, previous) and not self.is_finite(best):
                    self._lemmas[max(self.atoms(best))] = [
                        self.implication(found, self.at_least(best, previous)),
                        self.implication(among, self.at_least(best, score)),
                    ]
                found = self.disjunction([found, among])
            anyone[asker] = found

        def select(values: Sequence[Id], fallbacks: Sequence[Id]) -> list[Id]:
            result, picked = list(fallbacks), NOUGHT
            for arriving, asker in scoring.sweep():
                for j in arriving:
                    picked = self.choice(wins[j], values[j], picked)
                for k in range(len(result)) if asker is None else [asker]:
                    result[k] = self.choice(anyone[asker], picked, result[k])
            return result

        return select

    def _by_thresholds(self, scoring: Scoring[Id, Id]) -> Selector[Id] | None:
        """Where known keys are ranked by one number, and each in turn is best as that grows, as for a pointer."""
        keys = self._numbers(scoring.keys)
        if keys is None or len(keys[0]) != 2 or set(scoring.among) != {TRUE}:
            return None
        weight, *others = {self.number(query[1]) for query in scoring.queries}
        if weight is None or others or any(left[0] >= right[0] for left, right in pairwise(keys)):
            return None
        borders = [weight * (left[1] - right[1]) / (right[0] - left[0]) for left, right in pairwise(keys)]
        if any(left >= right for left, right in pairwise(borders)):
            return None
        passes, chains = self.greater if scoring.tie is Tie.LEFTMOST else self.at_least, []
        for i, (target, _) in zip(scoring.asking, scoring.queries, strict=True):
            allowed = scoring.mask.allowed(i, len(keys))
            chains.append(
                [(j, TRUE if j == allowed[0] else passes(target, self.constant(borders[j - 1]))) for j in allowed]
            )
        return self.overriding(chains)

    def _by_priority(self, scoring: Scoring[Id, Id]) -> Selector[Id] | None:
        """Where every score takes a few known values, they are ranked here and the solver sees only their guards."""
        queries = self._numbers(scoring.queries)
        if queries is None or not all(self.is_finite(id) for key in scoring.keys for id in key):
            return None
        options = []
        for key, among in zip(scoring.keys, scoring.among, strict=True):
            if (classes := split(self, key, self.is_indicator)) is None:
                return None
            options.append(
                [
                    ([self.form(id)[1] for id in case], self.conjunction([among, guard]))
                    for case, guard in classes.items()
                ]
            )
        chains = []
        for i, query in zip(scoring.asking, queries, strict=True):
            ranked = [
                (sum([q * k for q, k in zip(query, key, strict=True)], ZERO), -scoring.tie.step * j, j, guard)
                for j in scoring.mask.allowed(i, len(options))
                for key, guard in options[j]
            ]
            # Equal irrationals need not be `==`, which a comparison of tuples relies on. Sorting is stable.
            ranked.sort(key=itemgetter(1), reverse=True)
            ranked.sort(key=itemgetter(0), reverse=True)
            chains.append(self._until_certain([(j, guard) for *_, j, guard in ranked], scoring.among, options)[::-1])
        return self.overriding(chains)

    def _until_certain(
        self, ranked: list[tuple[int, Id]], among: Sequence[Id], options: Sequence[Sequence[object]]
    ) -> list[tuple[int, Id]]:
        """Cuts the ranking at the first position that has appeared in all of its cases."""
        seen: dict[int, int] = {}
        for count, (j, _) in enumerate(ranked):
            seen[j] = seen.get(j, 0) + 1
            if seen[j] == len(options[j]) and among[j] == TRUE:
                return [*ranked[:count], (j, TRUE)]
        return ranked
