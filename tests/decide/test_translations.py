"""Random idioms through each translation, and the proof that they reach every rule and notice a planted fault."""

from functools import partial

import pytest

from support import translations
from support.faults_in_counters import a_pointer_leaves_the_word, above_for_at_least
from support.fired_rules import RULES, counting_rules
from support.models import model as text_model
from support.random_idioms import Draft, idiom_model

SEEDS = [*range(30), 45, 55, 56, 59, 69, 73, 125, 146]  # each of the later ones is the first to fire some rule


@pytest.mark.slow
def test_every_rule_fires_and_every_translation_keeps_the_language():
    with counting_rules() as fired:
        applied = [name for seed in SEEDS for name in translations.idioms_keep_their_language(seed)]
    assert [rule for rule in RULES if not fired[rule]] == []
    assert min(map(applied.count, applied)) > len(SEEDS) / 3 and len(set(applied)) == 4


def test_the_slower_translations_keep_the_answers():
    applied = set().union(*map(translations.idioms_keep_their_answers, range(15)))
    assert applied == {"the encoding", "the terms", "the automaton"}


def test_a_divisor_may_be_positive_only_because_of_the_test_above_it():
    text = """alphabet a, b; start_marker on; read last
position t = i/n; position tt = (i/n)^2; position size = n; position p = n - i
attend average j < i maximizing b[i]*b[j] + a[j] else self; v = b[j]; accept v > 0"""
    model = text_model(text)
    assert "the counters" in translations.idioms_keep_their_language(0, lambda _: (text, model))


@pytest.mark.slow
def test_compiled_idioms_keep_their_language():
    assert sum(map(translations.compiled_idioms_keep_their_language, range(30))) > 15


@pytest.mark.slow_after(1)
@pytest.mark.parametrize(
    ("plant", "layer"), [(above_for_at_least, Draft.mean_of_means), (a_pointer_leaves_the_word, Draft.pointer)]
)
def test_a_planted_fault_is_caught(monkeypatch, plant, layer):
    plant(monkeypatch)
    monkeypatch.setattr(translations, "count_by_states", lambda task: ())  # its own net would speak first
    with pytest.raises(AssertionError, match="the simplified goal"):
        for seed in range(40):
            translations.idioms_keep_their_language(seed, partial(idiom_model, layers=[layer]))
