"""Words with labels, for `learn`: a line is `+,word` or `-,word`, as for the B-RASP verifier of Jiang and others."""

import csv
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

from uhatsmt.errors import InputError, located
from uhatsmt.files import PathLike, read_text
from uhatsmt.formats.decimals import excerpt
from uhatsmt.languages.language import Signature
from uhatsmt.languages.names import cut, listed

DataArgument: TypeAlias = PathLike | Mapping[Any, Any] | Iterable[tuple[Any, Any]]

MAX_LENGTH = 1000
MAX_CELLS = 1 << 24  # the number of words times the length of the longest
_LABELS = {"+": True, "1": True, "true": True, "-": False, "−": False, "–": False, "0": False, "false": False}
_HEADER = re.compile(r"""["']?(label|class|sign|accept)\w*["']?\s*[,;\t]""", re.IGNORECASE)
_LINE = re.compile(r"""["']*([^,;\t"'\s]*)["']? *([,;\t])(.*)""")


@dataclass(frozen=True)
class LabelledWords:
    signature: Signature
    labels: dict[tuple[int, ...], bool]  # a letter is its place in the alphabet
    places: dict[tuple[int, ...], str]  # such as "line 3"
    hints: tuple[str, ...]


class _Entry(NamedTuple):
    place: str
    label: bool
    word: str | Sequence[str]


def read_labelled_words(data: DataArgument, alphabet: Sequence[str] | None = None) -> LabelledWords:
    """From a file, a mapping from words to labels, or pairs of a word and its label."""
    if isinstance(data, str | os.PathLike):
        text = read_text(data)
        with located(os.fspath(data)):
            return _collected(list(_lines(text, alphabet or ())), alphabet)
    return _collected(list(_pairs(data.items() if isinstance(data, Mapping) else data)), alphabet)


def _label(label: object, place: str) -> bool:
    if (meaning := _LABELS.get(str(label).lower())) is None:
        raise InputError(f"{place}: a label is + or -, not {excerpt(str(label))}")
    return meaning


def _lines(text: str, alphabet: Sequence[str]) -> Iterator[_Entry]:
    is_first = True
    for number, line in enumerate(text.split("\n"), 1):
        if not line.strip().strip(',;"') or line.lstrip().startswith(("#", "sep=")):
            continue
        if not (is_first and _HEADER.match(line.lstrip())):
            if not (match := _LINE.fullmatch(line.lstrip())):
                raise InputError(f"line {number}: expected +,word or -,word, not {excerpt(line)}")
            label, separator, word = _label(match[1], f"line {number}"), match[2], match[3]
            word = word if " " in alphabet else word.strip()
            # A spreadsheet pads rows with empty cells, and quotes a cell that has its separator.
            word = word if separator in alphabet else word.rstrip(separator)
            if re.fullmatch(r'"([^"]|"")*"', word) and len(word) <= csv.field_size_limit():
                (word,) = next(csv.reader([word]))
            elif separator in word and not alphabet:
                advice = "remove any further column, and put blanks between long symbols, or give --alphabet"
                raise InputError(f"line {number}: it has more cells than a label and a word; {advice}")
            yield _Entry(f"line {number}", label, word)
        is_first = False


def _pairs(pairs: Iterable[Any]) -> Iterator[_Entry]:
    for number, pair in enumerate(pairs, 1):
        place = f"example {number}"
        if not isinstance(pair, tuple | list) or len(pair) != 2 or not isinstance(pair[0], Iterable):
            raise InputError(f"{place}: expected a word and its label, such as ('ab', True), not {excerpt(str(pair))}")
        word, label = pair
        yield _Entry(place, _label(label, place), word if isinstance(word, str) else [str(each) for each in word])


def _spelt(entries: Sequence[_Entry], alphabet: Sequence[str] | None) -> list[Sequence[str]]:
    """Each character is a symbol, unless the alphabet has longer ones or, without one, some word has a blank."""
    separator = re.compile("[" + "".join(sign for sign in " ,\t\xa0" if sign not in (alphabet or ())) + "\n]+")
    if alphabet is not None:
        has_long_symbols = any(len(symbol) > 1 for symbol in alphabet)
    else:
        has_long_symbols = any(isinstance(entry.word, str) and separator.search(entry.word) for entry in entries)

    def symbols(text: str) -> Sequence[str]:
        return list(filter(None, separator.split(text))) if has_long_symbols else separator.sub("", text)

    words = [symbols(entry.word) if isinstance(entry.word, str) else entry.word for entry in entries]
    if alphabet is None and has_long_symbols:
        _check_long_symbols(
            [(e.place, word) for e, word in zip(entries, words, strict=True) if isinstance(e.word, str)]
        )
    return words


def _check_long_symbols(words: Sequence[tuple[str, Sequence[str]]]) -> None:
    """One stray blank must not make a symbol of every other word."""
    spaced = next((place for place, word in words if len(word) > 1), "another word")
    listed_symbols = {symbol for _, word in words if len(word) > 1 for symbol in word}
    short = {symbol for symbol in listed_symbols if len(symbol) == 1}
    for place, word in words:
        for symbol in word:
            if len(symbol) > 1 and (symbol not in listed_symbols or short.issuperset(symbol)):
                cause = f"{cut(symbol)} may be one symbol or several, as {spaced} has blanks between symbols"
                raise InputError(f"{place}: {cause}; give --alphabet")


def _collected(entries: Sequence[_Entry], alphabet: Sequence[str] | None) -> LabelledWords:
    words = _spelt(entries, alphabet)
    if not any(words):
        raise InputError("there are no labelled words; a line is +,word or -,word")
    signature = Signature.over(sorted({each for word in words for each in word}) if alphabet is None else alphabet)
    labels: dict[tuple[int, ...], bool] = {}
    places: dict[tuple[int, ...], str] = {}
    for (place, label, _), word in zip(entries, words, strict=True):
        if len(word) > MAX_LENGTH:
            raise InputError(f"{place}: the word is longer than the limit of {MAX_LENGTH} letters")
        if unknown := [symbol for symbol in word if symbol not in signature.places]:
            raise InputError(f"{place}: unknown symbol {cut(unknown[0])!r}; the alphabet is {listed(signature.names)}")
        codes = tuple(map(signature.places.__getitem__, word))
        if labels.setdefault(codes, label) != label:
            shown = excerpt(word if isinstance(word, str) else " ".join(word))
            raise InputError(f"{places[codes]} and {place} give the word {shown} opposite labels")
        places.setdefault(codes, place)
    hints = [f"{places[()]}: the empty word is in no language here, so it was left out"] if () in labels else []
    labels.pop((), None)
    if len(labels) * max(map(len, labels)) > MAX_CELLS:
        raise InputError(f"the number of words times the length of the longest is past the limit of {MAX_CELLS}")
    if len(set(labels.values())) == 1:
        hints.append("all the words have the same label")
    return LabelledWords(signature, labels, places, tuple(hints))
