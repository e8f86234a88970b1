"""Words from Python values, JSON, tables, strings of symbols and the binary encoding."""

import os
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypeAlias

from uhatsmt.errors import InputError, located
from uhatsmt.exact.numbers import Number
from uhatsmt.files import PathLike, read_text
from uhatsmt.formats.binary_words import from_binary, looks_binary
from uhatsmt.formats.cells import entry_values
from uhatsmt.formats.columns import columns_for, find_columns, folded
from uhatsmt.formats.decimals import excerpt
from uhatsmt.formats.frames import Frame, from_data_frame, from_object, from_series, is_list, label_text
from uhatsmt.formats.json_text import parse_json
from uhatsmt.formats.printed_words import NotPrintedError, printed_letters
from uhatsmt.formats.rows import SAMPLE_ROWS, Labels, arranged, telling_columns
from uhatsmt.formats.sources import DataSource
from uhatsmt.formats.symbol_tables import is_column, table_symbols
from uhatsmt.formats.table_layout import parse_table
from uhatsmt.formats.tables import Table
from uhatsmt.languages.formula_lowering import RESERVED, clash
from uhatsmt.languages.language import Signature
from uhatsmt.languages.names import cut, listed
from uhatsmt.languages.word import Word

WordArgument: TypeAlias = Word | DataSource | PathLike | Iterable[Any] | Mapping[str, Any]

_EXTENSIONS = (".csv", ".tsv", ".json", ".txt")
_EMPTY = "it is empty, and a word has at least one letter"


def read_word(argument: WordArgument, signature: Signature) -> Word:
    """The word, with its columns in the signature's order. A string is JSON, symbols, the binary encoding or a path."""
    return WordReader(signature).read(argument)[0]


def single_characters(argument: WordArgument, any_kind: bool = False) -> set[str]:
    """The symbols of a word that is plainly a string of letters and digits, or `any_kind`. For any other word, none."""
    if isinstance(argument, str):
        if any_kind and not re.search(r'\s|^\[.*[,"]|\.[A-Za-z]{3,4}$', argument):  # no list, and no file
            return set(argument)
        listing = re.fullmatch(r'\[(\s*"?\w"?\s*[],])+', argument)
        return set(re.findall(r"\w", argument)) if listing or argument.isalnum() else set()
    symbols = set(map(str, argument)) if isinstance(argument, list | tuple) else set()
    return symbols if all(len(symbol) == 1 for symbol in symbols) else set()


