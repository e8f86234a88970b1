"""Sums, means and picks as ratios of counters."""

from collections import Counter
from collections.abc import Sequence
from operator import mul
from typing import NamedTuple

from gmpy2 import mpq

from uhatsmt.decide.counters.pointers import Pointers
from uhatsmt.decide.counters.polynomials import column_of
from uhatsmt.decide.counters.ratios import Ratio, Ratios
from uhatsmt.decide.counters.rules import by_letter, letter_cases, one_letter_back
from uhatsmt.errors import UndecidedError
from uhatsmt.exact.numbers import ONE, ZERO
from uhatsmt.programs.graph import FALSE, NOUGHT, UNIT
from uhatsmt.programs.nodes import Head, Id, Mask, Pick, Sum, Tie
from uhatsmt.rewriting.affine import INDEX, LENGTH


class Scored(NamedTuple):
    """A head, over ratios."""

    query: Sequence[Ratio]
    key: Sequence[Ratio]
    among: Id
    mask: Mask
    tie: Tie


class Attention:
    def __init__(self, ratios: Ratios) -> None:
        self.ratios, self.graph = ratios, ratios.graph
        self.pointers = Pointers(ratios)

    def total(self, value: Ratio, among: Id, step: int) -> Ratio:
        """Over the positions in the direction of `step`, or over all for 0."""
        graph, ratios = self.graph, self.ratios
        if not ratios.is_uniform_below(value):
            raise UndecidedError("it averages ratios whose denominators differ from one position to the next")
        terms = []
        for monomial, weight in value.numerator.items():
            fixed = tuple(atom for atom in monomial if graph.is_uniform(atom))
            varying = column_of(graph, {tuple(atom for atom in monomial if atom not in fixed): ONE})
            summed = ratios.of(self._summed(self._gated(among, varying), step))
            terms.append((ratios.product(summed, Ratio({fixed: ONE}, Counter())), weight))
        return ratios.over(ratios.linear(terms), value.factors.elements())

    def _gated(self, among: Id, value: Id) -> Id:
        graph = self.graph
        if graph.is_indicator(value):
            return graph.indicator(graph.conjunction([among, graph.test_of(value)]))
        return graph.choice(among, value, NOUGHT)

    def _summed(self, column: Id, step: int) -> Id:
        """One counter for each atom, so that equal counts are equal nodes however they were grouped."""
        graph, terms = self.graph, []
        for atom, weight in graph.monomials(column):
            if graph.is_indicator(atom) and (cases := by_letter(graph, graph.test_of(atom))) is not None:
                counts = [graph.choice(test, self._summed(graph.indicator(kind), step), NOUGHT) for kind, test in cases]
                terms.append((graph.total(counts), weight))
                continue
            if graph.is_indicator(atom) and (moved := one_letter_back(graph, graph.test_of(atom))) is not None:
                first, earlier = map(graph.indicator, moved)
                terms.append((self._summed_back(atom, first, earlier, step), weight))
                continue
            if atom == UNIT:
                counter = INDEX if step < 0 else graph.difference(self.pointers.marker, INDEX) if step else LENGTH
            else:
                counter = graph.add(Sum(atom, step or -1))
            terms.append((counter if step else graph.at(counter, -1), weight))
        return graph.linear(terms)

    def _summed_back(self, column: Id, first: Id, earlier: Id, step: int) -> Id:
        """The column is `first` at the first letter, and elsewhere what `earlier` was one letter before.

        A start marker moves all letters so. This way the counters are those of the letters where they stand.
        """
        graph, total = self.graph, self._summed(earlier, step)
        left_out = earlier if step < 0 else graph.at(earlier, -1)
        return graph.linear([(total, ONE), (left_out, -ONE), (column if step > 0 else first, ONE)])

    def mean(self, value: Ratio, among: Id, mask: Mask, end: Ratio | None) -> Ratio:
        graph, ratios, step = self.graph, self.ratios, mask.direction
        if mask.strict:
            beside = self.mean(value, among, Mask.FROM if step > 0 else Mask.UP_TO, end)
            beside = ratios.moved(beside, lambda id: graph.shift(id, step), graph.inside(step))
            return beside if end is None else ratios.choice(graph.inside(step), beside, end)
        total, count = self.total(value, among, step), self._summed(graph.indicator(among), step)
        if end is not None:
            return ratios.over(ratios.linear([(total, ONE), (end, ONE)]), [graph.total([count, UNIT])])
        return ratios.over(total, [graph.choice(graph.exists(among, mask), count, UNIT)])

    def pick(self, head: Scored, value: Ratio, end: Sequence[Ratio] = ()) -> Ratio:
        """`end` is the key and the value of one more candidate, at n + 1. Only a head that averages has one."""
        ratios, is_constant = self.ratios, all(not ratio.factors and not any(ratio.numerator) for ratio in head.query)
        if is_constant and not head.tie.averages:
            weights = [ratio.numerator.get((), ZERO) for ratio in head.query]
            return self._best(ratios.linear(zip(head.key, weights, strict=True)), head, value)
        if (picked := self._by_letters(head, value, end)) is not None:
            return picked
        return self.pointers.pick(*head, value, end)

    def _best(self, score: Ratio, head: Scored, value: Ratio) -> Ratio:
        graph, ratios, mask = self.graph, self.ratios, head.mask
        if not ratios.is_uniform_below(score):
            raise UndecidedError("it ranks ratios whose denominators differ from one position to the next")
        if mask.strict:
            beside = self._best(score, head._replace(mask=Mask.FROM if mask.direction > 0 else Mask.UP_TO), value)
            return ratios.moved(beside, lambda id: graph.shift(id, mask.direction), graph.inside(mask.direction))
        chooser = graph.add(Head((UNIT,), (ratios.numerator(score),), head.among, mask, head.tie))
        return ratios.moved(value, lambda id: graph.add(Pick(chooser, id, NOUGHT)), graph.exists(head.among, mask))

    def _vectors(self, ratios: Sequence[Ratio]) -> dict[tuple[mpq, ...], Id] | None:
        """The values of a vector that is a function of the letter, each with the letters that give it."""
        graph, found = self.graph, dict[tuple[mpq, ...], Id]()
        cases = (
            None if any(r.factors for r in ratios) else letter_cases(graph, list(map(self.ratios.numerator, ratios)))
        )
        for kind, columns in cases or ():
            if any(map(graph.atoms, columns)):
                return None
            vector = tuple(graph.form(column)[1] for column in columns)
            found[vector] = graph.disjunction([found.get(vector, FALSE), kind])
        return found or None

    def _by_letters(self, head: Scored, value: Ratio, end: Sequence[Ratio]) -> Ratio | None:
        """Each kind of letter ranks the kinds, and takes the best that is in view."""
        graph, ratios = self.graph, self.ratios
        queries, keys, ends = self._vectors(head.query), self._vectors(head.key), self._vectors(end[:-1])
        if queries is None or keys is None or ends is None or len(ends) > 1:
            return None
        result = None
        for query, asker in queries.items():
            ranks: dict[mpq, list[Id]] = {}
            for key, kind in keys.items():
                ranks.setdefault(sum(map(mul, query, key), ZERO), []).append(kind)
            floor = sum(map(mul, query, *ends), ZERO) if end else None
            picked = end[-1] if end else ratios.of(NOUGHT)
            for rank in sorted(rank for rank in ranks if floor is None or rank >= floor):
                among = graph.conjunction([head.among, graph.disjunction(ranks[rank])])
                if head.tie.averages:
                    best = self.mean(value, among, head.mask, end[-1] if rank == floor else None)
                else:
                    best = self._best(ratios.of(NOUGHT), head._replace(among=among), value)
                picked = best if rank == floor else ratios.choice(graph.exists(among, head.mask), best, picked)
            result = picked if result is None else ratios.choice(asker, picked, result)
        return result
