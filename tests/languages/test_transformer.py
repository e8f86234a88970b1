"""The transformers in encodings/, against plain Python on every short word."""

import re
from itertools import accumulate, combinations, pairwise, product

import pytest
from gmpy2 import mpq

import uhatsmt
from support.paths import ENCODINGS
from uhatsmt.languages.language import accepts, signature_of


def is_dyck2(word):
    depths = list(accumulate(1 if symbol == "(" else -1 for symbol in word))
    return depths[-1] == 0 and set(depths) <= {0, 1, 2}


def is_flip_flop(word):
    bit = None
    for symbol in word:
        if symbol[0] == "w":
            bit = symbol[1]
        elif symbol[0] == "r" and symbol[1] != bit:
            return False
    return True


STRINGS = {
    "first": (lambda word: word[0] == "a", "first.ltl", 4),
    "last": (lambda word: word[-1] == "a", "last.ltl", 4),
    "dyck2": (is_dyck2, "dyck2.sfa", 8),
    "flip_flop": (is_flip_flop, "flip_flop.ltl", 4),
    "palindromes": (lambda word: word == word[::-1], None, 6),
    "parity_wrong": (lambda word: word.count("a") in (1, 3), None, 6),
    "tie_leftmost": (lambda word: bool(re.fullmatch("c*a.*", "".join(word))), "tie_leftmost.ltl", 4),
    "tie_rightmost": (lambda word: bool(re.fullmatch(".*ac*", "".join(word))), "tie_rightmost.ltl", 4),
}
NUMBERS = {
    "double": lambda word: all(2 * a < b for a, b in combinations(word, 2)),
    "double_neighbours": lambda word: all(2 * a < b for a, b in pairwise(word)),
    "palindromes": lambda word: word == word[::-1],
}


def words(letters, longest):
    return (word for length in range(1, longest + 1) for word in product(letters, repeat=length))


@pytest.mark.slow_after(1)
@pytest.mark.parametrize("name", STRINGS)
def test_strings(name):
    predicate, specification, longest = STRINGS[name]
    model = uhatsmt.load(ENCODINGS / "strings" / f"{name}.uhat")
    signature = signature_of([model])
    program = model.program(signature)
    for word in words(model.alphabet, longest):
        assert accepts(program, signature.spell(word)) == predicate(word), word
    if specification:
        assert isinstance(uhatsmt.equivalent(model, ENCODINGS / "strings" / specification), uhatsmt.Holds)


@pytest.mark.slow
def test_the_pairs_that_differ():
    folder = ENCODINGS / "strings"
    assert uhatsmt.equivalent(folder / "parity_wrong.uhat", folder / "parity.sfa").witness.word.symbols == ("a",) * 5
    ties = uhatsmt.equivalent(folder / "tie_leftmost.uhat", folder / "tie_rightmost.uhat")
    assert sorted(ties.witness.word.symbols) == ["a", "b"]


@pytest.mark.parametrize("name", NUMBERS)
def test_numbers(name):
    model = uhatsmt.load(ENCODINGS / f"{name}.uhat")
    program = model.program(signature_of([model]))
    for word in words(list(map(mpq, (-4, -3, -2, 0, 1, 2, 5))), 3):
        assert accepts(program, uhatsmt.Word(("x",), (word,), len(word))) == NUMBERS[name](word), word


def test_proposition_12():
    assert isinstance(uhatsmt.equivalent(ENCODINGS / "greater.uhat", "r > s"), uhatsmt.Holds)


@pytest.mark.parametrize("name", ["greater", "double", "double_neighbours"])
def test_the_matrices_are_those_of_the_text(name):
    assert uhatsmt.load(ENCODINGS / f"{name}.json") == uhatsmt.load(ENCODINGS / f"{name}.uhat")


@pytest.mark.slow
@pytest.mark.parametrize("name", ["recurrence", "sma7"])
def test_the_compiled_examples(name):
    assert isinstance(uhatsmt.equivalent(ENCODINGS / f"{name}.json", ENCODINGS / f"{name}.ltl"), uhatsmt.Holds)
