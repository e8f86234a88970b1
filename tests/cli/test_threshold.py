from xml.etree import ElementTree

import pytest

from support.paths import ENCODINGS

LECTURE = ENCODINGS / "lecture"


def test_order(cli):
    assert cli("threshold", "order", "--table", "0110", "--json").json["order"] == 2
    assert cli("threshold", "order", "--table", "0010", "--json").json["order"] == 1
    assert cli("threshold", "order", "--parity", 100, "--at-most", 99).status == 1
    assert cli("threshold", "order", "--file", LECTURE / "par3.json").out.startswith("order 3\n")


def test_build_then_use_the_circuit(cli, tmp_path):
    built, votes = tmp_path / "built.json", tmp_path / "votes.json"
    assert cli("threshold", "build", "--table", "0110 1001", "-o", built, "--json").json["form"] == "dnf"
    assert cli("threshold", "majority", built, "-o", votes).status == 0
    assert cli("threshold", "eval", votes).out == "01101001\n"
    assert cli("threshold", "eval", votes, "010", "--json").json == {"outputs": "1"}
    assert cli("threshold", "info", built, "--json").json["depth"] == 3
    assert cli("threshold", "equiv", votes, LECTURE / "par3.json").status == 0
    assert cli("threshold", "compare", votes, "(a <-> b) <-> c").status == 0
    assert cli("threshold", "compare", votes, "F x", "--json").json["witness"]["bits"] == "011"


def test_perceptrons_and_networks(cli):
    assert cli("threshold", "perceptron", "--table", "00000111").out == "holds: 1 just when 2·x1 + x2 + x3 >= 3\n"
    assert cli("threshold", "perceptron", "--table", "0110", "--json").json["certificate"]["degree"] == 1
    assert cli("threshold", "symmetric", "--table", "10").status == 0
    assert cli("threshold", "symmetric", "--table", "10", "--threshold", 1).status == 1
    assert cli("threshold", "smallest", "--parity", 2, "--json").json["layers"] == [2, 1]
    assert cli("threshold", "smallest", "--parity", 3, "--at-most", 3).status == 1


def test_machine(cli):
    result = cli("threshold", "machine", LECTURE / "parity.toml", "--run", "1101", "--verify", "--json").json
    assert (result["verdict"], result["output"], result["depth"]) == ("holds", "1", 14)


def test_drawings(cli, tmp_path):
    def shapes(circuit, name):
        assert cli("threshold", "draw", circuit, "-o", tmp_path / "c.svg").status == 0
        return len(ElementTree.parse(tmp_path / "c.svg").findall("{*}" + name))

    assert (shapes(LECTURE / "par3.json", "circle"), shapes(LECTURE / "par3.json", "path")) == (7, 12)
    cli("threshold", "machine", LECTURE / "increment.toml", "-n", 4, "-o", tmp_path / "large.json")
    assert shapes(tmp_path / "large.json", "rect") == 1 + 22


def test_svm(cli, tmp_path):
    result = cli("threshold", "svm", LECTURE / "points.csv", "-o", tmp_path / "rule.ltl", "--json").json
    assert (result["weights"], result["bias"], result["support"]) == (["2/3", "1/3"], "-8/3", [2, 3, 5])
    assert cli("equiv", tmp_path / "rule.ltl", "2*height + width > 8", "-n", 1).status == 0
    assert cli("threshold", "svm", LECTURE / "points.csv", "--positive", "NO", "--json").json["bias"] == "8/3"
    assert cli("threshold", "svm", LECTURE / "xor.csv").status == 1
    assert "checked exactly" in cli("threshold", "svm", LECTURE / "xor.csv", "--kernel", "poly").out
    assert cli("threshold", "svm", LECTURE / "xor.csv", "--kernel", "RBF").out.startswith("numerical")
    assert "not a valid" in cli("threshold", "svm", LECTURE / "points.csv", "--kernel", "tanh", "-C", 1).out


def test_lifted_data_is_separable(cli, tmp_path):
    assert cli("threshold", "lift", LECTURE / "xor.csv", "-o", tmp_path / "lifted.csv").status == 0
    assert cli("threshold", "svm", tmp_path / "lifted.csv", "--json").json["weights"] == ["2", "2"]
    assert cli("threshold", "lift", LECTURE / "points.csv", "--cube").status == 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["order", "--table", "011"], "power of two"),
        (["order"], "one of --table"),
        (["order", "--parity", 10**12], "0 to 500 inputs"),
        (["build", "--parity", 30], "at most 20 inputs"),
        (["smallest", "--parity", 9], "at most 6 inputs"),
        (["symmetric", "--table", "0010"], "not symmetric"),
        (["verify", "nothing"], "unknown statement"),
        (["eval", LECTURE / "par3.json", "01"], "3 inputs"),
        (["machine", LECTURE / "parity.toml"], "-n or --run"),
        (["svm", LECTURE / "xor.csv", "-C", "-1"], "must be positive"),
        (["svm", LECTURE / "xor.csv", "--degree", 2], "does not apply"),
        (["svm", LECTURE / "xor.csv", "--kernel", "rbf", "-o", "f.ltl"], "only a linear"),
    ],
)
def test_bad_input(cli, arguments, message):
    outcome = cli("threshold", *arguments)
    assert outcome.status == 2
    assert message in outcome.err
