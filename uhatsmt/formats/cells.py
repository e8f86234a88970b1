"""Numbers and truth values in the cells of a table, where 1,234 and 1.234 depend on who saved the file.

A cell is never read as an expression: that would turn the date 2012/01/02 into 1006.
"""

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Any

from gmpy2 import mpq

from uhatsmt.errors import InputError
from uhatsmt.exact import functions
from uhatsmt.exact.numbers import ONE, ZERO, Number
from uhatsmt.formats.constants import constant
from uhatsmt.formats.dates import is_date
from uhatsmt.formats.decimals import DECIMAL, decimal, excerpt

_MARKS = {".": ",", ",": "."}  # the decimal mark, and the one that then groups thousands
_NAMES = {".": "point", ",": "comma"}
_PATTERNS = {
    mark: re.compile(
        rf"[-+−]?(?:(?:[1-9][0-9]{{0,2}}([{other} '’\xa0\u202f])[0-9]{{3}}(?:\1[0-9]{{3}})*|[0-9]+)(?:[{mark}][0-9]*)?"
        rf"|[{mark}][0-9]+)(?:[eE][-+]?[0-9]+)?"
    ).fullmatch
    for mark, other in _MARKS.items()
}
_PLAIN = {
    mark: str.maketrans({"−": "-", mark: ".", **dict.fromkeys(f"{other} '’\xa0\u202f")})
    for mark, other in _MARKS.items()
}
_FRACTION = re.compile(r"([-+]?[0-9]+) ?/ ?([0-9]+)").fullmatch
_TRUTHS = dict.fromkeys(("true", "wahr", "vrai", "verdadero"), ONE) | dict.fromkeys(
    ("false", "falsch", "faux", "falso"), ZERO
)
_ANSWERS = {"yes": ONE, "no": ZERO}  # these do not mark a row as data, since "No" may head a column
_YEAR, _MONTH = "(?:19|20)[0-9][0-9]", "(?:[1-9]|1[0-2])"
_PADDED_DATE = re.compile(rf"0[0-9] ?/ ?[0-9]+|[0-9]+ ?/ ?0[0-9]|0[1-9]\.{_YEAR}").fullmatch
_PERIOD = re.compile(rf"{_YEAR}/(?:[1-9][0-9]?|{_YEAR})|{_MONTH}/{_YEAR}").fullmatch

_RATIONAL = re.compile(rf"{DECIMAL}(?: ?/ ?{DECIMAL})?|(?:{DECIMAL} ?[*/] ?)?{DECIMAL} ?\^ ?-?[0-9]+").fullmatch
_IRRATIONAL = re.compile(r"[a-z]\(|\bpi\b|[√π]").search  # a witness may hold 1 + sqrt(2)


def truth_value(cell: str) -> mpq | None:
    return _TRUTHS.get(cell.lower(), _ANSWERS.get(cell.lower()))


def is_value(cell: str) -> bool:
    return is_number(cell) or cell.lower() in _TRUTHS


def _is_padded_date(cell: str) -> bool:
    """No one writes a number as 2024/02 or 01.2024."""
    return _PADDED_DATE(cell) is not None


def are_periods(cells: Collection[str], fractions_likely: bool = False) -> bool:
    """Whether a column's distinct cells are months or seasons, such as 2024/10 and 2024/11, rather than fractions."""
    if not all(map(_PERIOD, cells)):
        return False
    return (len(cells) > 1 and not fractions_likely) or any(str(mpq(cell)) != cell for cell in cells)


def date_error(cell: str) -> InputError:
    return InputError(
        f"{excerpt(cell)} looks like a date, not a number; if it is a number, write it as a plain decimal"
    )


def is_number(cell: str) -> bool:
    return bool(_PATTERNS["."](cell) or _PATTERNS[","](cell) or _FRACTION(cell))


def marks_shown(cells: Iterable[str], enough: int = 2) -> list[str]:
    """The decimal marks that some cell must have, as 0,5 and 1.234,5 must have the comma; in order of appearance."""
    shown: list[str] = []
    for cell in cells:
        for mark, other in _MARKS.items():
            if mark not in shown and _PATTERNS[mark](cell) and not _PATTERNS[other](cell):
                shown.append(mark)
        if len(shown) >= enough:
            break
    return shown


def ambiguity(cell: str) -> InputError:
    return InputError(f"{excerpt(cell)} is ambiguous; name the decimal mark with --decimal point or --decimal comma")


def cell_value(cell: str, mark: str, certain: bool) -> mpq:
    """`mark` is the decimal mark. Unless that is `certain`, a cell that uses the other one is refused."""
    if _PADDED_DATE(cell):
        raise date_error(cell)
    if _PATTERNS[mark](cell):
        if not certain and _MARKS[mark] in cell:
            raise ambiguity(cell)
        return decimal(cell.translate(_PLAIN[mark]))
    if match := _FRACTION(cell):
        value = functions.apply("/", decimal(match[1]), decimal(match[2]))
        assert isinstance(value, mpq)
        return value
    if is_number(cell):
        raise InputError(
            f"{excerpt(cell)} does not fit the decimal {_NAMES[mark]} of this column; --decimal names the mark"
        )
    if (truth := truth_value(cell)) is not None:
        return truth
    raise InputError(f"{excerpt(cell)} is not a number or a truth value" if cell else "the cell is empty")


# The entries of a word in JSON or Python. A string among them is a number, never arithmetic: 10-20 is a range.


def entry_values(entries: Sequence[Any], mark: str | None, named: bool, place: Callable[[int], str]) -> list[Number]:
    """One column. `mark` is the decimal mark in its strings; a `named` one comes from a table, and may hold months."""
    column: list[Number] = []
    try:
        if entries and isinstance(entries[0], str) and are_periods(set(map(str, entries)), fractions_likely=not named):
            raise date_error(entries[0])
        for entry in entries:
            if isinstance(entry, str):
                column.append(_text_value(entry.strip(), mark))
            elif type(entry).__name__ in ("bool", "bool_"):  # NumPy's too
                column.append(ONE if entry else ZERO)
            else:
                column.append(constant(entry))
    except InputError as error:
        raise InputError(f"{place(len(column))}: {error}") from None
    return column


def _text_value(text: str, mark: str | None) -> Number:
    if _IRRATIONAL(text) or (mark is None and _RATIONAL(text) and not _is_padded_date(text)):
        return constant(text)
    if (truth := truth_value(text)) is not None:
        return truth
    if is_date(text) and not _RATIONAL(text):
        raise date_error(text)
    if mark is None and "," in text:
        raise InputError(f"{excerpt(text)} is not a number, unless --decimal names its decimal mark")
    return cell_value(text, mark or ".", certain=True)
