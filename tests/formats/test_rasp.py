"""Reading RASP programs, and running them."""

import random
import re
from operator import eq, ge, gt, le, lt, ne

import pytest

import uhatsmt
from support.claims import write_claims
from support.paths import outside_data
from support.random_rasp import ALPHABET, Programs
from uhatsmt.errors import InputError
from uhatsmt.formats.rasp.reader import read_rasp


def values(text, word, name=None):
    return [value for (value,) in uhatsmt.run(read_rasp(text, "p.rasp", name), word)]


@pytest.mark.parametrize("seed", range(150))
def test_random_programs_agree_with_a_plain_evaluator(seed):
    choices = random.Random(seed)
    expression = Programs(choices).any(3)
    program = read_rasp(f"y = {expression.text};", "p.rasp").over(ALPHABET)
    for length in (1, 2, 3, 5, 9):
        word = choices.choices(ALPHABET, k=length)
        if (expected := expression.outputs(word)) is None:
            with pytest.raises(InputError, match=r"p\.rasp: line 1: at letter \d, it "):
                uhatsmt.run(program, word)
        else:
            assert [value for (value,) in uhatsmt.run(program, word)] == expected


@pytest.mark.parametrize(
    ("name", "word", "expected"),
    [
        ("hist2_bos", "§aabcc", [0, 2, 2, 1, 2, 2]),
        ("sort_by_most_freq", "§abbccc", list("§cba§§§")),
        ("dyck2_ptf", "({})(}", list("PPPTPF")),
        ("hist_nobos", "hello", [1, 1, 2, 2, 1]),
    ],
)
def test_the_examples_of_the_paper(name, word, expected):
    assert [value for (value,) in uhatsmt.run(f"{outside_data('weiss/paper_examples.rasp')}:{name}", word)] == expected


LIBRARY = {
    "sort(tokens, tokens)": list("00112"),
    "sort(indices, -tokens_int)": [2, 0, 3, 1, 4],
    'count(tokens, "1")': [2] * 5,
    'contains(tokens, "3")': [0] * 5,
    "5 * average(tokens_int)": [4] * 5,
    "max(indices, tokens_int) + min(indices, 1)": [1, 2, 3, 4, 5],
    'shift(tokens, 2, "-")': list("--102"),
    "load_from_location(tokens, tokens_int)": list("01201"),
    'mark_first_instance(tokens, "0")': [0, 1, 0, 0, 0],
    'mark_last_instance(tokens, "1")': [0, 0, 0, 1, 0],
    'aggregate(select_from_first(tokens, "0"), indices)': [1] * 5,
    'aggregate(select_from_last(tokens, "0"), indices)': [4] * 5,
    "aggregate(select_next_identical(tokens), indices, -1)": [3, 4, -1, -1, -1],
    "has_focus(select(tokens, tokens, <))": [1, 0, 1, 1, 0],
    "selector_width(full_s) - length": [0] * 5,
}


@pytest.mark.parametrize("expression", LIBRARY)
def test_the_library(expression):
    assert values(f"y = {expression};", "10210") == LIBRARY[expression]


