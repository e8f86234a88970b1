"""Numbers for people to read."""

import gmpy2
from gmpy2 import mpq

from uhatsmt.exact.numbers import Number

_SHORT = 8


def exact_text(value: Number) -> str:
    """A decimal where one is exact and not much longer than the fraction."""
    if isinstance(value, mpq) and value.denominator > 1:
        for places in range(1, 16):
            if (scaled := abs(value) * 10**places).denominator == 1:
                digits = str(scaled).zfill(places + 1)
                return f"{'-' * (value < 0)}{digits[:-places]}.{digits[-places:]}"
    return str(value)


def short_text(value: "Number | None") -> str:
    """Exact if that is short. Otherwise rounded, with ≈ in front."""
    if value is None:
        return "-"
    for text in (exact_text(value), str(value)):
        if len(text) <= _SHORT:
            return text
    return f"≈{gmpy2.mpfr(value if isinstance(value, mpq) else value.enclosure(200)[0]):.4g}"