@dataclass(frozen=True)
class WordReader:
    signature: Signature
    ordered: bool = True  # whether the user chose the order of the inputs
    keywords: Collection[str] = ()  # those of the language, which no column may be called
    given: DataSource = field(default_factory=lambda: DataSource(None))

    def read(self, argument: WordArgument) -> tuple[Word, Table | None]:
        """The word, and the table if it came from one."""
        if isinstance(argument, DataSource):
            if self.signature.alphabet and replace(argument, columns=None, header=None).has_options:
                raise InputError("the options for tables do not apply to a string, except --columns and --header")
            return replace(self, given=argument).read(argument.data)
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
        if (alphabet := self.signature.alphabet) and extension != ".json":
            is_table = tabular or self.given.has_options or is_column(text)
            if is_table and (symbols := table_symbols(text, path, alphabet, self.given)) is not None:
                with located(path):
                    return self._letters(symbols), None
        spelt_out = not tabular and (_looks_json(text) or looks_binary(text))
        if extension == ".json" or self.signature.alphabet or spelt_out:
            with located(path):
                return self._value(parse_json(text)) if extension == ".json" else self._text(text), None
        with located(path):
            wanted = self._wanted()
        table = parse_table(text, path, [name for name in wanted if not name.isdigit()], self.given)
        with located(path):
            chosen = self._columns(table)
        table, rows, columns = table.read(chosen, self.given)
        return Word(self.signature.inputs, tuple(columns), len(rows)), table

    def _columns(self, table: Table) -> list[int]:
        inputs, first = self.signature.inputs, int(bool(self.given.row_names))
        if not table.sample and table.header is None:
            raise InputError("there are no rows of data")
        if table.header is not None or self.given.columns is not None:
            return self._match(table.names)
        if inputs and (table.width - first != len(inputs) or not (self.ordered or len(inputs) == 1)):
            advice = "add one, choose them with --columns, or give the name of each column in order with --inputs"
            raise InputError(f"no header row names {listed(inputs)} among the {table.width} columns; {advice}")
        return list(range(first, first + len(inputs)))

    def _wanted(self) -> list[str]:
        return columns_for(self.signature.inputs, self.given, self.ordered)

    def _match(self, names: Sequence[str]) -> list[int]:
        """The column of each input."""
        for name in names:
            word = name.casefold() if name.casefold() in RESERVED else name
            if word in self.keywords and self.signature.places.keys().isdisjoint([word, name.casefold()]):
                raise clash(word, "a column")
        return find_columns(names, self._wanted(), numbered=self.given.columns is not None)

    def _text(self, text: str) -> Word:
        alphabet = self.signature.alphabet
        if not text.strip():
            raise InputError(_EMPTY)
        if _looks_json(text) and not (alphabet and text.lstrip()[0] in alphabet and '"' not in text):
            return self._value(self._listed(text))
        if not alphabet:
            return self._value(from_binary(text))
        if all(len(symbol) == 1 for symbol in alphabet):
            return self.signature.spell(c for c in text if c in alphabet or not (c.isspace() or c == ","))
        return self.signature.spell(text.split() if "," in alphabet else text.replace(",", " ").split())

    def _listed(self, text: str) -> Any:
        """JSON, or else a word as it is printed. Some symbols, such as 1e3, and the letter {} only look like JSON."""
        if re.match(r'\s*\[\s*[^\s"]' if self.signature.alphabet else r"\s*\[\s*\{\}", text):
            return printed_letters(text, self.signature, self.ordered)
        try:
            return parse_json(text)
        except InputError as error:
            try:
                return printed_letters(text, self.signature, self.ordered)
            except NotPrintedError:
                advice = "; a list of symbols needs --alphabet" * bool(re.match(r"\s*\[\s*[^\W\d]\w*\s*[],]", text))
                raise InputError(f"{error}{advice}") from None

    def _value(self, value: Any) -> Word:
        if isinstance(value, Word):
            if self.signature.alphabet or value.symbols:
                return self._letters(list(value.symbols or value))
            if self.given.has_options:
                return self._frame(Frame(value.inputs, value.columns))
            columns = [value.columns[k] for k in self._match(value.inputs)] if self.signature.inputs else []
            return self._word(columns, len(value))
        if hasattr(value, "columns") and not self.signature.alphabet:
            return self._frame(from_data_frame(value))
        if (
            len(self.signature.inputs) == 1
            and not self.signature.alphabet
            and (series := from_series(value, *self._wanted()))
        ):
            return self._frame(series)
        if isinstance(value, Mapping):
            return self._object(value)
        if isinstance(value, str) and self.signature.alphabet:
            return self._text(value)
        if not is_list(value):
            raise InputError(f"expected a list of letters, such as [1, 2], not {excerpt(str(value))}")
        return self._letters(list(value))

    def _object(self, value: Mapping[str, Any]) -> Word:
        """Columns by name, or what a query prints with --json."""
        if isinstance(value.get("witness"), Mapping):
            value = value["witness"]
        if "word" not in value and self.signature.alphabet:
            raise InputError('a string in JSON is a list of symbols, such as ["a", "b"], and not an object')
        if "word" not in value or "word" in self.signature.inputs:
            wanted = set(map(folded, self._wanted()))
            found = from_object(value, lambda keys: wanted <= {folded(str(key)) for key in keys})
            return self._frame(found) if isinstance(found, Frame) else self._letters(found)
        names = value.get("inputs")
        if not is_list(value["word"]):
            raise InputError("the key word must hold a list of letters")
        if not isinstance(names, list) or self.signature.alphabet:
            return self._value(value["word"])
        return self._value(WordReader(Signature(tuple(map(str, names))))._value(value["word"]))

    def _frame(self, frame: Frame) -> Word:
        chosen = self._match(frame.names)
        columns = {k: list(column) for k, column in enumerate(frame.columns) if is_list(column)}
        for k in chosen:
            if k not in columns:
                raise InputError(f"{cut(frame.names[k])} must be a list, with a number for each letter")
        used = [columns[k] for k in chosen] or list(columns.values())
        if len(lengths := {len(column) for column in used}) > 1:
            raise InputError(f"the columns differ in length: {listed(str(len(column)) for column in used)}")
        if not (count := max(lengths, default=0)):
            raise InputError(_EMPTY)
        unread = {k: column for k, column in columns.items() if k not in chosen and len(column) == count}
        index = [frame.index] if frame.index and len(frame.index.cells) == count else []
        return self._word(used[: len(chosen)], count, [*_labels(frame.names, unread), *index], named=True)

    def _letters(self, letters: list[Any]) -> Word:
        inputs = self.signature.inputs
        if not letters:
            raise InputError(_EMPTY)
        if self.signature.alphabet:
            return self.signature.spell(map(str, letters))
        kinds = {type(letter): letter for letter in letters}.values()
        if len(inputs) == 1 and not any(is_list(letter) or isinstance(letter, Mapping) for letter in kinds):
            return self._word([letters], len(letters))
        rows = []
        matched: dict[tuple[str, ...], list[int]] = {}
        for number, letter in enumerate(letters, 1):
            try:
                rows.append(self._coordinates(letter, matched))
            except InputError as error:
                raise InputError(f"letter {number}: {error}") from None
        labels = []
        if named := all(isinstance(letter, Mapping) for letter in kinds):
            keys, chosen = next(iter(matched.items()))
            unread = {k: [letter.get(key) for letter in letters] for k, key in enumerate(keys) if k not in chosen}
            labels = _labels(list(map(str, keys)), unread)
        return self._word(list(zip(*rows, strict=True)), len(rows), labels, named)

    def _coordinates(self, letter: Any, matched: dict[tuple[str, ...], list[int]]) -> Sequence[Any]:
        inputs = self.signature.inputs
        if type(letter) is not list and isinstance(letter, Mapping):
            if (keys := tuple(letter)) not in matched:
                matched[keys] = self._match(list(map(str, keys)))
            return [letter[keys[k]] for k in matched[keys]]
        row = letter if type(letter) is list else list(letter) if is_list(letter) else [letter]
        if self.given.columns is not None:
            return [row[k] for k in self._match([""] * len(row))]
        row = row[1:] if self.given.row_names else row
        if not inputs:  # a language that reads no coordinate takes letters of any dimension
            entry_values(row, self.given.mark, False, lambda k: f"coordinate {k + 1}")
            return ()
        if len(row) != len(inputs):
            advice = "" if self.ordered else "; name all the coordinates with --inputs"
            count = f"{len(inputs)} number{'s' * (len(inputs) > 1)}"
            raise InputError(f"expected {count} ({listed(inputs)}), not {len(row)}{advice}")
        return row

    def _word(
        self, columns: Sequence[Sequence[Any]], count: int, labels: Sequence[Labels] = (), named: bool = False
    ) -> Word:
        def numbers(name: str, column: Sequence[Any], rows: Sequence[int]) -> list[Number]:
            entries = column if len(rows) == count else [column[row] for row in rows]
            return entry_values(entries, self.given.mark, named, lambda k: f"letter {rows[k] + 1}, {name}")

        def read(rows: Sequence[int]) -> list[list[Number]]:
            return [numbers(name, column, rows) for name, column in zip(self.signature.inputs, columns, strict=True)]

        rows, values = arranged(count, labels, read, self.given, lambda row: f"letter {row + 1}")
        return Word(self.signature.inputs, tuple(values), len(rows))


def _labels(names: Sequence[str], unread: Mapping[int, Sequence[Any]]) -> list[Labels]:
    samples = {k: list(map(label_text, column[:SAMPLE_ROWS])) for k, column in unread.items()}
    return [Labels(names[k], list(map(label_text, unread[k])), k == 0) for k in telling_columns(names, samples)]


def _looks_json(text: str) -> bool:
    return re.match(r"\s*[\[{]", text) is not None
