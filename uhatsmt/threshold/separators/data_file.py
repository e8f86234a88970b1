"""Labelled points from a table."""

import os
import re
from collections.abc import Mapping, Sequence

from uhatsmt.errors import InputError, located
from uhatsmt.files import PathLike, read_text
from uhatsmt.formats.cells import is_number, truth_value
from uhatsmt.formats.columns import find_columns, folded
from uhatsmt.formats.matrices.reader import default_inputs
from uhatsmt.formats.sources import DataSource
from uhatsmt.formats.table_layout import parse_table
from uhatsmt.formats.tables import Table
from uhatsmt.languages.names import cut
from uhatsmt.threshold.separators.data import Dataset, as_rational, signs_of

_UNNAMED = re.compile(r"|Unnamed: 0(\.\d+)?|\.\.\.1").fullmatch  # as pandas and R call a column of row names
_INDEX = re.compile(r"(\w+_)?(id|index)|idx|row(_?(id|names?|num(ber)?))?|level_0|no|nr|#").fullmatch
_LABEL = ("label", "class", "target")
# How many rows a first column must count before that is no coincidence, without a name and with one.
_COUNTED_UNNAMED, _COUNTED_NAMED = 4, 10


def load_dataset(
    path: PathLike | DataSource, positive: str | None = None, *, label: str | int | None = None
) -> Dataset:
    """A CSV file. `label` is the column of the labels: by default, the last. `positive` names one of them."""
    given = DataSource.of(path)
    source = os.fspath(given.data)
    if isinstance(given.columns, Mapping):
        raise InputError("--columns takes a list of columns here, such as height,width")
    wanted = [str(name) for name in (*(given.columns or ()), label) if name is not None]
    table = parse_table(read_text(source), source, [name for name in wanted if not name.isdigit()], given)
    with located(source):
        last = _label_column(table) if label is None else find_columns(table.names, [str(label)], numbered=True)[0]
        coordinates = _coordinates(table, given, last)
    _, rows, columns = table.read(coordinates, given, classes=last)
    (text,) = table.cells([last])
    cells = [text[row] for row in rows]
    if "" in cells:
        raise InputError(f"{table.place(rows[cells.index('')], last)}: the label is missing")
    numbers = table.numbers(last, text, rows, given.mark, coordinates) if all(map(is_number, set(cells))) else None
    with located(source):
        if numbers:
            signs, classes = signs_of(numbers, None if positive is None else as_rational(positive))
        else:
            labels = [{"+": "positive", "-": "negative"}.get(cell, cell.casefold()) for cell in cells]
            signs, classes = signs_of(labels, positive.casefold() if positive else _true_label(labels))
    names = tuple(table.names[k] for k in coordinates) if table.header else default_inputs(len(coordinates))
    return Dataset(names, tuple(zip(*columns, strict=True)), signs, classes)


def _true_label(labels: Sequence[str]) -> str | None:
    return next((label for label in dict.fromkeys(labels) if truth_value(label)), None)


def _label_column(table: Table) -> int:
    last = table.width - 1
    named = [k for k, name in enumerate(table.names) if folded(name) in _LABEL]
    if not named or last in named:
        return last
    if len(named) > 1 or len({cell.casefold() for cell in table.cells([last])[0]}) == 2:
        raise InputError(f"the labels may be column {named[0] + 1} or the last; say which with --label")
    return named[0]


def _coordinates(table: Table, given: DataSource, label: int) -> list[int]:
    if given.columns is not None:
        chosen = find_columns(table.names, list(map(str, given.columns)), numbered=True)
        if label in chosen:
            raise InputError(f"column {label + 1} holds the labels, so it cannot be one of --columns; see --label")
    else:
        chosen = [k for k in range(bool(given.row_names), table.width) if k != label]
        if given.row_names is not False:
            while table.header and chosen and _UNNAMED(table.header[chosen[0]]):
                del chosen[0]
            _refuse_an_index(table, chosen)
    if not chosen:
        raise InputError("expected one or more columns of numbers, then a column of labels")
    return chosen


def _refuse_an_index(table: Table, columns: Sequence[int]) -> None:
    """A column that only tells the rows apart would separate any data that is sorted by its label."""
    for column in columns:
        cells, name = table.first_cells(column), table.names[column]
        counts = any(cells == list(map(str, range(start, start + len(cells)))) for start in (0, 1))
        enough = len(cells) >= (_COUNTED_NAMED if name else _COUNTED_UNNAMED)
        is_named_so = _INDEX(folded(re.sub("(?<=[a-z])(?=[A-Z])", "_", name))) and len(set(cells)) == len(cells)
        if is_named_so or (column == 0 and len(columns) > 1 and counts and enough):
            advice = "choose the coordinates with --columns, or keep them all with --no-row-names"
            raise InputError(f"column {cut(name) or column + 1} seems only to number the rows; {advice}")
