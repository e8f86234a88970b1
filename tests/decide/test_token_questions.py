"""Each kind of question about a model over tokens, by cubes and by listing, against the exact interpreter."""

import random
from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from gmpy2 import mpq

import uhatsmt
from support.networks import Network
from support.paths import ENCODINGS
from support.token_models import small_model
from uhatsmt import Holds, Refuted, Unknown, formula, import_weights
from uhatsmt.decide.findings import Counted, Progress, Proved, Undecided
from uhatsmt.decide.net import UnsoundError
from uhatsmt.decide.settings import Settings
from uhatsmt.decide.task import Task
from uhatsmt.decide.tie_rules import other_rules, switched_question, variants
from uhatsmt.decide.tokens import cubes, deciding, diagrams, running, tabulating
from uhatsmt.decide.tokens.reading import Reader
from uhatsmt.evidence.question import Question, Relation
from uhatsmt.evidence.verdicts import Witness
from uhatsmt.formats.model_text.reader import read_model_text
from uhatsmt.languages.answers import Kind
from uhatsmt.languages.language import accepts, signature_of
from uhatsmt.programs.exact import Exact

DECIDERS = (deciding.decide_by_cubes, deciding.decide_by_listing)
COUNTERS = (deciding.count_by_cubes, deciding.count_by_listing)
ASSUMPTIONS = [None, None, "F t1", "count(t0) >= count(t1)"]
FORMULAS = {
    Kind.ACCEPT: ["accepted = 1 <-> F(t0 & X t1)", "accepted = 1 -> G t1", "count(t0) > accepted + 1", "F t0"],
    Kind.PREDICT: ["answer > 0 <-> F(t0 & X t0)", "F(t1 & answer <= i)", "answer >= count(t1)"],
    Kind.OUTPUT: ["G(t0 -> y > z)", "F(y > 0 & X(z <= y))", "count(y > 0) <= count(t1)"],
}


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    monkeypatch.setattr(cubes, "LETTERS_AT_ONCE", 64)
    monkeypatch.setattr(running, "_SCORES_AT_ONCE", 40)
    monkeypatch.setattr(deciding, "_BETWEEN_REPORTS", -1)


def of_kind(rng, kind):
    return replace(small_model(rng), kind=kind, outputs=("y", "z") if kind is Kind.OUTPUT else ())


def posed(relation, *sides, assume=None):
    assumptions = () if assume is None else (formula(assume),)
    return Question.posed(relation, sides, assumptions, signature_of([sides[0]]))


def words_of(question, length):
    return [question.signature.spell(string) for string in product(question.signature.names, repeat=length)]


def check(question, length, prefix):
    """Both strategies must count and decide as the interpreter does, and every bound on the way must hold."""
    words, task = words_of(question, length), Task(question, (length,), Settings())
    wrong = [w for w in words if question.refutation(Exact(), [accepts(p, w) for p in question.programs])]
    for count, start in product(COUNTERS, [(), prefix]):
        expected = sum(tuple(word.columns[0][: len(start)]) == start for word in wrong)
        *reports, last = count(replace(task, prefix=start))
        assert last == Counted(length, expected)
        assert all(type(r) is Progress and r.at_least <= expected <= r.at_most and 0 <= r.done <= 1 for r in reports)
    for decide in DECIDERS:
        assert [type(finding) for finding in decide(task)] == [Witness if wrong else Proved]
    return len(wrong)


@pytest.mark.parametrize("seed", range(60))
def test_small_models(seed, monkeypatch):
    rng, kind, length = random.Random(seed), list(Kind)[seed % 3], 1 + seed % 4
    monkeypatch.setattr(tabulating, "MOST_STATES", rng.choice([12, 1 << 19]))
    monkeypatch.setattr(tabulating, "_FEW_STATES", rng.choice([0, 1 << 19, 1 << 19]))
    monkeypatch.setattr(diagrams, "_MOST_MOVES", rng.choice([0, 1 << 10]))
    model, prefix = of_kind(rng, kind), tuple(rng.choices(range(2), k=rng.randint(1, length)))
    check(
        posed(Relation.SATISFIES, model, formula(rng.choice(FORMULAS[kind])), assume=rng.choice(ASSUMPTIONS)),
        length,
        prefix,
    )
    check(posed(Relation.EQUIV, model, of_kind(rng, kind), assume=rng.choice(ASSUMPTIONS)), length, prefix)


@pytest.mark.slow_after(2)
@pytest.mark.parametrize(
    ("variety", "text"),
    [
        ({"classes": 2, "norm": "after", "seed": 2}, "accepted = answer & (answer = 1 <-> F t2)"),
        ({"classes": 3, "layers": 2, "seed": 3}, "answer = 2 <-> t0"),
        ({"classes": 3, "read": "mean", "activation": "gelu"}, "count(t0) != answer"),
        ({"classes": 3, "read": "every", "mask": "j<=i", "class_token": True}, "F(t1 & y < 2)"),
        ({"layers": 2, "rows": 0, "tie": "average"}, "accepted = 1 <-> F t1"),
    ],
    ids=str,
)
def test_networks(tmp_path, variety, text):
    model = import_weights(Network(**variety).save(tmp_path), unchecked=True).model
    assert 0 < check(posed(Relation.SATISFIES, model, formula(text)), 3, (2,)) < 27


