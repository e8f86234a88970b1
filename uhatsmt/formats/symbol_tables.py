"""A string that is saved as a table. A header is made of letters too, so only the user can say that there is one."""

from collections.abc import Sequence

from uhatsmt.errors import InputError
from uhatsmt.formats.columns import columns_for, find_columns, folded
from uhatsmt.formats.sources import DataSource
from uhatsmt.formats.table_layout import SEPARATORS
from uhatsmt.formats.tables import records
from uhatsmt.languages.alphabet import CARRIER
from uhatsmt.languages.names import cut

_SHORT_HEADERS = ("x", "y", "w", "s", "0")  # usual names of a column that could also be symbols
_Row = tuple[int, list[str]]  # the line, and the cells


def is_column(text: str) -> bool:
    """Whether a text has a longer first line above lines of one character, as a column with a header has."""
    first, *others = text.split() or [""]
    return len(first) > 1 and len(others) > 1 and text.strip().count("\n") >= len(others) == len("".join(others))


def table_symbols(text: str, source: str, alphabet: Sequence[str], given: DataSource) -> list[str] | None:
    """The cells of the column that is named, or of the only row or column. None for one cell, which may be a string."""
    symbols = set(alphabet)
    if given.columns is not None:
        (name,) = columns_for([CARRIER], given, ordered=True)
        cells = _column(text, source, name, given.header)
    else:
        rows = max((_rows(text, source, mark) for mark in SEPARATORS), key=lambda rows: _fit(rows, symbols))
        rows = rows[bool(given.header) :]
        cells = [(line, cell) for line, row in rows for cell in row if cell]
        if len(cells) == 1 and not given.header:
            return None
        if 1 < len(rows) < len(cells):
            raise InputError(f"{source}: it has several rows and columns; name the column of symbols with --columns")
        if given.header is None and len(rows) > 1 and _may_be_header([cell for _, cell in cells]):
            raise InputError(f"{source}: row {rows[0][0]} may be a header or a letter; give --header or --no-header")
    for line, cell in cells:
        if cell not in symbols:
            advice = "; if it is a header, give --header" * (line == cells[0][0] and not given.has_options)
            raise InputError(f"{source}: row {line}: {cut(cell)!r} is not a symbol of the alphabet{advice}")
    return [cell for _, cell in cells]


def _may_be_header(column: Sequence[str]) -> bool:
    return column[0] in _SHORT_HEADERS and column[0] not in column[1:]


def _rows(text: str, source: str, separator: str) -> list[_Row]:
    """A cell that is a space in quotes stays one."""
    found = records(source, text.encode(), separator, strict=False)
    return [(line, [cell.strip() or cell for cell in row]) for line, row in found if any(row)]


def _fit(rows: Sequence[_Row], symbols: set[str]) -> tuple[int, int]:
    return sum(cell in symbols for _, row in rows for cell in row), sum(len(row) for _, row in rows)


def _column(text: str, source: str, name: str, has_header: bool | None) -> list[tuple[int, str]]:
    """It is below the first cell that has its name. A number counts columns, and then a header must be declared."""
    layouts = sorted((_rows(text, source, mark) for mark in SEPARATORS), key=lambda rows: _fit(rows, set()))[::-1]
    if name.isdigit():
        if has_header is None:
            raise InputError(f"{source}: with a column's number, give --header or --no-header")
        rows, place = layouts[0][has_header:], int(name) - 1
        return [(line, row[place] if 0 <= place < len(row) else "") for line, row in rows]
    for rows in layouts:
        for top, (_, header) in enumerate(rows, 1):
            if folded(name) in map(folded, header):
                (place,) = find_columns(header, [name])
                return [(line, row[place] if place < len(row) else "") for line, row in rows[top:]]
    raise InputError(f"{source}: no column is called {cut(name)}")
