import csv
import random
from fractions import Fraction
from itertools import product

import pytest

import uhatsmt
from support.naive_formulas import holds
from support.paths import outside_data
from support.random_formulas import formula_text, random_tree
from uhatsmt import Holds, InputError, Refuted, formula, run
from uhatsmt.languages.language import signature_of


@pytest.mark.slow
def test_random_formulas_agree_with_the_definitions():
    rng, answers = random.Random(1), []
    for _ in range(500):
        tree = random_tree(rng, ["x", "y"], rng.randint(0, 4))
        language = formula(formula_text(tree))
        for length in (1, 2, 3, 5, 7):
            word = [{name: rng.choice([-1, 0, 0, 1, 1, 2, Fraction(1, 2)]) for name in "xy"} for _ in range(length)]
            answers.append(run(language, word, ["x", "y"]))
            assert answers[-1] == holds(tree, word), (formula_text(tree), word)
    assert 0.3 < sum(answers) / len(answers) < 0.7


def test_windows_agree_with_direct_computation():
    rng = random.Random(2)
    for _ in range(60):
        first = rng.randint(-14, 3)
        last, word = first + rng.randint(0, 14), [rng.randint(-9, 9) for _ in range(24)]
        written = " + ".join(f"3*x[{k}]" for k in rng.sample(range(first, last + 1), last - first + 1))
        for function, term in [
            (lambda window: 3 * sum(window), written),
            (lambda window: Fraction(sum(window), len(window)), f"mean(x[{first}..{last}])"),
            (min, f"min(x[{first}..{last}])"),
            (max, f"max(x[{first}..{last}])"),
        ]:
            inside = [p + first >= 0 and p + last < len(word) for p in range(len(word))]
            expected = [function(word[p + first : p + last + 1]) if ok else 0 for p, ok in enumerate(inside)]
            columns = {"x": word, "y": expected, "inside": list(map(int, inside))}
            assert run(f"G(inside <-> y = {term})", columns), (term, word)


def test_bounded_until_needs_its_left_side_from_the_start():
    assert not run("safe U[2,3] goal", {"safe": [1, 0, 1, 1], "goal": [0, 0, 0, 1]})
    assert run("safe U[2,3] goal", {"safe": [1, 1, 1, 0], "goal": [1, 0, 0, 1]})
    assert not run("safe U[2,999999999] goal", {"safe": [1, 1, 1], "goal": [1, 1, 0]})


def test_a_plain_next_beside_spots_strong_one_gets_a_hint():
    assert "write wX" in formula("X[!] a | X b").hints[0]
    assert not formula("X[!] a | wX b").hints
    assert "this F[a,b] is strong" in formula("F[1,2!] a | F[1,2] b").hints[0]
    assert [uhatsmt.run("F[1,2!] a", word) for word in ([1], [0, 0], [0, 1])] == [False, False, True]


def test_bounded_operators_take_few_nodes():
    language = formula("F[3,1000000] p & sum(x[0..1000000]) > 0")
    assert len(language.program(signature_of([language])).graph.nodes) < 200
    assert run("F[3,1000000] p", [0] * 50 + [1])
    assert not run("F[3,1000000] p", [1, 1, 1] + [0] * 50)


@pytest.mark.parametrize(
    ("text", "word", "expected"),
    [
        ("x[1] != 5", [1], False),
        ("0*x[1] = 0", [1], False),
        ("x[1] - x[1] = 0", [1], False),
        ("wnext(x) > x[-1]", [1], False),
        ("wnext(x) > next(x)", [1], False),
        ("wnext(wnext(x)) > next(x)", [1, 2], True),
        ("wnext(x) & !next(x) & wprev(x) & !prev(x)", [1], True),
        ("0 < x < wnext(x)", [-1], False),
        ("G(x^2 = i*i & x/i = 1)", [1, 2, 3], True),
    ],
)
def test_comparisons_at_the_edge(text, word, expected):
    assert run(text, word) is expected


