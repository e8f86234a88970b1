import random
from fractions import Fraction

import numpy as np
import pytest
from gmpy2 import mpq

from uhatsmt.errors import InputError
from uhatsmt.formats.binary_words import from_binary, to_binary
from uhatsmt.formats.words import read_word
from uhatsmt.languages.language import Signature
from uhatsmt.languages.word import Word

PAIR = Signature(("a", "b"))
LETTERS = [(mpq(1, 10), -3), (0, 1)]


@pytest.mark.parametrize(
    "given",
    [
        '[[0.1, -3], [0, "2/2"]]',
        '[{"B": -3, "a": 0.1, "day": "Mon"}, {"a": 0, "b": 1}]',
        '{"b": [-3, 1], "a": [0.1, 0]}',
        '{"verdict": "refuted", "witness": {"word": [["-3", "1/10"], ["1", "0"]], "inputs": ["b", "a"]}}',
        "1/1010□-11/1#0/1□1/1",
        "10/10100_11/-1 # 0/1_1/1 #",
        [(Fraction(1, 10), -3), (0, 1.0)],
        np.array([[0.1, -3], [0, 1]], dtype=np.float32),
        Word.of(("b", "a"), [(mpq(-3), mpq(1, 10)), (mpq(1), mpq(0))]),
    ],
)
def test_forms_of_a_word(given, tmp_path):
    assert list(read_word(given, PAIR)) == LETTERS
    if isinstance(given, str):
        (path := tmp_path / "word.txt").write_text(given, "utf-8-sig")
        assert list(read_word(str(path), PAIR)) == LETTERS


def test_the_binary_encoding_goes_both_ways():
    assert to_binary(read_word(LETTERS, PAIR)) == "1/1010□-11/1#0/1□1/1"
    rng = random.Random(2)
    letters = [[mpq(rng.randint(-99, 99), rng.randint(1, 99)) for _ in "ab"] for _ in range(50)]
    assert from_binary(to_binary(Word.of(PAIR.inputs, letters))) == letters


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ("[]", "it is empty"),
        ("", "it is empty"),
        ('{"a": [], "b": []}', "it is empty"),
        ("[[1, 2], [3]]", r"letter 2: expected 2 numbers \(a, b\), not 1"),
        ('[[1, 2], [3, "1/0"]]', "letter 2, b: division by zero"),
        ("[[1, null]]", "not null"),
        ("[[1, [2]]]", "not a list"),
        ('[[1, "2024-01-02"]]', "looks like a date"),
        ('{"a": [1], "b": [1, 2]}', "differ in length"),
        ("1/10□1/0", "letter 1: division by zero"),
        ("1/10□1/2", "in binary"),
        ("10/11", "in decimal"),
        ("1, 2", "neither a file nor a word"),
        (7, "expected a list"),
    ],
)
def test_bad_words(given, message):
    with pytest.raises(InputError, match=message):
        read_word(given, PAIR)


def test_strings():
    for given in ["abba", "a b b a", '["a", "b", "b", "a"]', list("abba")]:
        assert read_word(given, Signature.over("ab")).symbols == tuple("abba")
    assert read_word("[[]]", Signature.over("[]")).symbols == tuple("[[]]")
    assert read_word("up, down", Signature.over(["up", "down"])).symbols == ("up", "down")
    with pytest.raises(InputError, match="letter 3: unknown symbol 'c'"):
        read_word("abc", Signature.over("ab"))
