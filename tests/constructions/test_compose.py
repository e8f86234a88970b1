import json
import random

import pytest

import uhatsmt
from support.naive_transformers import document_accepts, document_outputs
from support.random_models import random_document, random_letters
from uhatsmt.formats.matrices.reader import read_matrices
from uhatsmt.formats.model_text.reader import read_model_text
from uhatsmt.queries.models import compose


def read(text):
    return read_model_text(text.replace("; ", "\n"), "m.uhat")


@pytest.mark.parametrize("seed", range(40))
def test_the_second_runs_on_the_output_of_the_first(seed):
    rng = random.Random(seed)
    first = random_document(rng, outputs=3)
    second = random_document(rng, 3, end_marker=first["end_marker"])
    models = [read_matrices(json.dumps(document), "m.json") for document in (first, second)]
    cleared, kept = compose(*models), compose(*models, keep_marker=True)
    for letters in (random_letters(rng, 2) for _ in range(5)):
        outputs = document_outputs(first, letters)
        assert uhatsmt.run(cleared, letters) == document_accepts(second, outputs[: len(letters)])
        assert uhatsmt.run(kept, letters) == document_accepts(second, outputs[: len(letters)], outputs[-1])


def test_no_mask_is_added_when_the_marker_is_zero_already():
    first = read("inputs x, y; d = relu(x - live) - y; output d; accept d > 0")
    model = compose(first, read("inputs d; attend j maximizing d[j]; accept d[j] > 0"))
    assert [layer.mask for layer in model.layers if hasattr(layer, "mask")] == ["none"]
    assert len(model.position) == 1
    assert isinstance(uhatsmt.equivalent(model, "F(max(x - 1, 0) > y)", "1..3"), uhatsmt.Holds)


@pytest.mark.parametrize(
    ("second", "message"),
    [
        ("inputs a; accept a > 0", "outputs 2 coordinates, but m.uhat reads a"),
        ("inputs y, x; accept x > 0", "give them in one order"),
        ("alphabet a, b; accept a > 0", "reads strings"),
        ("inputs a, b; end_marker off; accept a > 0", "only one of"),
    ],
)
def test_models_that_do_not_fit(second, message):
    with pytest.raises(uhatsmt.InputError, match=message):
        compose(read("inputs x, y; output x, y; accept x > 0"), read(second))
