import random
from dataclasses import replace

import pytest

import uhatsmt
from uhatsmt import InputError
from uhatsmt.formats.constants import constant
from uhatsmt.formats.words import read_word
from uhatsmt.languages.language import Signature
from uhatsmt.languages.word import Word
from uhatsmt.languages.word_text import Style

ALPHABETS = ["a b", "( )", "[ ] a", "\" ' \\", "x 5 ×", "1e3 true 01 null", "... { }", "a.csv x/y #", "é 字", "0 1"]
NUMBERS = ["0", "-1", "7/3", "-1/2", "10^30", "sqrt(2)", "(1 + sqrt(5))/2", "root(2, 3) - pi", "1/(1 + pi)"]


def repetitive(rng, letters):
    blocks = (rng.choices(letters, k=rng.randint(1, 3)) * rng.choice([1, 1, 2, 70]) for _ in range(rng.randint(1, 4)))
    return [letter for block in blocks for letter in block]


@pytest.mark.parametrize("alphabet", ALPHABETS)
def test_a_printed_string_is_read_back(alphabet):
    rng, signature = random.Random(alphabet), Signature.over(alphabet.split())
    for _ in range(40):
        word = signature.spell(repetitive(rng, signature.alphabet))
        assert read_word(str(word), signature) == word, str(word)


@pytest.mark.slow_after(4)
@pytest.mark.parametrize("style", [Style.PLAIN, Style.NAMED, Style.PROPOSITIONS])
@pytest.mark.parametrize("inputs", [("x",), ("y", "x"), ("Adj Close", "a,b=(", "x")])
def test_printed_vectors_are_read_back(style, inputs):
    rng, numbers = random.Random(1), [constant(text) for text in ("01" if style is Style.PROPOSITIONS else NUMBERS)]
    for _ in range(20):
        letters = repetitive(rng, [tuple(rng.choices(numbers, k=len(inputs))) for _ in range(3)])
        word = replace(Word.of(inputs, letters), style=style)
        assert read_word(str(word), Signature(inputs)).to_json() == word.to_json(), str(word)


@pytest.mark.slow_after(1)
@pytest.mark.parametrize(
    ("first", "second", "printed"),
    [
        ("req & !ack & X(!req & !ack & last)", "false", "[{req}, {}]"),
        ("x = 1/2 & y = 2 & last", "x > 5 & x < 3", "[(x=1/2, y=2)]"),
        ("x = 1/2 & y = 2 & last", "false", "[(1/2, 2)]"),
        ("regex:c(ab){40}", "regex:a{0}", "[c, [a, b] x 40]"),
        (r"regex:\[a", "regex:a{0}", '["[", "a"]'),
    ],
)
def test_a_witness_replays_as_it_is_printed(first, second, printed):
    assert str(uhatsmt.equivalent(first, second).witness.word) == printed
    alphabet = sorted(uhatsmt.regex(first[6:]).inputs) if first.startswith("regex:") else None
    assert [uhatsmt.run(side, printed, alphabet=alphabet) for side in (first, second)] == [True, False]


def test_a_long_word_is_abridged_and_says_so():
    word = (signature := Signature.over("abc")).spell(random.Random(1).choices("abc", k=5000))
    assert len(str(word)) < 200 and "4968 more, which --json shows" in str(word) and len(word.to_json()) == 5000
    with pytest.raises(InputError, match="it is abridged"):
        read_word(str(word), signature)


@pytest.mark.parametrize(
    ("word", "message"),
    [
        ("[1 x 99999999999]", "more than the limit"),
        ("[{P}]", "unknown name P"),
        ("[(p=1, p=2)]", "a name of its own"),
        ("[a, b]", "needs --alphabet"),
        ("[10-20]", "column"),
        ("[1 234]", "column"),
    ],
)
def test_errors(word, message):
    with pytest.raises(InputError, match=message):
        uhatsmt.run("p", word)
