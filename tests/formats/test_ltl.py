import pytest

from uhatsmt.errors import InputError
from uhatsmt.formats.loading import as_language, formula
from uhatsmt.languages.language import signature_of
from uhatsmt.queries.membership import run

FILE = """# A comment
gain := x[1] - x   # a term
up := gain > 0 &
    x > 0
unused := other > 0;
fine := (up |
last)

G fine
& F last
"""


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_definitions_and_comments(tmp_path, newline):
    path = tmp_path / "spec.LTL"
    path.write_bytes(FILE.replace("\n", newline).encode("utf-8-sig"))
    language = as_language(str(path))
    assert language.inputs == ("x",)
    assert run(language, [1, 2, 3])
    assert not run(language, [1, 2, 2])


def test_a_named_term_keeps_its_window_and_can_be_moved():
    assert not run("d := x[1] - x\nd[1] < 9", [0, 1])
    assert run("d := x[1] - x\nd[1] = 4", [0, 1, 5])


def test_definitions_are_shared():
    lines = ["a0 := p", *(f"a{k + 1} := a{k} U X a{k}" for k in range(100)), "a100"]
    language = formula("\n".join(lines))
    assert len(language.program(signature_of([language])).graph.nodes) < 300


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a := p\n\nb := a & &\nb", "line 3, column 10"),
        ("a := p\na := q\na", "line 2: a is defined twice"),
        ("a := b\nb := p\na", "line 2: b is used before"),
        ("a := X a\na", "a is used before"),
        ("n := 3\np", "reserved"),
        ("a := p", "no formula after"),
        ("G a\na := p", "line 2: definitions must come before"),
        ("G p\n\nG q", "line 3, column 1: unexpected 'G'"),
    ],
)
def test_errors(text, message):
    with pytest.raises(InputError, match=message):
        formula(text)


def test_a_definition_cannot_hide_an_input():
    with pytest.raises(InputError, match="an input has that name"):
        run("y := 1\nx > y", [[2, 3]], ["x", "y"])


@pytest.mark.parametrize(("argument", "message"), [("model.jsn", "must end in one of"), ("none.ltl", "No such file")])
def test_bad_paths(argument, message):
    with pytest.raises(InputError, match=message):
        as_language(argument)
