"""An unknown names the user's line, and says what to try."""

import json
import pickle

import pytest

import uhatsmt
from support.processes import GROWING_TIMEOUTS
from uhatsmt.advice import advice_for
from uhatsmt.decide.obstacles import with_cause, with_likely_obstacle
from uhatsmt.decide.settings import Settings
from uhatsmt.decide.task import Task
from uhatsmt.evidence.counts import UnfinishedCountError
from uhatsmt.evidence.question import Relation
from uhatsmt.formats.loading import read_language
from uhatsmt.queries.compare import pose
from uhatsmt.rewriting.normal_form import normal_form

NEAREST = """inputs x, q
# The first head is within the fragment.
attend rightmost j < i
before = x[j]
attend j maximizing x*x[j] + q*q[j]
double = 2*x
near = before[j]
accept near + double > 0
"""
MEAN = "alphabet a, b\n\nattend average j <= i\nshare = a[j]\nread last\naccept 2*share > 1\n"
PRIME = (
    "alphabet a, b\nposition live = i <= n\nposition p = prime(i)\nattend j maximizing p[j] + a[j]\naccept a[j] > 0\n"
)
GELU = "alphabet a, b\n\ng = gelu(a - b)\naccept g > 0\n"
COUNTS = "ALPHABET: a b\n\nMore = B < A\nA = # a\nB = # b\nOut = More\n"


def cause(*languages):
    return with_likely_obstacle("timed out", normal_form(pose(Relation.EMPTY, languages)))


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("m.uhat", NEAREST, "m.uhat: line 5 (near) is outside the fragment"),
        ("m.uhat", MEAN, "m.uhat: line 3 (share) averages its ties"),
        ("m.uhat", PRIME, "m.uhat: line 3 (p) is not linear"),
        ("m.uhat", GELU, "m.uhat: line 3 (g) is not linear"),
        ("f.ltl", "# areas\narea := x*y\nG(area > 1)", "f.ltl: line 2, column 10 (area) is not linear"),
        ("f.ltl", "G(x > 0) &\n  G(at(x, y) > 1)", "f.ltl: line 2, column 5 is outside the fragment"),
        ("f.ltl", "count(p) > count(q)", "f.ltl: line 1, column 1 counts without a bound"),
        ("p.crasp", COUNTS, "p.crasp: line 5 (B) counts without a bound"),
    ],
)
def test_the_likely_cause_is_a_line_of_the_file(name, text, expected):
    assert f"timed out; the likely cause is that {expected}" in cause(read_language(text, name))


def test_nothing_is_blamed_within_the_fragment():
    assert cause("G(x > 0 -> F(x < 0)) & i % 2 == 1") == "timed out"


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("m.uhat", NEAREST, "m.uhat: line 5 (near) has a score that multiplies values of two positions"),
        ("m.uhat", GELU, "m.uhat: line 3 (g) is layer norm or GELU, which no solver takes"),
        ("f.ltl", "# areas\narea := x*y\nG(area > 1)", "f.ltl: line 2, column 10 (area) is not linear"),
        ("f.ltl", "G(i*x > 1)", None),
        ("m.uhat", PRIME, None),
        ("p.crasp", COUNTS, None),
    ],
)
def test_at_a_given_length_only_what_stays_hard_is_blamed(name, text, expected):
    task = Task(pose(Relation.EMPTY, [read_language(text, name)]), [9], Settings())
    assert with_cause("late", task, True) == (
        "late" if expected is None else f"late; the likely cause is that {expected}"
    )
    assert with_cause("gave up", task, False) == "gave up"


@pytest.mark.slow
@pytest.mark.parametrize("command", ["empty", "count"])
def test_a_timeout_at_a_given_length_names_its_likely_cause(cli, tmp_path, command):
    (path := tmp_path / "m.uhat").write_text(GELU.replace("g > 0", "g < -1"))
    for timeout in GROWING_TIMEOUTS:
        reason = cli(command, path, "-n", "30", "--strategy", "listing", "--timeout", timeout, "--json").json["reason"]
        if "(at length 30)" in reason:
            break
    assert f"(at length 30); the likely cause is that {path}: line 3 (g) is layer norm or GELU" in reason


