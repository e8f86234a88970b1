"""Random idioms through each translation, and the proof that they reach every rule and notice a planted fault."""

from functools import partial

import pytest

from support import translations
from support.fired_rules import RULES, counting_rules
from support.random_idioms import Draft, idiom_model
from uhatsmt.decide.counters import form
from uhatsmt.decide.counters.pointers import Pointers
from uhatsmt.programs.graph import FALSE, TRUE

SEEDS = [*range(30), 45, 56, 59, 73, 125, 146]  # each of the later ones is the first to fire some rule


def test_every_rule_fires_and_every_translation_keeps_the_language():
    with counting_rules() as fired:
        applied = [name for seed in SEEDS for name in translations.idioms_keep_their_language(seed)]
    assert [rule for rule in RULES if not fired[rule]] == []
    assert min(map(applied.count, applied)) > len(SEEDS) / 3 and len(set(applied)) == 5


def test_the_slower_translations_keep_the_answers():
    applied = set().union(*map(translations.idioms_keep_their_answers, range(15)))
    assert applied == {"the encoding", "the terms", "the automaton"}


def test_compiled_idioms_keep_their_language():
    assert sum(map(translations.compiled_idioms_keep_their_language, range(30))) > 15


def above_for_at_least(patch):
    def without_doubt(self, id, base):
        known, *sides = self.estimates.around(self.numbers[id], base)
        for k, side in enumerate((1, -1)):
            if sides[k] != FALSE and form.never_passes(self.source, id, base, side):
                sides[k] = FALSE
        return form.Estimate(known, *sides)

    patch.setattr(form._Clearing, "_around", without_doubt)


def no_default_for_a_pointer(patch):
    read = Pointers._read
    patch.setattr(Pointers, "_read", lambda self, value, place, exists: read(self, value, place, TRUE))


@pytest.mark.parametrize(
    ("plant", "layer"), [(above_for_at_least, Draft.mean_of_means), (no_default_for_a_pointer, Draft.pointer)]
)
def test_a_planted_fault_is_caught(monkeypatch, plant, layer):
    plant(monkeypatch)
    with pytest.raises(AssertionError, match="the counter form"):
        for seed in range(40):
            translations.idioms_keep_their_language(seed, partial(idiom_model, layers=[layer]))
