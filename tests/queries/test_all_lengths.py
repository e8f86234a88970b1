import csv
import subprocess
import sys

import pytest

import uhatsmt
from support.machines import by_invariant, verdict_agrees_with_bounded
from support.paths import ENCODINGS, outside_data
from uhatsmt.evidence.question import Relation
from uhatsmt.queries.compare import pose

NEIGHBOURS = "G(X true -> x[1] > 2*x)"


def model(tmp_path, name, *lines):
    (path := tmp_path / f"{name}.uhat").write_text("\n".join(["inputs x", *lines]))
    return path


@pytest.mark.slow
def test_lemma_13_needs_its_assumption():
    verdict = uhatsmt.equivalent(ENCODINGS / "double.uhat", NEIGHBOURS, "all", assume="x >= 0")
    assert (type(verdict), verdict.lengths) == (uhatsmt.Holds, "all")
    assert len(uhatsmt.equivalent(ENCODINGS / "double.uhat", NEIGHBOURS, "all").witness.word) == 3


@pytest.mark.slow_after(1)
@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("x = 0 & G(wnext(x) = x + 1)", "G(x = i - 1)"),
        ("G(p -> 2*i <= n)", "G(last -> !p)"),
        ("p & G(X true -> (p <-> !X p)) & n % 2 == 0", "F(last & !p)"),
        ("n % 60 == 0 & x > 1", "n % 12 == 0"),
        ("G(prime(i) -> x > 1)", "G(prime(i) -> x > 0)"),
        ("G(x > sqrt(2))", "G(x > 1.4)"),
    ],
)
def test_inclusions_are_proved(first, second):
    assert uhatsmt.subset(first, second, "all", strategy="Horn clauses").lengths == "all"


@pytest.mark.slow
def test_a_long_length_does_not_distract_the_search_for_an_invariant():
    alternating, odd = "G(wnext(x) = -x) & x > 0", "G(x > 0 <-> i % 2 = 1)"
    assert isinstance(uhatsmt.subset(alternating, odd, 10_000, strategy="Horn clauses"), uhatsmt.Holds)


@pytest.mark.slow_after(1)
@pytest.mark.parametrize("strategy", ["lemmas", "lemmas after rewriting"])
def test_what_fails_on_short_words_is_proved_at_a_long_length(strategy):
    query = "G(wnext(x) >= x + 1) & x >= 0", "F(x >= 3)"
    assert isinstance(uhatsmt.subset(*query, 1000, strategy=strategy), uhatsmt.Holds)
    assert not isinstance(uhatsmt.subset(*query, range(3, 1000), strategy=strategy, timeout=1), uhatsmt.Holds)


@pytest.mark.slow
def test_running_extremes_from_opposite_ends_agree(tmp_path):
    worst = ["attend j maximizing fall[j]", "accept 15 - fall[j] > 0"]
    peak = model(tmp_path, "peak", "attend j <= i maximizing x[j]", "fall = x[j] - x", *worst)
    trough = model(tmp_path, "trough", "attend j >= i maximizing -x[j]", "fall = x - x[j]", *worst)
    verdict = uhatsmt.equivalent(peak, trough, assume="G(x >= 0)", strategy="Horn clauses")
    assert (verdict.lengths, verdict.proof.method) == ("all", "Horn clauses")


def test_every_unsatisfiable_benchmark_formula_is_proved():
    with outside_data("ltlf.tsv").open() as file:
        rows = [row for row in csv.DictReader(file, delimiter="\t") if row["expected"] == "UNSAT"]
    assert rows
    for row in rows:
        assert by_invariant(pose(Relation.EMPTY, [row["formula"]])).lengths == "all", row["formula"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("first", "second"),
    [("G p", "G p & !X^29 true"), ("x = 0 & G(wnext(x) = x + 1)", "x = 0 & G(wnext(x) = x + 1 & x < 29)")],
)
def test_models_that_first_differ_at_length_30_are_refuted(first, second):
    models = [uhatsmt.compile_formula(text) for text in (first, second)]
    assert len(by_invariant(pose(Relation.EQUIV, models)).witness.word) >= 30
    verdict = uhatsmt.equivalent(*models, "all")
    assert (len(verdict.witness.word), verdict.shortest) == (30, True)


def test_a_layer_outside_the_fragment_is_named(tmp_path):
    head = ["y = relu(x)", "attend j maximizing x[i]*x[j] + y[i]*y[j] - 3*y[j]", "accept x[j] - x > 100"]
    assert "dense.uhat: line " in by_invariant(pose(Relation.EMPTY, [model(tmp_path, "dense", *head)])).reason


@pytest.mark.slow
def test_no_proof_is_contradicted_by_a_bounded_query():
    assert set(map(verdict_agrees_with_bounded, range(16))) >= {uhatsmt.Holds, uhatsmt.Refuted}


def test_the_table_of_strategies_loads_no_numpy():
    code = "import sys, uhatsmt.decide.strategies; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
