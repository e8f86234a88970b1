import json

import pytest

from support.paths import ENCODINGS


@pytest.mark.parametrize("options", [[], ["--masked"], ["--inputs", "y,x"], ["--alphabet", "x,y,z"]])
@pytest.mark.parametrize("name", ["m.json", "m.uhat"])
def test_compile_writes_a_model_equal_to_the_formula(cli, tmp_path, name, options):
    outcome = cli("compile", "G(x -> X F y)", "-o", tmp_path / name, "--json", *options)
    assert (outcome.status, outcome.json["output"]) == (0, str(tmp_path / name))
    assert cli("equiv", tmp_path / name, "G(x -> X F y)", "-n", "1..3").status == 0


def test_a_refusal_leaves_the_output_whole(cli, tmp_path):
    (target := tmp_path / "m.json").write_text("old")
    outcome = cli("compile", "x*x > 2", "-o", target)
    assert (outcome.status, target.read_text()) == (2, "old")
    assert "multiplies a letter by a letter" in outcome.err


def test_convert_both_ways(cli, tmp_path):
    printed = cli("convert", ENCODINGS / "double.json")
    assert "attend j > i maximizing 2*x[i]*live[j] - x[j]" in printed.out
    (tmp_path / "m.uhat").write_text(printed.out)
    assert cli("convert", tmp_path / "m.uhat", "-o", tmp_path / "m.json").status == 0
    assert json.loads((tmp_path / "m.json").read_text())["format"] == "uhat/1"
    assert cli("equiv", tmp_path / "m.json", ENCODINGS / "double.json").status == 0
    assert cli("convert", "G p").status == 2


def test_compose(cli, tmp_path):
    (tmp_path / "shift.uhat").write_text("inputs x\ny = x + 1\noutput y\naccept y > 0\n")
    cli("compose", tmp_path / "shift.uhat", ENCODINGS / "double_neighbours.uhat", "-o", tmp_path / "m.json")
    assert cli("equiv", tmp_path / "m.json", "G(wnext(x) > 2*x + 1)", "-n", "1..4").status == 0


def test_convert_keeps_a_position_rule_with_comments_and_takes_whole_decimals(cli, tmp_path):
    layers = [{"kind": "relu", "coordinates": [1.0]}]
    model = {"format": "uhat/1", "dimension": 1.0, "position": ["i # one\n - 1"], "layers": layers, "accept": [1, 1]}
    (tmp_path / "m.json").write_text(json.dumps(model))
    cli("convert", tmp_path / "m.json", "-o", tmp_path / "m.uhat")
    assert cli("equiv", tmp_path / "m.uhat", "x > 0", "-n", "1").status == 0


def test_giving_up_leaves_the_output_whole(cli, tmp_path):
    (target := tmp_path / "m.json").write_text("old")
    outcome = cli("compile", "X F " * 2000 + "p", "-o", target, "--timeout", "0.001")
    assert (outcome.status, target.read_text()) == (3, "old")
