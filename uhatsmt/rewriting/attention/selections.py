"""Ways to choose a position, and to combine such choices. A head in normal form is built from these."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cache, reduce
from itertools import pairwise

from gmpy2 import mpq

from uhatsmt.exact.numbers import ONE, ZERO
from uhatsmt.programs.graph import FALSE, NOUGHT, TRUE, UNIT
from uhatsmt.programs.nodes import Head, Id, Mask, Pick, Tie
from uhatsmt.rewriting.cases import cases_of
from uhatsmt.rewriting.marker import Parts
from uhatsmt.rewriting.rankings import Span
from uhatsmt.rewriting.rewriter import Rewriter


@dataclass(frozen=True)
class Selection:
    """`pick(value, fallback)` is the value at the chosen position. If none exists it is the fallback, or anything."""

    exists: Id
    pick: Callable[[Parts, Id | None], Id]


@dataclass(frozen=True)
class _Reader:
    """A choice among letters. Where none exists, `truth` gives false and `number` anything."""

    truth: Callable[[Id], Id]
    number: Callable[[Id], Id]


class Selections:
    def __init__(self, graph: Rewriter) -> None:
        self.graph = graph
        self.nothing = Selection(FALSE, lambda _, fallback: NOUGHT if fallback is None else fallback)

    def end_marker(self, allowed: Id) -> Selection:
        return Selection(allowed, lambda value, fallback: self.or_else(allowed, value[1], fallback))

    def first_of(self, *options: Selection) -> Selection:
        def both(first: Selection, second: Selection) -> Selection:
            if first.exists == TRUE or second.exists == FALSE:
                return first
            exists = self.graph.disjunction([first.exists, second.exists])
            return Selection(exists, lambda value, fallback: first.pick(value, second.pick(value, fallback)))

        return reduce(both, [option for option in options if option.exists != FALSE] or [self.nothing])

    def branch(self, test: Id, then: Selection, otherwise: Selection) -> Selection:
        if test in (TRUE, FALSE):
            return then if test == TRUE else otherwise
        return Selection(
            self.graph.either(test, then.exists, otherwise.exists),
            lambda value, fallback: self.graph.choice(
                test, then.pick(value, fallback), otherwise.pick(value, fallback)
            ),
        )

    def contest(self, holder: Selection, challenger: Selection, beaten: Id, lead: Id | None = None) -> Selection:
        """The challenger wins if it alone exists, or if both do and `beaten` holds.

        Where its `lead` in score is linear, a value that follows the score is a maximum, whichever way a tie goes.
        """
        if beaten in (TRUE, FALSE):
            return self.first_of(*(challenger, holder)[:: 1 if beaten == TRUE else -1])
        graph = self.graph

        def pick(value: Parts, fallback: Id | None) -> Id:
            held, offered = holder.pick(value, None), challenger.pick(value, None)
            if lead is not None and graph.atoms(lead) and (ratio := graph.ratio(graph.difference(offered, held), lead)):
                winner = graph.linear([(held, ONE), (graph.relu(lead), ratio)])
            else:
                winner = graph.choice(beaten, offered, held)
            better = graph.choice(challenger.exists, winner, held)
            return graph.choice(holder.exists, better, challenger.pick(value, fallback))

        return Selection(graph.disjunction([holder.exists, challenger.exists]), cache(pick))

    def best(self, key: Id, among: Id, span: Span, tie: Tie, at_end: bool = False) -> Selection:
        """The letter with the largest key. With `at_end`, the span is counted from the end marker."""
        graph = self.graph
        if at_end:
            span = Span(*(None if bound is None else bound + 1 for bound in span))
        step = 0 if span.low == span.high else 1 if span.high is None else -1
        offset = span.low or span.high or 0
        if span.low is not None and span.low == span.high:
            reader = _Reader(lambda test: graph.conjunction([among, test]), lambda value: value)
        else:
            reader = self._running_best(key, among, {0: Mask.NONE, 1: Mask.FROM, -1: Mask.UP_TO}[step], tie)

        def moved(id: Id) -> Id:
            result = graph.shift(id, offset)
            if step * offset < 0:  # the span still covers the word where its bound has left it
                join = graph.either if graph.is_truth(id) else graph.choice
                result = join(graph.inside(offset), result, graph.at(id, min(step, 0)))
            return graph.at(result, -1) if at_end else result

        shifted = _Reader(lambda test: moved(reader.truth(test)), lambda value: moved(reader.number(value)))
        return self._selection(shifted, among, zero_if_none=among == TRUE)

    def general(self, head: Head) -> Selection:
        """A head that stays as it is."""
        graph = self.graph
        id = graph.add(head)
        exists = graph.exists(head.among, head.mask)
        reader = _Reader(
            lambda test: self._picked_truth(id, test, exists),
            lambda value: self._picked(id, value),
        )
        return self._selection(reader, head.among, zero_if_none=False)

    def _selection(self, reader: _Reader, among: Id, zero_if_none: bool) -> Selection:
        graph, exists = self.graph, reader.truth(TRUE)

        @cache
        def pick(parts: Parts, fallback: Id | None) -> Id:
            value = self.given(parts[0], among)
            if graph.is_uniform(value):
                return self.or_else(exists, value, fallback)
            if (cases := cases_of(graph, value)) is None:
                picked = reader.number(value)
                exact = zero_if_none and fallback == NOUGHT and not graph.form(value)[1]
                return picked if exact else self.or_else(exists, picked, fallback)
            defaults = {min(cases): TRUE} if fallback is None else cases_of(graph, fallback)
            if defaults is None:
                return self.or_else(exists, pick(parts, None), fallback)
            return self._picked_cases(reader, cases, defaults)

        return Selection(exists, pick)

    def _picked_cases(self, reader: _Reader, cases: Mapping[mpq, Id], defaults: Mapping[mpq, Id]) -> Id:
        """Each threshold includes the one below, so that the result plainly takes no values but these."""
        graph, values = self.graph, sorted({*cases, *defaults})
        steps, reached = [], TRUE
        for below, value in pairwise(values):
            picked, default = (
                graph.disjunction([guard for other, guard in options.items() if other >= value])
                for options in (cases, defaults)
            )
            if default == TRUE:
                test = graph.negation(reader.truth(graph.negation(picked)))
            else:
                none = graph.negation(reader.truth(TRUE))
                test = graph.disjunction([reader.truth(picked), graph.conjunction([none, default])])
            reached = graph.conjunction([reached, test])
            steps.append((graph.indicator(reached), value - below))
        return graph.linear(steps, values[0])

    def or_else(self, exists: Id, value: Id, fallback: Id | None) -> Id:
        return value if fallback is None else self.graph.choice(exists, value, fallback)

    def given(self, value: Id, known: Id) -> Id:
        """The value where `known` holds."""
        graph = self.graph
        for atom in graph.atoms(value) if known != TRUE else ():
            if graph.is_indicator(atom) and (both := graph.conjunction([known, graph.test_of(atom)])) in (known, FALSE):
                value = graph.substitute(value, atom, NOUGHT if both == FALSE else UNIT)
        return value

    def _running_best(self, key: Id, among: Id, mask: Mask, tie: Tie) -> _Reader:
        graph = self.graph
        key = self.given(key, among)
        if graph.is_uniform(key):
            return self._first(among, mask, tie)
        if (cases := cases_of(graph, key)) is not None:
            return self._by_priority([cases[value] for value in sorted(cases, reverse=True)], among, mask, tie)
        scale, unit, _ = graph.decompose(key)
        key = unit if scale > 0 else graph.scaled(unit, -ONE)
        head, exists = Head((UNIT,), (key,), among, mask, tie), graph.exists(among, mask)

        def number(value: Id) -> Id:
            ratio = dict(graph.form(value)[0]).get(graph.atoms(key)[-1], ZERO) / graph.leading(key)
            rest = graph.linear([(value, ONE), (key, -ratio)])
            if not graph.is_uniform(rest):
                return self._picked(graph.add(head), value)
            maximum = graph.add(Pick(graph.add(replace(head, tie=Tie.LEFTMOST)), key, NOUGHT))
            return graph.linear([(maximum, ratio), (rest, ONE)])

        return _Reader(lambda test: self._picked_truth(graph.add(head), test, exists), number)

    def _first(self, among: Id, mask: Mask, tie: Tie) -> _Reader:
        """The first candidate, in the order of the tie rule."""
        graph, step = self.graph, tie.step
        nearest, start = mask.direction == step, min(step, 0)

        def truth(test: Id) -> Id:
            found = graph.until(graph.negation(among), graph.conjunction([among, test]), step)
            if nearest or test == TRUE:
                return found if nearest else graph.exists(among, mask)
            return graph.conjunction([graph.at(found, start), graph.exists(among, mask) if mask.direction else TRUE])

        def number(value: Id) -> Id:
            if among == TRUE:
                return value if nearest else graph.at(value, start)
            return self._picked(graph.add(Head((), (), among, mask if nearest else Mask.NONE, tie)), value)

        return _Reader(truth, number)

    def _by_priority(self, classes: list[Id], among: Id, mask: Mask, tie: Tie) -> _Reader:
        """The first candidate of the best class that has any."""
        graph = self.graph
        members = [graph.conjunction([among, guard]) for guard in classes]
        readers = [self._first(test, mask, tie) for test in [*members[:-1], among]]
        present = [reader.truth(TRUE) for reader in readers]

        def truth(test: Id) -> Id:
            passing = [graph.conjunction([member, test]) for member in members]
            if all(both in (member, FALSE) for both, member in zip(passing, members, strict=True)):
                return self._of_best_class(members, [both != FALSE for both in passing], among, mask)
            result = readers[-1].truth(test)
            for reader, exists in zip(readers[-2::-1], present[-2::-1], strict=True):
                result = graph.disjunction([reader.truth(test), graph.conjunction([graph.negation(exists), result])])
            return result

        def number(value: Id) -> Id:
            result = readers[-1].number(value)
            for reader, exists in zip(readers[-2::-1], present[-2::-1], strict=True):
                result = graph.choice(exists, reader.number(value), result)
            return result

        return _Reader(truth, number)

    def _of_best_class(self, members: list[Id], passes: list[bool], among: Id, mask: Mask) -> Id:
        """A test that the class decides needs no position, only which classes are present."""
        graph = self.graph
        result = graph.exists(among, mask) if passes[-1] else FALSE
        for k in reversed(range(len(members) - 1)):
            if passes[k] != passes[k + 1]:
                present = graph.exists(graph.disjunction(members[: k + 1]), mask)
                result = graph.either(present, graph.truth(passes[k]), result)
        return result

    def _picked_truth(self, head: Id, test: Id, exists: Id) -> Id:
        if self.graph.is_uniform(test):
            return self.graph.conjunction([exists, test])
        return self.graph.positive(self.graph.add(Pick(head, self.graph.indicator(test), NOUGHT)))

    def _picked(self, head: Id, value: Id) -> Id:
        scale, unit, offset = self.graph.decompose(value)
        return self.graph.linear([(self.graph.add(Pick(head, unit, NOUGHT)), scale)], offset)
