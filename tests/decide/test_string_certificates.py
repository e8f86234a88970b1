"""Proofs over finitely many letters become certificates."""

from math import inf

import pytest

import uhatsmt
from scripts.strings.circuit_peer import FAMILIES
from support.paths import ENCODINGS
from support.string_certificates import assert_accepted, checker_follows_the_machine, instances_settle_each_word, run_of
from uhatsmt.certifying import writing
from uhatsmt.certifying.lemmas import needed_for
from uhatsmt.certifying.simplifying import Simplifier
from uhatsmt.decide.certification import statement_of
from uhatsmt.decide.strings.argument import FiniteState
from uhatsmt.decide.strings.certificate import induction
from uhatsmt.decide.strings.certificate.lengths import at_length
from uhatsmt.decide.strings.certificate.scanning import Scan
from uhatsmt.decide.strings.explicit import search_states
from uhatsmt.decide.strings.reachability import reach_states
from uhatsmt.decide.strings.signal_merging import merge_signals
from uhatsmt.errors import UndecidedError
from uhatsmt.evidence.question import Relation
from uhatsmt.formats.brasp import read_brasp
from uhatsmt.queries.compare import pose

FLIP_FLOP = [ENCODINGS / "strings" / name for name in ("flip_flop.uhat", "flip_flop.ltl")]
ALTERNATION = ["p & G(p -> wX q) & G(q -> wX p)", "G(p | q)"]


@pytest.fixture(autouse=True)
def no_other_prover(monkeypatch):
    def prove(*given):
        raise UndecidedError("as the test allows no search")

    monkeypatch.setattr(writing, "prove", prove)


def statement_about(relation, languages, lengths="all", **options):
    statement = statement_of(pose(relation, languages, **options), lengths)
    return statement.claims()["the statement"], statement


@pytest.mark.slow
def test_the_checker_follows_random_machines():
    assert max(checker_follows_the_machine(seed) for seed in range(12, 45)) > 10


@pytest.mark.slow_after(5)
@pytest.mark.parametrize("backwards", [False, True])
@pytest.mark.parametrize(
    "text",
    [
        "G(prev(abs(a[-2] - b[1])) = 1 | max(a[-3..-1]) < wnext(c))",
        "F(at(a, 3) = b & at(c, n - 1) = 0)",
        "G(a -> F[1,3] b) & (n - i) % 3 = 1 & F(i % 3 = 5 | 2*i >= 7 & n % 2 = 0)",
        "F(a & H[0,2] !c & X^2 (b S a)) | n = 4",
    ],
)
def test_the_checker_follows_reads_at_other_places(text, backwards):
    claim, _ = statement_about(Relation.EMPTY, [text], alphabet=["a", "b", "c"])
    assert_accepted(run_of(Scan(claim, inf, backwards), claim))


@pytest.mark.slow_after(7)
@pytest.mark.parametrize("name", [name for name, family in FAMILIES.items() if family(4).verdict == "holds"])
def test_a_family_is_certified(name):
    programs = [read_brasp(program.text(), name) for program in FAMILIES[name](4).programs]
    claim, statement = statement_about(Relation.EQUIV if len(programs) == 2 else Relation.EMPTY, programs)
    assert_accepted(theorem := FiniteState().lemma(claim, statement, inf))
    assert theorem.claim is claim


@pytest.mark.slow_after(1)
@pytest.mark.parametrize("strategy", ["state search", "IC3", "decision diagrams", "automata"])
def test_each_engine_gives_an_argument(strategy):
    assert uhatsmt.equivalent(*FLIP_FLOP, "all", strategy=strategy, certify=True).certified


@pytest.mark.parametrize("engine", [search_states, reach_states, merge_signals])
def test_the_engine_that_won_takes_over_from_ic3(engine, monkeypatch):
    monkeypatch.setattr(induction, "find_invariant", lambda machine, start: iter(()))
    window = [read_brasp(program.text(), "window") for program in FAMILIES["delayed-since"](3).programs]
    assert_accepted(FiniteState(engine).lemma(*statement_about(Relation.EQUIV, window), inf))


