"""Finds the equal rows of a table of integers, which is how the engines on NumPy merge states."""

from collections.abc import Iterable
from typing import Any, TypeAlias

import numpy as np

Array: TypeAlias = Any

_KEY_LIMIT = 1 << 62
_SPARSE = 16  # numbers up to this times their count are quicker to tick off than to sort


def renumbered(values: Array) -> tuple[Array, Array]:
    """The distinct values, and the index of each value among them."""
    if values.dtype.kind == "O" or values.max(initial=0) > _SPARSE * values.size:
        distinct, index = np.unique(values, return_inverse=True)
        return distinct, index.reshape(values.shape)
    found = np.zeros(int(values.max(initial=0)) + 1, bool)
    found[places := values.astype(np.intp, copy=False)] = True
    (distinct,), numbers = found.nonzero(), np.empty(len(found), np.intp)
    numbers[distinct] = np.arange(len(distinct))
    return distinct.astype(values.dtype), numbers.take(places)


def distinct_rows(rows: Array) -> tuple[Array, Array]:
    """Where each distinct row stands, and the index of each row among those."""
    distinct, index = renumbered(_keys(rows.T, len(rows)))
    places = np.empty(len(distinct), np.intp)
    places[index] = np.arange(len(rows))
    return places, index


def grouped(columns: Iterable[Array], rows: int) -> tuple[Array, Array]:
    """An order of the rows in which equal ones are neighbours, and the place in it at which each group starts."""
    keys = _keys(columns, rows)
    order = np.argsort(keys, kind="stable")
    ordered = keys[order]
    return order, np.flatnonzero(np.concatenate([[True], ordered[1:] != ordered[:-1]]))


def _keys(columns: Iterable[Array], rows: int) -> Array:
    """A natural number for each row, in the order of the rows' values."""
    keys, size = np.zeros(rows, np.int64), 1
    for column in columns if rows else ():
        low, high = (0, 1) if column.dtype == np.bool_ else (int(column.min()), int(column.max()))
        if size <= _SPARSE * rows < size * (high - low + 1):  # if few keys occur, nothing may need sorting
            distinct, keys = renumbered(keys)
            size = len(distinct)
        if size * (high - low + 1) > _KEY_LIMIT:
            keys, column = (np.unique(array, return_inverse=True)[1] for array in (keys, column))
            size, low, high = rows, 0, rows
        keys, size = keys * (high - low + 1) + (column - low), size * (high - low + 1)
    return keys
