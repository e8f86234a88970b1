import random

import pytest

import uhatsmt
from support.counting import strings
from support.naive_formulas import holds
from support.paths import ENCODINGS
from support.random_formulas import formula_text, random_tree
from uhatsmt.formats.crasp.reader import read_crasp
from uhatsmt.formats.matrices.reader import read_matrices
from uhatsmt.formats.matrices.writer import write_matrices
from uhatsmt.languages.transformer import Attention
from uhatsmt.queries.models import compile_formula

both_modes = pytest.mark.parametrize("masked", [False, True])


def proved(model, formula, lengths="1..4"):
    return isinstance(uhatsmt.equivalent(model, formula, lengths), uhatsmt.Holds)


def positions(model):
    return [rule.text for rule in model.position]


@both_modes
@pytest.mark.parametrize("seed", range(60))
def test_random_formulas_agree_on_words_full_of_ties(seed, masked):
    rng = random.Random(seed)
    tree = random_tree(rng, ["x", "y"], 3)
    model = read_matrices(write_matrices(compile_formula(formula_text(tree), masked, inputs=["x", "y"])), "m.json")
    for _ in range(8):
        word = [{name: rng.choice([-1, 0, 0, 1, 1, 2]) for name in "xy"} for _ in range(rng.randint(1, 6))]
        assert uhatsmt.run(model, [[letter["x"], letter["y"]] for letter in word]) == holds(tree, word)
    if not masked:
        assert all((a.mask, a.tie) == ("none", "leftmost") for a in model.layers if isinstance(a, Attention))


@pytest.mark.slow
@both_modes
@pytest.mark.parametrize("seed", range(100, 115))
def test_random_formulas_are_proved_equal(seed, masked):
    text = formula_text(random_tree(random.Random(seed), ["x", "y"], 3))
    assert proved(compile_formula(text, masked), text)


@pytest.mark.slow
@both_modes
@pytest.mark.parametrize(
    "text",
    [
        "G(p -> q S p[-1])",
        "F(H p & Y Y q) & X(p U O q)",
        "G(x > i - n/2) | F(x = i^2 + 1/2^i)",
        "G(i^3 % 5 > 1 -> p)",
        "G(1/(n + 1 - i) < 1 -> p)",
        "G(x > prime(i) + 2*(i % 3))",
        "G(mean(x[-2..0]) < max(x[1..2]) | !X X true)",
        "true",
    ],
)
def test_past_operators_positions_and_windows(text, masked):
    assert proved(compile_formula(text, masked), text, "1..5")


def test_an_irrational_predicate_has_a_rational_encoding():
    model = compile_formula("G(sin(i) > 0 <-> x > sqrt(2))")
    assert positions(model) == ["i <= n", "sin(i) > 0"]
    assert [uhatsmt.run(model, [2, 2, 1.42, last]) for last in (1.41, 1.42)] == [True, False]


@pytest.mark.parametrize(
    ("text", "needed"),
    [("G p", []), ("X p", ["i", "i^2"]), ("G F p", ["1/2^i", "1/4^i"]), ("G(i % 2 = 0 -> p)", ["i % 2"])],
)
def test_only_the_needed_positions_are_written(text, needed):
    assert positions(compile_formula(text)) == ["i <= n", *needed]


def test_masks_replace_the_positions():
    text = ENCODINGS / "sma7.ltl"
    assert len(write_matrices(compile_formula(text, masked=True))) < len(write_matrices(compile_formula(text)))
    assert positions(compile_formula(text, masked=True)) == positions(compile_formula("G(Y p S (X q U p))", True))
    assert positions(compile_formula(text, masked=True)) == ["i <= n"]


@both_modes
def test_a_far_offset_is_one_layer(masked):
    assert len(compile_formula("X^1000000 p", masked).layers) == len(compile_formula("X^20 p", masked).layers)


def test_subformulas_are_shared():
    definitions = "\n".join(f"f{k + 1} := f{k} U X f{k}" for k in range(40))
    model = compile_formula(f"f0 := p > 0\n{definitions}\nf40")
    assert len(model.layers) < 40 * 6


@pytest.mark.slow
def test_long_and_deep_formulas_stay_narrow():
    wide = compile_formula("G(" + " & ".join(f"x != {k}" for k in range(300)) + ")")
    deep = compile_formula("X F " * 1000 + "p", masked=True)
    assert max(wide.widths + deep.widths) <= 8
    assert [uhatsmt.run(wide, [-1, x]) for x in (299, 300)] == [False, True]


@both_modes
def test_over_an_alphabet(masked):
    text = "G(a -> X(b U c)) & (b[1] | a + c > 0)"
    assert proved(compile_formula(text, masked, alphabet=["c", "a", "b"]), text)


@pytest.mark.parametrize(
    ("formula", "options", "message"),
    [
        ("G(x*x[1] > 0)", {}, "multiplies a letter by a letter"),
        ("G(i*x > 1)", {}, "multiplies a letter by its position"),
        ("G(x > y)", {"inputs": ["x"]}, "unknown name y"),
        ("x > 0", {"inputs": ["x", "x"]}, "repeated"),
        ("F d", {"alphabet": ["a"]}, "unknown name d"),
        (ENCODINGS / "double.uhat", {}, "only a formula can be compiled"),
    ],
)
def test_refusals(formula, options, message):
    with pytest.raises(uhatsmt.InputError, match=message):
        compile_formula(formula, **options)


@pytest.mark.slow_after(2)
@both_modes
@pytest.mark.parametrize(
    "rule",
    [
        "#<(1,2) (0 < 1) = 2",
        "#<(1,2) (0 < 1) = #a",
        "#<(0,4) (0 < 1) < 4",
        "#<(2,2) (0 < 1) = 0",
        "min(#<(1,6) (0 < 1), 3) = #<(0,2) a",
    ],
)
def test_a_window_of_a_constant_counts_the_letters_in_it(rule, masked):
    program = read_crasp(f"ALPHABET: a b\nOut = {rule}", "program")
    model = compile_formula(program, masked)
    assert all(uhatsmt.run(model, word) == uhatsmt.run(program, word) for word in strings("ab", 6))


@pytest.mark.slow_after(2)
@both_modes
@pytest.mark.parametrize(
    "rule", ["1 < (%3=1 ? 2 : 0)", "((%3=1 & !(%2=0)) ? 2 : 0) = #a", "(%3=0 ? 1 : 2) = (%4=1 ? 2 : 0)"]
)
def test_a_choice_that_depends_on_the_position_alone(rule, masked):
    program = read_crasp(f"ALPHABET: a b\nOut = {rule}", "program")
    model = compile_formula(program, masked)
    assert all(uhatsmt.run(model, word) == uhatsmt.run(program, word) for word in strings("ab", 6))


@pytest.mark.slow_after(4)
@both_modes
@pytest.mark.parametrize("value", ["1", "2", "1/2", "-1", "sqrt(2)"])
def test_a_window_keeps_the_weight_of_its_constant(value, masked):
    text = f"d := {value}\nF(count(a) <= abs(sum(d[-4..-1])) & count(a) + 1 > abs(sum(d[-4..-1])))"
    model = compile_formula(text, masked, alphabet=["a", "b"])
    assert all(uhatsmt.run(model, w) == uhatsmt.run(text, w, alphabet=["a", "b"]) for w in strings("ab", 6)[62::3])