@pytest.mark.slow_after(1)
@pytest.mark.parametrize("text", ["G(a -> X b) & F(c & Y a)", "a U (b U (c & X(a U G b)))"])
def test_heads_that_use_positions_are_simplified_first(text):
    model = uhatsmt.compile_formula(text, alphabet=["a", "b", "c"])
    assert_accepted(FiniteState().lemma(*statement_about(Relation.EQUIV, [model, text]), inf))


def test_a_claim_that_another_prover_has_simplified():
    text = "G(a -> X b) & F(c & Y a)"
    claim, statement = statement_about(Relation.EQUIV, [uhatsmt.compile_formula(text, alphabet=["a", "b", "c"]), text])
    goal, _ = Simplifier(claim).simplified(~claim)
    assert_accepted(FiniteState().lemma(~goal, statement, inf))


def test_the_lemmas_say_what_they_are_for():
    theorem = FiniteState().lemma(*statement_about(Relation.SUBSET, ALTERNATION), inf)
    assert [lemma.role for lemma in needed_for([theorem])][-3:] == ["inductive step", "invariant", "theorem"]


def test_what_holds_at_some_lengths_only():
    assert_accepted(FiniteState().lemma(*statement_about(Relation.EMPTY, ["n % 2 == 0 & F p"], [5, 7]), inf))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("F p & G q", "counterexample"),
        ("x > 1 & x < 0", "finitely many letters"),
        ("count(p) > n", "count has no bound"),
        ("F(2*i = n & 2*i > n)", "multiple"),
    ],
)
def test_what_has_no_invariant_gets_no_lemma(text, cause):
    with pytest.raises(UndecidedError, match=cause):
        FiniteState().lemma(*statement_about(Relation.EMPTY, [text]), inf)


def test_a_wrong_invariant_is_rejected(monkeypatch):
    as_terms = induction._as_terms
    monkeypatch.setattr(induction, "_as_terms", lambda proof, names: [~term for term in as_terms(proof, names)])
    with pytest.raises(AssertionError, match="inductive step"):
        assert_accepted(FiniteState().lemma(*statement_about(Relation.SUBSET, ALTERNATION), inf))


@pytest.mark.slow
def test_the_tables_of_one_length_agree_with_the_oracle():
    assert {instances_settle_each_word(seed) for seed in range(30)} == {False, True}


@pytest.mark.slow_after(1)
@pytest.mark.parametrize("strategy", ["value tables", "value diagrams", "listing"])
def test_counts_and_averages_at_given_lengths(strategy):
    majority = [ENCODINGS / "gallery" / name for name in ("majority.uhat", "majority.ltl")]
    assert uhatsmt.equivalent(*majority, "2..4", strategy=strategy, certify=True).certified


def test_an_unrolling_is_certified_by_an_invariant():
    assert uhatsmt.subset(*ALTERNATION, "1..40", strategy="SAT unrolling", certify=True).certified


@pytest.mark.parametrize(
    "text", ["G(2^(i - 3) * a <= 4)", "G(at(a, n + 1 - i) <= count(a))", "G(a / i <= 1 | n % 2 = 3)"]
)
def test_rules_of_positions_at_one_length(text):
    assert_accepted(FiniteState().lemma(*statement_about(Relation.EMPTY, [f"!{text}"], [5], alphabet=["a", "b"]), inf))


def test_a_false_claim_at_one_length_is_rejected():
    claim, _ = statement_about(Relation.EMPTY, ["count(a) = 3"], alphabet=["a", "b"])
    assert_accepted(at_length(claim, 2, inf))
    with pytest.raises(AssertionError, match="length"):
        assert_accepted(at_length(claim, 3, inf))
