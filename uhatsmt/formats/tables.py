"""CSV files as people save them: any common separator, decimal commas, and title or blank rows.

The layout is found from the first rows. Cells stay in the text until a column is asked for, so unused ones cost little.
"""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from statistics import median_high

from gmpy2 import mpq

from uhatsmt.errors import InputError
from uhatsmt.files import PathLike, read_text
from uhatsmt.formats.cells import cell_value, is_number, marks_shown
from uhatsmt.formats.decimals import excerpt
from uhatsmt.languages.names import cut

SAMPLE_ROWS = 200  # the header must be among these
_SEPARATORS = ";\t|,"  # a tie goes to the first, so that "a;1,5" has a decimal comma
_TOTAL = re.compile(r"((grand|sub) ?)?(totals?|sum|average|mean):?", re.IGNORECASE).fullmatch


def folded(name: str) -> str:
    """What is left of a column's name when case, spaces and punctuation are ignored: `Adj. Close` is `adj_close`."""
    return re.sub(r"[\W_]+", "_", name.casefold()).strip("_") or name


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

    def rows(self) -> Iterator[tuple[int, list[str]]]:
        """The line and the cells of each row of data; at least `width` cells, not yet stripped of spaces."""
        # Programs write an empty cell that is alone in its row as "", to tell it from a blank row.
        lone_empty = self.width == 1 and re.search(rb'(?m)^""\r?$', self.content) is not None
        for line, row in _records(self.source, self.content, self.separator, strict=True):
            if line > self.top and (_has_data(row) or (lone_empty and row == [""])):
                if len(row) != self.width:
                    if "".join(row[self.width :]).strip():
                        cause = f"{len(row)} cells, but the table has {self.width} columns"
                        raise InputError(f"{self.source}: row {line}: {cause}; is a {self.separator!r} not quoted?")
                    row += [""] * (self.width - len(row))
                yield line, row

    def cells(self, columns: Sequence[int]) -> list[list[str]]:
        """The text of these columns, stripped."""
        result: list[list[str]] = [[] for _ in columns]
        rows = self.rows()
        first: list[str] = []
        last: list[tuple[int, list[str]]] = []
        while chunk := list(islice(rows, 512)):
            first, last = first or chunk[0][1], chunk[-1:]
            for cells, column in zip(result, columns, strict=True):
                cells += [row[column].strip() for _, row in chunk]
        if not last:
            raise InputError(f"{self.source}: there are no rows of data")
        line, (label, *_) = last[0]
        if _TOTAL(label.strip()) and not _TOTAL(first[0].strip()):
            raise InputError(f"{self.source}: row {line}: {excerpt(label)} looks like a summary, not data; remove it")
        return result

    def numbers(self, columns: Sequence[int]) -> list[list[mpq]]:
        """These columns as exact numbers. An empty, ambiguous or textual cell is an error."""
        return [self._numbers(column, cells) for column, cells in zip(columns, self.cells(columns), strict=True)]

    def place(self, row: int, column: int) -> str:
        """Such as "data.csv: row 7, column price". It takes a pass over the file."""
        name = cut(self.header[column]) if self.header and self.header[column] else column + 1
        return f"{self.source}: row {self._row(row)[0]}, column {name}"

    def describe(self, row: int) -> tuple[int, str]:
        """The line of a row, and its first cell that is text, such as a date; or "" if it has none."""
        line, cells = self._row(row)
        return line, next((cut(cell) for cell in map(str.strip, cells) if cell and not is_number(cell)), "")

    def _row(self, row: int) -> tuple[int, list[str]]:
        return next(islice(self.rows(), row, None))

    @cached_property
    def _sample_marks(self) -> list[str]:
        return marks_shown({cell for row in self.sample for cell in row})

    def _numbers(self, column: int, cells: Sequence[str]) -> list[mpq]:
        distinct = dict.fromkeys(cells)
        marks = marks_shown(distinct, enough=1)
        if not marks and len(elsewhere := self._sample_marks) == 1:
            # In a file separated by commas, other columns do not prove that 1.234 is over a thousand.
            marks = elsewhere if self.separator != "," or elsewhere == ["."] else []
        mark = marks[0] if marks else "," if self.separator == ";" and self.width > 1 else "."
        values = {}
        for cell in distinct:
            try:
                values[cell] = cell_value(cell, mark, certain=bool(marks))
            except InputError as error:
                raise InputError(f"{self.place(cells.index(cell), column)}: {error}") from None
        return list(map(values.__getitem__, cells))