@pytest.mark.parametrize("expression", LIBRARY)
def test_the_library_of_the_authors_gives_the_same(expression):
    theirs = outside_data("weiss/rasplib.rasp").read_text()
    assert values(f"{theirs}\ny = {expression};", "10210") == LIBRARY[expression]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("def f(k) { return indices if k == 0 else f(k - 1) + 1; }\ny = f(3);", [3, 4, 5]),
        ("def two() { return 1, indices; }\na, b = two();\ny = a + b;", [1, 2, 3]),
        ("y = 0;\nfor k, w in zip(range(1, 4), [1, 10, 100]) { y = y + w * indicator(indices < k); }", [111, 110, 100]),
        ('d = {p[0]: p[1] for p in ["ax", "by"]};\ny = d[tokens] + tokens;', ["xa", "yb", "xa"]),
        ('y = "xyz"[indices - 1];', list("zxy")),
        ("y = tokens[-2];", list("bbb")),
        ('y = "b" in tokens;', [1, 1, 1]),
        ("y = indices * 0.1 * 3 == indices * 0.3;", [1, 1, 1]),
        ("y = round(indices + 0.5);", [0, 2, 2]),
        ("y = (indices - 2) % 3;", [1, 2, 0]),
        ("k = 1;\ndef f() { k = 5; return k; }\ny = indices + f() + k;", [6, 7, 8]),
        (
            'set example "abc"\nfull seq display on\ny = indices; # a "comment"\ny("hi");\ndraw(y);\nexit\ny = 0;',
            [0, 1, 2],
        ),
        ('examples = tokens == "a";\ny = indices > 5 or\n  examples or\n  False;', [1, 0, 1]),
        ("quit = indices;\ny = 1;\nz = y +\nquit\n;\ny = z * 2;\nquit()", [2, 4, 6]),
        ("y = indices;\nset s-op example [1,\n2] y = y + 1;\nselector examples off\nshow example", [1, 2, 3]),
        ("y = indices;\nz = y + 1;\ny = y * 2;\ns = select(y, y, ==);", [0, 2, 4]),
        ("a = 4;\na = a + 5;", [9, 9, 9]),
        ("unused = 1 / indices;\ny = indices;", [0, 1, 2]),
        ("y = " + " + ".join(["indices"] * 3000) + ";", [0, 3000, 6000]),
    ],
    ids=lambda value: str(value)[:30],
)
def test_functions_lists_and_loops(text, expected):
    assert values(text, "aba") == expected


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("-indices^2", [0, 1, 4]),
        ("not indices == 2", [0, 0, 0]),
        ("indices == 0 or indices == 1 and indices == 2", [0, 0, 0]),
        ("7 % 2 * (indices + 1)", [1, 3, 1]),
        ("1 if indices == 0 else 2 if indices == 1 else 3", [3, 2, 3]),
        ("indices > 0 and indices in [0]", [1, 0, 0]),
    ],
)
def test_operators_bind_as_for_the_authors_and_a_hint_says_so(expression, expected):
    assert values(f"y = {expression};", "aba") == expected
    assert "unlike Python" in read_rasp(f"y = {expression};", "p.rasp").hints[0]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("y = indices\nz = 1;", "line 1: expected ; at the end"),
        ("\ny = 'a';", 'line 2: expected a value, but found "\'"; a string is written in double quotes'),
        ("def f(x) {\n y = x;\n}", "line 3: expected return"),
        ("y = indices;\nz = w;", "line 2: unknown name w"),
        ("y = tokens == 1;", "line 1: == cannot compare a sequence of strings with a number"),
        ('\n\ny = "a" if indices > 0 else 0;', "line 3: one sequence cannot mix a string with a number"),
        ("y = 2 ^ indices;", "line 1: an exponent must be a whole number"),
        ("\ny = sort(tokens, full_s);", "line 2: expected a sequence or a constant, but found a selector"),
        ("y = sort(tokens);", "line 1: sort takes 2 arguments, not 1"),
        ("y = indices / 0;", "line 1: division by zero"),
        ("indices = 1;", "line 1: indices cannot be given another meaning"),
        ("y = tokens_bool;", "line 1: a symbol is no truth value"),
        ("\ny = tokens_int;", "line 2: the tokens are read as whole numbers, but the alphabet has 'a'"),
        ("s = full_s;", "it defines no sequence"),
        ('y = __import__("os");', "line 1: unknown name __import__"),
        ("def f(k) { return f(k + 1); }\ny = f(0);", "line 1: calls and expressions nest deeper than the limit"),
        ("y = " + "(" * 100 + "1" + ")" * 100 + ";", "line 1: this is nested deeper than the limit"),
        ("y = range(10^12);", "line 1: this has more than the limit"),
        ('s = "a";\nfor k in range(99) { s = s + s; }', "line 2: this has more than the limit"),
        ("k = 2;\nfor _ in range(99) { k = k * k; }", "line 2: this number has more than the limit"),
        ("y = indices;\nfor _ in range(99) { y = y * y; }", "line 2: the degree of this polynomial is above the limit"),
        ("r = range(99999);\nfor k in r { s = r + []; }", "line 2: the loops and calls take more than the limit"),
        ('y = tokens("ab");\nz = 1 if y else 0;', "line 2: a display is neither true nor false"),
        ('\ny = "\x1b[31m";', "line 2: the string '\\x1b[31m' is not all visible text"),
        ("y = [1][10^5000];", "line 1: the index 1000"),
        ('y = "a" if indices > 0 else "a";\nfor _ in range(99) { y = y + y; }', "line 2: the strings of"),
        (
            "s = full_s;\nfor k in range(999) { s = s and select(indices + k, indices, >); }\ny = selector_width(s);",
            "line 3: this selector has more than the limit of 128 comparisons",
        ),
        ("y = tokens;\nfor _ in range(9) { y = y + y; }", "line 2: this sequence may take more than the limit"),
    ],
    ids=lambda value: value[:30],
)
def test_an_error_names_its_line(text, message):
    with pytest.raises(InputError, match=re.escape(f"p.rasp: {message}")):
        values(text, "ab")


