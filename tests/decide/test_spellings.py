"""The standard constructions, written in other ways than the gallery's."""

from itertools import product
from math import comb

import pytest

import uhatsmt
from uhatsmt import InputError
from uhatsmt.formats.model_text.reader import read_model_text

AB = {"alphabet": ["a", "b"]}
DYCK = "G(count_past(a) >= count_past(b)) & count(a) = count(b)"
EVEN = "count(a) % 2 = 0"
DEPTH = "alphabet a, b; start_marker on; attend average j <= i; d = a[j] - b[j]; one = start[j]; read last"
LOWEST = f"{DEPTH}; attend j minimizing d[j]; low = d[j]"
# The mean of a marked position is the unit in which the other means count.
UNIT = (
    "alphabet a, b; start_marker on; position s = i == 1; position p = i; position q = i^2; position sign = (-1)^i;"
    "attend average j; f = a[j]; one = s[j]; attend j maximizing 2*f[i]*p[j] - one[i]*q[j]; accept sign[j] > 0"
)
PENALTY = (
    "alphabet a, b; start_marker on; attend average j <= i; f = b[j]; bad = min(a, f);"
    "attend average j <= i; read last; accept 0 >= bad[j]"
)
TIES = (
    "alphabet a, b, c; position t = i/(n + 1); attend average j; f = a[j];"
    "attend {} maximizing (f[i] - t[i])*a[j] + (2*t[i] - 2*f[i])*c[j]; y = a[j] - b[j];"
    "attend average j; accept y[j] > 0"
)


def model(text):
    return read_model_text("\n".join(line.strip() for line in text.split(";")), "model")


def counts(language, lengths, *methods):
    return [[row.count for row in uhatsmt.count(language, lengths, strategy=name).by_length] for name in methods]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("text", "formula"),
    [(f"{LOWEST}; accept 0 >= abs(d) + relu(-low)", DYCK), (UNIT, EVEN), (PENALTY, "G(b -> !F a)")],
)
def test_models_with_a_start_marker_are_proved(text, formula):
    assert uhatsmt.equivalent(model(text), formula, strategy="counter invariants").lengths == "all"


@pytest.mark.slow
def test_the_least_mean_is_compared_with_another_mean():
    dyck = model(f"{LOWEST}; accept one/2 - abs(d) - relu(-low) > 0")
    assert uhatsmt.count(dyck, 40, strategy="counter states").count == comb(40, 20) // 21


@pytest.mark.slow
@pytest.mark.parametrize("head", ["leftmost j", "rightmost j", "leftmost j > i", "rightmost j <= i", "leftmost j < i"])
def test_ties_between_kinds_of_letter(head):
    swept, drawn, listed = counts(model(TIES.format(head)), "1..4", "counter states", "decision diagrams", "listing")
    assert swept == drawn == listed


@pytest.mark.slow
@pytest.mark.parametrize(("scale", "marker"), [("n", "off"), ("(n + 1)", "on"), ("(2*n + 3)", "on")])
def test_reversal_with_scaled_positions(scale, marker):
    text = f"inputs x; end_marker {marker}; position p = i/{scale}; position t = (n + SHIFT - i)/{scale};"
    text += "attend j maximizing -(t[i] - p[j])^2; y = x[j]; output y"
    specification = "G(y = at(x, n + 1 - i))"
    assert uhatsmt.satisfies(model(text.replace("SHIFT", "1")), specification).lengths == "all"
    assert uhatsmt.satisfies(model(text.replace("SHIFT", "3/2")), specification).lengths == "all"
    assert uhatsmt.satisfies(model(text.replace("SHIFT", "8/5")), specification).verdict == "refuted"


@pytest.mark.slow
def test_the_copy_language():
    copy = model(
        "alphabet a, b; end_marker off; position p = i; position t = i + n/2; position half = 2*i <= n;"
        "position odd = n % 2; attend j maximizing -(t[i] - p[j])^2; bad = relu(abs(a - a[j]) + half - 1);"
        "attend j maximizing bad[j]; accept 1 - bad[j] - odd > 0"
    )
    halves = "G(2*i <= n -> a = at(a, i + n/2))"
    assert uhatsmt.equivalent(copy, f"n % 2 = 0 & {halves}", strategy="instantiation").lengths == "all"
    assert uhatsmt.equivalent(copy, halves).verdict == "refuted"
    assert counts(copy, "23..24", "decision diagrams") == [[0, 2**12]]