@pytest.mark.parametrize("seed", range(60))
def test_ties_against_every_combination_of_rules(seed):
    rng, length = random.Random(seed), 2 + seed % 2
    model = of_kind(rng, list(Kind)[seed % 3])
    question, others = (
        posed(Relation.EQUIV, model, model, assume=rng.choice(ASSUMPTIONS)),
        other_rules(model, seed % 5 < 2),
    )
    signature = question.signature
    assumed = [
        w for w in words_of(question, length) if all(accepts(a.program(signature), w) for a in question.assumptions)
    ]
    answers = {tuple(map(variant.answer_columns(signature).on, assumed)) for variant in variants(model, others)}
    for decide in DECIDERS:
        (finding,) = decide(Task(switched_question(question, model, others), (length,), Settings()))
        assert type(finding) is (Proved if len(answers) == 1 else Witness)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["factor", "factor-normed"])
def test_a_trained_model_has_no_ties(name):
    model = import_weights(ENCODINGS / "trained" / f"{name}.safetensors").model
    assert isinstance(uhatsmt.ties(model, 20, assume="F t0"), Holds)


def test_a_tie_in_a_network_is_replayed(tmp_path):
    network = Network(norm="after", seed=2)
    network.weights["blocks.0.attn.in_proj_weight"][4:6] = 0  # the keys of the first head
    network.weights["head.bias"] -= np.mean([network.outputs(word) for word in product(range(3), repeat=3)])
    verdict = uhatsmt.ties(import_weights(network.save(tmp_path), unchecked=True).model, "1..4")
    assert isinstance(verdict, Refuted) and list(verdict.witness.rules.values()) == ["rightmost"]


@pytest.mark.parametrize("variety", [{"read": "mean"}, {"read": "every", "class_token": True}], ids=str)
def test_pooling_and_class_tokens_have_no_rule_to_change(tmp_path, variety):
    model = import_weights(Network(classes=3, **variety).save(tmp_path), unchecked=True).model
    uhatsmt.save(model, tmp_path / "model.json")
    assert len(other_rules(uhatsmt.load(tmp_path / "model.json"), average=True)) == 2
    assert isinstance(uhatsmt.ties(tmp_path / "model.json", 4), Holds)


EQUAL_BUT_UNLIKE = "alphabet t0, t1\nend_marker off\ns = gelu(t0 + 1) - gelu(-t0 - 1) - t0\n"


def test_an_unsettled_tie_between_scores_is_unknown():
    model = read_model_text(EQUAL_BUT_UNLIKE + "attend j maximizing s[j]\naccept t0[j] > 0", "model")
    verdict = uhatsmt.ties(model, "1..2")
    assert isinstance(verdict, Unknown) and "cannot be settled" in verdict.reason and verdict.lengths == (1,)


def test_listing_looks_past_a_word_that_it_cannot_settle():
    model = read_model_text(EQUAL_BUT_UNLIKE + "accept s + t1 > 1", "model")
    for other, expected in [("false", Witness), ("t1", Undecided)]:
        (finding,) = deciding.decide_by_listing(Task(posed(Relation.EQUIV, model, formula(other)), (3,), Settings()))
        assert type(finding) is expected


@pytest.mark.slow
def test_a_specification_that_counts_is_not_listed():
    model = import_weights(ENCODINGS / "trained" / "flip-flop.safetensors").model
    more, fewer = (uhatsmt.count(model, f"accepted = 1 & count(t0) {sign} count(t1)", 30) for sign in (">", "<="))
    assert more.count + fewer.count == 2 * 3**30 - uhatsmt.count(model, 30).count


@pytest.mark.slow
def test_a_formula_about_outputs_is_not_listed():
    head = f"alphabet t0, t1\nend_marker off\nposition p = table({', '.join(['0'] * 40)})\n"
    model = read_model_text(head + "attend j <= i maximizing t1[j] + p[j]\ny = t1[j]\noutput y", "model")
    assert uhatsmt.count(model, "G(y = 1 <-> t1)", 40, strategy="tokens").count == 2**40 - 41  # all but the sorted


@pytest.mark.slow
def test_a_formula_about_many_classes():
    model = import_weights(ENCODINGS / "trained" / "max-of-64.safetensors", unchecked=True).model
    counts = [uhatsmt.count(model, "answer = 63 <-> F t63", 2, strategy=name).count for name in ("tokens", "listing")]
    assert counts[0] == counts[1]


@pytest.mark.slow
def test_a_count_is_spread_by_prefixes():
    model = import_weights(ENCODINGS / "trained" / "flip-flop.safetensors").model
    claim = "accepted = 1 <-> F(last & (t2 S t1))"
    spread = uhatsmt.count(model, claim, 24, strategy="cube and conquer", jobs=2)
    assert spread.count == uhatsmt.count(model, "F(last & (t2 S t1))", 24).count > 0


@pytest.mark.parametrize("job", [*DECIDERS, *COUNTERS])
def test_the_net_catches_a_wrong_translation(tmp_path, monkeypatch, job):
    model = import_weights(Network(norm="after", classes=3).save(tmp_path)).model
    monkeypatch.setattr(Reader, "number", lambda self, _, number=Reader.number: number(self, [mpq(7)]))
    with pytest.raises(UnsoundError):
        list(job(Task(posed(Relation.EQUIV, model, model), (3,), Settings())))
