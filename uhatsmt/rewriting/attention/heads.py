"""Takes a head apart into running maxima, shifts and searches for a flag, wherever its score allows.

What remains of a score is linear in these cases: the query is constant; only the query's sign matters; the query has a
few values; or the keys fall into a few groups, inside which one of the above holds. The end marker is a
group of its own.
"""

from dataclasses import replace
from functools import reduce

from uhatsmt.exact.numbers import ONE
from uhatsmt.programs.graph import FALSE, NOUGHT, TRUE, UNIT
from uhatsmt.programs.nodes import Choice, Head, Id, Mask, Tie
from uhatsmt.rewriting.affine import INDEX, LENGTH
from uhatsmt.rewriting.attention.means import Means
from uhatsmt.rewriting.attention.pointers import end_marker_wins, is_whole, pointer, vertex
from uhatsmt.rewriting.attention.positional import Positional
from uhatsmt.rewriting.attention.scores import Score, dot_is_positive, factored
from uhatsmt.rewriting.attention.selections import Selection, Selections
from uhatsmt.rewriting.cases import split
from uhatsmt.rewriting.marker import Parts
from uhatsmt.rewriting.rankings import Candidates, Ranking, Span
from uhatsmt.rewriting.rewriter import Rewriter

_MAX_GROUPS = 8


