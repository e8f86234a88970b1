"""Faults that were once in the provers are planted again, and the net alone must catch them."""

import os
import signal
import time

import pytest

import uhatsmt
from support.faults_in_counters import a_pointer_leaves_the_word, above_for_at_least
from uhatsmt.constructions.compiler import counts
from uhatsmt.decide import net, normalising, scheduler
from uhatsmt.decide.counters import deciding as counters
from uhatsmt.decide.findings import Counted, Proved
from uhatsmt.decide.lemmas import deciding
from uhatsmt.decide.strings import circuit, minimising, product
from uhatsmt.decide.unrolled import solving
from uhatsmt.evidence.question import Relation
from uhatsmt.formats.model_text.reader import read_model_text
from uhatsmt.programs.graph import TRUE
from uhatsmt.queries.compare import pose
from uhatsmt.rewriting.normal_form import normal_form

pytestmark = pytest.mark.drops

NESTED = """alphabet a, b
end_marker off
read last
attend average j <= i
p = a[j]
attend average j <= i
v = p + p[j]
attend average j <= i
accept v[j] > 0"""
POINTER = """alphabet a, b
end_marker off
read last
position t = i/n
position tt = (i/n)^2
attend average j
share = b[j]
attend j maximizing 2*(1 + share)*t[j] - tt[j]
accept b[j] > 0"""


@pytest.mark.slow_after(1)
@pytest.mark.parametrize("lengths", ["all", 1000])
@pytest.mark.parametrize(
    ("plant", "text", "other"),
    [(above_for_at_least, NESTED, "true"), (a_pointer_leaves_the_word, POINTER, "false")],
)
def test_a_wrong_machine_with_counters_is_dropped(monkeypatch, plant, text, other, lengths):
    plant(monkeypatch)
    monkeypatch.setattr(counters, "confirm", lambda lemma: None)
    verdict = uhatsmt.equivalent(read_model_text(text, "model"), other, lengths, strategy="counter states")
    assert verdict.verdict == "unknown"
    assert verdict.dropped == ("counter states: the machine with counters differs from its source on [b]",)
    assert verdict.to_json()["dropped"][0] in str(verdict)


def test_no_count_rests_on_a_lemma_that_does_not_follow(monkeypatch):
    a_pointer_leaves_the_word(monkeypatch)
    # cvc5 may search for minutes for the values that break a lemma with products.
    monkeypatch.setattr("uhatsmt.checker.queries.ask", lambda facts, claim: "sat")
    verdict = uhatsmt.equivalent(read_model_text(POINTER, "model"), "false", 1000, strategy="counter states")
    assert verdict.dropped == ("counter states: a lemma of the kind 'pointer' does not follow from its instances",)


@pytest.mark.slow
def test_the_others_then_give_the_right_answer(monkeypatch):
    above_for_at_least(monkeypatch)
    nested, both = read_model_text(NESTED, "model"), ["counter states", "value diagrams"]
    assert uhatsmt.equivalent(nested, "true").witness.word.symbols == ("b",)
    assert uhatsmt.count(nested, 12, strategy=both).count == 2**12 - 1


def test_a_true_lemma_that_says_less_than_the_claim_proves_nothing(monkeypatch):
    monkeypatch.setattr(deciding.Prover, "lemma", lambda self, claim: deciding.Lemma("theorem", deciding.TRUE, []))
    verdict = uhatsmt.empty("n = 500 & G(x = 7*i)", strategy="lemmas")
    assert verdict.verdict == "unknown"
    assert verdict.dropped == ("lemmas: a lemma of the kind 'theorem' does not follow from its instances",)


def test_a_wrong_proof_gives_way_to_the_word_that_the_net_has_met(monkeypatch):
    monkeypatch.setattr(deciding, "prove_the_statement", lambda task: [Proved(None)])
    verdict = uhatsmt.subset("G(x >= 0)", "G(x > 0)", strategy="lemmas")
    assert str(verdict.witness.word) == "[0]"
    assert verdict.dropped == ("lemmas: its proof covers length 1, where [0] is a counterexample",)


def test_a_proof_for_all_lengths_is_tested_on_short_words_too(monkeypatch):
    monkeypatch.setattr(deciding, "prove_the_normal_form", lambda task: [Proved(None)])
    verdict = uhatsmt.subset("G(x > 0)", "X true", 5000, strategy="lemmas after rewriting")
    assert (verdict.verdict, len(verdict.dropped)) == ("unknown", 1)
    assert "lemmas after rewriting was dropped" in verdict.reason


