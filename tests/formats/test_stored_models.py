"""The files in stored/ must keep their meaning in every later release. Add files; never edit one."""

import random
import re
from fractions import Fraction
from itertools import product
from pathlib import Path

import pytest

import uhatsmt
from support.random_models import random_letters

STORED = Path(__file__).parent / "stored"


@pytest.mark.parametrize("extension", ["json", "uhat"])
def test_a_model_over_vectors(extension):
    model, rng, answers = uhatsmt.load(STORED / f"model_vectors.{extension}"), random.Random(0), set()
    for _ in range(60):
        letters = [[4 * x, y] for x, y in random_letters(rng, 2)]
        xs, ys = zip(*letters, strict=True)
        short = abs(xs[-1]) - Fraction(sum(xs), len(xs)) - (0, *xs)[-2] - max(0, *ys) - 2
        answers.add(expected := short < 0 or short**2 < 2)
        assert uhatsmt.run(model, letters) == expected
    assert answers == {False, True}


@pytest.mark.parametrize("extension", ["json", "uhat"])
def test_a_model_over_strings(extension):
    model = uhatsmt.load(STORED / f"model_strings.{extension}")
    for word in product("(#a", repeat=3):
        assert uhatsmt.run(model, list(word)) == (not re.search(r"#.*\(", "".join(word)))
