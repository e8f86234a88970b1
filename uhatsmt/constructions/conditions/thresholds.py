"""The first or the last position at which a whole number reaches a threshold that is set at i.

Take the first. The record at j is the largest key up to j, so records never fall, and the first key to reach the
threshold is the first record to do so. Two heads find the two ends of the run of equal records that is nearest to the
threshold. If that run reaches it, the answer is its beginning. If not, the next run does, or there is none.
"""

from typing import TypeVar

from uhatsmt.constructions.conditions.extents import Line
from uhatsmt.constructions.conditions.operations import WHOLE, Operations
from uhatsmt.constructions.scores import THRESHOLD_FORMS, Equality, Match, Side
from uhatsmt.errors import InputError
from uhatsmt.exact.numbers import ONE
from uhatsmt.programs.graph import UNIT
from uhatsmt.programs.nodes import Id, Mask, Tie

T = TypeVar("T")


def as_equality(operations: Operations, match: Match, mask: Mask, tie: Tie) -> Id:
    """A condition that only the first position to meet the match meets, or the last for a rightmost `tie`.

    That position is sought in the whole word. So the mask must allow it whenever it allows any that meets the match.
    """
    scores, lookups = operations.scores, operations.lookups
    if match.equalities or len(match.thresholds) > 1 or Side.OWN in scores.side(match.rest):
        raise InputError(f"{THRESHOLD_FORMS}; beside it there may only be conditions on j alone")
    if mask.direction == tie.step:
        raise InputError(f"{THRESHOLD_FORMS}; the mask {mask} does not fit")
    threshold, key = _with_condition(operations, *match.thresholds[0], scores.at_own(match.rest))
    place = _place(operations, threshold, key, tie)
    return scores.matching(Match((Equality(place, lookups.place, lookups.place_squared),)))


def _with_condition(operations: Operations, threshold: Id, key: Id, condition: Id) -> tuple[Id, Id]:
    """Where the condition fails, the key drops below all its values. The threshold is raised to stay above that."""
    if condition == UNIT:
        return threshold, key
    graph, lookups = operations.graph, operations.lookups
    low = _known(lookups.extents[key]).low.rounded_down()
    below = lookups.value_of(low - Line(ONE))
    kept = _known(lookups.gated(condition, graph.difference(key, below)))
    return graph.maximum(threshold, lookups.value_of(low)), graph.total([below, kept])


def _place(operations: Operations, threshold: Id, key: Id, tie: Tie) -> Id:
    """It is just outside the word if no key reaches the threshold."""
    net, graph, lookups, at_other = operations.net, operations.graph, operations.lookups, operations.scores.at_other
    square = _known(lookups.product(key, key))
    largest = net.helper(Mask.UP_TO if tie is Tie.LEFTMOST else Mask.FROM, score=at_other(key))
    record, record_squared = net.pick(largest, key), net.pick(largest, square)
    # No two whole numbers are equally near to a quarter below the threshold.
    twice_target = graph.linear([(threshold, 2 * ONE)], -ONE / 2)
    nearness = graph.difference(graph.product(twice_target, at_other(record)), at_other(record_squared))
    near_end = net.helper(tie=tie, score=nearness)
    far_end = net.helper(tie=Tie.RIGHTMOST if tie is Tie.LEFTMOST else Tie.LEFTMOST, score=nearness)
    beginning = net.pick(near_end, lookups.place)
    following = graph.linear([(net.pick(far_end, lookups.place), ONE)], tie.step * ONE)
    falls_short = operations.here.sign_test("<", graph.difference(net.pick(near_end, record), threshold))
    return graph.total([beginning, _known(lookups.gated(falls_short, graph.difference(following, beginning)))])


def _known(found: T | None) -> T:
    if found is None:
        raise InputError(f"to be compared with a value at i, the side at j must be {WHOLE}")
    return found