def read_table(path: PathLike, names: Sequence[str] = ()) -> Table:
    """`names` are columns that the caller expects, if it knows any. They only help to find the header."""
    return parse_table(read_text(path), str(path), names)


def parse_table(text: str, source: str, names: Sequence[str] = ()) -> Table:
    declared = re.match(r'"?sep=([^\w\r\n"])"?(?=[\r\n])', text)  # as Excel reads and some programs write
    content = text[declared.end() if declared else 0 :].encode()
    wanted = set(map(folded, names))
    tables = [_layout(source, content, separator, wanted) for separator in (declared[1] if declared else _SEPARATORS)]

    def fitness(table: Table) -> tuple[int, int, int]:
        fitting = [row for row in table.sample if not any(row[table.width :])]
        return _matches(table.header or (), wanted), sum(sum(map(is_number, row)) for row in fitting), table.width

    return max(tables, key=fitness)


def _records(source: str, content: bytes, separator: str, strict: bool) -> Iterator[tuple[int, list[str]]]:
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


def _has_data(row: Sequence[str]) -> bool:
    """It is neither blank nor a comment. `#N/A` and `#12` are data."""
    text = "".join(row).strip()
    return bool(text) and not (text[0] == "#" and row[0].startswith(("# ", "##")) and not row[0].endswith("###"))


def _matches(row: Sequence[str], names: set[str]) -> int:
    """`names` are folded."""
    return len(names.intersection(map(folded, set(row))))


def _filled(row: Sequence[str]) -> int:
    return sum(map(bool, row))


def _layout(source: str, content: bytes, separator: str, names: set[str]) -> Table:
    records = (record for record in _records(source, content, separator, strict=False) if "".join(record[1]).strip())
    sample = [(line, [cell.strip() for cell in row]) for line, row in islice(records, SAMPLE_ROWS)]
    rows = [row for _, row in sample]
    start, has_header = _data_start(rows, names)
    data = [row for row in rows[start:] if _has_data(row)]
    header = rows[start - 1] if has_header else None
    shape = [header] if header else data[:1]
    width = max((len(row) for row in shape), default=0)
    while width > 1 and not any("".join(row[width - 1 : width]) for row in shape + data):  # a separator ends each line
        width -= 1
    top = sample[start - 1][0] if start else 0
    return Table(source, content, separator, tuple(header[:width]) if header else None, width, top, data)


def _data_start(rows: Sequence[Sequence[str]], names: set[str]) -> tuple[int, bool]:
    """The first row of data, and whether the one above it is a header."""
    if not rows:
        return 0, False
    usual = median_high([_filled(row) for row in rows if any(map(is_number, row))] or [0])
    start = next((k for k, row in enumerate(rows) if _is_data(row, usual)), len(rows))
    matches = [_matches(row, names) for row in rows]
    if best := max(matches):
        named = [k for k, count in enumerate(matches) if count == best]
        above = [k for k in named if k < start]  # a title may be the name of a column, too
        if above or not any(map(is_number, rows[named[0]])):
            return (above[-1] if above else named[0]) + 1, True
    counts = [_filled(row) for row in rows[:start]]
    if 2 * max(counts, default=0) <= usual:
        return start, False
    # The first of the fullest rows, so that a row of "n/a" below the header is an error and not a header.
    return (start if usual == 1 == max(counts) else counts.index(max(counts)) + 1), True


def _is_data(row: Sequence[str], usual: int) -> bool:
    """A title may hold a number, as "Year, 2024" does, but it starts with text and fills few cells."""
    filled = [cell for cell in row if cell]
    return _has_data(row) and (is_number(filled[0]) or (2 * len(filled) > usual and any(map(is_number, filled))))
