"""The layout of a CSV file as people save it, from its first rows: its separator, titles, header and row names."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice, pairwise
from statistics import median_high

from uhatsmt.errors import InputError
from uhatsmt.formats.cells import is_value
from uhatsmt.formats.columns import folded
from uhatsmt.formats.rows import SAMPLE_ROWS, names_time
from uhatsmt.formats.sources import DataSource
from uhatsmt.formats.tables import Table, has_data, records

SEPARATORS = ";\t|,"  # a tie goes to the first, so that "a;1,5" has a decimal comma
_NO_OPTIONS = DataSource(None)


def parse_table(text: str, source: str, names: Sequence[str] = (), given: DataSource = _NO_OPTIONS) -> Table:
    """`names` are columns that the caller expects, if it knows any. They only help to find the header."""
    declared = re.match(r'"?sep=([^\w\r\n"])"?(?=[\r\n])', text)  # as Excel reads and some programs write
    content = text[declared.end() if declared else 0 :].encode()
    wanted, row_names = set(map(folded, names)), given.row_names
    tables = [_layout(source, content, separator, wanted) for separator in (declared[1] if declared else SEPARATORS)]
    tables = [_with_row_names(table) if row_names and _is_header_short(table) else table for table in tables]

    def fitness(table: Table) -> tuple[int, int, int]:
        fitting = [row for row in table.sample if not any(row[table.width :])]
        return _matches(table.header or (), wanted), sum(sum(map(is_value, row)) for row in fitting), table.width

    table = max(tables, key=fitness)
    if row_names is None and _is_header_short(table) and _may_name_rows(table):
        cause = "each row has one cell more than the header, as when R writes the names of the rows"
        raise InputError(f"{source}: {cause}; give --row-names if the first cell is one, or else --no-row-names")
    return table if table.header is not None or not table.sample else _below_numbered_header(table, given.header)


def _below_numbered_header(table: Table, has_header: bool | None) -> Table:
    """pandas heads unnamed columns with 0, 1, ..., and years may head columns too. Such a row looks like data."""
    first, *others = table.sample
    line = next(table.rows())[0]
    if has_header is not None:
        return replace(table, top=line, sample=others) if has_header else table
    names = [cell for cell in first if cell]
    if not others or not all(name.isdigit() for name in names):
        return table
    counts = names == [str(k) for k in range(len(names))]
    # A program that writes 5.0 would not have written the first row's numbers without a mark.
    columns = [table.first_cells(k)[1:] for k, cell in enumerate(first) if cell]
    unlike = [cells for cells in columns if not any(re.fullmatch(r"[-+]?[0-9]+", cell) for cell in cells)]
    has_marks = len(unlike) == len(columns) and any(re.search(r"[.,]0$", cell) for cells in unlike for cell in cells)
    doubt = f"{table.source}: row {line} may be a header that numbers the columns; say so with --header or --no-header"
    if has_marks or (counts and (unlike or len(names) > 2 or not first[0])):
        raise InputError(doubt)
    return replace(table, hints=(f"{doubt}. It was read as data",)) if counts else table


def _is_header_short(table: Table) -> bool:
    return (
        table.header is not None
        and bool(table.sample)
        and not table.closed
        and all(len(row) == table.width + 1 for row in table.sample)
    )


def _with_row_names(table: Table) -> Table:
    return replace(table, header=("", *table.names), width=table.width + 1)


def _may_name_rows(table: Table) -> bool:
    cells = table.first_cells(0)
    if names_time(table.names[0]) or len(set(cells)) < len(cells):
        return False
    if all(re.fullmatch("[1-9][0-9]{0,8}", cell) for cell in cells):
        return all(int(a) < int(b) for a, b in pairwise(cells))
    return not any(map(is_value, cells))


def _matches(row: Sequence[str], names: set[str]) -> int:
    """`names` are folded."""
    return len(names.intersection(map(folded, set(row))))


def _filled(row: Sequence[str]) -> int:
    return sum(map(bool, row))


def _layout(source: str, content: bytes, separator: str, names: set[str]) -> Table:
    filled = (record for record in records(source, content, separator, strict=False) if "".join(record[1]).strip())
    sample = [(line, [cell.strip() for cell in row]) for line, row in islice(filled, SAMPLE_ROWS)]
    rows = [row for _, row in sample]
    start, has_header = _data_start(rows, names)
    data = [row for row in rows[start:] if has_data(row)]
    header = rows[start - 1] if has_header else None
    shape = [header] if header else data[:1]
    width = max((len(row) for row in shape), default=0)
    while width > 1 and not any("".join(row[width - 1 : width]) for row in shape + data):  # a separator ends each line
        width -= 1
    closed = header is not None and len(header) > width
    top = sample[start - 1][0] if start else 0
    return Table(source, content, separator, tuple(header[:width]) if header else None, width, top, data, closed)


def _data_start(rows: Sequence[Sequence[str]], names: set[str]) -> tuple[int, bool]:
    """The first row of data, and whether the one above it is a header."""
    if not rows:
        return 0, False
    usual = median_high([_filled(row) for row in rows if any(map(is_value, row))] or [0])
    start = next((k for k, row in enumerate(rows) if _is_data(row, usual)), len(rows))
    matches = [_matches(row, names) for row in rows]
    if best := max(matches):
        named = [k for k, count in enumerate(matches) if count == best]
        above = [k for k in named if k < start]  # a title may be the name of a column, too
        if above or not any(map(is_value, rows[named[0]])):
            return (above[-1] if above else named[0]) + 1, True
    counts = [_filled(row) for row in rows[:start]]
    if 2 * max(counts, default=0) <= usual:
        return start, False
    # The first of the fullest rows, so that a row of "n/a" below the header is an error and not a header.
    return (start if usual == 1 == max(counts) else counts.index(max(counts)) + 1), True


def _is_data(row: Sequence[str], usual: int) -> bool:
    """A title may hold a number, as "Year, 2024" does, but it starts with text and fills few cells."""
    filled = [cell for cell in row if cell]
    return has_data(row) and (is_value(filled[0]) or (2 * len(filled) > usual and any(map(is_value, filled))))
