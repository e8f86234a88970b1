"""Finite alphabets, and the vectors that a model gives their symbols."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from uhatsmt.errors import InputError
from uhatsmt.exact.numbers import ONE, ZERO, Number
from uhatsmt.languages.names import checked_name

CARRIER = "symbol"  # the name of the hidden coordinate
MAX_SYMBOLS = 1 << 16
MAX_ONE_HOT = 1 << 12  # the vectors take the square of this
_SYMBOL = re.compile(r"[^\x00-\x1f\ud800-\udfff]+")
_NOTATIONS = [
    (re.compile(r"[{\[(][^}\])]+$|[^{\[(]+[}\])]$"), "a list of symbols has no brackets round it"),
    (re.compile(r"""['"‘’“”](\w|.*['"]$)|.*[’”]$"""), "these quotes would be part of the symbol"),
    (re.compile(r"\w(-|\.\.+)\w$|\.\.\.$"), "a list of symbols has no ranges"),
    (re.compile(r"\w+(;|\|\w)"), "symbols are not separated by ; or |"),
    (re.compile(r"\w+#|//|/\*"), "a comment begins with a blank and #"),
]


@dataclass(frozen=True)
class Embedding:
    """A model's symbols, and the letter that each one stands for."""

    symbols: tuple[str, ...]
    vectors: tuple[tuple[Number, ...], ...]

    def __post_init__(self) -> None:
        check_symbols(self.symbols)

    @classmethod
    def one_hot(cls, symbols: Sequence[str]) -> "Embedding":
        check_symbols(symbols)
        if (count := len(symbols)) > MAX_ONE_HOT:
            raise InputError(f"a one-hot alphabet has at most {MAX_ONE_HOT} symbols, not {count}; give each a vector")
        return cls(tuple(symbols), tuple((ZERO,) * k + (ONE,) + (ZERO,) * (count - 1 - k) for k in range(count)))

    def is_one_hot_on(self, inputs: tuple[str, ...]) -> bool:
        """Whether each symbol is the input of that name."""
        return inputs == self.symbols and len(inputs) <= MAX_ONE_HOT and self == self.one_hot(inputs)


def check_distinct(symbols: Sequence[str]) -> None:
    if not 0 < len(symbols) <= MAX_SYMBOLS:
        raise InputError(f"an alphabet has 1 to {MAX_SYMBOLS} symbols, not {len(symbols)}")
    if len(set(symbols)) < len(symbols):
        raise InputError(f"the symbol {Counter(symbols).most_common(1)[0][0]} is repeated")


def check_symbols(symbols: Sequence[str]) -> None:
    """Those of a file, where quotes show where each ends."""
    check_distinct(symbols)
    for symbol in symbols:
        if not is_symbol(checked_name(symbol)):
            raise InputError(f"{symbol!r} cannot be a symbol: it must be text without line breaks or ASCII controls")


def is_symbol(name: str) -> bool:
    """Large B-RASP alphabets count upwards from `a`, through characters that are not printable."""
    return _SYMBOL.fullmatch(name) is not None


def check_plain_symbols(symbols: Sequence[str]) -> None:
    """Those of a list without quotes, where a blank inside one is more likely a missing comma."""
    check_distinct(symbols)
    for symbol in symbols:
        is_joined = len(symbol) > 1 and (" " in symbol or "," in symbol)
        if not checked_name(symbol) or not symbol.isprintable() or is_joined:
            cause = "it must be visible text without spaces or commas, or a space or a comma alone, in quotes"
            raise InputError(f"{symbol!r} cannot be a symbol: {cause}")


def check_unquoted(symbol: str) -> None:
    """Refuses a symbol of a list that is more likely a piece of some other notation for lists."""
    if len(symbol) > 1:
        for form, advice in _NOTATIONS:
            if form.match(symbol):
                raise InputError(f"{advice}; if {checked_name(symbol)} is one symbol, put it in double quotes")
