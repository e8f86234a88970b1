"""Interval arithmetic for the functions of position rules, with rational bounds that need not be tight."""

from collections.abc import Sequence
from math import floor, inf
from typing import Any, NamedTuple, TypeAlias

from gmpy2 import mpq

from uhatsmt.exact.numbers import ONE, ZERO, Number

Bound: TypeAlias = Any  # a rational, or an infinite float

_GRID = 1 << 20  # for an irrational constant
_MAX_EXPONENT = 16


class Span(NamedTuple):
    """A number lies from `low` to `high`. A flag that is True is a promise; one that is False promises nothing."""

    low: Bound = -inf
    high: Bound = inf
    whole: bool = False
    avoids_zero: bool = False  # even if 0 is between the bounds

    @property
    def is_nonzero(self) -> bool:
        return bool(self.avoids_zero or self.low > 0 or self.high < 0)

    @property
    def is_positive(self) -> bool:
        return bool(self.low >= 0) and self.is_nonzero

    def hull(self, other: "Span") -> "Span":
        low, high = min(self.low, other.low), max(self.high, other.high)
        return Span(low, high, self.whole and other.whole, self.is_nonzero and other.is_nonzero)

    def within(self, other: "Span") -> "Span":
        return self._replace(low=max(self.low, other.low), high=min(self.high, other.high))


def around(value: Number) -> Span:
    if isinstance(value, mpq):
        return Span(value, value, value.denominator == 1)
    below = floor(value * _GRID)
    return Span(mpq(below, _GRID), mpq(below + 1, _GRID))


def product(left: Span, right: Span) -> Span:
    corners = [a * b if a and b else ZERO for a in (left.low, left.high) for b in (right.low, right.high)]
    return Span(min(corners), max(corners), left.whole and right.whole, left.is_nonzero and right.is_nonzero)


def linear(terms: Sequence[tuple[Span, mpq]], constant: mpq) -> Span:
    parts = [around(constant), *(product(span, around(weight)) for span, weight in terms)]
    low, high = sum(part.low for part in parts), sum(part.high for part in parts)
    has_one_sign = all(part.low >= 0 for part in parts) or all(part.high <= 0 for part in parts)
    avoids_zero = has_one_sign and any(part.is_nonzero for part in parts)
    return Span(low, high, all(part.whole for part in parts), avoids_zero)


def applied(function: str, arguments: Sequence[Span]) -> Span | None:
    """For one of `exact.functions`. None unless it is defined for all such arguments."""
    first, second = arguments[0], arguments[-1]
    match function:
        case "/" if second.is_nonzero:
            return product(first, _reciprocal(second))
        case "%" if second.is_nonzero:
            gap = int(whole := first.whole and second.whole)
            return Span(min(ZERO, second.low + gap), max(ZERO, second.high - gap), whole)
        case "^":
            return _power(first, second)
        case "sqrt" if first.low >= 0:
            return _root(first)
        case "root" if second.whole and second.low >= 1:
            if first.low >= 0:
                return _root(first)
            is_odd = second.low == second.high and second.low % 2 == 1
            return Span(avoids_zero=first.is_nonzero) if is_odd else None
        case "log" if first.is_positive:  # 1 - 1/x <= log(x) <= x - 1
            return Span(1 - _reciprocal(first).high, first.high - 1)
        case "exp":  # 1 + x <= exp(x), and below 1 also exp(x) <= 1/(1 - x)
            high = ONE / (1 - first.high) if first.high < 1 else inf
            return Span(max(ZERO, 1 + first.low), high, avoids_zero=True)
        case "sin" | "cos":
            return Span(-ONE, ONE)
        case "prime":
            return Span(ZERO, ONE, whole=True)
    return None


def _reciprocal(span: Span) -> Span:
    """Of a number that is not 0."""
    if span.low < 0 < span.high:
        return Span(avoids_zero=True)
    low = -inf if span.high == 0 else ZERO if span.high == inf else ONE / span.high
    high = inf if span.low == 0 else ZERO if span.low == -inf else ONE / span.low
    return Span(low, high, avoids_zero=True)


def _root(radicand: Span) -> Span:
    """A root lies between its radicand and 1."""
    return Span(min(radicand.low, ONE), max(radicand.high, ONE), avoids_zero=radicand.is_nonzero)


def _power(base: Span, exponent: Span) -> Span | None:
    is_real = base.low >= 0 or exponent.whole
    if not is_real or not (base.is_nonzero or exponent.low >= 0):
        return None
    if exponent.low < 0 and exponent.high <= 0:
        base, exponent = _reciprocal(base), product(exponent, around(-ONE))
    low, high = ZERO if base.low >= 0 else -inf, inf
    if exponent.low >= 0:
        least = int(min(exponent.low, _MAX_EXPONENT))
        size = max(-base.low, base.high)
        if base.low >= 1:
            low = base.low**least
        if size <= 1:
            low, high = max(low, -(size**least)), size**least
    return Span(low, high, base.whole and exponent.whole and exponent.low >= 0, base.is_nonzero)
