"""Statements that need a lemma: each is proved for all lengths by instantiation alone, and a slip in it is not."""

import pytest

from support.models import model
from uhatsmt import Holds, monotone, subset

POSITIONS = "position p = i; position p2 = i^2; position len = n"
MIRROR = "attend j maximizing 2*(len[i] + 1 - p[i])*p[j] - p2[j]"
AVERAGED = "G(X^10 true -> x[10] = mean(x[0..9]))"
PERIODIC = "G(X^3 true -> x[3] = x)"
NEVER_POSITIVE = "attend j maximizing gap[j]; accept gap[j] <= 0"


def over_x(*lines):
    return model("; ".join(["inputs x, y", POSITIONS, "end_marker off", *lines]))


def rank(k, mask):
    links = [f"attend {mask} maximizing m{r}[j] else zero; m{r + 1} = min(m1, m{r}[j])" for r in range(1, k)]
    return over_x("m1 = relu(x)", *links, f"attend j maximizing m{k}[j]; accept m{k}[j] > y")


def alternating(k, chain, added):
    mask, sign = ("j <= i", "j >= i")[k % 2], ("", "-")[k % 2]
    return f"attend {mask} maximizing {sign}{chain}{k}[j]; {chain}{k + 1} = {chain}{k}[j] + {added}"


TWINS = [alternating(k, *names) for k in range(6) for names in ("ax", "by")]
ORDER_IS_KEPT = over_x("a0 = x; b0 = y", *TWINS, "gap = a6 - b6", NEVER_POSITIVE)
MEAN_BELOW_THREE = over_x("attend average j <= i; gap = x[j] - 3", NEVER_POSITIVE)
TIES_BELOW_THREE = over_x("attend average j <= i maximizing y[j]; gap = x[j] - 3", NEVER_POSITIVE)
REVERSED_TWICE = over_x(MIRROR, "r = x[j]", MIRROR, "gap = abs(r[j] - y)", NEVER_POSITIVE)
LOOKUP = over_x("attend j maximizing 2*y[i]*p[j] - p2[j]; accept x[j] > 0")
NEAREST_IS_PREVIOUS = over_x(
    "attend j < i maximizing 2*x[i]*x[j] - y[j]; a = x[j]; attend rightmost j < i; gap = abs(x[j] - a)", NEVER_POSITIVE
)

# The premise, the same with a slip, and the conclusion.
THEOREMS = {
    "chain": (rank(8, "j < i"), rank(7, "j < i"), rank(8, "j > i")),
    "twins": ("G(x <= y)", "G(x <= y + 0.1)", ORDER_IS_KEPT),
    "mean": ("G(x <= 3)", "G(x <= 3.1)", MEAN_BELOW_THREE),
    "ties": ("G(x <= 3)", "G(x <= 3.1)", TIES_BELOW_THREE),
    "period": (f"x < x[1] & {PERIODIC}", f"x <= x[1] & {PERIODIC}", "G(i % 3 = 2 -> x > x[-1])"),
    "mirror": ("G(x = y)", "G(x >= y)", REVERSED_TWICE),
    "lookup": ("y > 2.5 & y <= 3.5 & X X x > 0", "y >= 2.5 & y <= 3.5 & X X x > 0", LOOKUP),
    "nearest": ("G(y = x*x) & G(wnext(x) > x)", "G(y = x*x)", NEAREST_IS_PREVIOUS),
    "recurrence": (f"G[0,9](x > 0) & {AVERAGED}", f"G[0,9](x >= 0) & {AVERAGED}", "G(x > 0)"),
    "rising": ("G(wnext(x) > x)", "G(wnext(x) >= x)", "G(X^19 true -> x[19] > mean(x[0..19]))"),
    "chained": ("G(wnext(x) >= 2*x)", "G(wnext(x) >= 1.99*x)", "G(X^10 true -> x[10] >= 1024*x)"),
    "window": ("G(p -> F[0,40] (q & F[0,30] r))", "G(p -> F[0,40] (q & F[0,31] r))", "G(p -> F[0,70] r)"),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", THEOREMS)
def test_it_is_proved_and_its_slip_is_not(name):
    premise, slip, conclusion = THEOREMS[name]
    assert isinstance(subset(premise, conclusion, "all", strategy=["instantiation"]), Holds)
    assert not isinstance(subset(slip, conclusion, "all", strategy=["instantiation"], timeout=1), Holds)


@pytest.mark.slow_after(1)
@pytest.mark.parametrize("head", ["j <= i maximizing y[j]", "j maximizing y[i]*y[j]"])
@pytest.mark.parametrize("output", ["x[j]", "relu(x[j])"])
def test_means_over_the_same_ties_are_compared(head, output):
    averaging = over_x(f"attend average {head}; m = {output}; output m")
    assert isinstance(monotone(averaging, "x", strategy=["instantiation"]), Holds)