@pytest.mark.slow_after(1)
@pytest.mark.parametrize(
    ("formula", "holds"),
    [
        (EVEN, lambda w: w.count("a") % 2 == 0),
        ("(count(a) - 2*count(b) + n - 5) % 3 = 1", lambda w: (w.count("a") - 2 * w.count("b") + len(w) - 5) % 3 == 1),
        ("X((count_future(a) + i) % 3 > 1)", lambda w: len(w) > 1 and (w[1:].count("a") + 2) % 3 > 1),
        (
            "G(b -> count_past(a) % 2 = 0)",
            lambda w: all(w[:k].count("a") % 2 == 0 for k, x in enumerate(w) if x == "b"),
        ),
        ("count(true) % 4 = count(a & X b)", lambda w: len(w) % 4 == w.count("ab")),
    ],
)
def test_remainders_of_counts(formula, holds):
    expected = [sum(holds("".join(word)) for word in product("ab", repeat=n)) for n in range(1, 7)]
    for method in ("listing", "counter states"):
        assert [row.count for row in uhatsmt.count(formula, "1..6", strategy=method, **AB).by_length] == expected


def test_a_remainder_is_regular():
    assert uhatsmt.equivalent(EVEN, "regex:(b*ab*a)*b*", strategy="automata", **AB).lengths == "all"


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("count(a) % n = 0", "whole number from 1 to 64"),
        ("(count(a)/2) % 2 = 0", "whole numbers"),
        ("(count(a)*count(b)) % 2 = 0", "can only be added"),
        ("count(a)/count(b) > 1", "multiply the other side"),
        (EVEN, "cannot be compiled"),
        ("at(a, count(b)) > 0", "cannot be compiled"),
    ],
)
def test_what_cannot_be_done_with_a_count(formula, message):
    with pytest.raises(InputError, match=message):
        uhatsmt.compile_formula(formula, **AB)


@pytest.mark.slow_after(2)
@pytest.mark.parametrize("masked", [False, True])
@pytest.mark.parametrize(
    "formula", ["G(x = at(x, n + 1 - i))", "F(at(x, x) > 1)", "F(at(x + i, x + 1) <= 3)", "X !(at(i, n/2 + x) > 0)"]
)
def test_at_is_compiled(formula, masked):
    compiled = uhatsmt.compile_formula(formula, masked)
    assert uhatsmt.equivalent(compiled, formula, "1..3", encoding="plain").verdict == "holds"


@pytest.mark.slow
def test_automata_count_predictions():
    sides = "bundled:gallery/induction.uhat", "bundled:gallery/induction_slip.uhat"
    assert uhatsmt.count(*sides, "1..5").count == uhatsmt.count(*sides, "1..5", strategy="listing").count
    assert uhatsmt.count(*sides, 20, strategy="automata").count == uhatsmt.count(*sides, 20).count


def test_automata_read_the_last_letter_before_an_end_marker():
    last = [model(f"alphabet a, b; end_marker {marker}; read last; predict a + 2") for marker in ("on", "off")]
    assert uhatsmt.count(*last, 30, strategy="automata").count == 0


@pytest.mark.slow
def test_a_histogram_by_the_share_of_the_start_marker():
    histogram = model(
        "alphabet a, b, c; start_marker on; attend average j maximizing a[i]*a[j] + b[i]*b[j] + c[i]*c[j] + start[j];"
        "share = start[j]; output share"
    )
    twice = "G(" + " & ".join(f"({s} -> (share = 1/3 <-> count({s}) = 2))" for s in "abc") + ")"
    assert uhatsmt.satisfies(histogram, twice, strategy="counter invariants").lengths == "all"
    assert uhatsmt.satisfies(histogram, twice.replace("1/3", "1/2")).verdict == "refuted"


def test_diagrams_count_exactly():
    assert uhatsmt.count("F(p & X q)", 90, inputs=["p", "q", "r"], strategy="decision diagrams").count == (
        uhatsmt.count("F(p & X q)", 90, inputs=["p", "q", "r"], strategy="automata").count
    )
    assert uhatsmt.count("G a", 3, alphabet=["a"], strategy="decision diagrams").count == 1
