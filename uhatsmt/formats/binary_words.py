"""The paper's encoding of a word as a string: p/q in binary, □ between coordinates and # between letters."""

import re

from gmpy2 import mpq, mpz

from uhatsmt.errors import InputError, located
from uhatsmt.exact.functions import MAX_CONSTANT_BITS
from uhatsmt.formats.decimals import excerpt
from uhatsmt.languages.word import Word

_FRACTION = re.compile(r"(-?[01]+)/(-?[01]+)").fullmatch


def to_binary(word: Word) -> str:
    """Such as `1/10□-11/1#0/1□1/1` for (1/2, -3), (0, 1)."""
    if word.symbols is not None or not word.columns:
        raise InputError("only a word whose letters have coordinates has a binary encoding")
    return "#".join("□".join(map(_encoded, letter)) for letter in word)


def from_binary(text: str) -> list[list[mpq]]:
    """The letters. Spaces and a final # are ignored, and _ may stand for □."""
    letters = []
    for number, letter in enumerate("".join(text.split()).replace("−", "-").removesuffix("#").split("#"), 1):
        with located(f"letter {number}"):
            letters.append([_decoded(entry) for entry in re.split("[□_]", letter)])
    return letters


def looks_binary(text: str) -> bool:
    """Whether it can only be meant as this encoding; 10/11 alone could be decimal."""
    return re.fullmatch(r"\s*[-−0-9]+/[-−0-9/]*+\s*+[#□_][-−0-9/#□_\s]*", text) is not None


def _encoded(value: object) -> str:
    if not isinstance(value, mpq):
        raise InputError(f"{value} is irrational, so it has no binary encoding")
    return f"{value.numerator:b}/{value.denominator:b}"


def _decoded(entry: str) -> mpq:
    if len(entry) > MAX_CONSTANT_BITS:
        raise InputError(f"this number has more than the limit of {MAX_CONSTANT_BITS} bits")
    if not (match := _FRACTION(entry)):
        raise InputError(f"expected p/q in binary, such as -101/10, not {excerpt(entry)}")
    if "1" not in match[2]:
        raise InputError("division by zero")
    return mpq(mpz(match[1], 2), mpz(match[2], 2))
