"""Numbers in the cells of a table, where 1,234 and 1.234 depend on who saved the file.

A cell is never read as an expression: that would turn the date 2012/01/02 into 1006.
"""

import re
from collections.abc import Iterable

from gmpy2 import mpq

from uhatsmt.errors import InputError
from uhatsmt.exact import functions
from uhatsmt.formats.decimals import decimal, excerpt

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


def cell_value(cell: str, mark: str, certain: bool) -> mpq:
    """`mark` is the decimal mark. Unless that is `certain`, a cell that uses the other one is refused."""
    if _PATTERNS[mark](cell):
        if not certain and _MARKS[mark] in cell:
            whole, fraction = cell.replace(_MARKS[mark], ""), cell.replace(_MARKS[mark], ".") + "0"
            raise InputError(f"{excerpt(cell)} is ambiguous; write {whole} or {fraction}")
        return decimal(cell.translate(_PLAIN[mark]))
    if match := _FRACTION(cell):
        value = functions.apply("/", decimal(match[1]), decimal(match[2]))
        assert isinstance(value, mpq)
        return value
    if is_number(cell):
        raise InputError(f"{excerpt(cell)} does not fit the decimal {_NAMES[mark]} that this column has above")
    raise InputError(f"{excerpt(cell)} is not a number" if cell else "the cell is empty")
