"""Makes a witness readable: 2 instead of 7340033/3670016."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from math import floor, lcm

from gmpy2 import mpq

from uhatsmt.exact.numbers import ONE, ZERO, size
from uhatsmt.languages.word import Word

DEFAULT_TRIALS = 300
_SMALL = (ZERO, ONE, -ONE, mpq(2), mpq(-2), mpq(3), mpq(-3))
_GRIDS = (1, 2, 4, 10, 100, 10**3, 10**4, 10**6, 10**9)


def shrink(word: Word, holds: Callable[[Word], bool], trials: int = DEFAULT_TRIALS) -> Word:
    """A word of the same length with simpler numbers for which `holds` is still true, found in so many trials."""
    if not all(isinstance(value, mpq) for column in word.columns for value in column):
        return word
    improved = True
    while improved:
        improved = False
        for change in _changes(word):
            candidate = replace(word, columns=tuple(tuple(map(change, column)) for column in word.columns))
            if _weight(candidate) < _weight(word):
                if (trials := trials - 1) < 0:
                    return word
                if holds(candidate):
                    word, improved = candidate, True
    return word


def _cost(value: mpq) -> int:
    """Whole numbers read better than fractions of the same size."""
    return size(value) + 2 * (value.denominator > 1)


def _weight(word: Word) -> int:
    return sum(_cost(value) for column in word.columns for value in column)  # type: ignore[arg-type]


def _changes(word: Word) -> Iterator[Callable[[mpq], mpq]]:
    """Maps of values. Equal values stay equal, as a witness often depends on a tie."""
    values = list(dict.fromkeys(value for letter in word for value in letter if isinstance(value, mpq)))
    scales = [mpq(lcm(*(value.denominator for value in values[:16]))), ONE / 1000, ONE / 10, ONE / 2]
    yield from (lambda value, scale=scale: mpq(round(value * scale)) for scale in scales)
    yield from (lambda value, grid=grid: mpq(round(value * grid), grid) for grid in _GRIDS)
    for old in values:
        for new in (*_SMALL, *_approximations(old)):
            yield lambda value, old=old, new=new: new if value == old else value


def _approximations(value: mpq) -> Iterator[mpq]:
    """The neighbouring integers, then the convergents of the continued fraction."""
    yield mpq(int(value / 2))
    yield mpq(floor(value) + 1)
    (top, bottom), (last_top, last_bottom), rest = (floor(value), 1), (1, 0), value - floor(value)
    while rest:
        yield mpq(top, bottom)
        whole = floor(1 / rest)
        rest = 1 / rest - whole
        (top, bottom), (last_top, last_bottom) = (whole * top + last_top, whole * bottom + last_bottom), (top, bottom)
