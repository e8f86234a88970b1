"""Assumptions, radii by input, many words, changed letters, classifiers and monotonicity."""

import json
import random
from fractions import Fraction
from itertools import pairwise, product

import numpy as np
import pytest

import uhatsmt
from support.networks import Network
from support.paths import outside_data
from support.random_formulas import random_formula
from uhatsmt import Holds, InputError, Refuted, certified_share, monotone, robust, run
from uhatsmt.decide.tokens import running
from uhatsmt.decide.tokens.model import TokenModel
from uhatsmt.decide.tokens.reading import Asked
from uhatsmt.languages.language import Signature

PAIRS = {"a": [1, 2], "b": [5, 1]}


@pytest.mark.slow
def test_an_assumption_keeps_the_words_that_meet_it():
    assert isinstance(robust("G(x > -1)", [0, 3], 2), Refuted)
    assert isinstance(robust("G(x > -1)", [0, 3], 2, assume="G(x >= 0)"), Holds)
    assert isinstance(robust("x < x[1] + 1", [0, 0], 9, assume="x <= x[1]"), Holds)
    assert run("x = x[1]", robust("x < 5", [0, 0], 9, assume="x = x[1]").witness.word)
    assert isinstance(robust("x < 5", [0], 2, assume="x > 1"), Holds)  # the word itself need not meet it
    assert uhatsmt.safe_radius("G(x > -1 & x < 5)", [0, 3], assume="G(x >= 0)").unsafe == 2


@pytest.mark.parametrize("assume", ["x > 3", "x > 2", "x*x > 4", "false"])
def test_a_box_that_no_word_meets_is_an_error(assume):
    with pytest.raises(InputError, match="no word this near"):
        robust("x < 5", [0], 2, assume=assume)


@pytest.mark.slow_after(2)
@pytest.mark.parametrize(
    ("safe", "unsafe"),
    [("a=0.5,b=0.4", "a=0.5,b=1.5"), ({"b": "1.9"}, {"b": 2}), ([1, "0.9"], [1, 1]), ("1,b=0.9", "b=0.9, 1.1")],
)
def test_a_radius_for_each_input(safe, unsafe):
    assert isinstance(robust("G(a + b > 1)", PAIRS, safe), Holds)
    assert not run("G(a + b > 1)", robust("G(a + b > 1)", PAIRS, unsafe).witness.word)


@pytest.mark.parametrize(
    ("radius", "options", "cause"),
    [
        ("c=1", {}, "no input 'c'"),
        ("0,5,a=1", {}, "twice"),
        ([1], {}, "or 2, not 1"),
        ({"a": -1}, {}, "0 or more"),
        (None, {}, "either"),
        (None, {"changes": 1}, "no alphabet"),
        (1, {"assume": "c > 0"}, "--inputs"),
    ],
)
def test_bad_input(radius, options, cause):
    with pytest.raises(InputError, match=cause):
        robust("G(a + b > 1)", PAIRS, radius, **options)


@pytest.mark.slow
def test_windows_and_lists_of_words(cli, tmp_path):
    (table := tmp_path / "x.csv").write_text("x\n3\n4\n1\n5\n6\n-7\n")
    result = cli("robust", "G(x > 0)", table, "--radius", 1, "--window", 2, "--jobs", 2, "--json")
    assert (result.status, result.json["certified_share"]) == (1, "3/5")
    assert [found["verdict"][0] for found in result.json["results"]] == list("hrrhh")
    assert [found["accepted"] for found in result.json["results"]] == [True] * 4 + [False]
    assert cli("robust", "G(x > 0)", table, "--radius", 1, "--window", 2, "--stride", 3).status == 0
    assert cli("robust", "G(x > 0)", table, "--radius", 1, "--window", 7).status == 2
    assert "--window" in cli("robust", "G(x > 0)", table, "--radius", 1, "--each").err
    (lines := tmp_path / "words.txt").write_bytes(b"\xef\xbb\xbfaab\r\n\r\nbbb\r\n")
    result = cli("robust", "F a", lines, "--each", "--changes", 1, "--alphabet", "a,b")
    assert result.out.startswith("refuted: 1 of 2 proved robust (50%); 1 refuted, 0 unknown\n  refuted: words 2\n")


