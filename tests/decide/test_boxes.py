import random

import pytest
from gmpy2 import mpq

from support.naive_transformers import document_accepts
from support.random_models import as_transformer, random_document, random_word
from uhatsmt.decide.encoding.boxed import BoxEncoder, implied_box
from uhatsmt.formats.loading import formula
from uhatsmt.languages.language import Signature, accepts
from uhatsmt.languages.word import Word
from uhatsmt.programs.graph import FALSE, TRUE, Graph
from uhatsmt.programs.nodes import Constant, Product, Relu
from uhatsmt.programs.unroll import evaluate


def value_at(graph, goal, letters, columns):
    concrete = Graph()
    pairs = [pair for ids, values in zip(letters, columns, strict=True) for pair in zip(ids, values, strict=True)]
    (result,) = concrete.copy(graph, [goal], {id: concrete.add(Constant(value)) for id, value in pairs})
    assert result in (TRUE, FALSE)
    return result == TRUE


@pytest.mark.slow
def test_the_encoding_has_the_models_answers_inside_the_box_and_none_outside():
    rng, answers = random.Random(1), set()
    for _ in range(150):
        document, length = random_document(rng), rng.randint(1, 4)
        model, radius = as_transformer(document), mpq(rng.choice(["0", "1/8", "1/2", "1"]))
        centre = [list(map(mpq, column)) for column in zip(*random_word(rng, 2, length), strict=True)]
        box = [[(x - radius, None if rng.random() < 0.05 else x + radius) for x in column] for column in centre]
        graph = BoxEncoder(box)
        letters = graph.letters(length, 2)
        goal = graph.with_lemmas(evaluate(model.program(Signature(model.inputs)), graph, letters, length))
        for _ in range(6):
            point = [[x + radius * rng.choice([-1, 0, 1, mpq(1, 2)]) for x in column] for column in centre]
            expected = document_accepts(document, [list(map(str, letter)) for letter in zip(*point, strict=True)])
            assert value_at(graph, goal, letters, point) == expected, document
            answers.add(expected)
        point[0][0] = centre[0][0] - radius - 1
        assert not value_at(graph, goal, letters, point)
    assert answers == {True, False}


def test_bounds_remove_products_and_relus():
    identity = {"weights": [[1]]}
    head = {"kind": "attention", "query": identity, "key": identity, "output": {"weights": [[0, 1]], "bias": [-5]}}
    layers = [{"kind": "relu", "coordinates": [1]}, head]
    model = as_transformer({"format": "uhat/1", "dimension": 1, "position": [], "layers": layers, "accept": [1]})
    graph = BoxEncoder([[(mpq(1), mpq(2)), (mpq(4), mpq(6)), (mpq(2), mpq(3))]])
    letters = graph.letters(3, 1)
    goal = evaluate(model.program(Signature(("x",))), graph, letters, 3)
    assert goal == graph.greater(letters[0][1], graph.constant(mpq(5)))
    assert not any(isinstance(graph[id], Product | Relu) for id in graph.cone([goal]))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("G(0 <= x < 1)", [[(0, 1), (0, 1)]]),
        ("x > 2", [[(2, None), (None, None)]]),
        ("G(abs(x - 1) <= 2)", [[(-1, 3), (-1, 3)]]),
        ("G(0 <= a <= b & 2*b <= 3)", [[(0, 1.5)] * 2, [(0, 1.5)] * 2]),
        ("G(x = i)", [[(1, 1), (2, 2)]]),
        ("G(abs(x) >= 1)", None),
        ("F(0 < x < 1)", None),
        ("G(x < 0 | x > 1)", None),
        ("x > 1 & x < 0", None),
    ],
)
def test_the_box_of_an_assumption(text, expected):
    assumption = formula(text)
    assert implied_box(assumption.program(Signature(assumption.inputs)), 2, len(assumption.inputs)) == expected


@pytest.mark.slow
def test_a_box_holds_every_word_of_its_assumption():
    rng, checked = random.Random(3), 0
    terms = ["x", "-x", "x - 2*y", "abs(x)", "-abs(y)", "max(x, y)", "min(x, y)", "x*y", "y", "sqrt(2)*y"]
    for _ in range(120):
        parts = [f"{rng.choice(terms)} {rng.choice(['<', '<=', '>', '>='])} {rng.randint(-2, 2)}" for _ in range(3)]
        program = formula(" & ".join(parts)).program(Signature(("x", "y")))
        box = implied_box(program, 1, 2)
        for letter in [(mpq(x), mpq(y)) for x in range(-3, 4) for y in range(-3, 4)] if box else []:
            if accepts(program, Word.of(("x", "y"), [letter])):
                checked += 1
                for value, ((low, high),) in zip(letter, box, strict=True):
                    assert (low is None or low <= value) and (high is None or value <= high), parts
    assert checked > 200
