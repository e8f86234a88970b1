"""Heads that average their ties. Where the keys have a few values, what is left is the mean over a set of letters."""

from dataclasses import replace
from functools import cache

from uhatsmt.exact.numbers import ONE
from uhatsmt.programs.graph import FALSE, NOUGHT, TRUE
from uhatsmt.programs.nodes import Id, Mask, Mean, Tie
from uhatsmt.rewriting.attention.scores import Score
from uhatsmt.rewriting.attention.selections import Selection, Selections
from uhatsmt.rewriting.cases import cases_of
from uhatsmt.rewriting.marker import Parts
from uhatsmt.rewriting.rankings import Span
from uhatsmt.rewriting.rewriter import Rewriter


class Means:
    def __init__(self, graph: Rewriter, mask: Mask, place: str) -> None:
        self.graph, self.choose, self.mask, self.place = graph, Selections(graph), mask, place

    def select(self, score: Score, letters: Id, end: Id) -> Selection:
        """`letters` tests each letter for being a candidate, and `end` says where the end marker is one."""
        graph = self.graph
        if len(score) == 1 and graph.number(score[0][0]) is not None:
            cases = [cases_of(graph, graph.product(score[0][0], part)) for part in score[0][1]]
            if None not in cases:
                ranks = [found for found in cases if found is not None]
                classes = [
                    [
                        graph.conjunction([test, found.get(value, FALSE)])
                        for test, found in ((letters, ranks[0]), (end, ranks[-1]))
                    ]
                    for value in sorted({*ranks[0], *ranks[-1]}, reverse=True)
                ]
                return self.choose.first_of(*(self._among([], *tests) for tests in classes))
            if self.mask is Mask.NONE and end == FALSE:
                key = graph.product(score[0][0], score[0][1][0])
                best = self.choose.best(key, letters, Span.of(self.mask), Tie.LEFTMOST).pick((key,), None)
                return self._among([], graph.conjunction([letters, graph.at_least(key, best)]), end)
        return self._among(score, letters, end)

    def _among(self, score: Score, letters: Id, end: Id) -> Selection:
        if letters == FALSE:
            return self.choose.end_marker(end)
        alone = self._selection([(query, key[:1]) for query, key in score], letters, 1)
        return alone if end == FALSE else self.choose.branch(end, self._selection(score, letters, 2), alone)

    def _selection(self, score: Score, among: Id, parts: int) -> Selection:
        """With two `parts`, the end marker is a candidate too."""
        graph, exists = self.graph, TRUE if parts > 1 else self.graph.exists(among, self.mask)
        queries, keys = tuple(query for query, _ in score), tuple(key[0] for _, key in score)

        @cache
        def pick(value: Parts, fallback: Id | None) -> Id:
            letters = self.choose.given(value[0], among)
            terms, constant = graph.form(letters)
            mean = graph.linear([term for term in terms if graph.is_uniform(term[0])], constant)
            rest, *last = (graph.difference(part, mean) for part in (letters, *value[1:parts]))
            if {rest, *last} != {NOUGHT}:
                scale, unit, _ = graph.decompose(rest)
                end = (*(key[1] for _, key in score), graph.scaled(last[0], 1 / scale)) if last else ()
                column = self._column(Mean(queries, keys, among, self.mask, unit, end))
                mean = graph.linear([(mean, ONE), (column, scale)])
            return self.choose.or_else(exists, mean, fallback)

        return Selection(exists, pick)

    def _column(self, mean: Mean) -> Id:
        graph, step = self.graph, mean.mask.direction
        if mean.mask.strict and not mean.query:
            beside = graph.shift(self._column(replace(mean, mask=Mask.FROM if step > 0 else Mask.UP_TO)), step)
            return graph.choice(graph.inside(step), beside, *mean.end) if mean.end else beside
        graph.places.setdefault(graph.add(mean), self.place)
        return graph.add(mean)
