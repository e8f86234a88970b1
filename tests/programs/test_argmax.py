from random import Random

import pytest
from gmpy2 import mpq

from support.models import model
from uhatsmt import run
from uhatsmt.programs.argmax import winners
from uhatsmt.programs.nodes import Mask, Tie
from uhatsmt.programs.unroll import Scoring


def by_definition(scoring):
    for i, query in zip(scoring.asking, scoring.queries, strict=True):
        allowed = [j for j in scoring.mask.allowed(i, len(scoring.keys)) if scoring.among[j]]
        scores = {j: sum(q * k for q, k in zip(query, scoring.keys[j], strict=True)) for j in allowed}
        best = max(scores.values(), default=0)
        tied = tuple(j for j in allowed if scores[j] == best)
        yield {Tie.LEFTMOST: tied[:1], Tie.RIGHTMOST: tied[-1:], Tie.AVERAGE: tied}[scoring.tie]


def vectors(rng, count, width):
    """Each coordinate is constant, nearly so, or wide enough for a hull; many points are collinear."""
    spreads = [rng.choice([0, 1, 3, 15, 15]) for _ in range(width)]
    offsets = [rng.randint(-1, 1) for _ in range(width)]
    rows = [[mpq(rng.randint(-s, s) + c) for s, c in zip(spreads, offsets, strict=True)] for _ in range(count)]
    shape = rng.choice([None, None, abs, lambda x: -abs(x), lambda x: x]) if width > 1 else None
    return [(*row[:-1], shape(row[0])) if shape else tuple(row) for row in rows]


@pytest.mark.parametrize("tie", Tie)
@pytest.mark.parametrize("mask", Mask)
def test_groups_and_hulls_pick_what_the_definition_picks(mask, tie):
    rng = Random(f"{mask} {tie}")
    for _ in range(40):
        count, width = rng.choice([1, 5, 50, 50]), rng.choice([0, 1, 2, 2, 2, 3])
        asking = range(start := rng.choice([0, rng.randrange(count)]), rng.choice([count, start + 1]))
        among = [rng.random() < 0.9 for _ in range(count)]
        scoring = Scoring(asking, vectors(rng, len(asking), width), vectors(rng, count, width), among, mask, tie)
        assert winners(scoring) == list(by_definition(scoring))


@pytest.mark.slow
def test_a_running_mean_of_a_long_word():
    text = "inputs x; attend average j <= i; gap = x[j] - x; attend j minimizing gap[j]; accept gap[j] > -50000"
    assert run(model(text), list(range(1, 100_001)))  # the last gap is the lowest: 50000.5 - 100000
    assert not run(model(text), list(range(1, 100_002)))