@pytest.mark.slow_after(1)
@pytest.mark.parametrize("mistaken_for", ["G(x >= 0)", "G(x > 1) | F(0 <= x <= 1)"])
def test_nothing_rests_on_a_normal_form_that_a_late_word_contradicts(monkeypatch, mistaken_for):
    """The word contradicts the normal form's own proof, or that of a prover which starts from it."""
    wrong = normal_form(pose(Relation.SUBSET, ["G(x >= 0)", mistaken_for]))
    word = uhatsmt.subset("G(x >= 0)", "G(x > 0)").witness.word
    solve = solving.solve_simplified

    def solve_late(task):
        time.sleep(5 if task.normal else 0)
        return solve(task)

    monkeypatch.setattr(solving, "solve_simplified", solve_late)
    monkeypatch.setattr(normalising, "normal_form", lambda *_, **__: wrong)
    monkeypatch.setattr(deciding, "prove_the_normal_form", lambda task: [Proved(None)])
    monkeypatch.setattr(net, "trial_words", lambda *_, **__: [])
    monkeypatch.setattr(net, "_words", lambda task, round: [] if round else time.sleep(1) or [word])
    monkeypatch.setattr(scheduler, "cores", lambda: 4)
    both = ["lemmas after rewriting", "simplified encoding"]
    verdict = uhatsmt.subset("G(x >= 0)", "G(x > 0)", 12, strategy=both, certify=False)
    assert verdict.verdict == "refuted"
    assert any(fault.startswith("normal form: ") for fault in verdict.dropped)


def test_no_proof_is_shown_if_the_net_dies(monkeypatch):
    monkeypatch.setattr(net, "trial_words", lambda *_, **__: os.kill(os.getpid(), signal.SIGKILL))
    monkeypatch.setattr(deciding, "prove_the_statement", lambda task: [Proved(None)])
    monkeypatch.setattr(net, "compare", lambda *_: None)
    verdict = uhatsmt.subset("G(x >= 0)", "G(x > 0)", strategy="lemmas")
    assert verdict.verdict == "unknown"
    assert "the trial words gave up" in verdict.reason


def test_a_wrong_circuit_is_not_used(monkeypatch):
    monkeypatch.setattr(circuit.Circuit, "since", lambda self, hold, goal: self.inside(goal))
    verdict = uhatsmt.equivalent("F(last & O p)", "F(last & O O p)", strategy="IC3")
    assert "circuits: the circuit differs from its source" in verdict.dropped[0]


def test_a_wrong_automaton_is_not_used(monkeypatch):
    monkeypatch.setattr(minimising, "_classes", lambda acceptor: [0] * len(acceptor.roots))
    assert "an automaton differs" in uhatsmt.equivalent("F p", "F F p", strategy="automata").dropped[0]


def test_a_count_is_rehearsed_on_the_shortest_strings(monkeypatch):
    monkeypatch.setattr(product, "count_by_automata", lambda task: [Counted(n, 2**n) for n in task.lengths])
    with pytest.raises(uhatsmt.UndecidedError, match="automata: it counts 2 strings of length 1, and there are 1"):
        uhatsmt.count("F p", 100, strategy="automata")


def test_a_wrong_dfa_is_not_shown(monkeypatch):
    monkeypatch.setattr(minimising, "_classes", lambda acceptor: [0] * len(acceptor.roots))
    with pytest.raises(uhatsmt.InternalError, match=r"the DFA of .* differs from it on"):
        uhatsmt.minimal_dfa("F p")


@pytest.mark.parametrize("command", ["compile", "convert"])
@pytest.mark.parametrize("rule", ["#<(1,2) (0 < 1) = 2", "#<(1,2) (0 < 1) = #a"])
def test_a_window_that_reaches_before_the_word_is_not_written(monkeypatch, cli, tmp_path, command, rule):
    right = counts.Counts._window_terms

    def window_terms(self, *arguments):
        return [(truth, 0 if truth == TRUE else offset, weight) for truth, offset, weight in right(self, *arguments)]

    monkeypatch.setattr(counts.Counts, "_window_terms", window_terms)
    (source := tmp_path / "window.crasp").write_text(f"ALPHABET: a b\nOut = {rule}")
    outcome = cli(command, source, "-o", tmp_path / "out.uhat")
    assert outcome.status == 4 and "differs from it on" in outcome.err
    assert not (tmp_path / "out.uhat").exists()