@pytest.mark.slow_after(1)
@pytest.mark.parametrize("command", [["run", "ab"], ["empty"], ["empty", "-n", "2"], ["count", "-n", "2"]])
def test_an_unsettled_tie_names_its_line(cli, tmp_path, command):
    (path := tmp_path / "m.uhat").write_text("alphabet a, b\ng = gelu(a) - gelu(-a) - a\naccept g > 0\n")
    data = cli(command[0], path, *command[1:], "--json").json
    assert f"{path}: line 2 (g): a tie between values" in data["reason"] and data["reason"].count("line 2") == 1
    assert "margin" in data["advice"] and "lengths" not in data["advice"]


def test_the_advice_for_an_unsettled_tie_works():
    model = read_language("alphabet a, b\ng = gelu(a) - gelu(-a) - a\naccept g > 1e-9\n", "m.uhat")
    assert isinstance(uhatsmt.empty(model, 2), uhatsmt.Holds)


def test_lines_that_share_a_layer_keep_their_places():
    text = "alphabet a, b\nf = gelu(a + 2)\ng = gelu(a)\nh = gelu(-a)\nr = argmax(g - h, a)\naccept r + f > 0\n"
    with pytest.raises(uhatsmt.UndecidedError, match=r"^m.uhat: line 4 \(h\) or m.uhat: line 3 \(g\): a tie"):
        uhatsmt.run(read_language(text, "m.uhat"), "a")


def test_a_composition_names_the_file_of_the_head():
    first = read_language("inputs u\nx = u\nq = relu(u)\noutput x, q", "first.uhat")
    assert "second.uhat: line 5 (near) is" in cause(uhatsmt.compose(first, read_language(NEAREST, "second.uhat")))


def test_matrices_are_named_by_their_entry():
    both, one = {"weights": [[1, 0], [0, 1]]}, {"weights": [[1, 0]]}
    heads = [{"query": {"weights": [[0, 0]]}, "key": one, "value": one}, {"query": both, "key": both, "value": one}]
    layers = [{"kind": "affine", **both}, {"kind": "multihead", "heads": heads, "output": both}]
    document = {"format": "uhat/1", "dimension": 2, "position": [], "layers": layers, "accept": [1, 1]}
    assert "m.json: layers[1].heads[1] is outside" in cause(read_language(json.dumps(document), "m.json"))


def test_a_prover_that_gives_up_names_the_line_once():
    verdict = uhatsmt.empty("G(x > 0) & F(x*x < 0 - y*y*y*y*x)", strategy="horn-clauses")
    assert verdict.reason.count("line 1, column") == 1, verdict.reason


def test_the_advice_is_the_same_in_text_json_and_python(cli, tmp_path):
    (path := tmp_path / "p.crasp").write_text(COUNTS)
    with pytest.raises(uhatsmt.UndecidedError, match=r"p\.crasp: line \d \([AB]\): a count has no bound") as raised:
        uhatsmt.minimal_dfa(path)
    advice = raised.value.advice
    assert "given lengths" in advice and raised.value.__notes__ == [advice]
    assert cli("dfa", path, "--json").json["advice"] == advice
    assert cli("dfa", path).out.splitlines() == [f"unknown: {raised.value}", f"  {advice}"]


def test_only_an_unknown_has_advice():
    assert uhatsmt.Holds("all").advice is None and "advice" not in uhatsmt.Holds("all").to_json()
    unknown = uhatsmt.Unknown("timed out after 1 s", (1, 2))
    assert str(unknown) == "unknown: timed out after 1 s; holds for lengths 1..2\n  try a larger --timeout"
    count = pickle.loads(pickle.dumps(UnfinishedCountError("timed out after 1 s", 0, 4)))
    assert count.to_json()["advice"] == unknown.to_json()["advice"] == unknown.advice


@pytest.mark.parametrize(
    ("reason", "advice"),
    [
        ("timed out after 1 s (at length 9)", "try a larger --timeout, or shorter lengths, with -n"),
        ("reached the memory cap of 40 MiB", "try a larger --memory"),
        ("no proof for all lengths: x; the search then timed out after 1 s", "try given lengths, such as -n 1..8"),
        ("boxes does not apply to this question", "try the query without --strategy"),
        ("something new", "try a smaller case of the question"),
    ],
)
def test_the_advice_fits_the_reason(reason, advice):
    assert advice_for(reason) == advice
