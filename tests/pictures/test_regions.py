from xml.etree import ElementTree

import pytest

from support.paths import ENCODINGS
from uhatsmt import run
from uhatsmt.pictures.regions import plot


def test_each_cell_has_the_answer_at_its_middle():
    model = ENCODINGS / "double.json"
    region = plot(model, word=[0, 3, 0], x="x@3", y="x@1", x_range="0..16", y_range=(-4, 4), resolution=4)
    expected = [[run(model, [y, 3, x]) for x in (2, 6, 10, 14)] for y in (-3, -1, 1, 3)]
    assert region.accepted[0].tolist() == expected
    assert 0 < region.to_json()["accepted"][0] < 16


@pytest.mark.slow
def test_pictures(cli, tmp_path):
    pytest.importorskip("matplotlib")
    name = "'$\\nope$ <b>'"
    for file in ("p.svg", "p.png"):
        result = cli("plot", f"{name} > 0", f"{name} > 0 & b > 0", "-o", tmp_path / file, "--resolution", 10, "--json")
        assert (result.json["accepted"], result.json["different"]) == ([50, 25], 25)
    assert ElementTree.parse(tmp_path / "p.svg").getroot().tag.endswith("svg")
    assert (tmp_path / "p.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--x", "y@1"], "no input is called 'y'"),
        (["--x", "x@0"], "position from 1"),
        (["--x", "x@2", "--y", "x@2"], "the same input"),
        (["--word", "[1]"], "the word has length 1"),
        (["--x-range", "3..-3"], "not visibly below"),
        (["--x-range", "3"], "two ends"),
        (["--resolution", "0"], "resolution"),
        (["-o", "p.gif"], "must end in .svg or .png"),
    ],
)
def test_bad_input(cli, tmp_path, options, cause):
    pytest.importorskip("matplotlib")
    result = cli("plot", "x > 0", "-o", tmp_path / "p.png", *options)
    assert result.status == 2
    assert cause in result.err
