"""A head that looks only among the positions that meet a condition, and gives a default where it finds none.

A position that meets the condition gets a bonus that outweighs the score. For an equality of whole numbers q[i] and
k[j], the bonus is lowered by (q - k)² times itself, which is all of it or more unless they are equal.
"""

from functools import cached_property

from uhatsmt.constructions.conditions.operations import Operations
from uhatsmt.constructions.conditions.thresholds import as_equality
from uhatsmt.constructions.network import Choosing
from uhatsmt.constructions.scores import THRESHOLD_FORMS, Match
from uhatsmt.errors import InputError
from uhatsmt.exact.numbers import ONE, ZERO, Number
from uhatsmt.languages.transformer import Empty
from uhatsmt.programs.graph import NOUGHT, UNIT
from uhatsmt.programs.nodes import Id, Mask, Tie

# The words for the two ends. Unlike a tie rule they are part of what a model says, so `ties` does not vary them.
ENDS = {"first": Tie.LEFTMOST, "last": Tie.RIGHTMOST}


class Search:
    """`default` is a rule of the layer itself, or a value at i."""

    def __init__(
        self,
        operations: Operations,
        score: Id,
        mask: Mask,
        tie: Tie,
        default: Empty | Id,
        where: Id = UNIT,
        is_helper: bool = False,
    ) -> None:
        self.operations, self.net, self.graph, self.here = operations, operations.net, operations.graph, operations.here
        self.where = operations.truth(where)
        self.mask, self.tie = mask, tie
        self.match = self.net.scores.matches.get(self.where, Match(rest=self.where))
        if self.match.thresholds:
            raise InputError(THRESHOLD_FORMS)
        self.default = default if isinstance(default, Empty) else self.net.scores.own(default)
        if self.where != UNIT:
            score = self.graph.linear([(self._bonus(), 2 * self._largest(score) + 1), (score, ONE)])
        own_rule = default if isinstance(default, Empty) and self.where == UNIT else Empty.ZERO
        if is_helper:
            self.choosing = self.net.helper(mask, tie, own_rule, score)
        else:
            self.choosing = self.net.attend(score, mask, tie, own_rule)

    def _bonus(self) -> Id:
        """At least 1 higher where the condition holds than elsewhere. It leaves out q², which chooses nothing."""
        graph, at_other = self.graph, self.net.scores.at_other
        terms = [(self.match.rest, ONE)]
        for query, key, key_squared in self.match.equalities:
            terms += [(graph.product(query, at_other(key)), 2 * ONE), (at_other(key_squared), -ONE)]
        return graph.linear(terms)

    def pick(self, value: Id) -> Id:
        """The value at the position that is found, or else the default."""
        net, graph, default = self.net, self.graph, self.default
        if isinstance(default, Empty):
            if self.where == UNIT:
                return net.pick(self.choosing, value)
            default = value if default is Empty.SELF else NOUGHT
        picked = net.pick(self.choosing, value)
        if self.where != UNIT:
            parts = [self._gated(self.found, picked), self._gated(self.here.negation(self.found), default)]
        elif graph.number(default) is not None:
            return graph.total([net.pick(self.choosing, graph.difference(value, default)), default])
        else:  # the two rules differ just where the mask allows nothing
            or_self = net.pick(Choosing(self.choosing.head, Empty.SELF), default)
            parts = [picked, graph.difference(or_self, net.pick(self.choosing, default))]
        return self.here.ranges.one_of(graph.total(parts), (picked, default))

    def holds(self, condition: Id) -> Id:
        """Whether a position is found, at which this condition on i and j holds. All ties must agree on it."""
        both = self.operations.connective("&", [self.match.rest, condition])
        parts = []
        for key, when in self.operations.cases(both).items():
            there = self.net.pick(self.choosing, key) if key != NOUGHT else NOUGHT
            parts.append(there if when == UNIT else self._gated(when, there))
        gaps = [self.graph.difference(self.net.pick(self.choosing, key), q) for q, key, _ in self.match.equalities]
        are_equal = [self.here.equals(gap, ZERO) for gap in gaps]
        return self.here.all_of([self.here.condition(self.graph.total(parts)), *are_equal])

    @cached_property
    def found(self) -> Id:
        if self.match.equalities and self.tie.averages:  # keys that miss the query may still have it as their mean
            return Search(self.operations, NOUGHT, self.mask, Tie.LEFTMOST, Empty.ZERO, self.where, True).found
        return self.holds(UNIT)

    def _gated(self, condition: Id, value: Id) -> Id:
        if (result := self.operations.lookups.gated(condition, value)) is None:
            cause = "must have known bounds, or grow no faster than the length, unlike a real input or i^2"
            raise InputError(f"after where, the value that is picked and the default {cause}; maximize instead")
        return result

    def _largest(self, score: Id) -> Number:
        """A bound on the size of the part of the score that depends on j."""
        total: Number = ZERO
        for factors in zip(*self.net.scores.factors(score), strict=True):
            size: Number = ONE
            for low, high in map(self.here.bounds, factors):
                if low is None or high is None:
                    raise InputError("with where, the score must have known bounds, which a real input or i has not")
                size *= max(-low, high)
            total += size
        return total


def search(operations: Operations, score: Id, mask: Mask, rule: str, default: Empty | Id, where: Id) -> Search:
    """A head that the user wrote. `rule` is a tie rule, or one of `ENDS`."""
    if rule not in ENDS:
        return Search(operations, score, mask, Tie(rule), default, where)
    where = operations.truth(where)
    if score != NOUGHT or operations.graph.number(where) is not None:
        raise InputError(f"{rule} needs a condition after where, and takes no score; otherwise write {ENDS[rule]}")
    if (match := operations.scores.matches.get(where)) and match.thresholds:
        where = as_equality(operations, match, mask, ENDS[rule])
    return Search(operations, NOUGHT, mask, ENDS[rule], default, where, is_helper=True)
