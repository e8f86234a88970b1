"""The cells of a CSV file. They stay in the text until a column is asked for, so unused ones cost little."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice

from gmpy2 import mpq

from uhatsmt.errors import InputError
from uhatsmt.formats.cells import ambiguity, are_periods, cell_value, date_error, is_value, marks_shown
from uhatsmt.formats.dates import mostly_dates
from uhatsmt.formats.rows import Labels, arranged, telling_columns
from uhatsmt.formats.sources import DataSource
from uhatsmt.languages.names import cut


@dataclass(frozen=True)
class Table:
    """Rows and columns count from 0 here. Messages give the file's own line, and the column's name."""

    source: str
    content: bytes
    separator: str
    header: tuple[str, ...] | None
    width: int
    top: int  # the last line above the data
    sample: Sequence[Sequence[str]]  # the first rows of data
    closed: bool = False  # the header ends in a separator
    chosen: Sequence[int] | None = None  # the rows that were read, in the order of the letters
    hints: tuple[str, ...] = ()  # on what is perhaps not meant

    @property
    def names(self) -> Sequence[str]:
        return self.header or [""] * self.width

    def rows(self) -> Iterator[tuple[int, list[str]]]:
        """The line and the cells of each row of data; at least `width` cells, not yet stripped of spaces."""
        # Programs write an empty cell that is alone in its row as "", to tell it from a blank row.
        lone_empty = self.width == 1 and re.search(rb'(?m)^""\r?$', self.content) is not None
        for line, row in records(self.source, self.content, self.separator, strict=True):
            if line > self.top and (has_data(row) or (lone_empty and row == [""])):
                if len(row) != self.width:
                    if "".join(row[self.width :]).strip():
                        cause = f"{len(row)} cells, but the table has {self.width} columns"
                        advice = (
                            f"is a {self.separator!r} not quoted? If each row starts with its name, give --row-names"
                        )
                        raise InputError(f"{self.source}: row {line}: {cause}; {advice}")
                    row += [""] * (self.width - len(row))
                yield line, row

    def cells(self, columns: Sequence[int]) -> list[list[str]]:
        """The text of these columns, stripped."""
        result: list[list[str]] = [[] for _ in columns]
        rows = self.rows()
        count = 0
        while chunk := list(islice(rows, 512)):
            count += len(chunk)
            for cells, column in zip(result, columns, strict=True):
                cells += [row[column].strip() for _, row in chunk]
        if not count:
            raise InputError(f"{self.source}: there are no rows of data")
        return result

    def read(
        self, columns: Sequence[int], given: DataSource, classes: int | None = None
    ) -> tuple["Table", Sequence[int], list[list[mpq]]]:
        """The table with its rows chosen, those rows, and these columns as numbers.

        A table with a column of `classes` is a set of points, so the order of its rows does not matter.
        """
        taken = {*columns, classes}
        unread = {k: self.first_cells(k) for k in range(self.width) if k not in taken}
        telling = telling_columns(self.names, unread)
        text = self.cells([*columns, *telling] or [0])
        labels = [Labels(self.names[k], cells, k == 0) for k, cells in zip(telling, text[len(columns) :], strict=False)]

        def numbers(rows: Sequence[int]) -> list[list[mpq]]:
            return [self.numbers(k, cells, rows, given.mark, columns) for k, cells in zip(columns, text, strict=False)]

        rows, values = arranged(len(text[0]), labels, numbers, given, self._line, ordered=classes is None)
        return replace(self, chosen=rows), rows, values

    def numbers(
        self, column: int, cells: Sequence[str], rows: Sequence[int], mark: str | None, read: Sequence[int]
    ) -> list[mpq]:
        """Some `rows` of a column's `cells`, which is one of those `read`. An empty or doubtful cell is an error."""
        cells = cells if rows == range(len(cells)) else [cells[row] for row in rows]
        distinct = dict.fromkeys(cells)
        shown = [mark] if mark else marks_shown(distinct, enough=1)
        mark, certain, disputed = (shown[0], True, False) if shown else self._likely_mark(read)
        values, cell = {}, cells[0]
        try:
            if are_periods(distinct):
                raise date_error(cell)
            for cell in distinct:
                if disputed and mark in cell:
                    raise ambiguity(cell)
                values[cell] = cell_value(cell, mark, certain)
        except InputError as error:
            raise InputError(f"{self.place(rows[cells.index(cell)], column)}: {error}") from None
        return list(map(values.__getitem__, cells))

    def first_cells(self, column: int) -> list[str]:
        return [row[column] if column < len(row) else "" for row in self.sample]

    def place(self, row: int, column: int) -> str:
        """Such as "data.csv: row 7, column price". It takes a pass over the file."""
        name = cut(self.header[column]) if self.header and self.header[column] else column + 1
        return f"{self._line(row)}, column {name}"

    def describe(self, letter: int) -> tuple[int, str]:
        """The line of a letter's row, and its first cell that is text, such as a date; or "" if it has none."""
        line, cells = self._row(letter if self.chosen is None else self.chosen[letter])
        return line, next((cut(cell) for cell in map(str.strip, cells) if cell and not is_value(cell)), "")

    def _row(self, row: int) -> tuple[int, list[str]]:
        return next(islice(self.rows(), row, None))

    def _line(self, row: int) -> str:
        return f"{self.source}: row {self._row(row)[0]}"

    def _likely_mark(self, read: Sequence[int]) -> tuple[str, bool, bool]:
        """For a column that does not show its decimal mark: the mark, whether it is certain, and whether disputed.

        Only a column that is read can settle the mark. Any other may hold dates or versions, and can only cast doubt.
        """
        usual = "," if self.separator == ";" and self.width > 1 else "."
        shown = {mark for column in read for mark in self._sample_marks[column]}
        # In a file separated by commas, other columns do not prove that 1.234 is over a thousand.
        if len(shown) == 1 and (self.separator != "," or shown == {"."}):
            return shown.pop(), True, False
        return usual, False, self.separator != "," and any(set(marks) - {usual} for marks in self._sample_marks)

    @cached_property
    def _sample_marks(self) -> list[list[str]]:
        columns = map(self.first_cells, range(self.width))
        return [marks if (marks := marks_shown(set(cells))) and not mostly_dates(cells) else [] for cells in columns]


def records(source: str, content: bytes, separator: str, strict: bool) -> Iterator[tuple[int, list[str]]]:
    lines = io.TextIOWrapper(io.BytesIO(content), "utf-8", newline="")
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)
    line = 1
    try:
        for row in reader:
            yield line, row
            line = reader.line_num + 1
    except csv.Error as error:
        if strict:
            raise InputError(f"{source}: row {line}: not valid CSV: {error}; check its quotes") from None


def has_data(row: Sequence[str]) -> bool:
    """It is neither blank nor a comment. `#N/A` and `#12` are data."""
    text = "".join(row).strip()
    return bool(text) and not (text[0] == "#" and row[0].startswith(("# ", "##")) and not row[0].endswith("###"))
