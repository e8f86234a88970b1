"""Models that predict a number or give outputs."""

import json

import pytest
from gmpy2 import mpq

import uhatsmt
from support import answers
from uhatsmt import Holds, InputError, InternalError, Refuted
from uhatsmt.cli.main import cli, execute
from uhatsmt.formats.matrices.reader import read_matrices
from uhatsmt.formats.model_text.reader import read_model_text
from uhatsmt.formats.model_text.writer import write_model_text
from uhatsmt.languages import mismatches
from uhatsmt.programs.graph import TRUE, Graph, Program
from uhatsmt.programs.joining import Joint

MODELS = {
    "copy": "inputs x\noutput x",
    "last": "inputs x\nend_marker off\nattend rightmost j\ny = x[j]\noutput y",
    "peak": "inputs x\nend_marker off\nattend j maximizing x[j]\npredict x[j]",
    "marked_peak": "inputs x\nattend j maximizing x[j]\npredict x[j]",
    "running": "inputs x\nattend j <= i maximizing x[j]\ny = x[j]\nread last\noutput y\npredict y",
    "up": "inputs x\ny = relu(x)\nz = x + 1\noutput y, z\naccept y > 0",
    "down": "inputs x\ny = relu(x)\nz = 1 + abs(x)\noutput z, y\naccept y > 0",
    "class": "inputs x, y\npredict argmax(x, y, 0)",
}
REVERSAL = "bundled:gallery/reversal.uhat"


@pytest.fixture(autouse=True)
def models(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in MODELS.items():
        (tmp_path / f"{name}.uhat").write_text(text)


@pytest.fixture
def command(capsys):
    def run(*arguments):
        status = execute(cli, list(arguments))
        printed = capsys.readouterr()
        return status, json.loads(printed.out) if "--json" in arguments else printed.out + printed.err

    return run


def read(text):
    return read_model_text(text, "m.uhat")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("check", "seeds"),
    [
        (answers.answer_agrees_with_naive, 40),
        (answers.lowering_agrees_with_naive, 30),
        (answers.automaton_reads_outputs, 10),
        (answers.pointed_letters_agree_with_naive, 8),
        (answers.verdict_agrees_with_naive, 10),
        (answers.unchanged_answers_do_not_change, 6),
    ],
)
def test_against_the_naive_evaluators(check, seeds):
    assert [check(seed) for seed in range(seeds)].count(False) < seeds


@pytest.mark.slow
def test_a_side_that_sees_the_marker_of_the_other_is_caught(monkeypatch):
    monkeypatch.setattr(Joint, "_ignoring_marker", lambda self, node, given: (node, given))
    with pytest.raises((AssertionError, InternalError)):
        for seed in range(30):
            answers.lowering_agrees_with_naive(seed)


def test_a_witness_is_replayed_on_each_side_alone(monkeypatch):
    monkeypatch.setattr(mismatches, "disagreement", lambda *sides: Program(Graph(), TRUE))
    with pytest.raises(InternalError, match="on each side alone"):
        uhatsmt.equivalent("peak.uhat", "peak.uhat", 1)


def test_run_gives_each_kind_of_answer(command):
    assert uhatsmt.run("peak.uhat", [1, "7/2", 0]) == mpq(7, 2)
    assert uhatsmt.run(REVERSAL, [1, 2, 3]) == ((3,), (2,), (1,))
    assert command("run", "peak.uhat", "[0, -1]", "--json") == (0, {"answer": "0", "length": 2})
    assert command("run", REVERSAL, "[1, 2]", "--json")[1]["outputs"] == [["2"], ["1"]]
    assert command("run", "up.uhat", "[-1, 2]") == (1, "rejected\n")
    assert command("run", "up.uhat", "[-1, 2]", "--outputs") == (0, "(y, z) = [(0, 0), (2, 3)]\n")
    assert [uhatsmt.run("class.uhat", [word]) for word in [(1, 1), (0, 1), (-1, -1), (-1, 0)]] == [0, 1, 2, 1]


@pytest.mark.slow
def test_equiv_compares_answers_across_markers(command):
    assert isinstance(uhatsmt.equivalent("peak.uhat", "running.uhat"), Holds)
    first, second = uhatsmt.equivalent("peak.uhat", "marked_peak.uhat").witness.answers
    assert first < second == 0
    status, data = command("equiv", REVERSAL, "last.uhat", "--json")
    assert (status, data["witness"]["difference"]) == (1, {"position": 2, "output": 1})
    assert data["witness"]["answers"][0] == data["witness"]["word"][::-1]
    assert isinstance(uhatsmt.equivalent(uhatsmt.compose(REVERSAL, REVERSAL), "copy.uhat"), Holds)


