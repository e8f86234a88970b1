"""The operations of a regular expression. A list of them is in postfix order."""

from enum import Enum, auto
from typing import NamedTuple, TypeAlias

MAX_SIZE = 1 << 19  # operations, once the repeats are written out


class Operator(Enum):
    EMPTY = auto()  # the empty word
    THEN = auto()
    OR = auto()
    OPTIONAL = auto()
    PLUS = auto()


class Symbols(NamedTuple):
    """One letter: any of these symbols or, if `negated`, any other."""

    names: frozenset[str]
    negated: bool = False


RegexOperation: TypeAlias = Operator | Symbols
