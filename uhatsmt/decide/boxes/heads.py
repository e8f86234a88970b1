"""Which positions a head may choose within a case."""

import numpy as np

from uhatsmt.decide.boxes.forms import Forms, raised, tangent
from uhatsmt.decide.boxes.tape import Array
from uhatsmt.decide.rounding import ROUNDING

_CHAMPIONS = 3  # so many of the likeliest positions get to beat the others
_COEFFICIENTS = 1 << 21  # in one step


def leads(queries: Forms, keys: Forms, askers: Array, leaders: Array, others: Array) -> tuple[Forms, Forms]:
    """The factors of the lead of one position's score over another's. Subtracting first cancels what they share."""
    return queries[askers], keys[np.broadcast_to(leaders, others.shape)] - keys[others]


def contenders(queries: Forms, keys: Forms, allowed: Array) -> Array:
    """For each asker, the allowed positions that no other is known to beat."""
    scores, kept, untried = queries.centre @ keys.centre.T, allowed.copy(), allowed.copy()
    step = max(1, _COEFFICIENTS // queries.rows[0].size)
    for _ in range(_CHAMPIONS):
        (askers,) = np.nonzero((kept.sum(axis=1) > 1) & (kept & untried).any(axis=1))
        if not len(askers):
            break
        leaders = np.where(kept & untried, scores, -np.inf)[askers].argmax(axis=1)
        untried[askers, leaders] = False
        rows, others = np.nonzero(kept[askers] & untried[askers])
        pairs = askers[rows], leaders[rows], others
        beaten = _least_lead(queries, keys, *pairs) > 0
        (close,) = np.nonzero(~beaten)
        for start in range(0, len(close), step):
            some = close[start : start + step]
            plane, rest = tangent(*leads(queries, keys, *(part[some] for part in pairs)))
            beaten[some] = plane.low > rest
        kept[pairs[0][beaten], others[beaten]] = False
    return kept


def _least_lead(queries: Forms, keys: Forms, askers: Array, leaders: Array, others: Array) -> Array:
    """By intervals, which settle most pairs at a small part of the cost."""
    centre, radius = queries.centre[askers], queries.radius[askers]
    gap, blur = keys.centre[leaders] - keys.centre[others], keys.radius[leaders] + keys.radius[others]
    loss = (centre.shape[1] + 4) * ROUNDING * np.abs(centre * gap)
    return (centre * gap).sum(axis=1) - raised(((np.abs(centre) + radius) * blur + radius * np.abs(gap) + loss).sum(1))
