import json
import random

import pytest

import uhatsmt
from support.naive_transformers import document_accepts
from support.random_models import random_document, random_letters
from uhatsmt.formats.matrices.reader import read_matrices
from uhatsmt.formats.matrices.writer import write_matrices
from uhatsmt.formats.model_text.reader import read_model_text
from uhatsmt.formats.model_text.writer import write_model_text


def read(text):
    return read_model_text(text.replace("; ", "\n"), "m.uhat")


@pytest.mark.parametrize("seed", range(80))
def test_matrices_to_text_and_back_keep_the_language(seed):
    rng = random.Random(seed)
    document = random_document(rng)
    model = read_matrices(json.dumps(document), "m.json")
    text = read(write_model_text(read(write_model_text(model))))
    again = read_matrices(write_matrices(text), "again.json")
    assert again.widths[-1] == model.widths[-1]
    for letters in (random_letters(rng, 2) for _ in range(6)):
        assert uhatsmt.run(again, letters) == document_accepts(document, letters)


@pytest.mark.slow_after(2)
@pytest.mark.parametrize(
    ("lines", "formula"),
    [
        ("accept min(x, y, 1) >= abs(x - y)", "min(x, y, 1) >= abs(x - y)"),
        ("attend j minimizing x[j]; accept x[j] < 0", "F(x < 0)"),
        ("attend j > i else zero; z = x + 1; accept z[j] > 0", "x[1] > -1 | last"),
        ("attend j < i else zero; one = 1; accept one[j] > 0", "false"),
        ("attend j > i; z = x[j]; accept z[j] > y", "x[2] > y | !X X true & y < 0"),
        ("attend j maximising relu(x[j] - y[j]); accept x[j] > y[j]", "F(x > y)"),
        ("attend j maximizing (x[i] + 1)*(live[j] - 2) + 7*y[i]; accept live[j] > 0", "x >= -1"),
        ("attend j maximizing 2*((x[i] + 1)*live[j] + y)/3; accept live[j] > 0", "x >= -1"),
        ("  read last;     accept x > 0", "F(last & x > 0)"),
        ("end_marker off; position none; attend rightmost j; accept y[j] > 0", "F(last & y > 0)"),
        ("position t = i; position u = table(1, 2, 3, 4); attend j > i; accept t[j] + u[j] > x", "x < 4"),
        ("d = x - y; output d, y; accept d + y/2 >= 0", "2*x >= y"),
        ("attend j > i\n    z = x[j]\n        + y[j]  # goes on\naccept z > 0", "x[1] + y[1] > 0"),
    ],
)
def test_meaning(lines, formula):
    assert isinstance(uhatsmt.equivalent(read(f"inputs x, y; {lines}"), formula, "1..3"), uhatsmt.Holds)


def test_irrational_weights_in_values_and_scores():
    model = read("inputs x; attend j maximizing pi*(x[i]*live[j] - sqrt(2)*live[j]); accept sqrt(3)*live[j] > 1")
    for form in (model, read(write_model_text(model))):
        assert [uhatsmt.run(form, [x]) for x in ("1.414", "1.415")] == [False, True]


def test_names_are_kept_and_dead_values_dropped():
    model = read("inputs x; unused = relu(x); attend j maximizing x[j]; peak = x[j]; accept peak > x")
    assert model.names == (("live", "x"), ("peak", ""), ("",))
    assert list(map(len, model.names)) == model.widths
    assert model == read("inputs x; attend j maximizing x[j]; top = x[j]; accept top > x")
    assert "peak = x[j]" in write_model_text(model)


def test_the_picks_of_one_head_share_a_layer():
    model = read("inputs x, y; attend j maximizing x[j]; a = relu(x[j]); b = relu(y[j] - a); accept b > 0")
    assert [type(layer).__name__ for layer in model.layers].count("Attention") == 1


