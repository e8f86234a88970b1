import pickle

import pytest

from uhatsmt.errors import InputError
from uhatsmt.formats.grammar.parsing import parse, parse_list


def shape(text):
    def show(step, parts):
        return step.operator, step.payload, step.index, step.bounds, *parts

    return parse(text).fold(show)


@pytest.mark.parametrize(
    ("text", "meaning"),
    [
        ("-2^2", "-(2^2)"),
        ("2^3^2", "2^(3^2)"),
        ("2^-x*y", "(2^(-x))*y"),
        ("a/b*c%d", "((a/b)*c)%d"),
        ("a - b*c", "a + (-(b*c))"),
        ("!x > 0", "!(x > 0)"),
        ("X -x > 0", "X((-x) > 0)"),
        ("G a U F b", "(G a) U (F b)"),
        ("a & b U c", "a & (b U c)"),
        ("a | b & c", "a | (b & c)"),
        ("a -> b | c", "a -> (b | c)"),
        ("a | b <-> c xor d", "(a | b) <-> (c xor d)"),
        ("0 < x <= 1", "(0 < x) & (x <= 1)"),
        ("x<-1", "x < (-1)"),
        ("(~a && b || True => WX c) <=> x == 1", "(!a & b | true -> wX c) <-> x = 1"),
        ("¬a ∧ x ≤ −1 → x**2 ≠ 2·y", "!a & x <= -1 -> x^2 != 2*y"),
        ("X p # why\n & q", "X^1 p & q"),
        ("b xor c & d -> a | e", "(b xor (c & d)) -> (a | e)"),
        ("xor xor xor[1] xor c", "('xor' xor 'xor'[1]) xor c"),
        ("!a U[1,2] b & c", "((!a) U[1,2] b) & c"),
        ("x[+2] > .50", "'x'[2] > 5e-1"),
    ],
)
def test_grouping_and_spellings(text, meaning):
    assert shape(text) == shape(meaning)


def test_names_may_start_like_keywords():
    assert parse("Gain > lastprice + trueish + X1 + Up + 'X' + \"(\"").names == {
        *("Gain", "lastprice", "trueish", "X1", "Up", "X", "(")
    }


def test_calls_and_named_indices_are_left_to_the_lowering():
    first, second, call = parse("anything(x[j], y[-2])").steps
    assert (first.index, second.index, call.payload, call.operands) == ("j", -2, "anything", (0, 1))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a U b U c", "line 1, column 7: add parentheses"),
        ("a U b R c", "add parentheses"),
        ("a | a xor a", "column 7: add parentheses"),
        ("a xor !b & c || d", "add parentheses"),
        ("a -> b | c <-> d", "add parentheses"),
        ("a <=> b => c", "add parentheses"),
        ("G[1,2!] a", "only X and F take a !"),
        ("a -> b -> c", "column 8: add parentheses"),
        ("p &\n  (q | )", "line 2, column 8: unexpected '\\)'"),
        ("G(x > 0", "column 8: .* '\\)' is missing"),
        ("x >", "an operand is missing"),
        ("2x > 0", "a product needs its \\*"),
        ("X + Y > 0", "temporal operator"),
        ("GF p", "written G F"),
        ("p and q", "written &"),
        ("x > 0 AND q", "written &"),
        ("x $ 1", "column 3: unexpected '\\$'"),
        ("F[3,1] p", "is empty"),
        ("p U[3,1] q", "is empty"),
        ("p R[1,2] q", "only F, G, O, H, U and S take bounds"),
        ("p U[1,2] q U r", "add parentheses"),
        ("F[1,2", "']' is missing"),
        ("'p & q", "a name in quotes"),
        ("x[1.5] > 0", "whole number"),
        ("x > 1e999999999", "column 5: .* limit"),
        (" # nothing", "there is nothing"),
        pytest.param("(" * 100_000 + "p" + ")" * 100_000, "nested more deeply", id="deep"),
    ],
)
def test_errors_point_at_the_place(text, message):
    with pytest.raises(InputError, match=message):
        parse(text)


def test_places_count_from_where_the_text_starts():
    for text, place in [("a ) b", "line 7, column 12"), ("a $", "line 7, column 12"), ("a\n)", "line 8, column 1")]:
        with pytest.raises(InputError, match=place):
            parse(text, line=7, column=10)


def test_a_list_is_split_at_its_own_commas():
    parts = parse_list("max(1, 2), ',',\n pi")
    assert [part.text for part in parts] == ["max(1, 2)", "','", "pi"]
    assert parts[2].steps[0].place == "line 2, column 2"
    with pytest.raises(InputError, match="column 3: expected an expression"):
        parse_list("1,,2")


@pytest.mark.slow
def test_deep_nesting_needs_no_recursion():
    expression = parse("a & (" * 9_999 + "b" + ")" * 9_999)
    assert pickle.loads(pickle.dumps(expression)) == expression
