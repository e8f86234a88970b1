import json

import pytest

from support.paths import ENCODINGS
from uhatsmt.constructions.compiler.counts import Counts
from uhatsmt.evidence import trial_words
from uhatsmt.formats import saving
from uhatsmt.programs.nodes import Linear


@pytest.mark.slow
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


WINDOWS = {
    "equal_to_two.crasp": "ALPHABET: a b\nOut = #<(1,2) (0 < 1) = 2",
    "equal_to_a_count.crasp": "ALPHABET: a b\nOut = #<(1,2) (0 < 1) = #a",
    "sum.ltl": "d := 1\nF(count(a) = sum(d[-4..-1]))",
}
TRANSLATIONS = [("compile", name) for name in WINDOWS] + [("convert", name) for name in WINDOWS if "crasp" in name]


@pytest.mark.slow_after(1)
@pytest.mark.parametrize(("command", "name"), TRANSLATIONS)
def test_a_window_over_a_constant_keeps_its_language(cli, tmp_path, command, name):
    (source := tmp_path / name).write_text(WINDOWS[name])
    assert cli(command, source, "-o", tmp_path / "m.uhat", "--alphabet", "a,b").status == 0
    assert cli("equiv", source, tmp_path / "m.uhat", "-n", "1..7").status == 0


@pytest.mark.parametrize(("command", "name"), TRANSLATIONS)
def test_a_model_that_differs_from_its_source_is_not_written(cli, tmp_path, monkeypatch, command, name):
    """The planted fault loses the constant of each sum in a window."""
    terms = Counts._window_terms

    def without_constant(self, id, offset, weight):
        found = terms(self, id, offset, weight)
        return found[:-1] if isinstance(self.formula[id], Linear) else found

    monkeypatch.setattr(Counts, "_window_terms", without_constant)
    monkeypatch.setattr(trial_words, "SECONDS", 10)  # the test ends at the first difference, however slow the machine
    (source := tmp_path / name).write_text(WINDOWS[name])
    outcome = cli(command, source, "-o", tmp_path / "m.uhat")
    assert (outcome.status, (tmp_path / "m.uhat").exists()) == (4, False)
    assert "differs from it on" in outcome.err


@pytest.mark.parametrize("slip", [("accept y > 0", "accept y >= 0"), ("2*x", "3*x")])
def test_a_text_that_differs_from_its_model_is_not_printed(cli, tmp_path, monkeypatch, slip):
    (source := tmp_path / "m.uhat").write_text(text := "inputs x\ny = 2*x\noutput y\naccept y > 0\n")
    monkeypatch.setitem(saving._WRITERS, ".uhat", lambda model: text.replace(*slip))
    outcome = cli("convert", source)
    assert (outcome.status, outcome.out) == (4, "")
    assert "differs from it on" in outcome.err
