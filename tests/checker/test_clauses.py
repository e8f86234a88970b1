"""The lemmas that need no cvc5."""

import subprocess
import sys
from itertools import product
from random import Random

import pytest
from gmpy2 import mpq

from uhatsmt.checker import clauses, queries
from uhatsmt.checker.clauses import follows
from uhatsmt.checker.columns import I, J, N, arbitrary, at, axiom, call, column, letter, symbol
from uhatsmt.checker.terms import (
    FALSE,
    TRUE,
    Sort,
    all_of,
    choice,
    equal,
    implies,
    indicator,
    linear,
    number,
    remainder,
    substitute,
    truth,
    variable,
)

P, Q, R = (variable(name, Sort.BOOL) for name in "pqr")
X, Y, Z = variable("x", Sort.REAL), letter("y"), variable("z", Sort.REAL)
HIGH, SYMBOL = column(Y > 5), symbol(2)
ZERO, ONE = number(0), number(1)

TRUTHS = {
    "nothing": TRUE,
    "logic": implies(implies(P, Q) & implies(Q, R), implies(P, R)),
    "an integer is not between neighbours": equal(I > 0, I >= 1),
    "one form with two constants": implies(I - 1 >= 1, I >= 1),
    "multiples of a form": implies(I * 2 - N * 2 > 1, N < I),
    "parity": ~equal(I * 2, ONE),
    "strict implies weak": implies(X * 3 > 1, X * 3 >= 1),
    "symbols": implies((SYMBOL >= 0) & (SYMBOL < 2), equal(equal(SYMBOL, ZERO), ~equal(SYMBOL, ONE))),
    "choices": equal(indicator(P) + indicator(Q) > 1, P & Q),
    "a chain of positions": implies((I < J) & (J < N), I + 2 <= N),
    "a chain with one strict link": implies((X <= Y) & (Y < I), X < I),
    "weighted sums": implies((X * 2 + Y * 3 > 6) & (Y <= 0), X > 3),
    "a sum of integers is rounded": implies((I * 2 < X + 1) & (X <= J * 2) & (J <= I), equal(I, J)),
    "an equation": implies(equal(X, Y + I) & (Y > 0) & (I > 0), X > 1),
    "the sign of a product": implies((X > 0) & (Z < 0), X * Z < 0),
    "a factor of zero": implies(equal(X * Z, ZERO), equal(X, ZERO) | equal(Z, ZERO)),
    "the range of a remainder": (remainder(I, 3) >= 0) & (remainder(I, 3) <= 2),
    "the remainder before": equal(equal(remainder(I, 3), ZERO), equal(remainder(I - 1, 3), number(2))),
    "equal remainders": implies(equal(I, N), equal(remainder(I, 3), remainder(N, 3))),
    "equal products": implies(equal(X, Z), equal(X * Y, Z * Y)),
    "values at equal positions": implies(equal(I, N), equal(Y, at(Y, N))),
    "a truth at equal positions": implies(equal(I, N) & HIGH, at(HIGH, N)),
    "a bound at equal positions": implies(equal(I, ONE) & (Y > 2), at(Y, ONE) > 2),
}
FALSEHOODS = {
    "nothing": FALSE,
    "a real may be between neighbours": implies(X > 0, X >= 1),
    "so may a sum of an integer and a real": implies(X + I > 0, X + I >= 1),
    "weak does not imply strict": implies(X >= 0, X > 0),
    "two forms": implies(I + N > 0, I - N > 0),
    "a chain without a strict link": implies((X <= Y) & (Y <= I), X < I),
    "a chain through a real": implies((I < X) & (X < N), I + 2 <= N),
    "a sum with a real is not rounded": implies((I * 2 < X * 2 + 1) & (X <= Z) & (Z <= I), equal(I, Z)),
    "nor is a sum of integers rounded too far": implies((I * 2 < X + 3) & (X <= J * 2) & (J <= I), I > J),
    "a product of negatives": implies(X * Z > 0, X > 0),
    "a product that is zero": implies((X >= 0) & (Z > 0), X * Z > 0),
    "the size of a product": implies((X > 0) & (Z > 0), X * Z >= X),
    "three factors": implies((X > 0) & (Z > 0), X * Z * I > 0),
    "the largest remainder": remainder(I, 3) < 2,
    "two moduli": equal(remainder(I, 2), remainder(I, 4)),
    "a remainder wraps around": equal(remainder(I + 1, 3), remainder(I, 3) + 1),
    "remainders of different operands": equal(remainder(I, 3), remainder(I * 2, 3)),
    "two positions": implies((I <= N) & HIGH, at(HIGH, N)),
    "two functions": implies(equal(I, N) & HIGH, at(column(Y > 6), N)),
    "two letters": implies(equal(I, N) & (Y > 0), at(letter("z"), N) > 0),
    "two bounds": implies(equal(I, N) & (Y >= 0), at(Y, N) > 0),
    "two arbitrary numbers": implies(arbitrary("a") > 0, arbitrary("b") > 0),
    "one of two arguments": implies(equal(I, N) & (both := column(Y > J)), substitute(both, {I: N, J: ONE})),
}


