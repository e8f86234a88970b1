"""Elimination reports only inequalities that cannot all hold."""

from random import Random

import pytest
from gmpy2 import mpq

from support.random_terms import X, Z
from uhatsmt.checker.columns import I, J, N
from uhatsmt.checker.inequalities import Elimination, Inequality


def contradictions(*rows, steps=1000):
    given = [
        Inequality({name: mpq(weight) for name, weight in weights.items()}, mpq(bound), is_strict, frozenset([k]))
        for k, (weights, bound, is_strict) in enumerate(rows)
    ]
    return list(Elimination(steps).contradictions(given))


@pytest.mark.parametrize("names", [[I, J, N], [I, J, X], [I, X, Z]], ids=["integers", "one real", "two reals"])
def test_each_contradiction_has_a_reason_that_is_false_at_any_point(names):
    """Most of the inequalities are true at the point, and only just."""
    rng, found = Random(0), 0
    for _ in range(150):
        point = {name: mpq(rng.randint(-3, 3), 2 if name in (X, Z) else 1) for name in names}
        rows, false = [], set()
        for k in range(6):
            weights = {
                name: rng.choice([1, -1, 2, -2, 3, mpq(1, 2), mpq(-1, 2)])
                for name in rng.sample(names, rng.randint(1, 2))
            }
            gap, is_strict = rng.choice([0, 0, 0, mpq(1, 7), mpq(1, 7), -1]), rng.random() < 0.3
            rows.append((weights, sum(weight * point[name] for name, weight in weights.items()) - gap, is_strict))
            false |= {k} if gap < 0 or (gap == 0 and is_strict) else set()
        for reasons in contradictions(*rows):
            assert reasons & false, rows
            found += 1
    assert found > 50


@pytest.mark.parametrize(
    "rows",
    [
        [({X: 1}, 0, True), ({X: -1}, 0, False)],
        [({X: 1}, 0, False), ({X: -1}, 0, True)],
        [({X: 2}, 1, False), ({X: -1}, "-1/3", False)],
        [({X: 1, I: -3}, 1, False), ({X: -1}, 0, False), ({Z: 1, I: 3}, 2, False), ({Z: -1}, -4, False)],
        [({X: 1, I: -2}, 0, True), ({X: -1}, 0, False), ({Z: 1, I: 2}, 0, True), ({Z: -1}, -2, False)],
    ],
)
def test_a_contradiction_is_found(rows):
    assert set(contradictions(*rows)) == {frozenset(range(len(rows)))}


def test_the_work_is_limited():
    rows = [({X: 1}, 1, False), ({X: -1}, 0, False)]
    assert [len(contradictions(*rows, steps=steps)) for steps in (2, 3)] == [0, 1]
