"""The functions that constants and position expressions may use, computed exactly."""

from math import floor
from typing import TypeVar

import gmpy2
from gmpy2 import mpq

from uhatsmt.errors import InputError
from uhatsmt.exact.numbers import MAX_BITS, ONE, ZERO, Number, size

N = TypeVar("N", bound=Number)

MAX_CONSTANT_BITS = 1 << 18  # of a number that the user writes


def bounded(value: N) -> N:
    """The value, unless it is too large to be a constant."""
    if (size(value) if isinstance(value, mpq) else value.bits) > MAX_CONSTANT_BITS:
        raise InputError(f"this number has more than the limit of {MAX_CONSTANT_BITS} bits")
    return value


def apply(function: str, *arguments: Number) -> Number:
    """`/`, `%`, `^`, `prime` (1 or 0), `round`, `sqrt`, `root`, `exp`, `log`, `sin`, `cos`, or the constant `pi`."""
    match function, *arguments:
        case "/" | "%", _, divisor if divisor == 0:
            raise InputError("division by zero")
        case "/", _, _:
            return arguments[0] / arguments[1]
        case "%", mpq() as dividend, mpq() as divisor:
            return dividend % divisor
        case "^", mpq() as base, mpq() as exponent if exponent.denominator == 1:
            return _power(base, exponent.numerator)
        case "round", mpq() as value:
            return mpq(round(value))  # a half goes to the even number
        case "prime", _:
            whole = floor(arguments[0])  # a `Real` may be a whole number that does not look like one
            return mpq(gmpy2.is_prime(whole) and arguments[0] <= whole)
    from uhatsmt.exact.reals import real

    return real.real_value(function, *arguments)


def _power(base: mpq, exponent: int) -> mpq:
    if not base and exponent < 0:
        raise InputError("division by zero")
    if abs(base) in (ZERO, ONE):
        return base ** (exponent and 2 - exponent % 2)
    if (size(base) - 3) * abs(exponent) > MAX_BITS:
        raise InputError(f"this power has more than the limit of {MAX_BITS} bits")
    return base**exponent
