"""Each kind of question and each way of proving gets a certificate that `recheck` accepts."""

import json

import pytest

import uhatsmt
from support.lemmas import lemmas_follow_from_their_instances

FILES = {
    "peak.uhat": "inputs x\nattend j <= i maximizing x[j]\ntop = x[j]\noutput top",
    "dense.uhat": "inputs x, y\nattend j maximizing x[i]*y[j] + y[i]*x[j]\naccept relu(x[j] - y) + y[j] > 0",
    "basis.uhat": "inputs x, y\nattend j maximizing (x[i] + y[i])*y[j] + y[i]*(x[j] - y[j])\n"
    "accept relu(y - x[j]) + x[j] - y + y[j] > 0",
    "table.json": '{"format": "uhat/1", "dimension": 1, "position": [{"table": [1, 3, 2, -1]}], "read": "last", '
    '"layers": [], "accept": [1, 0]}',
    "a.brasp": "alphabet a b\nA = symbol a\nout = rightmost(A@j, true)",
    "a.crasp": "ALPHABET: a b\nOut = #b < #a",
}
GALLERY = "bundled:gallery/"

# The command, its languages, its other arguments, and the role of a lemma that the proof must have.
CASES = {
    "normal form": ("equiv", ["dense.uhat", "basis.uhat"], [], "head"),
    "instantiation": (
        "equiv",
        ["x > 0 U y > 0 & G(x > y)", "G(x > y) & F(y > 0) & (x > 0 W y > 0)"],
        [],
        "instantiation",
    ),
    "invariant": ("equiv", ["regex:(aa)*", "n % 2 = 0"], ["--alphabet", "a"], "invariant"),
    "lengths": ("empty", ["G(i < 3 -> x > sin(i)) & F(i = 2 & x < 0)"], ["-n", "2..3"], "length"),
    "table": ("equiv", ["table.json", "true"], ["-n", "1..3"], "theorem"),
    "b-rasp": ("equiv", ["a.brasp", "F(a & !last)"], [], "invariant"),
    "counting": ("equiv", ["a.crasp", GALLERY + "majority.uhat"], [], "sum"),
    "outputs": ("satisfies", ["peak.uhat", "G(wnext(top) >= top)"], [], "instantiation"),
    "ties": ("ties", ["peak.uhat"], [], "head"),
    "box": ("robust", ["dense.uhat"], ["[[1, 2], [3, 1], [0, 1]]", "--radius", "1/10"], "bound"),
    "changes": ("robust", ["a.crasp"], ["aaaab", "--changes", "1"], "theorem"),
    "size": ("empty", ["x*x = 2"], ["-n", "1", "-m", "4"], "theorem"),
}


@pytest.mark.slow_after(1)
@pytest.mark.parametrize("name", CASES)
def test_it_is_certified(name, cli, tmp_path, monkeypatch):
    command, languages, arguments, role = CASES[name]
    monkeypatch.chdir(tmp_path)
    for file in FILES.keys() & languages:
        (tmp_path / file).write_text(FILES[file])
    found = cli(command, *languages, *arguments, "--certificate", "c.json", "--json")
    assert found.json.get("certified"), found
    assert role in {lemma["name"].split()[0] for lemma in json.loads((tmp_path / "c.json").read_text())["lemmas"]}
    rechecked = cli("recheck", "c.json", command, *languages, *arguments, "--json")
    assert (rechecked.status, rechecked.json["lengths"]) == (0, found.json["lengths"])


def test_a_wider_box_is_rejected(tmp_path):
    path = tmp_path / "c.json"
    assert uhatsmt.robust("G(x > 0)", [1, 2], "1/2", certificate=path).certified
    assert str(uhatsmt.recheck(path, "robust", "G(x > 0)", [1, 2], "1/2")).endswith("with x in [1/2, 3/2] [3/2, 5/2]")
    path.write_text(path.read_text().replace('["1/2", "3/2"]', '["0", "3/2"]'))
    assert uhatsmt.recheck(path, "robust", "G(x > 0)", [1, 2], "1/2").verdict == "refuted"


@pytest.mark.slow
def test_what_the_checker_does_not_know_is_named():
    assert "no statement for this kind" in uhatsmt.monotone("G(x > 0)", "x", certify=True).reason


@pytest.mark.slow
def test_every_lemma_of_a_simplification_follows_from_its_instances():
    roles = set().union(*map(lemmas_follow_from_their_instances, range(40)))
    assert roles >= {"sum", "sign of a count", "pointer", "running mean", "mean and extremes", "search from the left"}
    assert "threshold" in roles


@pytest.mark.slow
def test_programs_with_a_start_marker_may_differ_on_the_empty_word(tmp_path):
    (first := tmp_path / "pairs.brasp").write_text(
        "alphabet a b\nA = symbol a\nB = symbol b\nafter_a = rightmost(true, A@j)\nbad = A & after_a | B & !after_a\n"
        "failed = rightmost(bad@j, true)\nout = B & !bad & !failed\noutput out\n"
    )
    (second := tmp_path / "pairs.crasp").write_text("ALPHABET: a b\nOut = #a = #b & #(#a < #b | #b + 1 < #a) = 0\n")
    assert uhatsmt.equivalent(first, second, strategy="lemmas", certify=True).certified
