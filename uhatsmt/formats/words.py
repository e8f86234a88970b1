"""Words from Python values, JSON, tables, strings of symbols and the binary encoding."""

import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

from uhatsmt.errors import InputError, located
from uhatsmt.exact.numbers import Number
from uhatsmt.files import PathLike, read_text
from uhatsmt.formats.binary_words import from_binary, looks_binary
from uhatsmt.formats.constants import constant
from uhatsmt.formats.decimals import excerpt
from uhatsmt.formats.json_text import parse_json
from uhatsmt.formats.tables import Table, folded, parse_table
from uhatsmt.languages.formula_lowering import RESERVED
from uhatsmt.languages.language import Signature
from uhatsmt.languages.names import cut, listed
from uhatsmt.languages.word import Word

WordArgument: TypeAlias = Word | PathLike | Iterable[Any] | Mapping[str, Any]

_EXTENSIONS = (".csv", ".tsv", ".json", ".txt")
_EMPTY = "it is empty, and a word has at least one letter"
_DATE = re.compile(r"[0-9]{4}([-/])[0-9]{1,2}\1[0-9]{1,2}|[0-9]{1,2}([-/])[0-9]{1,2}\2[0-9]{4}").fullmatch


def read_word(argument: WordArgument, signature: Signature) -> Word:
    """The word, with its columns in the signature's order. A string is JSON, symbols, the binary encoding or a path."""
    return WordReader(signature).read(argument)[0]


