from random import Random

import pytest

import uhatsmt
from support import rasp_reference
from support.paths import outside_data
from support.random_brasp import random_brasp, strings
from uhatsmt.formats.brasp import read_brasp
from uhatsmt.languages.language import Signature, accepts, signature_of
from uhatsmt.programs.exact import Exact
from uhatsmt.programs.packed import packed_accepts
from uhatsmt.programs.unroll import evaluate

HEAD = "alphabet a b\nis_a = symbol a\nis_b = symbol b\n"


def agrees_with_reference(text, words):
    language, reference = read_brasp(text, "p.brasp"), rasp_reference.read(text)
    signature = signature_of([language])
    program = language.program(signature)
    answers = [accepts(program, signature.spell(word)) for word in words]
    assert answers == list(map(reference.accepts, words)), text
    return len(set(answers)) > 1


@pytest.mark.slow
def test_random_programs_mean_what_the_reference_says():
    assert sum(agrees_with_reference(random_brasp(Random(seed)), strings("abc", 4)) for seed in range(300)) > 80


@pytest.mark.parametrize("name", ["dyck_d2", "first__k-3", "rand_014__l9_h1_t2.rerun_hi"])
def test_the_peers_files_mean_what_the_reference_says(name):
    text = outside_data(f"rasp/{name}.brasp").read_text(encoding="utf-8")
    assert agrees_with_reference(text, strings(rasp_reference.read(text).alphabet, 6))


def test_comparing_brought_letters_takes_a_view_for_each_symbol():
    symbols = [f"s{k}" for k in range(40)]
    lines = [f"alphabet {' '.join(symbols)}"]
    lines += [f"is_{s} = symbol {s}\nwas_{s} = rightmost(!is_s0@j, is_{s}@j)" for s in symbols]
    lines.append(f"out = rightmost({' | '.join(f'was_{s} & was_{s}@j' for s in symbols)}, is_s1@j)")
    random = Random(0)
    assert agrees_with_reference("\n".join(lines), [random.choices(symbols[:4], k=8) for _ in range(40)])


def test_packed_bits_agree_with_the_interpreter():
    signature, random = Signature.over("ab"), Random(1)
    texts = ["a U (b & X last)", "G(a -> Y^2 b | F[1,3] a)", "F(last & (a S (b & Z false)))", "X^70 a | (a R X b)"]
    languages = [*map(uhatsmt.formula, texts), uhatsmt.load("bundled:strings/parity.sfa")]
    for language in languages + [read_brasp(random_brasp(random, "ab"), "p") for _ in range(10)]:
        program = language.program(signature)
        for word in map(signature.spell, [*strings("ab", 4), random.choices("ab", k=130)]):
            assert packed_accepts(program, word.columns[0]) == evaluate(program, Exact(), word.columns, len(word))


def test_symbols_may_be_any_characters():
    language = read_brasp('output x # first\nalphabet \x85 "(" "a b" = \x1c\nx = symbol "a b"\ny = const true', "p")
    assert language.alphabet == ("\x85", "(", "a b", "=", "\x1c")
    assert uhatsmt.empty(language, 1).witness.word.symbols == ("a b",)


def test_a_symbol_outside_the_alphabet_never_holds_and_is_pointed_out(cli, tmp_path):
    (path := tmp_path / "p.brasp").write_text(HEAD + "x = symbol c")
    outcome = cli("empty", path, "-n", "all")
    assert outcome.status == 0
    assert "'c' is not in the alphabet" in outcome.out


def test_a_trace_shows_each_definition(cli, tmp_path):
    (path := tmp_path / "p.brasp").write_text(HEAD + "after_a = rightmost(true, is_a@j)\nout = after_a & is_b")
    outcome = cli("run", path, "aab", "--trace")
    assert outcome.status == 0
    assert "after_a" in outcome.out


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x = bos", "alphabet is missing"),
        ("alphabet a", "nothing is defined"),
        ("alphabet a, b", "separated by spaces"),
        ('alphabet a "#"', "no symbol can contain it"),
        ("alphabet a a", "a is repeated"),
        (HEAD + "alphabet c", "line 4: the alphabet is given twice"),
        (HEAD + "output y", "y is not defined"),
        (HEAD + "is_a = bos", "already defined"),
        (HEAD + "x = x", "x is not defined above"),
        (HEAD + "x = is_a@j", "only be used inside"),
        (HEAD + "x = rightmost(is_a@k, true)", "NAME@i or NAME@j"),
        (HEAD + "x = rightmost(true, is_a@j) & is_b", "alone after the ="),
        (HEAD + "x = !rightmost(true, is_a@j)", "a name of its own"),
        (HEAD + "x = (is_a", "not closed"),
        (HEAD + "x = is_a &", "missing at the end"),
        (HEAD + "x = is_a is_b", "expected & or |"),
        (HEAD + "x = " + "(" * 10000, "nested deeper"),
    ],
)
def test_faults_are_explained(text, message):
    with pytest.raises(uhatsmt.InputError, match=message):
        read_brasp(text, "p.brasp")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("alphabet 0 1 '#' x\nx = symbol 0", "no symbol can contain it"),
        ("alphabet 0 \\# x\nx = symbol 0", "no symbol can contain it"),
        ("alphabet = a b\nx = symbol a", "has no ="),
        ("alphabet 'a' 'b'\nx = symbol a", "part of the symbol"),
        ("alphabet a b // two\nx = symbol a", "a comment begins"),
        ("alphabet a b\nbos = symbol a\ny = bos", "line 3: bos means the start marker"),
        ("alphabet a b\nsymbol = symbol a\ny = symbol |symbol", "symbol is a keyword"),
    ],
)
def test_notation_and_keywords_are_not_mistaken_for_names(text, message):
    with pytest.raises(uhatsmt.InputError, match=message):
        read_brasp(text, "p.brasp")


def test_the_marker_may_be_named_after_its_keyword():
    program = read_brasp("alphabet a b\nbos = bos\nfirst = bos\ny = rightmost(true, first@j)", "p.brasp")
    assert [uhatsmt.run(program, word) for word in ("a", "ab")] == [True, False]