class HeadLowering:
    """For one head, as the letters ask it or, with `at_end`, as the end marker does."""

    def __init__(
        self, graph: Rewriter, positional: Positional, mask: Mask, tie: Tie, among: Parts, at_end: bool, place: str
    ) -> None:
        self.graph, self.positional, self.choose = graph, positional, Selections(graph)
        self.mask, self.tie, self.among, self.at_end, self.place = mask, tie, among, at_end, place
        self.span = Span.of(mask)

    def select(self, written: Score) -> Selection:
        graph = self.graph
        score = factored(graph, written)
        if (selection := self._by_query_cases(score)) is not None:
            return selection
        if (selection := self._by_position(score)) is not None:
            return selection
        if (selection := self._by_target(score, self.among)) is not None:
            return selection
        if len(score) == 1 and graph.number(score[0][0]) is None:
            ((query, key),) = score
            return self._by_sign(query, *(self.select([(sign, key)]) for sign in self._signs()))
        if self.tie.averages:
            return self._mean(min(score, written, key=len))
        score = min(score, written, key=len)
        letters = self._letters([(query, key[:1]) for query, key in score], self.among[0])
        if len(self.among) == 1:
            return letters
        end = self.choose.end_marker(self._end_within(self.span, self.among[1]))
        if FALSE in (end.exists, letters.exists):
            return self.choose.first_of(letters, end)
        if set(self.among) == {TRUE} and (beaten := end_marker_wins(graph, score, self.tie)) is not None:
            return self.choose.contest(letters, end, beaten)
        return self._contest(score, letters, end, graph.truth(self.tie.step < 0))

    def _mean(self, score: Score) -> Selection:
        graph = self.graph
        letters = FALSE if self.at_end and self.mask.direction > 0 else self.among[0]
        end = self._end_within(self.span, self.among[1]) if len(self.among) > 1 else FALSE
        means = Means(graph, Mask.NONE if self.at_end else self.mask, self.place).select(score, letters, end)
        if len(score) != 1 or graph.number(score[0][0]) in (None, 0):
            return means

        def pick(value: Parts, fallback: Id | None) -> Id:
            """A value that follows the score is the same at all the tied positions."""
            if [key for _, key in factored(graph, [(UNIT, value)])] != [score[0][1]]:
                return means.pick(value, fallback)
            unique = HeadLowering(graph, self.positional, self.mask, Tie.LEFTMOST, self.among, self.at_end, self.place)
            return unique.select(score).pick(value, fallback)

        return Selection(means.exists, pick)

    def _signs(self) -> tuple[Id, Id, Id]:
        return UNIT, self.graph.constant(-ONE), NOUGHT

    def _by_sign(self, query: Id, above: Selection, below: Selection, zero: Selection) -> Selection:
        graph = self.graph
        negative = self.choose.branch(graph.positive(graph.scaled(query, -ONE)), below, zero)
        return self.choose.branch(graph.positive(query), above, negative)

    def _by_query_cases(self, score: Score) -> Selection | None:
        """One simpler head for each value of the query, if its letters matter only through a few tests."""
        classes = self._positional_classes([query for query, _ in score])
        if classes is None or list(classes) == [tuple(query for query, _ in score)]:
            return None
        options = [
            (guard, self.select([(query, key) for query, (_, key) in zip(queries, score, strict=True)]))
            for queries, guard in classes.items()
        ]
        return reduce(lambda rest, option: self.choose.branch(option[0], option[1], rest), options[1:], options[0][1])

    def _positional_classes(self, vector: list[Id]) -> dict[tuple[Id, ...], Id] | None:
        """The vector as a few functions of the position, with the guard of each."""
        graph = self.graph
        if not all(graph.is_positional(a) or isinstance(graph[a], Choice) for id in vector for a in graph.atoms(id)):
            return None
        classes = split(graph, vector, lambda _: True)
        # An average that is left whole is far harder to prove or to count than a search that is.
        if classes is None or (len(classes) > _MAX_GROUPS and not self.tie.averages):
            return None
        return classes if all(graph.is_positional(id) for forms in classes for id in forms) else None

    def _by_position(self, score: Score) -> Selection | None:
        graph, query = self.graph, tuple(query for query, _ in score)
        if not all(map(graph.is_positional, query)):
            return None
        groups: list[tuple[Candidates, Id]] = []
        for part, among in enumerate(self.among):
            if (classes := self._positional_classes([key[part] for _, key in score])) is None or among != TRUE:
                return None
            groups += [(Candidates(key, is_end=part == 1), guard) for key, guard in classes.items()]
        if all(graph.number(id) is not None for id in [*query, *(id for group, _ in groups for id in group.key)]):
            return None
        ranking = Ranking(query, tuple(group for group, _ in groups), self.span, self.tie, self.at_end)
        # If both tie rules choose alike, the winner never ties, and there is nothing to average.
        first, *others = (Tie.LEFTMOST, Tie.RIGHTMOST) if self.tie.averages else (self.tie,)
        stages = self.positional.stages(replace(ranking, tie=first))
        if stages is None or any(self.positional.stages(replace(ranking, tie=tie)) != stages for tie in others):
            return None
        options = []
        for stage in stages:
            group, guard = groups[stage.group]
            if group.is_end:
                options.append(self.choose.end_marker(self._end_within(stage.span, guard)))
            else:
                options.append(self.choose.best(NOUGHT, guard, stage.span, stage.order, self.at_end))
        return self.choose.first_of(*options)

    def _by_target(self, score: Score, among: Parts) -> Selection | None:
        graph = self.graph
        if set(among) != {TRUE} or (target := vertex(graph, score)) is None:
            return None
        tie = Tie.LEFTMOST if is_whole(graph, target) else self.tie
        if tie.averages:
            return None
        letters = self._kept(pointer(graph, target, self.mask, tie))
        if len(among) == 1:
            return letters
        border = graph.linear([(LENGTH, ONE)], ONE / 2)
        beaten = graph.greater(target, border) if tie is Tie.LEFTMOST else graph.at_least(target, border)
        return self.choose.contest(letters, self.choose.end_marker(self._end_within(self.span, TRUE)), beaten)

    def _kept(self, head: Head) -> Selection:
        if self.at_end and self.mask.direction > 0:
            return self.choose.nothing
        head = replace(head, mask=Mask.NONE) if self.at_end else head
        self.graph.places.setdefault(self.graph.add(head), self.place)
        return self.choose.general(head)

    def _end_within(self, span: Span, guard: Id) -> Id:
        graph = self.graph
        if self.at_end:
            return guard if span.covers(0) else FALSE
        reached = TRUE if span.low is None else graph.inside(max(span.low - 1, 0))
        passed = FALSE if span.high is None else graph.inside(max(span.high, 0))
        return graph.conjunction([guard, reached, graph.negation(passed)])

    def _letters(self, written: Score, among: Id) -> Selection:
        graph = self.graph
        if self.at_end and self.mask.direction > 0:
            return self.choose.nothing
        score = factored(graph, written)
        if len(score) <= 1:
            query, (key,) = score[0] if score else (NOUGHT, (NOUGHT,))
            span = Span(None, None) if self.at_end else self.span
            options = [self.choose.best(graph.product(sign, key), among, span, self.tie) for sign in self._signs()]
            return self._by_sign(query, *options)
        if (selection := self._by_target(score, (among,))) is not None:
            return selection
        if (selection := self._by_key_groups(score, among)) is not None:
            return selection
        score = min(score, written, key=len)
        queries, keys = tuple(query for query, _ in score), tuple(key for _, (key,) in score)
        return self._kept(Head(queries, keys, among, self.mask, self.tie))

    def _by_key_groups(self, score: Score, among: Id) -> Selection | None:
        """Where keys agree on what the query's variable part multiplies, that product cancels."""
        graph = self.graph
        varying = [key for query, (key,) in score if graph.number(query) is None]
        tests = {atom for key in varying for atom in graph.atoms(key)}
        classes = split(graph, [key for _, (key,) in score], lambda atom: atom in tests and graph.is_indicator(atom))
        if classes is None or not 1 < len(classes) <= _MAX_GROUPS:
            return None
        inner: list[Score] = [
            [(query, (key,)) for (query, _), key in zip(score, keys, strict=True)] for keys in classes
        ]
        if any(len(factored(graph, simpler)) > 1 for simpler in inner):
            return None

        def contest(holder: Selection, challenger: Selection) -> Selection:
            places = [selection.pick((INDEX,), None) for selection in (holder, challenger)]
            return self._contest(score, holder, challenger, graph.greater(*places[:: self.tie.step]))

        guards = [graph.conjunction([among, guard]) for guard in classes.values()]
        return reduce(contest, map(self._letters, inner, guards))

    def _contest(self, score: Score, holder: Selection, challenger: Selection, wins_ties: Id) -> Selection:
        graph, queries = self.graph, [query for query, _ in score]
        gaps = [graph.difference(challenger.pick(key, None), holder.pick(key, None)) for _, key in score]
        above = dot_is_positive(graph, queries, gaps)
        below = dot_is_positive(graph, queries, [graph.scaled(gap, -ONE) for gap in gaps])
        linear = not any(graph.atoms(query) and graph.atoms(gap) for query, gap in zip(queries, gaps, strict=True))
        beaten = graph.either(wins_ties, graph.negation(below), above)
        return self.choose.contest(holder, challenger, beaten, graph.dot(queries, gaps) if linear else None)