@pytest.mark.slow
def test_a_long_chain_stays_narrow():
    steps = "; ".join(f"attend j > i; s{k + 1} = max(s{k}[j], s{k} + 1)" for k in range(1200))
    model = read(f"inputs s0; {steps}; accept s1200 > 1200")
    assert max(model.widths) <= 3
    assert [uhatsmt.run(read(write_model_text(model)), [x]) for x in (0, 1)] == [False, True]


def test_too_many_values_alive_at_once_are_refused(monkeypatch):
    monkeypatch.setattr("uhatsmt.constructions.layout.MAX_COORDINATES", 1000)
    steps = "; ".join(f"attend j > i; s{k + 1} = s{k}[j]" for k in range(100))
    assert read(f"inputs s0; {steps}; accept s100 > 0")
    with pytest.raises(uhatsmt.InputError, match="limit of 1000 coordinates"):
        read(f"inputs s0; {steps}; accept {' + '.join(f's{k}' for k in range(101))} > 0")


def test_names_that_are_not_words():
    document = {"format": "uhat/1", "dimension": 4, "inputs": ["temp max", "n", "X", "live"], "layers": []}
    model = read_matrices(json.dumps(document | {"accept": [0, 1, 2, 3, 4]}), "m.json")
    assert read(write_model_text(model)) == model


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "there is no inputs line"),
        ("inputs x", "there is no accept line"),
        ("inputs x y; accept x > 0", "line 1: expected names with commas"),
        ("inputs x, x; accept x > 0", "line 1: the name x is repeated"),
        ("inputs x; inputs y", "line 2: there is already one inputs line"),
        ("inputs x; atend j; accept x > 0", "line 2: a line starts with a keyword or with name =, not 'atend'; did"),
        ("inputs x; attend j maximizing x[j]*x[j]", "line 2, column 25: this multiplies two values at j"),
        ("inputs x; attend j maximizing -(x[i] - x[j])^2", "not bilinear"),
        ("inputs x; attend j maximizing x[i]*x[i]*x[j]", "two values at i"),
        ("inputs x; attend j minimizing abs(x[i] - x[j])", "cannot mix values at i and at j"),
        ("inputs x; attend j; y = x*x[j]", "line 3, column 6: this multiplies two values"),
        ("inputs x; attend j != i", "line 2: expected attend ["),
        ("inputs x; attend rigthmost j", "line 2: unknown option 'rigthmost'; did you mean rightmost?"),
        ("inputs x; attend j > i else nothing", "line 2: unknown option 'nothing'"),
        ("inputs x; y = x[j]", "line 2, column 5: x[j] needs an attend line"),
        ("inputs x; y = x[1]", "the index must be i or j"),
        ("inputs x; y = i", "declare a positional coordinate"),
        ("inputs x; y = x > 0", "a layer cannot compute a condition"),
        ("inputs x; y = 1/x", "cannot be used in a divisor"),
        ("inputs price; y = prize", "unknown name prize; did you mean price?"),
        ("inputs x; x = 1", "line 2: x is defined twice"),
        ("inputs x; accept x", "accept takes one comparison"),
        ("inputs x; accept x > 0; y = 1", "line 3: this comes after accept"),
        ("inputs x; position t = i + k", "line 2, column 18: unknown name k"),
        ("inputs x; position t = table(1, x)", "line 2, column 23: expected a constant"),
        ("inputs x; symbol a = 1, 2", "line 2: expected one number for each input"),
        ("inputs x; alphabet a, b", "line 2: alphabet gives each symbol its own input"),
        ("inputs x, y; output x; accept y > 0", "accept may use only the outputs"),
        ("inputs x, y; output x; accept x > 1", "weighted sum of the outputs, with no constant"),
        ("inputs x; output z; accept z > 0", "line 2: unknown name z"),
    ],
)
def test_an_error_names_the_file_the_place_and_the_cause(text, message):
    with pytest.raises(uhatsmt.InputError, match=r"^m\.uhat: ") as error:
        read(text)
    assert message in str(error.value)