def test_a_word_whose_box_is_empty_is_not_certified():
    found = certified_share("x < 9", [[0], [5]], 1, assume="x > 3")
    assert (found.verdict, found.counts) == ("unknown", {"holds": 1, "refuted": 0, "unknown": 1})


@pytest.mark.slow
@pytest.mark.parametrize(
    "variety",
    [
        {},
        {"layers": 2, "norm": "after", "activation": "gelu"},
        {"classes": 3, "norm": "before", "class_token": True, "read": "first"},
        {"classes": 3, "read": "every", "mask": "j<i"},
        {"read": "mean", "rows": 0, "tie": "rightmost"},
    ],
    ids=str,
)
def test_changed_letters_agree_with_the_network(variety, tmp_path):
    rng, network, seen = random.Random(0), Network(seed=3, **variety), set()
    words = list(product(range(3), repeat=4))
    outputs = {word: network.outputs(word, np.float64) for word in words}
    middle = np.mean(list(outputs.values()), axis=0).reshape(-1, network.classes).mean(axis=0)
    network.weights["head.bias"] -= middle.astype(np.float32)
    outputs = {word: network.outputs(word, np.float64) for word in words}
    answers = {word: str(x.argmax(axis=-1) if network.classes > 1 else x > 0) for word, x in outputs.items()}
    model = uhatsmt.import_weights(network.save(tmp_path), unchecked=True).model

    def is_robust(word, changes):
        near = (other for other in words if sum(map(int.__ne__, word, other)) <= changes)
        return {answers[other] for other in near} == {answers[word]}

    chosen = [(max(words, key=lambda word: is_robust(word, 1)), 1), (rng.choice(words), 0), (rng.choice(words), 3)]
    for (word, changes), strategy in product(chosen, ["tokens", "neighbours"]):
        verdict = robust(model, [model.alphabet[k] for k in word], changes=changes, strategy=strategy)
        assert verdict.verdict == ("holds" if is_robust(word, changes) else "refuted")
        if isinstance(verdict, Refuted):
            other = tuple(map(model.alphabet.index, verdict.witness.word.symbols))
            assert answers[other] != answers[word] and sum(map(int.__ne__, word, other)) <= changes
        seen.add(verdict.verdict)
    assert seen == {"holds", "refuted"}


@pytest.mark.slow
def test_changed_letters_of_any_language():
    over = {"alphabet": "abc"}
    assert isinstance(robust("F a", "a" * 9 + "b" * 31, changes=8, **over), Holds)  # far too many to list
    assert "a" not in robust("F a", "a" * 9 + "b" * 31, changes=9, **over).witness.word.symbols
    assert isinstance(robust("F a", "abb", changes=5, assume="a", **over), Holds)
    with pytest.raises(InputError, match="no word this near"):
        robust("F a", "aaa", changes=1, assume="G b", **over)


def classifier(folder, rng, sizes):
    layers, weights = [], [rng.normal(size=(b, a)).round(2) for a, b in pairwise(sizes)]
    for matrix in weights:
        layers += [{"kind": "affine", "weights": matrix.tolist()}]
        layers += [{"kind": "relu", "coordinates": list(range(1, len(matrix) + 1))}]
    layers[-1]["kind"] = "argmax"
    model = {"format": "uhat/1", "dimension": sizes[0], "position": [], "layers": layers, "end_marker": False}
    (path := folder / "classes.json").write_text(json.dumps(model | {"predict": [1] + [0] * (sizes[-1] - 1)}))
    return uhatsmt.load(path)


@pytest.mark.slow
def test_a_classifier(tmp_path):
    model, centre = classifier(tmp_path, np.random.default_rng(0), [6, 12, 12, 5]), [[1, 0, -1, 2, 1, 0]]
    found = uhatsmt.safe_radius(model, centre, tolerance="0.05")
    assert isinstance(found.verdict, Holds)
    assert run(model, centre) != run(model, found.witness.word) == found.witness.answers[0]
    assert isinstance(robust(model, centre, found.safe, strategy="case splitting"), Holds)
    assert isinstance(robust(model, centre, found.safe, strategy="simplified encoding"), Holds)


