"""Counts and sums over the letters that meet a condition.

A head that averages gives a count only as a fraction, and a second head looks up the place that the fraction names. So
a count is a pick of a place, and the analyses know it to be whole and at most the length without being told.
"""

from uhatsmt.constructions.conditions.operations import Operations
from uhatsmt.constructions.conditions.pointwise import FINITE
from uhatsmt.constructions.conditions.searching import Search
from uhatsmt.constructions.network import Choosing
from uhatsmt.constructions.scores import Match, Side
from uhatsmt.errors import InputError
from uhatsmt.exact.numbers import Number
from uhatsmt.languages.transformer import Empty
from uhatsmt.programs.graph import NOUGHT, UNIT
from uhatsmt.programs.nodes import Id, Mask, Tie

MAX_SUMMANDS = 256  # the different values of what is summed; each takes a head

_WITH_OWN = {Mask.BEFORE: Mask.UP_TO, Mask.AFTER: Mask.FROM}


class Sums:
    def __init__(self, operations: Operations) -> None:
        self.operations, self.here, self.lookups = operations, operations.here, operations.lookups
        self.net, self.graph, self.scores = operations.net, operations.graph, operations.scores
        self._averages: dict[Mask, Choosing] = {}

    def count(self, mask: Mask, where: Id) -> Id:
        """The number of letters j that the mask allows, and that meet the condition. A marker is no letter."""
        is_letter = self.scores.at_other(self.here.live()) if self.net.end_marker else UNIT
        where = self.operations.connective("&", [where, is_letter])
        if where in self.scores.matches:
            return self._count_matches(mask, where)
        return self._count_by_cases(mask, where)

    def total(self, value: Id, mask: Mask, where: Id) -> Id:
        """The sum of the value over those letters: each number that it can be, times how often it is that."""
        operations, parts = self.operations, []
        for number in self._summands(value):
            is_number = operations.comparison("=", value, self.graph.constant(number))
            parts.append((self.count(mask, operations.connective("&", [where, is_number])), number))
        return self.graph.linear(parts)

    def _summands(self, value: Id) -> list[Number]:
        if self.scores.side(value) is Side.OWN:
            raise InputError("what is summed does not depend on j; write it as in x[j], or multiply by a count")
        numbers: list[Number] = []
        for case in self.operations.cases(value, "a sum"):
            if (points := self.here.values(case)) is None:
                raise InputError(f"what is summed must be {FINITE}; for a mean of any values, use attend average")
            numbers += points
        ascending = sorted({number for number in numbers if number < 0 or number > 0})
        # Irrational numbers may be equal without looking so, and must not be counted twice.
        distinct = [number for k, number in enumerate(ascending) if k == 0 or ascending[k - 1] < number]
        if len(distinct) > MAX_SUMMANDS:
            raise InputError(f"what is summed may take {len(distinct)} values, above the limit of {MAX_SUMMANDS}")
        return distinct

    def _count_by_cases(self, mask: Mask, where: Id) -> Id:
        """The mean of the condition is the count over the number of positions in view."""
        graph, cases, view = self.graph, self.operations.cases(where), _WITH_OWN.get(mask, mask)
        if view not in self._averages:
            self._averages[view] = self.net.helper(view, Tie.AVERAGE)
        means = [self._gated(when, self.net.pick(self._averages[view], there)) for there, when in cases.items()]
        mean, unit = graph.total(means), self.here.coordinate(f"1/({self.net.in_view(view)})")
        if self.net.end_marker and not mask.strict:
            return self._quotient(mean, unit)
        # The position itself is left out. Without a marker, a count of all n letters would have no place to name.
        own = self.here.any_of([self.here.all_of([when, there]) for there, when in cases.items()])
        others = self._quotient(graph.difference(mean, graph.minimum(unit, own)), unit)
        return others if mask.strict else graph.total([others, own])

    def _count_matches(self, mask: Mask, where: Id) -> Id:
        """The k letters that match tie, and just one of them leads its class, so its share is 1/k.

        The leader is the one at the far end, which is in view whenever any letter of its class is.
        """
        graph, match = self.graph, self.scores.matches[where]
        if match.thresholds:
            raise InputError("a count can compare whole numbers at i and at j only with ==")
        matching = Search(self.operations, NOUGHT, mask, Tie.AVERAGE, UNIT, where, is_helper=True)
        further = Mask.AFTER if mask.direction > 0 else Mask.BEFORE
        shares = []
        for there, when in self.operations.cases(match.rest).items():
            leads = UNIT if there == NOUGHT else self.here.negation(self._has_fellow(match, there, further))
            shares.append(self._gated(when, matching.pick(leads)))
        share = graph.total(shares)  # 1 where nothing matches
        return graph.total([self._quotient(graph.difference(UNIT, share), share), matching.found])

    def _has_fellow(self, match: Match, there: Id, mask: Mask) -> Id:
        """Whether the mask allows a position with the same keys as this one, at which `there` holds."""
        same_keys = tuple(equality._replace(query=equality.key) for equality in match.equalities)
        where = self.scores.matching(Match(same_keys, rest=self.scores.at_other(there)))
        return Search(self.operations, NOUGHT, mask, Tie.LEFTMOST, Empty.ZERO, where, is_helper=True).found

    def _quotient(self, numerator: Id, denominator: Id) -> Id:
        """Of two values whose quotient is a place."""
        return self.net.pick(self.lookups.nearest(numerator, denominator), self.lookups.place)

    def _gated(self, condition: Id, share: Id) -> Id:
        """A share lies between 0 and 1."""
        if self.graph.number(condition) is not None or self.graph.number(share) is not None:
            return self.graph.product(condition, share)
        return self.graph.minimum(share, condition)