@dataclass(frozen=True)
class WordReader:
    signature: Signature
    ordered: bool = True  # whether the user chose the order of the inputs
    reserved: Collection[str] = ()  # those of i, n, pi and last that the language uses, which no column may be called

    def read(self, argument: WordArgument) -> tuple[Word, Table | None]:
        """The word, and the table if it came from one."""
        if isinstance(argument, os.PathLike) or (isinstance(argument, str) and self._is_path(argument)):
            return self._file(os.fspath(argument))
        with located("the word"):
            return self._text(argument) if isinstance(argument, str) else self._value(argument), None

    def _is_path(self, text: str) -> bool:
        if text.lower().endswith(_EXTENSIONS):
            return True
        if _looks_json(text) or not text.strip() or looks_binary(text):
            return False
        if self.signature.alphabet:
            return "/" in text and not any("/" in symbol for symbol in self.signature.alphabet)
        if not os.path.lexists(text):
            advice = "a word is a CSV or JSON file, or JSON such as '[1, 2.5, \"7/3\"]'"
            if re.fullmatch("-?[01]{1,30}/[01]{1,30}", text):
                advice = f"write '[\"{text}\"]' for one letter in decimal, or '{text}#' in binary"
            elif text.isalpha():
                advice += "; a string of symbols needs an alphabet, from the model or --alphabet"
            raise InputError(f"{excerpt(text)} is neither a file nor a word; {advice}")
        return True

    def _file(self, path: str) -> tuple[Word, Table | None]:
        text, extension = read_text(path), Path(path).suffix.lower()
        tabular = extension in (".csv", ".tsv")
        spelt_out = not tabular and (_looks_json(text) or looks_binary(text))
        if extension == ".json" or self.signature.alphabet or spelt_out:
            with located(path):
                return self._value(parse_json(text)) if extension == ".json" else self._text(text), None
        table = parse_table(text, path, self.signature.inputs)
        with located(path):
            chosen = self._columns(table)
        columns = table.numbers(chosen)
        return Word(self.signature.inputs, tuple(columns), len((columns or table.cells([0]))[0])), table

    def _columns(self, table: Table) -> list[int]:
        inputs = self.signature.inputs
        if table.header is not None:
            return self._match(table.header)
        if not table.sample:
            raise InputError("there are no rows of data")
        if inputs and (table.width != len(inputs) or not (self.ordered or len(inputs) == 1)):
            advice = "add one, or give the name of each column in order with --inputs"
            raise InputError(f"no header row names {listed(inputs)} among the {table.width} columns; {advice}")
        return list(range(len(inputs)))

    def _match(self, names: Sequence[str]) -> list[int]:
        """For each input, the column that has its name: exactly, or else apart from case and punctuation."""
        for name in names:
            if (lower := name.casefold()) in self.reserved and lower not in self.signature.places:
                clash = f"{lower} means {RESERVED[lower]} in a formula, but a column is called {name}"
                raise InputError(f"{clash}; rename the column, or write '{lower}' in quotes to mean the column")
        exact, loose = defaultdict(list), defaultdict(list)
        for k, name in enumerate(names):
            exact[name].append(k)
            loose[folded(name)].append(k)
        chosen: dict[int, str] = {}
        for wanted in self.signature.inputs:
            found = exact[wanted] or loose[folded(wanted)]
            if not found:
                raise InputError(f"no column is called {wanted}; there are {listed(map(repr, names))}")
            if len(found) > 1:
                raise InputError(f"columns {found[0] + 1} and {found[1] + 1} are both called {wanted}")
            if found[0] in chosen:
                raise InputError(f"both {chosen[found[0]]} and {wanted} would be the column {cut(names[found[0]])}")
            chosen[found[0]] = wanted
        return list(chosen)

    def _text(self, text: str) -> Word:
        alphabet = self.signature.alphabet
        if not text.strip():
            raise InputError(_EMPTY)
        if _looks_json(text) and not (alphabet and text.lstrip()[0] in alphabet and '"' not in text):
            return self._value(parse_json(text))
        if not alphabet:
            return self._value(from_binary(text))
        if all(len(symbol) == 1 for symbol in alphabet):
            return self.signature.spell(c for c in text if c in alphabet or not (c.isspace() or c == ","))
        return self.signature.spell(text.split() if "," in alphabet else text.replace(",", " ").split())

    def _value(self, value: Any) -> Word:
        if isinstance(value, Word):
            if self.signature.alphabet or value.symbols:
                return self._letters(list(value.symbols or value))
            return self._by_name(value.inputs, value.columns) if self.signature.inputs else Word((), (), len(value))
        if isinstance(value, Mapping):
            return self._object(value)
        if isinstance(value, str) and self.signature.alphabet:
            return self._text(value)
        if not _is_list(value):
            raise InputError(f"expected a list of letters, such as [1, 2], not {excerpt(str(value))}")
        return self._letters(list(value))

    def _object(self, value: Mapping[str, Any]) -> Word:
        """Columns by name, or what a query prints with --json."""
        if isinstance(value.get("witness"), Mapping):
            value = value["witness"]
        if "word" not in value or "word" in self.signature.inputs:
            return self._by_name(list(map(str, value)), list(value.values()))
        names = value.get("inputs")
        if not _is_list(value["word"]):
            raise InputError("the key word must hold a list of letters")
        if not isinstance(names, list) or self.signature.alphabet:
            return self._value(value["word"])
        return self._value(WordReader(Signature(tuple(map(str, names))))._value(value["word"]))

    def _by_name(self, names: Sequence[str], columns: Sequence[Any]) -> Word:
        inputs, chosen = self.signature.inputs, self._match(names)
        for k in chosen:
            if not _is_list(columns[k]):
                raise InputError(f"{cut(names[k])} must be a list, with a number for each letter")
        used = [list(columns[k]) for k in chosen] or [list(column) for column in columns if _is_list(column)]
        if len(lengths := {len(column) for column in used}) > 1:
            raise InputError(f"the columns differ in length: {listed(str(len(column)) for column in used)}")
        if not any(lengths):
            raise InputError(_EMPTY)
        return Word(inputs, tuple(map(_numbers, used, inputs)), len(used[0]))

    def _letters(self, letters: list[Any]) -> Word:
        inputs = self.signature.inputs
        if not letters:
            raise InputError(_EMPTY)
        if self.signature.alphabet:
            return self.signature.spell(map(str, letters))
        if len(inputs) == 1 and not any(map(_is_list, {type(letter): letter for letter in letters}.values())):
            return Word(inputs, (_numbers(letters, inputs[0]),), len(letters))
        rows = []
        matched: dict[tuple[str, ...], list[int]] = {}
        for number, letter in enumerate(letters, 1):
            try:
                rows.append(self._coordinates(letter, matched))
            except InputError as error:
                raise InputError(f"letter {number}: {error}") from None
        return Word(inputs, tuple(map(_numbers, zip(*rows, strict=True), inputs)), len(rows))

    def _coordinates(self, letter: Any, matched: dict[tuple[str, ...], list[int]]) -> Sequence[Any]:
        inputs = self.signature.inputs
        if type(letter) is not list and isinstance(letter, Mapping):
            if (keys := tuple(letter)) not in matched:
                matched[keys] = self._match(list(map(str, keys)))
            return [letter[keys[k]] for k in matched[keys]]
        row = letter if type(letter) is list else list(letter) if _is_list(letter) else [letter]
        if not inputs:  # a language that reads no coordinate takes letters of any dimension
            for entry in row:
                constant(entry)
            return ()
        if len(row) != len(inputs):
            advice = "" if self.ordered else "; name all the coordinates with --inputs"
            count = f"{len(inputs)} number{'s' * (len(inputs) > 1)}"
            raise InputError(f"expected {count} ({listed(inputs)}), not {len(row)}{advice}")
        return row


def _looks_json(text: str) -> bool:
    return re.match(r"\s*[\[{]", text) is not None


def _is_list(value: object) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | bytes | set | frozenset)


def _numbers(entries: Iterable[Any], name: str) -> list[Number]:
    column: list[Number] = []
    try:
        for entry in entries:
            if type(entry) is str and _DATE(entry):
                raise InputError(f"{excerpt(entry)} looks like a date, not a number")
            column.append(constant(entry))
    except InputError as error:
        raise InputError(f"letter {len(column) + 1}, {name}: {error}") from None
    return column