@pytest.mark.slow
def test_outputs_are_compared_only_on_request_and_by_name(command):
    status, text = command("equiv", "up.uhat", "down.uhat")
    assert status == 0 and "outputs, which were not compared" in text
    status, text = command("equiv", "up.uhat", "down.uhat", "--outputs")
    assert status == 1 and "first differ at letter 1, in z" in text and "not compared" not in text
    assert isinstance(uhatsmt.equivalent("up.uhat", "down.uhat", outputs=True, assume="G(x >= 0)"), Holds)


def test_python_hears_that_outputs_were_not_compared():
    assert "not compared" in uhatsmt.equivalent("up.uhat", "down.uhat").hints[0]


def test_long_outputs_are_shown_where_they_differ(command):
    status, text = command("equiv", "up.uhat", "down.uhat", "--outputs", "-n", "100", "--assume", "G(x >= 0 | last)")
    assert status == 1 and "at letters 71..100" in text and "first differ at letter 100" in text


def test_a_table_without_a_row_for_the_marker_of_the_other_side():
    table = read("inputs x\nend_marker off\nposition t = table(1, 2, 3)\ny = x + t\noutput y")
    assert uhatsmt.equivalent(table, read("inputs x\nposition t = i\ny = x + t\noutput y")).lengths == (1, 2, 3)


@pytest.mark.slow_after(1)
@pytest.mark.parametrize(
    ("model", "formula", "holds"),
    [
        ("peak.uhat", "G(answer >= x) & F(answer = x)", True),
        ("marked_peak.uhat", "F(answer = x)", False),
        ("running.uhat", "G(y <= wnext(y)) & F(last & y = answer)", True),
        ("up.uhat", "accepted <-> z > 1", True),
        ("copy.uhat", "G(x > 0)", False),
        ("class.uhat", "answer = 0 <-> x >= max(y, 0)", True),
        (REVERSAL, "G(x = at(y, n + 1 - i))", True),
        (REVERSAL, "G(y = at(x, n - i))", False),
        ("bundled:gallery/induction.uhat", "G a & n > 1 -> answer = 1", True),
    ],
)
def test_satisfies(model, formula, holds):
    assert isinstance(uhatsmt.satisfies(model, formula), Holds if holds else Refuted)


def test_satisfies_says_where_it_fails_and_when_the_model_is_ignored(command):
    status, text = command("satisfies", "running.uhat", "G(y = x)")
    assert status == 1 and "running.uhat outputs [" in text and "G fails at letter 2" in text
    assert "says nothing about peak.uhat" in command("satisfies", "peak.uhat", "x > 0 | x <= 0")[1]


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("at(x, 3) = 7", True),
        ("at(x, x) = 5", True),
        ("X at(x, x - 4) = 2", True),
        ("at(x, 4) = 7 | at(x, 4) != 7", False),
        ("at(x, 0) = 2 | at(x, 3/2) = 2", False),
        ("at(x, at(x, 1) + 1) = 7", True),
        ("G at(x, wnext(i)) > 2", True),
        ("G at(x, next(i)) > 2", False),
        ("at(x - 5, 3) & !at(x - 5, 2)", True),
    ],
)
def test_at_reads_the_letter_that_a_term_names(formula, expected):
    assert uhatsmt.run(formula, [2, 5, 7]) is expected


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["equiv", "peak.uhat", "copy.uhat"], "peak.uhat predicts a number, but copy.uhat gives outputs"),
        (["equiv", "x > 0", "peak.uhat"], "accepts or rejects, but peak.uhat predicts"),
        (["equiv", "up.uhat", "copy.uhat", "--outputs"], "up.uhat outputs y, z, but copy.uhat outputs x"),
        (["equiv", "up.uhat", "peak.uhat", "--outputs"], "peak.uhat has no output line"),
        (["equiv", "up.uhat", "x > 0", "--outputs"], "has no outputs"),
        (["equiv", "up.uhat", "up.uhat", "--assume", "peak.uhat"], "needs a model that accepts"),
        (["satisfies", "peak.uhat", "y > 0"], "unknown name y; peak.uhat has x, answer"),
        (["satisfies", "peak.uhat", "running.uhat"], "to compare two models, use equiv"),
        (["subset", "peak.uhat", "peak.uhat"], "needs a model that accepts"),
        (["empty", "copy.uhat"], "needs a model that accepts"),
        (["dfa", "bundled:gallery/induction.uhat"], "needs a model that accepts"),
        (["constraints", "peak.uhat", "-n", "2"], "needs a model that accepts"),
        (["cell", "peak.uhat", "[1]"], "needs a model that accepts"),
        (["run", "at(x[1], 2) > 0", "[1]"], "must read one letter"),
    ],
)
def test_questions_that_have_no_meaning(command, arguments, message):
    status, text = command(*arguments)
    assert status == 2 and message in text