def test_a_window_of_many_comparisons():
    window = "s = not full_s;\nfor k in range(100) { s = s or select(indices + k, indices, ==); }"
    assert values(f"{window}\ny = selector_width(s);", "a" * 102) == [*range(1, 101), 100, 100]


@pytest.mark.parametrize("seed", range(20))
def test_a_selector_of_several_inequalities(seed):
    choices = random.Random(seed)
    orders = {"<": lt, "<=": le, "!=": ne, ">=": ge, ">": gt, "==": eq}
    tests = [(modulus, choices.choice(list(orders))) for modulus in (97, 5, 11, 7)[: 1 + seed % 4]]
    selector = " and ".join(f"select(indices * 3 % {m}, (indices + 1) % {m}, {order})" for m, order in tests)
    expected = [sum(all(orders[o](j * 3 % m, (i + 1) % m) for m, o in tests) for j in range(70)) for i in range(70)]
    assert values(f"y = selector_width({selector});", "a" * 70) == expected


@pytest.mark.slow
def test_a_window_on_a_long_word_does_not_try_every_pair():
    window = "y = selector_width(select(indices, indices, <) and select(indices + 50, indices, >));"
    assert values(window, "a" * 20_000)[-1] == 49


def test_a_sequence_is_chosen_by_name(tmp_path, cli):
    (file := tmp_path / "P.RASP").write_text("\ufefffirst = indices;\r\nsecond = tokens;\r\nall = full_s;\r\n")
    assert cli("run", f"{file}:first", "ab").out == "[0, 1]\n"
    assert cli("run", file, "a(").out == '[a, "("]\n'
    assert "did you mean first?" in cli("run", f"{file}:frist", "ab").err
    assert "all is a selector" in cli("run", f"{file}:all", "ab").err


def test_a_load_brings_the_public_names_of_a_file(tmp_path, monkeypatch):
    (tmp_path / "lib").mkdir()
    (tmp_path / "lib/base.rasp").write_text("_step = 2;\ndef up(x) { return x + _step; }\ninverse = 1 / indices;")
    (main := tmp_path / "lib/main.rasp").write_text('load "base";\ny = up(indices);')
    assert uhatsmt.run(main, "ab") == ((2,), (3,))
    with pytest.raises(InputError, match=r"base\.rasp: line 3: at letter 1, it divides by zero"):
        uhatsmt.run(f"{main}:inverse", "ab")
    monkeypatch.chdir(tmp_path)
    for text, message in [
        ('load "lib/base";\ny = _step;', "line 2: unknown name _step"),
        ('load "main";', "is loaded while it is being read"),
        ('\nload "absent";', "line 2: .*absent.rasp: No such file"),
    ]:
        main.write_text(text)
        with pytest.raises(InputError, match=message):
            uhatsmt.load(main)
    (tmp_path / "base.rasp").write_text("y = 1;")
    main.write_text('load "base";')
    with pytest.raises(InputError, match="this could load"):
        uhatsmt.load(main)


def test_a_load_in_a_claim_stays_in_the_project(tmp_path):
    (tmp_path / "secret.rasp").write_text("y = indices;")
    (project := tmp_path / "project").mkdir()
    (project / "pyproject.toml").touch()
    (project / "p.rasp").write_text('load "../secret";')
    claim = {"name": "loads", "query": ["satisfies", "p.rasp", "G(y < n)", "--alphabet", "a"], "expect": "holds"}
    write_claims(project / "claims.toml", claim)
    (outcome,) = uhatsmt.check(project / "claims.toml", cache=False).outcomes
    assert not outcome.passed and "outside the folders that may be read" in outcome.message
    assert uhatsmt.check(project / "claims.toml", cache=False, root=[tmp_path]).outcomes[0].passed