@pytest.mark.parametrize("name", TRUTHS)
def test_it_follows(name):
    assert follows([], TRUTHS[name])


@pytest.mark.parametrize("name", FALSEHOODS)
def test_it_does_not_follow(name):
    assert not follows([], FALSEHOODS[name])


def random_number(rng, depth):
    atoms = [I, J, X, *([choice(*random_operands(rng, depth - 1))] if depth else [])]
    weights = [1, -1, 2, -3, mpq(1, 2)]
    return linear(
        [(rng.choice(atoms), rng.choice(weights)) for _ in range(rng.choice([0, 1, 1, 2]))], rng.randint(-1, 1)
    )


def random_operands(rng, depth):
    return random_truth(rng, depth), random_number(rng, depth), random_number(rng, depth)


def random_truth(rng, depth):
    if depth and rng.random() < 0.5:
        a, b, c = (random_truth(rng, depth - 1) for _ in range(3))
        return rng.choice([a & b, a | b, choice(a, b, c)])
    value = random_number(rng, depth)
    return rng.choice([P, value > 0, value >= 0, equal(value, ZERO), ~equal(value, ZERO)])


@pytest.mark.slow_after(1)
@pytest.mark.parametrize("splits", [0, 2, 1000])
def test_what_has_a_solution_is_not_refuted(splits, monkeypatch):
    """Each fact is negated if need be, so that it holds at one point."""
    monkeypatch.setattr(clauses, "_MAX_SPLITS", splits)
    rng = Random(splits)
    for i, j, x in product(range(-1, 3), range(-1, 2), (-1, 0, mpq(1, 3), mpq(1, 2), 1)):
        point = {I: number(i), J: number(j), X: number(x), P: truth(rng.random() < 0.5)}
        terms = [random_truth(rng, 2) for _ in range(12)]
        assert not follows([term if substitute(term, point) is TRUE else ~term for term in terms], FALSE)


def test_at_one_point_exactly_the_true_claims_follow():
    """The point leaves the clauses one solution, so a single false clause may show."""
    rng = Random(0)
    for _ in range(300):
        point = {name: number(rng.randint(-1, 2)) for name in (I, J)}
        point |= {X: number(mpq(rng.randint(-2, 3), 2)), P: truth(rng.random() < 0.5)}
        facts, claim = [equal(name, value) for name, value in point.items()], random_truth(rng, 2)
        assert follows(facts, claim) == (substitute(claim, point) is TRUE)


def test_products_and_remainders_that_have_a_solution_are_not_refuted():
    rng = Random(0)
    for i, j, x in product(range(-2, 3), range(-1, 2), (-1, 0, mpq(1, 2))):
        point = {I: number(i), J: number(j), X: number(x)}
        numbers = [remainder(rng.choice([I, I + J]) + rng.randint(-4, 4), rng.randint(2, 3)) for _ in range(6)]
        numbers += [I, J, X, I * X, I * J, X * X]
        assert not follows([equal(term, substitute(term, point)) for term in numbers], FALSE)


def test_a_comparison_is_split_into_its_two_cases():
    inner = choice(P, X, I)
    assert clauses._split(inner * 3 + Z > 1, inner) is choice(P, X * 3 + Z > 1, I * 3 + Z > 1)


def test_a_power_of_minus_one_alternates():
    for base, exponent in product((-1, -2, 1), (I, X)):
        term = call("^", number(base), exponent)
        is_known = follows([axiom(term)], equal(term, choice(equal(remainder(I, 2), ZERO), ONE, -ONE)))
        assert is_known == (base == -1 and exponent is I)


def test_past_its_limit_elimination_gives_up(monkeypatch):
    monkeypatch.setattr(clauses, "_MAX_ELIMINATIONS", 0)
    assert not follows([], TRUTHS["a chain of positions"])


def test_a_deep_circuit():
    gate = P
    for k in range(3000):
        gate = all_of([gate, variable(f"input {k}", Sort.BOOL)])
    assert follows([gate], P)


def test_cvc5_is_not_asked_for_them(monkeypatch):
    monkeypatch.setattr(queries, "_answer", lambda _: "unknown")
    assert queries.ask([I > 1], I > 0) == "unsat"


def test_cvc5_is_not_loaded_for_them():
    program = """
import sys
from uhatsmt.checker import certificate, columns, queries
assert queries.ask([columns.I > 1], columns.I > 0) == "unsat" and "cvc5" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", program], check=True)
