"""Makes a witness readable: 2 instead of 7340033/3670016."""

from collections import Counter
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
    improved = trials > 0
    while improved:
        improved, present = False, _rationals(word)
        for change in _changes(list(present)):
            if sum((_cost(new) - _cost(old)) * present[old] for old, new in change.items()) < 0:
                if (trials := trials - 1) < 0:
                    return word
                columns = tuple(
                    tuple([change.get(x, x) if isinstance(x, mpq) else x for x in xs]) for xs in word.columns
                )
                if holds(candidate := replace(word, columns=columns)):
                    word, improved, present = candidate, True, _rationals(candidate)
    return word


def _rationals(word: Word) -> Counter[mpq]:
    return Counter(value for letter in word for value in letter if isinstance(value, mpq))


def _cost(value: mpq) -> int:
    """Whole numbers read better than fractions of the same size."""
    return size(value) + 2 * (value.denominator > 1)


def _changes(values: list[mpq]) -> Iterator[dict[mpq, mpq]]:
    """Maps of values. Equal values stay equal, as a witness often depends on a tie."""
    for scale in (mpq(lcm(*(value.denominator for value in values[:16]))), ONE / 1000, ONE / 10, ONE / 2):
        yield {value: mpq(round(value * scale)) for value in values}
    for grid in _GRIDS:
        yield {value: mpq(round(value * grid), grid) for value in values}
    for old in values:
        yield from ({old: new} for new in dict.fromkeys([*_SMALL, *_approximations(old)]))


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
