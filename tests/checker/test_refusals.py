"""What has no meaning is rejected by the checker itself. These texts are only parsed, so the engine never sees them."""

import pytest

from uhatsmt.checker.columns import letter
from uhatsmt.checker.meaning import arithmetic, constraints, formulas
from uhatsmt.checker.meaning.formulas import MAX_WINDOW, Formulas, PositionRules, window
from uhatsmt.checker.terms import TRUE, RejectedError
from uhatsmt.errors import UndecidedError
from uhatsmt.formats.grammar.parsing import parse
from uhatsmt.programs import nodes


def meaning(text, names="xy"):
    return Formulas({name: letter(name) for name in names}).value(parse(text))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("at(x[1], n) > 0", "must read one letter"),
        ("at(wnext(x), n) > 0", "must read one letter"),
        ("at(at(x, i + 1), n) > 0", "must read one letter"),
        ("at(x, 1, 2) > 0", "takes 2 arguments"),
        ("next(x, y) > 0", "takes 1 argument"),
        ("count(x, y) > 0", "takes 1 argument"),
        ("abs(x, y) > 0", "takes 1 argument"),
        ("relu(x, y) > 0", "takes 1 argument"),
        ("sqrt(4, 9) > 0", "takes 1 argument"),
        ("x[0..1] + y > 0", "a window"),
        ("F x[0..1]", "a window"),
        ("x[0..0]", "a window"),
        ("abs(x[0..0]) > 0", "a window"),
        ("max() > 0", "needs an argument"),
        ("x[j] > 0", "must be a number"),
        ("i[1] > 0", "takes no index"),
        ("z > 0", "unknown name"),
    ],
)
def test_a_formula_without_a_meaning(text, cause):
    with pytest.raises(RejectedError, match=cause):
        meaning(text)


@pytest.mark.parametrize(("text", "name"), [("true", "true"), ("H - x > 0", "H"), ("n > 0", "n")])
def test_a_keyword_that_is_also_a_name(text, name):
    with pytest.raises(RejectedError, match="another meaning"):
        meaning(text, ["x", name])


@pytest.mark.parametrize("text", ["next(i)", "count(i > 1)", "at(i, 2)", "last", "F(i > 2)"])
def test_a_position_rule_cannot_look_along_the_word(text):
    with pytest.raises(RejectedError, match="a position rule cannot use"):
        PositionRules().value(parse(text))


def test_a_huge_exponent_is_not_multiplied_out():
    with pytest.raises(UndecidedError, match="exponent"):
        meaning("x^1000000000000 > 0")


def test_the_name_of_an_operator_is_no_function():
    with pytest.raises(UndecidedError, match="does not know neg"):
        meaning("neg(x, y) > 0")


def test_a_window_may_lie_far_away_but_not_be_huge():
    assert len(window(2 * MAX_WINDOW, 3 * MAX_WINDOW)) == MAX_WINDOW + 1
    with pytest.raises(UndecidedError, match="wider"):
        window(-1, MAX_WINDOW)


def test_an_operator_that_is_added_to_the_languages_has_no_meaning_yet():
    for unknown in (
        lambda: arithmetic.connective("nand", [TRUE, TRUE]),
        lambda: formulas._temporal("M", (), TRUE, TRUE),
        lambda: constraints._operation(nodes.Index(), []),
    ):
        with pytest.raises(UndecidedError, match="does not know"):
            unknown()


def test_in_quotes_or_without_a_bracket_a_word_is_a_name():
    assert meaning("'i' + count + at + next", ["i", "count", "at", "next"]).term is sum(
        map(letter, ["count", "at", "next"]), letter("i")
    )
