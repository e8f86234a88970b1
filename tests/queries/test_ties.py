import copy
import random
from itertools import product

import pytest

from support.naive_transformers import document_accepts
from support.paths import ENCODINGS
from support.random_models import as_transformer, random_model
from uhatsmt import Builder, Holds, InputError, Refuted, compose, load, run, save
from uhatsmt.formats.model_text.reader import read_model_text
from uhatsmt.queries.ties import ties


def two_heads(accept, bias):
    """Two equal heads with constant scores, which pick the values a and b."""
    head = {"query": {"weights": [[0]]}, "key": {"weights": [[0]]}, "value": {"weights": [[1]]}}
    layers = [
        {"kind": "multihead", "heads": [head, head], "output": {"weights": [accept], "bias": [bias]}},
    ]
    document = {"format": "uhat/1", "dimension": 1, "position": [], "end_marker": False, "layers": layers}
    return as_transformer(document | {"accept": [1]})


def test_layers_take_their_rules_independently():
    """a - b is 0 whenever both heads follow one rule."""
    witness = ties(two_heads([1, -1], 0)).witness
    assert (len(witness.word), len(witness.rules), witness.accepted) == (2, 1, (False, True))
    assert run(witness.variant, witness.word)


TWIN = """inputs x, y
attend j maximizing x[j]
a = y[j]
attend j maximizing x[j]
b = y[j]
"""


def twin_text(folder, ending="accept a - b > 0"):
    (path := folder / "twin.uhat").write_text(TWIN + ending)
    return load(path)


def twin_built(folder):
    net = Builder("x", "y")
    return net.accept(net.attend(net["x"].j).pick(net["y"]) - net.attend(net["x"].j).pick(net["y"]))


def twin_composed(folder):
    (second := folder / "second.uhat").write_text("inputs a, b\naccept a - b > 0")
    return compose(twin_text(folder, "output a, b\naccept a > 0"), second)


@pytest.mark.slow_after(1)
@pytest.mark.parametrize("make", [twin_text, twin_built, twin_composed])
def test_heads_that_are_spelt_alike_stay_apart(make, tmp_path):
    model = make(tmp_path)
    assert len(ties(model, 1).witness.word) == 1
    for name in ("saved.json", "saved.uhat"):
        save(model, tmp_path / name)
        model = load(tmp_path / name)
        assert len(ties(model, 1).witness.word) == 1


def test_picks_under_one_attend_line_share_their_rule(tmp_path):
    (model := tmp_path / "m.uhat").write_text("inputs x, y\nattend j maximizing x[j]\nz = 2*y\naccept z[j] > 2*y[j]")
    assert isinstance(ties(model, "1..3"), Holds)


@pytest.mark.slow
def test_averaging_is_tried_on_request():
    model, ends_agree = two_heads([1, 0], 0), "x = x[2]"
    assert isinstance(ties(model, 3, assume=ends_agree), Holds)
    assert ties(model, 3, assume=ends_agree, average=True).witness.rules == {1: "average"}


def test_a_tie_that_changes_no_answer(tmp_path):
    (model := tmp_path / "peak.uhat").write_text("inputs x\nattend j maximizing x[j]\naccept x[j] > 1")
    assert ties(model, "1..4").lengths == (1, 2, 3, 4)
    assert isinstance(ties("G(x > 0)"), Holds)


def test_strings():
    witness = ties(ENCODINGS / "strings" / "tie_leftmost.uhat").witness
    assert sorted(witness.word.symbols) == ["a", "b"]


def test_a_size_bound_excludes_no_symbol(tmp_path):
    (model := tmp_path / "m.uhat").write_text("alphabet a, b, c, d, e, f, g, h, k\nattend j\naccept k[j] > 0")
    assert "k" in ties(model, 2, size=3).witness.word.symbols


@pytest.mark.slow
def test_random_models_against_every_combination_of_rules():
    rng, verdicts = random.Random(4), set()
    for _ in range(14):
        document = random_model(rng, layers=3)
        verdicts.add(type(verdict := ties(as_transformer(document), 2)))
        variant = copy.deepcopy(document)
        heads = [layer for layer in variant["layers"] if layer["kind"] == "attention"]
        words = product(product([-1, 0, 1], repeat=document["dimension"]), repeat=2)
        for word in words if isinstance(verdict, Holds) else [verdict.witness.word.to_json()]:
            answers = set()
            for rules in product(["leftmost", "rightmost"], repeat=len(heads)):
                for head, rule in zip(heads, rules, strict=True):
                    head["tie"] = rule
                answers.add(document_accepts(variant, list(word)))
            assert (len(answers) == 1) == isinstance(verdict, Holds), document
    assert verdicts == {Holds, Refuted}


def written(tmp_path, text, name="model.uhat"):
    (tmp_path / name).write_text(text)
    return tmp_path / name


TWICE = "inputs x, y\nattend j maximizing x[j]\na = y[j]\nb = relu(y - a) + relu(a - y)\n"


