import random

import pytest
from gmpy2 import mpq

from support.naive_formulas import holds
from support.paths import ENCODINGS
from support.random_formulas import formula_text, random_tree
from support.random_models import as_transformer, random_document, random_word
from uhatsmt import InputError
from uhatsmt.evidence.traces.numbers import exact_text, short_text
from uhatsmt.pictures.explanation import explain


def test_a_layer_shows_its_scores_ties_and_named_values():
    (trace,) = explain(ENCODINGS / "double.uhat", [-3, -4, -6]).traces
    first = trace.layers[1]
    assert vars(first.looks[0]) == {"picked": (3,), "tied": (3, 4), "scores": {2: -2, 3: 0, 4: 0}}
    assert first.looks[3].picked == ()
    assert first.values == {"bad": [1, 0, 0, 0]}
    assert (first.used, trace.layers[2].used, trace.margin, trace.accepted) == ({1, 2}, {1}, 0, False)


def test_picks_follow_from_the_scores_and_the_answer_from_the_margin():
    rng = random.Random(1)
    for _ in range(60):
        model = as_transformer(random_document(rng))
        (trace,) = explain(model, random_word(rng, 2, rng.randint(1, 4))).traces
        assert trace.accepted == (trace.margin > 0 if model.strict else trace.margin >= 0)
        for layer, traced in zip(model.layers, trace.layers[1:], strict=True):
            for look in traced.looks:
                tied = tuple(j for j, score in look.scores.items() if score == max(look.scores.values()))
                assert look.tied == tied
                assert look.picked == {"leftmost": tied[:1], "rightmost": tied[-1:], "average": tied}[layer.tie]


def test_each_subformula_is_printed_as_a_formula_with_the_same_truth():
    rng = random.Random(2)
    for _ in range(60):
        tree, word = random_tree(rng, ["a", "b"], 2), [[rng.randint(-1, 2) for _ in "ab"] for _ in range(4)]
        rows = explain(formula_text(tree), word, ["a", "b"]).traces[0].truths
        letters = [dict(zip("ab", letter, strict=True)) for letter in word]
        assert rows[0].holds == [holds(tree, letters, i) for i in range(1, 5)]
        for row in rows:
            if "..." not in row.text:
                assert explain(row.text, word, ["a", "b"]).traces[0].truths[0].holds == row.holds, row.text


def test_definitions():
    (trace,) = explain("rise := x[1] - x\nup := rise > 0\nF up", [3, 1, 2]).traces
    assert trace.values == (("rise", [-2, 1, None]),)
    assert [(row.text, row.holds) for row in trace.truths][1] == ("up := rise > 0", [False, True, False])


def test_an_automaton_shows_its_states():
    rows = explain(ENCODINGS / "strings" / "parity.sfa", "abba").traces[0].truths
    assert len(rows) == 3
    assert rows[1].holds == [not flag for flag in rows[2].holds]


def test_long_words():
    assert "except at 41" in str(explain("G(x > 0)", [1] * 40 + [0]))
    assert len(explain(ENCODINGS / "double.json", [0] * 100).traces[0].layers[1].looks[0].scores) == 1
    with pytest.raises(InputError, match="at most 2000 letters"):
        explain("G(x > 0)", [1] * 2001)


def test_a_rounded_number_is_marked():
    values = [mpq(-1, 20), mpq(1, 3), mpq(10**9 + 1, 10**9), mpq(10) ** 400]
    assert list(map(short_text, values)) == ["-0.05", "1/3", "≈1.0", "≈1e+400"]
    assert exact_text(values[2]) == "1.000000001"
