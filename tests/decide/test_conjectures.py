"""Guesses that are proved before they are used, and laws that a solver is told on demand."""

from math import inf

import pytest

import uhatsmt
from support.paths import ROOT
from uhatsmt.certifying import conjectures
from uhatsmt.certifying.conjectures import Conjecturing
from uhatsmt.certifying.lemmas import Lemma, needed_for
from uhatsmt.certifying.refinement import Refinement
from uhatsmt.certifying.theory import Theory
from uhatsmt.certifying.writing import main_claim
from uhatsmt.certifying.z3_terms import Effort
from uhatsmt.checker import queries
from uhatsmt.checker.terms import FALSE, equal
from uhatsmt.decide.certification import statement_of
from uhatsmt.decide.lemmas.deciding import confirm
from uhatsmt.evidence.question import Relation
from uhatsmt.formats.model_text.reader import read_model_text
from uhatsmt.formats.rasp.reader import read_rasp
from uhatsmt.queries.compare import pose

THEOREMS = ROOT / "scripts" / "theorems"
COUNT = "alphabet a, b\nend_marker off\nposition p = i\nk = count j <= i where a[j]\n"
# The first position with the present count of a is the latest a.
LATEST = f"{COUNT}attend leftmost j <= i where k[j] == k[i] else 0\ny = p[j]\noutput y"
# The position of the i-th a.
NTH = f"{COUNT}attend leftmost j where k[j] == p[i] else 0\ny = a[j]\noutput y"
# The nearest later value is the own one just if that comes again.
NEAREST = "inputs x, q\nend_marker off\nattend j > i maximizing 2*x[i]*x[j] - q[j]\ny = x[j]\noutput y"


@pytest.fixture(autouse=True)
def no_limit_on_time(monkeypatch):
    monkeypatch.setattr(conjectures, "_SECONDS", 600)


def simplified(model, specification, assume=None):
    """The simplifier, the goal, and the lemma that this is the denial of the claim."""
    model = read_model_text(model, "model") if isinstance(model, str) else model
    claim = main_claim(statement_of(pose(Relation.SATISFIES, [model, specification], assume), "all"))
    goal, instances = (simplifier := Conjecturing(claim)).simplified(~claim)
    confirm(lemma := Lemma("goal", equal(goal, ~claim), instances))
    return simplifier, goal, lemma


def refutation(*claim):
    simplifier, goal, _ = simplified(*claim)
    return Refinement(Theory(simplifier, goal), last_generation=2).attempt(Effort(600, inf))


@pytest.mark.slow
def test_a_count_is_recognised_in_the_layers_that_compute_it():
    *_, lemma = simplified(f"{COUNT}output k", "G(k = count_past(a))")
    assert "conjecture" in {each.role for each in needed_for([lemma])}
    assert refutation(f"{COUNT}output k", "G(k = count_past(a))") is not None
    assert all(queries.ask([i.fact for i in each.instances], each.claim) == "unsat" for each in needed_for([lemma]))


def test_a_guess_that_only_short_words_bear_out_is_not_used():
    model = f"{COUNT}attend rightmost j <= i\ny = relu(k[j] - 40)\nattend rightmost j\nz = y[j]\noutput z"
    simplifier, goal, _ = simplified(model, "z = 0")
    assert goal is not FALSE
    assert Refinement(Theory(simplifier, goal), last_generation=1).attempt(Effort(600, inf)) is None


@pytest.mark.slow
def test_the_double_histogram_needs_a_table_and_a_count_of_first_occurrences():
    *_, lemma = simplified(THEOREMS / "constructions" / "rasp_hist2.uhat", "y > 0")
    assert {"best score", "conjecture"} <= {each.role for each in needed_for([lemma])}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("model", "true", "false", "assume"),
    [
        (LATEST, "G(O a -> at(a, y) = 1)", "G(at(a, y) = 1)", None),
        (NTH, "G(i <= count(a) -> y = 1)", "G(i <= count(a) + 1 -> y = 1)", None),
        (NEAREST, "G(X true & x[1] = x -> y = x)", "G(X true & x[1] >= x -> y = x)", "G(q = x*x)"),
    ],
    ids=["a count rises at a letter", "it passes through every value", "a square is not negative"],
)
def test_laws_on_demand_prove_what_is_true_and_no_more(model, true, false, assume):
    lemma = refutation(model, true, assume)
    assert queries.ask([each.fact for each in lemma.instances], lemma.claim) == "unsat"
    confirm(lemma)
    simplifier, goal, _ = simplified(model, false, assume)
    assert Refinement(Theory(simplifier, goal), last_generation=1).attempt(Effort(600, inf)) is None


@pytest.mark.slow
def test_a_root_of_an_equation_between_counts_is_a_counterexample():
    model = THEOREMS / "constructions" / "cp_pell13.uhat"
    assert len(uhatsmt.empty(model, 829, assume="F b", strategy="lemmas").witness.word) == 829


def test_a_guess_about_the_whole_word_needs_no_position():
    program = read_rasp('y = aggregate(select(tokens, "a", ==), tokens == "b", 2) % 3;', "p.rasp").over(("a", "b"))
    *_, lemma = simplified(program, "y < 3")
    assert "conjecture" in {each.role for each in needed_for([lemma])}


@pytest.mark.slow_after(1)
@pytest.mark.parametrize(
    ("lines", "formula"),
    [
        ("y = relu(10^400*k - p)\nattend rightmost j\naccept y[j] > 0", "F a"),
        ("y = relu(10^20*k - p)\nattend rightmost j\naccept y[j] > 0", "F a"),
        ("accept 0 > k", "10^400*count(a)^2 = 3*count(b)^2 + 2"),
    ],
)
def test_numbers_that_are_too_large_to_sample_are_no_internal_error(lines, formula):
    verdict = uhatsmt.equivalent(read_model_text(COUNT + lines, "model"), formula, strategy="lemmas", timeout=1)
    assert verdict.verdict in ("holds", "unknown") and not verdict.dropped
