"""Decimal text as an exact rational."""

import re

from gmpy2 import mpq, mpz

from uhatsmt.errors import InputError
from uhatsmt.exact.functions import MAX_CONSTANT_BITS, bounded
from uhatsmt.languages.names import cut

DECIMAL = r"[-+]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
_SHORT = re.compile(r"-?[0-9]{1,99}(?:\.[0-9]{1,99})?").fullmatch
_MAX_DIGITS = MAX_CONSTANT_BITS // 3


def decimal(text: str) -> mpq:
    """The value of a text that matches `DECIMAL`. Its size is judged before any power of ten is computed."""
    if _SHORT(text):
        return mpq(text)
    mantissa, _, exponent = text.lower().partition("e")
    whole, _, fraction = mantissa.partition(".")
    if len(text) > _MAX_DIGITS or abs(scale := mpz(exponent or 0) - len(fraction)) > _MAX_DIGITS:
        raise InputError(f"{excerpt(text)} has more than the limit of {MAX_CONSTANT_BITS} bits")
    return bounded(mpq(mpz(whole + fraction)) * mpq(10) ** int(scale))


def excerpt(text: str) -> str:
    """The user's text, quoted and cut short for a message."""
    return repr(cut(text))