def test_names_that_pair_up_in_two_ways_are_refused():
    with pytest.raises(InputError, match="same names, or the same order"):
        uhatsmt.equivalent(read("inputs x\na = x\nb = -x\noutput a, b"), read("inputs x\nb = x\nc = -x\noutput b, c"))


def test_an_output_that_hides_an_input_cannot_be_mentioned():
    with pytest.raises(InputError, match="x is both read and answered"):
        uhatsmt.satisfies(uhatsmt.compose(REVERSAL, "copy.uhat"), "G(x > 0)")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("inputs x\naccept x > 0\npredict x", "line 3: a model accepts or predicts, not both"),
        ("inputs x\npredict x\ny = x", "line 3: this comes after predict"),
        ("inputs x\nread last\noutput x", "line 2: outputs are read at every letter"),
    ],
)
def test_bad_endings(text, message):
    with pytest.raises(InputError, match=message):
        read(text)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"accept": [0, 1], "predict": [0, 1]}, "predict: this has no meaning"),
        ({"outputs": ["a", "b"], "read": "last"}, "read: this has no meaning"),
        ({"outputs": ["a"]}, "a name for each coordinate of the output, so 2, not 1"),
        ({"outputs": ["a", "a"]}, "repeated"),
    ],
)
def test_bad_matrices(keys, message):
    with pytest.raises(InputError, match=message):
        read_matrices(json.dumps({"format": "uhat/1", "dimension": 1, "layers": []} | keys), "m.json")


def test_predict_is_still_a_name():
    model = read("inputs predict\nanswer = predict +\n  predict\npredict answer")
    assert uhatsmt.run(read(write_model_text(model)), [3]) == 6


def test_the_builder_and_a_start_marker():
    net = uhatsmt.Builder("x", start_marker=True)
    before = net.attend(mask="j<i", tie="rightmost").pick(net["x"])
    model = net.output({"before": before})
    assert (model.outputs, uhatsmt.run(model, [4, 5])) == (("before",), ((0,), (4,)))
    assert isinstance(uhatsmt.satisfies(model, "before = 0 & G(wnext(before) = x)"), Holds)
    assert uhatsmt.run(net.predict(before, read="last"), [4, 5, 6]) == 5
    assert net.output([before, net["x"]]).outputs == ("y1", "y2")


@pytest.mark.slow
def test_ties_and_robust_ask_whether_the_answer_changes(command):
    status, data = command("ties", "last.uhat", "--json")
    assert status == 1 and data["witness"]["answers"][0] != data["witness"]["answers"][1]
    assert isinstance(uhatsmt.ties("peak.uhat"), Holds)
    assert command("robust", "class.uhat", "[[3, 1]]", "--radius", "1")[0] == 0
    status, data = command("robust", "class.uhat", "[[3, 1]]", "--radius", "1.01", "--json")
    assert (status, data["answer"], data["witness"]["answers"]) == (1, "0", ["1"])


@pytest.mark.slow
def test_traces_reports_scripts_and_second_opinions(command, tmp_path):
    options = ["--trace", "--report", "r.html", "--emit-smt2", "q.smt2", "--cross-check", "-n", "1..3"]
    status, data = command("equiv", REVERSAL, "last.uhat", *options, "--json")
    assert status == 1 and [trace["outputs"] for trace in data["trace"]] == data["witness"]["answers"]
    assert data["confirmed"] == [1, 2] and "output y" in (tmp_path / "r.html").read_text()
    assert "(check-sat)" in (tmp_path / "q.smt2").read_text()
    status, text = command("satisfies", "bundled:gallery/induction.uhat", "answer = 0", "--trace", "--report", "r.html")
    assert status == 1 and "predicts" in text and "not explained" not in text
    assert "first differ at letter 2" in uhatsmt.equivalent(REVERSAL, "last.uhat")._repr_html_()


@pytest.mark.parametrize(("witness", "passes"), [("[1, 0]", True), ("[0, 1]", False)])
def test_a_claim_replays_its_witness(tmp_path, witness, passes):
    claim = f'[[claim]]\nname = "c"\nquery = "satisfies running.uhat G(y=x)"\nexpect = "refuted"\nwitness = {witness}'
    (tmp_path / "claims.toml").write_text(claim)
    assert uhatsmt.check(tmp_path / "claims.toml").passed == passes
