"""Conditions and products of values at i, at j, or at both.

What mixes i and j must end up bilinear. So it is split into cases by the values at i: in each case it is a value at j
alone, and the whole is the sum of each case's condition at i times that value at j. Whole numbers have
too many cases. A comparison of two is kept as a `Match`, which only a search or a count can take.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial, reduce
from typing import TypeAlias

from uhatsmt.constructions.conditions.lookups import Lookups
from uhatsmt.constructions.conditions.pointwise import FINITE, PointwiseLayers
from uhatsmt.constructions.network import Network
from uhatsmt.constructions.scores import ONLY_AFTER_WHERE, Equality, Match, Side, Threshold
from uhatsmt.errors import InputError
from uhatsmt.exact.numbers import ONE, ZERO, Number, common_step
from uhatsmt.languages.expression import Expression
from uhatsmt.programs.graph import NOUGHT, UNIT
from uhatsmt.programs.nodes import Id, Product

MAX_CASES = 4096
_MAX_PAIRS = 1 << 16

# Values at j, each written as at the position itself, with the conditions at i under which they apply. One holds.
Cases: TypeAlias = dict[Id, Id]

_NOT_BILINEAR = f"such a score is not bilinear, unless what it reads at i is {FINITE}"
WHOLE = "whole and known to grow no faster than the length, as a position or a count is"


class Operations:
    def __init__(self, net: Network, rule: Callable[[str], Expression]) -> None:
        self.net, self.graph, self.scores = net, net.graph, net.scores
        self.here = PointwiseLayers(net, rule)
        self.lookups = Lookups(self.here)
        self._cases: dict[Id, Cases] = {}

    def comparison(self, relation: str, left: Id, right: Id) -> Id:
        difference = self.graph.difference(left, right)
        if (match := self._match(relation, difference)) is not None:
            return self.scores.matching(match)
        return self._apply(partial(self.here.sign_test, relation), [difference], "a comparison")

    def _match(self, relation: str, difference: Id) -> Match | None:
        """If it is a sum of a value at j and one at i that cannot be split into cases."""
        if self.scores.side(difference) is not Side.BOTH or difference in self._cases:
            return None
        own, other, mixed = self.scores.split(difference)
        if mixed or self.here.values(own) is not None:
            return None
        graph, other = self.graph, self.scores.at_own(other)
        own_grid, other_grid = self.here.grid(own), self.here.grid(other)
        if not own_grid or other_grid is None:
            cause = f"a comparison cannot mix values at i and at j: {_NOT_BILINEAR}, or both sides are whole"
            raise InputError(f"{cause}; to find a position, maximize -(q[i] - k[j])^2{self.here.advice_on_inputs}")
        if relation == "!=":
            raise InputError("whole numbers at i and at j cannot be compared with !=; use ==, or subtract two counts")
        # In these units both sides are whole, and the relation is =, >= or > from the key to the query.
        scale = (-1 if "<" in relation else 1) / common_step([own_grid, other_grid])
        query, key = graph.scaled(own, -scale), graph.scaled(other, scale)
        if relation != "=":
            return Match(thresholds=(Threshold(query if "=" in relation else graph.total([query, UNIT]), key),))
        if (square := self.lookups.product(other, other)) is None:
            raise InputError(f"to be compared with a value at i, the side at j must be {WHOLE}")
        return Match((Equality(query, key, graph.scaled(square, scale * scale)),))

    def truth(self, value: Id) -> Id:
        """As in a formula, a bare value asks whether it is above 0."""

        def positive(own: Id) -> Id:
            return own if self.here.values(own) in ([ZERO], [ONE], [ZERO, ONE]) else self.here.sign_test(">", own)

        return value if value in self.scores.matches else self._apply(positive, [value], "a condition")

    def connective(self, operator: str, operands: Sequence[Id]) -> Id:
        parts = [self.truth(operand) for operand in operands]
        if matches := [self.scores.matches[part] for part in parts if part in self.scores.matches]:
            if operator != "&":
                raise InputError(ONLY_AFTER_WHERE)
            rest = [*(match.rest for match in matches), *(part for part in parts if part not in self.scores.matches)]
            equalities = tuple(equality for match in matches for equality in match.equalities)
            thresholds = tuple(threshold for match in matches for threshold in match.thresholds)
            return self.scores.matching(Match(equalities, thresholds, self.connective("&", rest)))
        if operator == "!":
            return self._apply(self.here.negation, parts, operator)
        if operator in ("->", "<->", "xor"):
            relation, here = {"->": "<=", "<->": "=", "xor": "!="}[operator], self.here
            return self._apply(lambda a, b: here.sign_test(relation, self.graph.difference(a, b)), parts, operator)
        join = self.here.all_of if operator in ("&", "true") else self.here.any_of

        def joined(*conditions: Id) -> Id:
            return self._apply(lambda *own: join(own), conditions, operator)

        sides = [[part for part in parts if self.scores.side(part) is side] for side in map(Side, range(4))]
        return reduce(joined, [*(joined(*alike) for alike in sides[:-1]), *sides[-1]])

    def relu(self, value: Id) -> Id:
        if self.scores.side(value) is not Side.BOTH:
            return self.graph.relu(value)
        return self._apply(self.graph.relu, [value], "relu, min, max and abs")

    def absolute(self, value: Id) -> Id:
        return self.graph.linear([(self.relu(value), 2 * ONE), (value, -ONE)])

    def extreme(self, function: str, left: Id, right: Id) -> Id:
        """`min` or `max`."""
        join = self.graph.minimum if function == "min" else self.graph.maximum

        def chosen(one: Id, other: Id) -> Id:
            return self.here.ranges.one_of(join(one, other), (one, other))

        if Side.OTHER in (side := self.scores.side(left) | self.scores.side(right)) and side is not Side.BOTH:
            return join(left, right)
        return self._apply(chosen, [left, right], "relu, min, max and abs")

    def product(self, left: Id, right: Id) -> Id:
        sides = self.scores.side(left), self.scores.side(right)
        if not sides[0] & sides[1]:
            return self.graph.product(left, right)
        (own, other, mixed), (own2, other2, mixed2) = self.scores.split(left), self.scores.split(right)
        if mixed or mixed2 or Side.BOTH not in sides:
            at = "j" if sides[0] & sides[1] is Side.OTHER else "i"
            return self._apply(partial(self._times, at), [left, right], "products of products")
        cross = [self.graph.product(own, other2), self.graph.product(own2, other)]
        return self.graph.total([self.scores.idle_product(own, own2), *cross, self.product(other, other2)])

    def cases(self, value: Id, what: str = "a condition") -> Cases:
        side = self.scores.side(value)
        if Side.OWN not in side:
            return {self.scores.at_own(value): UNIT}
        if value in self._cases:
            return self._cases[value]
        if side is Side.OWN:
            if (points := self.here.values(value)) is None:
                advice = "to find a position, maximize -(q[i] - k[j])^2, or write attend first j where k[j] >= q[i]"
                raise InputError(f"{what} cannot mix values at i and at j: {_NOT_BILINEAR}; {advice}")
            _check_count(len(points), MAX_CASES)
            return {self.graph.constant(point): self.here.equals(value, point) for point in points}
        own, other, mixed = self.scores.split(value)
        total = {self.scores.at_own(other): UNIT}
        total = self._joint(lambda a, b: self.graph.total([a, b]), total, self.cases(own, what))
        for part, weight in mixed:
            node = self.graph[part]
            assert isinstance(node, Product)
            term = self._joint(partial(self._times, "i"), self.cases(node.left, what), self.cases(node.right, what))
            total = self._joint(partial(self._plus, weight), total, term)
        return total

    def _plus(self, weight: Number, total: Id, part: Id) -> Id:
        return self.graph.linear([(total, ONE), (part, weight)])

    def _times(self, at: str, left: Id, right: Id) -> Id:
        if (result := self.lookups.product(left, right)) is None:
            cause = f"this multiplies two values at {at}, which is not bilinear; a score may multiply i's by j's"
            needed = f"both must be positional, or one bounded and the other {FINITE}, or both {WHOLE}"
            raise InputError(f"{cause}, and otherwise {needed}{self.here.advice_on_inputs}")
        return result

    def _apply(self, function: Callable[..., Id], operands: Sequence[Id], what: str) -> Id:
        """A function of values at one position, on operands from either. If they mix i and j, they are one or two."""
        side = reduce(Side.__or__, map(self.scores.side, operands), Side.NEITHER)
        if Side.OTHER not in side:
            return function(*operands)
        if side is Side.OTHER:
            return self.scores.at_other(function(*map(self.scores.at_own, operands)))
        first, *rest = (self.cases(operand, what) for operand in operands)
        if rest:
            cases = self._joint(function, first, *rest)
        else:
            cases = self._joint(lambda value, _: function(value), first, {NOUGHT: UNIT})
        result = self.graph.total([self.graph.product(when, self.scores.at_other(key)) for key, when in cases.items()])
        self._cases[result] = cases
        return result

    def _joint(self, function: Callable[..., Id], first: Cases, second: Cases) -> Cases:
        _check_count(len(first) * len(second), _MAX_PAIRS)
        merged: dict[Id, list[Id]] = defaultdict(list)
        for one, when_one in first.items():
            for other, when_other in second.items():
                if (when := self.here.all_of([when_one, when_other])) != NOUGHT:
                    merged[function(one, other)].append(when)
        _check_count(len(merged), MAX_CASES)
        if len(merged) == 1:
            return dict.fromkeys(merged, UNIT)
        return {key: self.here.condition(self.graph.total(whens)) for key, whens in merged.items()}


def _check_count(count: int, limit: int) -> None:
    if count > limit:
        raise InputError(f"this mixes i and j in more than the limit of {MAX_CASES} cases of the values at i")