@pytest.mark.slow_after(1)
@pytest.mark.parametrize("variety", [{"classes": 1}, {"classes": 4}, {"classes": 3, "class_token": True}], ids=str)
def test_a_class_at_every_letter(tmp_path, variety):
    network, centre = Network(tokens=0, read="every", **variety), np.array([[1, -2], [0, 1], [-1, 0]])
    model, verdicts = uhatsmt.import_weights(network.save(tmp_path)).model, set()

    def classes(word):
        outputs = network.outputs(word, np.float64)
        return list(outputs.argmax(1) if network.classes > 1 else outputs[:, 0] > 0)

    for radius in (1 / 256, 1 / 16, 4):
        verdict = robust(model, centre.tolist(), radius, strategy="case splitting")
        corners = (centre + radius * np.reshape(signs, (3, 2)) for signs in product((-1, 1), repeat=6))
        assert isinstance(verdict, Refuted) or all(classes(word) == classes(centre) for word in corners)
        verdicts.add(verdict.verdict)
    assert verdicts == {"holds", "refuted"}


def test_the_first_class_wins_a_tie(tmp_path):
    (model := tmp_path / "m.uhat").write_text("inputs a, b\npredict argmax(a, b)\n")
    assert isinstance(robust(model, [[2, 0]], 1), Holds)
    assert robust(model, [[0, 2]], 1).witness.answers == (0,)


def test_one_gradient_step_refutes_the_small_network():
    verdict = robust(
        outside_data("models/mlp2x16.json"), outside_data("models/mlp_word.json"), "0.2", strategy="gradients"
    )
    assert isinstance(verdict, Refuted)


@pytest.mark.slow
def test_monotonicity_agrees_with_listing():
    rng, seen = random.Random(1), set()
    words = [list(map(Fraction, word)) for word in product([-1, 0, 2], repeat=2)]
    for _ in range(12):
        text, decreasing = random_formula(rng, ["x"], 2), rng.random() < 0.5
        verdict = monotone(text, "x", 2, decreasing=decreasing, inputs=["x"])
        pairs = [(low, high) for low in words for high in words if low[0] <= high[0] and low[1] <= high[1]]
        if isinstance(verdict, Refuted):
            pairs = [(verdict.witness.word.columns[0], verdict.witness.raised.columns[0])]
            assert all(low <= high for low, high in zip(*pairs[0], strict=True))
        answers = {tuple(run(text, list(word), ["x"]) for word in pair) for pair in pairs}
        assert ((not decreasing, decreasing) in answers) == isinstance(verdict, Refuted), text
        seen.add(verdict.verdict)
    assert seen == {"holds", "refuted"}


@pytest.mark.slow
def test_monotonicity_of_numbers_under_an_assumption(cli, tmp_path):
    (model := tmp_path / "m.uhat").write_text("inputs x, y\npredict relu(x) - 2 * relu(x - 3) - y\n")
    assert isinstance(monotone(model, "x", assume="G(x <= 3)"), Holds)
    assert isinstance(monotone(model, ["x", "y"], decreasing=True, assume="G(x >= 3)"), Holds)
    witness = cli("monotone", model, "x", "--json").json["witness"]
    assert witness["word"][0][1] == witness["raised"][0][1]
    assert [Fraction(answer) for answer in witness["answers"]] == [run(model, witness[k]) for k in ("word", "raised")]
    assert cli("monotone", model, "z").status == 2


@pytest.mark.parametrize("seed", range(8))
def test_a_batch_gets_the_answers_of_the_exact_interpreter(seed, tmp_path):
    rng = random.Random(seed)
    choices = {"layers": [0, 1, 3], "rows": [0, 6], "mask": ["none", "j<i"], "tie": ["rightmost", "average"]}
    choices |= {"read": ["last", "mean", "every"], "classes": [3]}
    network = Network(seed, **{name: rng.choice(values) for name, values in choices.items()})
    model = uhatsmt.import_weights(network.save(tmp_path), unchecked=True).model
    asked, words = Asked(model, model.kind, (0,)), np.array(list(product(range(3), repeat=3)))
    batched = TokenModel(asked, Signature.over(model.alphabet), 3)
    for word, row in zip(words, running.run(batched, words).answers, strict=True):
        assert (
            np.ravel([batched.reader.values[k] for k in row]).tolist()
            == np.ravel(run(model, [model.alphabet[k] for k in word])).tolist()
        )
