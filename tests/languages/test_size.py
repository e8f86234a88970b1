"""Depth in layers of attention, against the dependences in a model's text."""

import random
from collections import Counter

import pytest

import uhatsmt
from support.model_texts import read
from support.paths import ENCODINGS
from uhatsmt.formats.matrices.reader import read_matrices
from uhatsmt.formats.matrices.writer import write_matrices


@pytest.mark.parametrize("seed", range(40))
def test_a_head_follows_the_heads_that_it_reads(seed):
    rng = random.Random(seed)
    lines, depths, heads = ["inputs x", rng.choice(["start_marker on", "end_marker off"])], {"x": 0}, []
    for name in "abcdefgh":
        query, key, value = rng.choices(list(depths), k=3)
        depths[name] = max(depths[query], depths[key], depths[value])
        if rng.random() < 0.7:
            lines.append(f"attend j maximizing {query}[i]*{key}[j]; {name} = {value}[j]")
            depths[name] += 1
            heads.append(depths[name])
        else:
            lines.append(f"{name} = {rng.choice(['max', 'argmax'])}({query}, 2*{key}, 4*{value} + 1)")
    model = read("; ".join([*lines, "output a, b, c, d, e, f, g, h"]))
    expected = tuple(count for _, count in sorted(Counter(heads).items()))
    assert model.size.heads == read_matrices(write_matrices(model), "m.json").size.heads == expected, lines


@pytest.mark.parametrize(
    ("lines", "size"),
    [
        ("y = a", "no attention"),
        ("attend j < i else b; y = a[j]", "1 layer of attention with 1 head"),
        ("k = count j where a[j]; m = count j <= i where b[j]; y = k + m", "2 layers of attention with 2 + 2 heads"),
    ],
)
def test_the_size_in_words(lines, size):
    assert repr(read(f"alphabet a, b; {lines}; output y")).startswith(f"<Transformer: m.uhat, {size}, width ")


def test_a_composition_counts_each_fixed_head():
    counts = read("alphabet a, b; k = count j <= i where a[j]; m = count j >= i where b[j]; output k, m")
    stored = read_matrices(write_matrices(counts), "m.json")
    assert uhatsmt.compose(stored, read("inputs k, m; output y = k + m")).size.heads == (2, 2)


def test_the_commands_report_it(cli, tmp_path):
    found = cli("convert", ENCODINGS / "gallery/histogram.uhat", "--json").json
    assert (found["depth"], found["heads"], found["attention"]) == (2, [1, 1], 2)
    weights = ENCODINGS / "trained/weather.safetensors"
    found = cli("import", weights, "-o", tmp_path / "m.json", "--json").json
    assert found["depth"] == len(found["parts"]["layers"].split(", "))
    assert tuple(found["heads"]) == uhatsmt.load(tmp_path / "m.json").size.heads
