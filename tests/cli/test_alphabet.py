import pytest

import uhatsmt

LAST = "bundled:strings/last.uhat"


def test_an_alphabet_makes_the_names_of_formulas_exclude_each_other(cli):
    assert cli("equiv", "G a", "G !b").status == 1
    assert cli("equiv", "G a", "G !b", "--alphabet", "a,b").status == 0
    assert cli("equiv", "G a", "G !b", "--alphabet", "a,b,c", "--assume", "G !c").status == 0
    assert cli("subset", "G !b", "regex:a*", "--alphabet", "a,b,c", "--json").json["witness"]["word"] == ["c"]
    assert isinstance(uhatsmt.empty("a & b", alphabet=["a", "b"]), uhatsmt.Holds)


def test_it_fixes_the_order_of_a_models_symbols(cli):
    assert cli("dfa", LAST, "--alphabet", "b,a", "--json").json["transitions"] == [[0, 1], [0, 1]]
    text = cli("convert", LAST, "--alphabet", "b,a").out
    assert text.index("symbol b") < text.index("symbol a")
    assert cli("run", LAST, "ba", "--alphabet", "b,a").status == 0


def test_a_constraint_over_an_alphabet_is_read_back(cli, tmp_path):
    assert cli("constraints", "regex:a.", "-n", 2, "--alphabet", "b,a", "-o", tmp_path / "c.smt2").status == 0
    assert cli("equiv", tmp_path / "c.smt2", "a", "--alphabet", "a,b").status == 0


def test_run_takes_a_regular_expressions_alphabet_from_a_plain_string(cli):
    assert [cli("run", "regex:a[^b]*", word).status for word in ("acd", "[a, c]", "acb")] == [0, 0, 1]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["empty", LAST, "--alphabet", "a,b,c"], "reads strings over a, b, not over a, b, c"),
        (["empty", "bundled:double.uhat", "--alphabet", "x"], "reads vectors"),
        (["empty", "a", "--alphabet", "a,a"], "--alphabet: the symbol a is repeated"),
        (["empty", "a", "--alphabet", "a,b", "--inputs", "a"], "--inputs names the coordinates of vectors"),
        (["robust", "a", "ab", "--alphabet", "a,b"], "strings"),
        (["circuit", "a", "-n", 1, "-m", 1, "--alphabet", "a,b"], "reads strings"),
    ],
)
def test_errors(cli, arguments, message):
    outcome = cli(*arguments)
    assert outcome.status == 2 and message in outcome.err


@pytest.mark.parametrize("given", ['a," ",","', "a, ' ', ','", 'a, ,","'])
def test_a_space_or_a_comma_can_be_a_symbol(cli, given):
    assert cli("dfa", "regex:a", "--alphabet", given, "--json").json["alphabet"] == ["a", " ", ","]
    assert [cli("run", r"regex:a,\sa", word, "--alphabet", given).status for word in ("a, a", "a,a")] == [0, 1]


@pytest.mark.parametrize("given", ["a, b, ", "a,,b", "{a,b}", "a-z", "a;b", "a b"])
def test_other_notations_for_a_list_are_refused(cli, given):
    outcome = cli("count", "regex:.", "-n", 1, "--alphabet", given)
    assert outcome.status == 2 and "--alphabet: " in outcome.err
