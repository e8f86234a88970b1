import copy
import random
from itertools import product

from support.naive_transformers import document_accepts
from support.paths import ENCODINGS
from support.random_models import as_transformer, random_model
from uhatsmt import Holds, Refuted, run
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


def test_random_models_against_every_combination_of_rules():
    rng, verdicts = random.Random(4), set()
    for _ in range(14):
        document = random_model(rng, layers=3)
        verdicts.add(type(verdict := ties(as_transformer(document), 2, timeout=20)))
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
