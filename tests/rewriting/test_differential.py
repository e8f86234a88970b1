"""The engines against each other, and the proof that these checks notice a planted fault."""

from dataclasses import replace

import pytest

from support import differential
from uhatsmt import InternalError
from uhatsmt.decide.lemmas import columns
from uhatsmt.processes.workers import Budget, confined
from uhatsmt.programs.nodes import Mask, Tie
from uhatsmt.rewriting.attention.heads import HeadLowering
from uhatsmt.rewriting.encoder import Encoder
from uhatsmt.rewriting.rankings import Span


def outcomes(check, seeds):
    return confined(lambda: [check(seed) for seed in seeds], Budget(120))


@pytest.mark.slow
@pytest.mark.parametrize("first", range(0, 60, 20))
def test_models_agree_with_the_naive_evaluator(first):
    assert len(outcomes(differential.model_agrees_with_naive, range(first, first + 20))) == 20


@pytest.mark.slow
def test_irrational_weights_are_simplified_exactly():
    assert len(outcomes(differential.irrational_model_agrees_with_run, range(20))) == 20


@pytest.mark.slow
def test_formulas_and_their_compiled_forms_agree_with_the_naive_evaluator():
    assert len(outcomes(differential.formula_agrees_with_naive, range(20))) == 20


@pytest.mark.slow
def test_the_solver_proves_the_simplified_encoding_equal_to_the_plain_one():
    assert sum(outcomes(differential.simplified_equals_plain, range(150))) > 140


def test_the_terms_of_a_normal_form_agree_with_it():
    assert len(outcomes(differential.terms_agree_with_the_normal_form, range(80))) == 80


def flipped_tie(patch):
    start = HeadLowering.__init__

    def flipped(self, *arguments):
        start(self, *arguments)
        self.tie = Tie.LEFTMOST if self.tie is Tie.RIGHTMOST else Tie.RIGHTMOST

    patch.setattr(HeadLowering, "__init__", flipped)


def mask_off_by_one(patch):
    span_of = Span.of
    patch.setattr(Span, "of", lambda mask: span_of(Mask.FROM if mask is Mask.AFTER else mask))


def flipped_tie_at_one_length(patch):
    attend = Encoder.attend
    patch.setattr(Encoder, "attend", lambda self, scoring: attend(self, replace(scoring, tie=Tie.RIGHTMOST)))


@pytest.mark.slow_after(1)
@pytest.mark.parametrize(
    "plant", [differential.at_least_for_greater, flipped_tie, mask_off_by_one, flipped_tie_at_one_length]
)
@pytest.mark.parametrize("check", [differential.model_agrees_with_naive, differential.simplified_equals_plain])
def test_a_planted_fault_is_caught(monkeypatch, plant, check):
    plant(monkeypatch)
    with pytest.raises(InternalError, match="AssertionError"):
        outcomes(check, range(300))


def test_a_wrong_term_is_caught(monkeypatch):
    monkeypatch.setitem(columns._RANGES, Mask.UP_TO, columns._RANGES[Mask.NONE])
    with pytest.raises(InternalError, match="AssertionError"):
        outcomes(differential.terms_agree_with_the_normal_form, range(300))
