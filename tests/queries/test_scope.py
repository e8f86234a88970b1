"""A verdict claims no more than was checked, and no less than the user asked."""

import pytest

import uhatsmt
from support.models import model
from uhatsmt import Holds, InputError, Unknown

TABLE = f"inputs x; position t = table({', '.join(['1'] * 67)}); read {{}}; accept relu(t) + relu(x) + 1 > 0"
DENSE = "inputs x; y = relu(x); attend j maximizing x[i]*x[j] + y[i]*y[j] - 3*y[j]; accept x[j] - x > 100"


@pytest.mark.slow
def test_without_lengths_a_query_is_about_all_of_them():
    assert len(uhatsmt.equivalent("bundled:sma50.ltl", "true").witness.word) == 50
    assert uhatsmt.ties(model("inputs x; attend j maximizing x[j]; accept x[j] > 1")).lengths == "all"


@pytest.mark.parametrize(("read", "end"), [("last", 67), ("end", 66)])
def test_a_position_table_ends_the_lengths(read, end):
    table = model(TABLE.format(read))
    assert uhatsmt.equivalent(table, "true").lengths == uhatsmt.ties(table).lengths == tuple(range(1, end + 1))
    with pytest.raises(InputError, match=f"ends at length {end}"):
        uhatsmt.equivalent(table, "true", "all")


@pytest.mark.parametrize("rule", ["1/(i - 300)", "1/(n - 5000)", "sqrt(7000 - 2*i)", "1/(i*i - 10000)"])
def test_a_rule_that_fails_only_on_long_words_is_not_proved_for_all(rule):
    with pytest.raises(InputError):
        uhatsmt.equivalent(f"G(x > {rule})", f"G(x > {rule})")


@pytest.mark.slow
def test_a_language_equals_itself_by_the_normal_form_alone(cli, tmp_path):
    sides, proof = ["bundled:double.uhat"] * 2, tmp_path / "proof.smt2"
    found = cli("equiv", *sides, "-n", "all", "--strategy", "normal form", "--emit-proof", proof, "--json").json
    assert (found["lengths"], found["methods"], found["over"]) == ("all", ["normal form"], "rationals")
    assert proof.read_text().count("(check-sat)") == 1  # the two sides are one term
    assert cli("equiv", *["bundled:strings/palindromes.uhat"] * 2, "-n", "all", "--json").json["over"] == "strings"
    assert uhatsmt.equivalent("G(x > 0)", "!F(x <= 0)", "all", cross_check=True).confirmed == "all"


@pytest.mark.slow
def test_without_a_prover_it_stops_and_names_a_bounded_query():
    verdict = uhatsmt.empty("x*x = 2", timeout=1000)
    assert isinstance(verdict, Unknown)
    assert verdict.lengths[0] == 1 and "-n 1..8" in verdict.advice and "timed out" not in verdict.reason


def test_a_timeout_is_reported_as_one():
    verdict = uhatsmt.equivalent(model(DENSE), model(DENSE + " + x*0 + 1/1000000000"), "all", timeout=0.02)
    assert "timed out" in verdict.reason and "fragment" not in verdict.reason


@pytest.mark.slow
def test_a_verdict_says_when_it_is_about_the_rationals_alone():
    assert str(uhatsmt.empty("x*x = 2", 1)) == "holds for length 1 over the rationals"
    assert str(uhatsmt.empty("x*x = 2 | X true", "1..2")).endswith("holds for length 1 over the rationals")
    assert str(uhatsmt.empty("x*x < 0", 1)) == str(uhatsmt.empty("x < x - 1", 1)) == "holds for length 1"
    verdicts = [uhatsmt.empty("x*x < 0", 1, over=over) for over in ("rationals", "reals")]
    assert [(type(v), v.to_json()["over"]) for v in verdicts] == [(Holds, "rationals"), (Holds, "reals")]