def test_neighbours_nest_as_the_temporal_operators_do():
    operators = {"next": "X", "wnext": "wX", "prev": "Y", "wprev": "Z"}
    for outer, inner, offset in product(operators, operators, (-2, 0, 1)):
        text = f"G({outer}({inner}(x[{offset}])) > 0 <-> {operators[outer]} {operators[inner]} (x[{offset}] > 0))"
        assert all(run(text, [value] * length) for value in (-1, 1) for length in (1, 2, 5)), text


def test_a_window_keeps_the_strong_offsets_under_a_weak_one():
    text = "d := wnext(x[-3])\nG(sum(d[0..1]) > 0 <-> X true & wX(x[-3] > 0) & X wX(x[-3] > 0))"
    assert all(run(formula(text), [1] * length) for length in range(1, 7))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1/x > 0", "column 2: .* divisor"),
        ("2^x > 0", "exponent"),
        ("x^-1 > 0", "power"),
        ("x % 2 = 0", "in %"),
        ("sqrt(x) > 0", "in sqrt"),
        ("prime(x)", "in prime"),
        ("x^99999999 > 0", "limit"),
        ("G(x + 1)", "expected a condition"),
        ("G i", "expected a condition"),
        ("(p & q) + 1 > 0", "expected a number"),
        ("x[i] > 0", "an index counts letters"),
        ("x[0..3] > 0", "a window"),
        ("last > 3", "is written 'last'"),
        ("FG(p)", "written F G"),
    ],
)
def test_errors(text, message):
    with pytest.raises(InputError, match=message):
        formula(text)


@pytest.mark.parametrize("name", ["i", "n", "pi", "last"])
def test_a_reserved_name_cannot_also_be_an_input(name):
    text = "G(x > 0 | last)" if name == "last" else f"G(x > {name} - {name})"
    assert run("G(x > 0)", [[1, 1]], ["x", name])
    with pytest.raises(InputError, match=f"{name} means .* but a column has that name"):
        run(text, {"x": [1], name: [1]})
    with pytest.raises(InputError, match=f"{name} means .* has that name"):
        run(text, [[1, 1]], ["x", name])


def test_hints_explain_a_rule_that_falls_off_the_word():
    assert "wnext" in formula("G(next(x) > x)").hints[0]
    assert "last letter" in formula("F G(p & X q)").hints[0]
    assert "first letter" in formula("G(x > x[-1])").hints[0]
    for sound in ["G(wnext(x) > x)", "G(X true -> x[1] > x)", "G(p -> X q)", "X G(x > x[-1])", "G false"]:
        assert formula(sound).hints == ()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("text", "lengths"),
    [
        ("G(x > 2) & !((x > 2) W (x < 0))", []),
        ("!(G False) & (X True | wX False)", [1, 2, 3, 4]),
        ("G(next(x) > x)", []),
        ("X(x > 1 & wX(x < 0)) & !X X True", [2]),
        ("x + x - 2*x = 0 & x = 7", [1, 2, 3, 4]),
        ("x = 0.1 & 3*x > 0.3", []),
    ],
)
def test_cases_that_other_tools_got_wrong(text, lengths):
    for length in range(1, 5):
        assert isinstance(uhatsmt.empty(text, length), Refuted if length in lengths else Holds)


def test_formulas_share_the_union_of_their_names():
    assert uhatsmt.equivalent("G q", "G p").witness.word.inputs == ("p", "q")


def test_the_published_benchmarks():
    with outside_data("ltlf.tsv").open() as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    assert len(rows) == 50
    for row in rows:
        verdict = uhatsmt.empty(row["formula"], range(1, 33))
        if row["expected"] == "SAT":
            assert len(verdict.witness.word) == int(row["shortest"]), row["source"]
        else:
            assert isinstance(verdict, Holds), row["source"]
