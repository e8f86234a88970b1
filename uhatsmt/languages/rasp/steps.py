"""A RASP program once its functions, lists and loops have been run: a list of operations on sequences and selectors.

Each operation is defined on every word. Where the authors' interpreter stops with an error, as on a division by zero,
a `REQUIRE` says so, and the value of the operation does not matter.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import Enum, StrEnum, auto

from gmpy2 import mpq, mpz

from uhatsmt.errors import InputError
from uhatsmt.languages.names import cut
from uhatsmt.walks import reached

OUTPUT = "y"


class Sort(StrEnum):
    NUMBER = "a sequence of numbers"
    TRUTH = "a sequence of truth values"
    TEXT = "a sequence of strings"
    SELECTOR = "a selector"


class Operator(Enum):
    TOKENS = auto()
    TOKEN_NUMBERS = auto()  # each symbol, read as a decimal; the payload says whether it must be whole
    INDICES = auto()  # from 0
    LENGTH = auto()
    CONSTANT = auto()  # the payload
    ADD = auto()  # two numbers
    MULTIPLY = auto()
    DIVIDE = auto()
    REMAINDER = auto()  # it has the sign of the divisor
    ROUND = auto()  # to the nearest whole number, and a half to the even one
    JOIN = auto()  # two strings, one after the other
    COMPARE = auto()  # two numbers or two strings; the payload is one of `SIGNS`
    NOT = auto()  # a truth value or a selector
    AND = auto()
    IF = auto()  # a truth value, and two values of the step's sort
    SELECT = auto()  # the key at the position that is tried, compared with the query at the position that asks
    WIDTH = auto()  # the number of positions that a selector selects
    # A selector, a sequence and a default. It is the mean of the selected numbers, or else the default. Of strings it
    # is the selected one, or else the default. A `REQUIRE` rules out several, and none if there is no default.
    AGGREGATE = auto()
    REQUIRE = auto()  # its first operand. The program fails unless the second holds everywhere; the payload says why


# For each comparison, the signs of left - right at which it holds.
SIGNS = {"<": (-1,), "<=": (-1, 0), "==": (0,), "!=": (-1, 1), ">=": (0, 1), ">": (1,)}


@dataclass(frozen=True)
class Step:
    operator: Operator
    sort: Sort
    operands: tuple[int, ...] = ()  # the numbers of earlier steps
    payload: mpq | bool | str | None = None
    place: str = field(default="", compare=False)  # its file and line


def needed_for(steps: Sequence[Step], root: int, sort: Sort | None = None) -> list[int]:
    """The steps that a step is computed from, and then itself. With a sort, only those reached through that sort."""
    return sorted(reached([root], lambda step: (k for k in steps[step].operands if sort in (None, steps[k].sort))))


def token_number(symbol: str, is_whole: bool) -> mpq:
    if not re.fullmatch(r"-?[0-9]+" if is_whole else r"-?[0-9]+(\.[0-9]+)?", symbol):
        raise InputError(f"the tokens are read as {'whole ' * is_whole}numbers, but the alphabet has {cut(symbol)!r}")
    whole, _, fraction = symbol.partition(".")
    return mpq(mpz(whole + fraction), 10 ** len(fraction))
