"""A word that is both a keyword and a name is never silently read as the keyword."""

import pytest

import uhatsmt
from uhatsmt import InputError

FILES = {
    "tf.uhat": "alphabet true, false\nread last\naccept true > 0",
    "named.uhat": "inputs x\nFalse = relu(x)\nattend j > i else False\naccept x[j] > 0",
    "quoted.uhat": "alphabet true, false\nread last\naccept 'true' > 0",
    "outputs.uhat": "inputs x\nn = x + 1\ny = x\noutput n, y",
    "tf.sfa": "alphabet true, false\nstart p\naccept q\np -> p\np -> q: true",
    "zero.uhat": "alphabet zero, one\nattend j < i else zero\naccept zero[j] > 0",
    "prices.csv": "H,L\n1,2\n",
    "labels.json": '{"true": [0], "pred": [1]}',
}


@pytest.fixture(autouse=True)
def _files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in FILES.items():
        (tmp_path / name).write_text(text)


@pytest.mark.parametrize(
    ("arguments", "keyword"),
    [
        (["empty", "F false", "--alphabet", "true,false"], "false"),
        (["compile", "F True", "--alphabet", "True,False"], "True"),
        (["empty", "G(X^2 + y^2 < 1)", "--inputs", "X,y"], "X"),
        (["empty", "tf.uhat"], "true"),
        (["empty", "named.uhat"], "False"),
        (["empty", "tf.sfa"], "true"),
        (["equiv", "quoted.uhat", "F(last & true)"], "true"),
        (["satisfies", "outputs.uhat", "G(n > y)"], "n"),
        (["run", "G(H - L > 0)", "prices.csv"], "H"),
        (["run", "G(pred -> true)", "labels.json"], "true"),
    ],
)
def test_the_clash_is_refused(cli, arguments, keyword):
    outcome = cli(*arguments)
    assert outcome.status == 2 and f"{keyword} means " in outcome.err and "has that name" in outcome.err


def test_quotes_give_the_name_and_the_other_spelling_gives_the_keyword():
    assert uhatsmt.equivalent("quoted.uhat", "F(last & 'true' & True)").verdict == "holds"
    assert not uhatsmt.run("G('H' - L > 0)", "prices.csv")
    assert uhatsmt.run("H(-x > 0) & X -x > 0", [-1, -1])


def test_a_written_automaton_reads_back():
    uhatsmt.minimal_dfa("F 'true'", alphabet=["true", "false"]).save("written.sfa")
    assert [uhatsmt.run("written.sfa", word) for word in ("false true false", "false")] == [True, False]
    with pytest.raises(InputError, match="true means"):
        uhatsmt.equivalent("written.sfa", "true")


def test_the_rule_for_an_empty_mask_keeps_its_meaning_and_gets_a_hint():
    verdict = uhatsmt.empty("zero.uhat")
    assert verdict.verdict == "holds" and "else zero is the rule" in verdict.hints[0]