@pytest.mark.slow_after(2)
@pytest.mark.parametrize(
    "text",
    [
        TWICE + "accept b[j] > 0",  # a second layer picks b, which is 0 where the first one looked
        "inputs x\nend_marker off\nattend j > i maximizing x[j] else 2*x\naccept x[j] > 0",
        "alphabet a, b\nstart_marker on\nread last\naccept a",
        "alphabet a, b\nstart_marker on\nread start\nattend j maximizing a[j]\naccept a[j]",
        "alphabet a, b\nstart_marker on\nread last\nattend j < i where a[j] else 0\naccept a[j]",
    ],
)
def test_only_the_heads_that_were_written_vary(tmp_path, text):
    assert isinstance(ties(written(tmp_path, text), "1..4"), Holds)


def test_the_layers_of_one_line_change_together(tmp_path):
    witness = ties(written(tmp_path, TWICE + "accept a + b[j] > 0"), "1..3").witness
    assert len(witness.rules) == 2 and len(set(witness.rules.values())) == 1


def test_a_line_of_two_layers_is_written_as_one_line(tmp_path):
    save(load(written(tmp_path, TWICE + "accept b[j] > 0")), tmp_path / "again.uhat")
    assert (tmp_path / "again.uhat").read_text().count("attend") == 1


def test_a_written_head_varies_behind_a_start_marker(tmp_path):
    text = "alphabet a, b\nstart_marker on\nread last\nattend j < i where live[j] else 0\naccept a[j]"
    assert list(ties(written(tmp_path, text), "1..4").witness.rules.values()) == ["rightmost"]


def test_a_composition_keeps_the_heads_of_its_parts(tmp_path):
    first = written(tmp_path, "inputs x\ny = x + 1\noutput y", "first.uhat")
    second = written(tmp_path, "inputs y\nattend j maximizing y[j]\naccept y[j] > 1")
    assert isinstance(ties(compose(first, second), "1..3"), Holds)


def test_a_condition_on_a_pick_has_no_average(tmp_path):
    """On `aba` both ends are a, but the mean is 2/3, which the layers would take for a truth."""
    head = "alphabet a, b\nend_marker off\nattend j maximizing a[j]\n"
    with pytest.raises(InputError, match=r"\.uhat: line 3: a condition uses .* no meaning for an average"):
        ties(written(tmp_path, head + "accept a[j] == 1 & b"), "1..3", average=True)
    bounded = "alphabet a, b\nattend j where a[j] else 0\naccept a[j] - 1/2 > 0"
    assert isinstance(ties(written(tmp_path, bounded), "1..3", average=True), Holds)


@pytest.mark.parametrize(
    "lines",
    [
        "attend j where a[j] else 0; output y = d[j]",
        "e = d + p; attend j where a[j] else 0; output y = e[j]",
        "e = p*(1 - d); attend j where a[j] else 0; output y = e[j]",
        "e = 1 - d; attend j where a[j] maximizing e[i]*b[j]; output y = a[j]",
        "output y = d*a",
        "output y = a[j] & b[j]",
    ],
)
def test_what_is_known_of_one_position_is_not_assumed_of_an_average(tmp_path, lines):
    """At any one letter d is 1, and the layers rely on that. For the mean of a and b it is 0."""
    text = f"alphabet a, b; end_marker off; position p = i; attend j; d = abs(a[j] - b[j]); {lines}"
    model = written(tmp_path, text.replace("; ", "\n"))
    after = written(tmp_path, "inputs y\nend_marker off\npredict y", "after.uhat")
    for form in (model, compose(model, after)):
        with pytest.raises(InputError, match=r"line 4.*no meaning for an average"):
            ties(form, 2, average=True)


def test_bounds_that_an_average_keeps_allow_it(tmp_path):
    lines = ["alphabet a, b", "position p = i", "attend j where a[j] else 0", "d = abs(a[j] - 1/2) + p[j]"]
    model = written(tmp_path, "\n".join([*lines, "attend j where b[j] else 0", "output y = d[j]"]))
    assert isinstance(ties(model, 3, average=True), Refuted)


@pytest.mark.parametrize(("value", "verdict"), [("A@j", Holds), ("C@j", Refuted)])
def test_the_attentions_of_a_program_are_heads(tmp_path, value, verdict):
    lines = ["alphabet a b", "A = symbol a", "C = rightmost(true, A@j)", f"Y = leftmost(A@j, {value})", "output Y"]
    if verdict is Holds:
        del lines[2]
    assert isinstance(ties(written(tmp_path, "\n".join(lines), "p.brasp"), "1..4"), verdict)


@pytest.mark.slow_after(1)
@pytest.mark.parametrize("assumption", ["F b", "G b", "F c & G !a", "count(b) = 2"])
def test_an_assumption_about_symbols_is_not_read_as_one_about_propositions(assumption):
    model = read_model_text("alphabet a, b, c\nattend j maximizing b[j]\naccept b[j] > 0", "model")
    assert ties(model, assume=assumption).lengths == "all"


@pytest.mark.parametrize(
    ("name", "text", "place"),
    [
        ("m.uhat", "alphabet a, b\nr = relu(a - b)\n\nattend j maximizing r[j]\nx = b[j]\naccept x > 0", "line 4 (x)"),
        ("p.brasp", "alphabet a b\nA = symbol a\nseen = leftmost(true, A@j)\noutput seen", "seen"),
    ],
)
def test_the_variant_is_named_by_the_users_line(tmp_path, name, text, place):
    path = written(tmp_path, text, name)
    assert ties(path, "1..3").witness.variant.source == f"{path} with rightmost in {place}"
