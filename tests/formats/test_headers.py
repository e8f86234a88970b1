"""A header is never silently read as letters."""

import pytest

import uhatsmt
from uhatsmt import DataSource, InputError
from uhatsmt.languages.language import Signature

LETTERS = Signature.over("abcdefghijklmnopqrstuvwxyz ")


@pytest.fixture
def saved(tmp_path):
    def save(text, name="word.csv"):
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return save


@pytest.mark.parametrize(
    ("name", "text", "options"),
    [
        ("word.csv", "token\ne\na\nt\n", {"header": True}),
        ("word.csv", "x\ne\na\nt\n", {"header": True}),
        ("word.txt", "token\ne\na\nt\n", {"header": True}),
        ("word.csv", "Words\n\nToken\ne\na\nt\n", {"columns": ["token"]}),
        ("word.csv", "x;token\nb;e\nb;a\nb;t\n", {"columns": ["token"]}),
        ("word.tsv", "\t0\n0\te\n1\ta\n2\tt\n", {"columns": [2], "header": True}),
        ("word.csv", "x,y,z\ne,a,t\n", {"header": True}),
    ],
)
def test_a_header_above_symbols_needs_an_option(saved, name, text, options):
    with pytest.raises(InputError, match=r"give --header|with --columns"):
        uhatsmt.read_word(saved(text, name), LETTERS)
    assert uhatsmt.read_word(DataSource(saved(text, name), **options), LETTERS).symbols == tuple("eat")


@pytest.mark.parametrize(
    ("text", "string"), [("e\na\nt", "eat"), ("e,a,t", "eat"), ("e;a;t;", "eat"), ("eat", "eat"), ('a\n" "\nb', "a b")]
)
def test_symbols_without_a_header(saved, text, string):
    assert uhatsmt.read_word(saved(text), LETTERS).symbols == tuple(string)


def test_a_column_of_json_is_not_taken_for_the_numbers_of_symbols():
    with pytest.raises(InputError, match="a list of symbols"):
        uhatsmt.run("regex:10", '{"symbol": ["0", "1"]}', alphabet=["1", "0"])


@pytest.mark.parametrize(
    ("text", "inputs"),
    [
        ("0\n5.0\n6.0\n", "x"),
        ("0\n5.5\n6.25\n", "x"),
        ("0,1\n5,0.5\n6,0.5\n", "xy"),
        ("0,1,2\n5,5,5\n6,6,6\n", "xyz"),
        ("1;2\n5,0;1,5\n6,0;2,0\n", "xy"),
    ],
)
def test_a_header_that_numbers_the_columns_needs_an_option(saved, text, inputs):
    with pytest.raises(InputError, match="row 1 may be a header"):
        uhatsmt.run("G(x > 4)", saved(text), list(inputs))
    answers = [uhatsmt.run("G(x > 4)", DataSource(saved(text), header=flag), list(inputs)) for flag in (True, False)]
    assert answers == [True, False]


def test_a_zero_above_whole_numbers_is_data_and_gets_a_hint(cli, saved):
    outcome = cli("run", "G(x > 4)", saved("0\n5\n6\n"))
    assert outcome.status == 1 and "hint: " in outcome.out
    assert cli("run", "G(x > 4)", saved("0\n5\n6\n"), "--header").out == "accepted\n"
    assert cli("run", "G(x > 4)", saved("5\n5.5\n6.5\n")).out == "accepted\n"
