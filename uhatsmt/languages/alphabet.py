"""Finite alphabets, carried by one real coordinate so that every engine takes strings unchanged.

Symbol s, counted from 0, is `c > 0 & ... & c > s - 1 & !(c > s)`, the last one without the negation. So the symbols
exclude each other and cover every case by propositional logic alone, and every real means some symbol. It costs one
comparison for each symbol.
"""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass

from gmpy2 import mpq

from uhatsmt.errors import InputError
from uhatsmt.exact.numbers import ONE, ZERO, Number
from uhatsmt.languages.names import checked_name
from uhatsmt.programs.graph import TRUE, Graph
from uhatsmt.programs.nodes import Id, Letter

CARRIER = "symbol"  # the name of the hidden coordinate
MAX_SYMBOLS = 1024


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
        return cls(tuple(symbols), tuple(tuple(ONE if s == t else ZERO for t in symbols) for s in symbols))


def check_symbols(symbols: Sequence[str]) -> None:
    if not 0 < len(symbols) <= MAX_SYMBOLS:
        raise InputError(f"an alphabet has 1 to {MAX_SYMBOLS} symbols, not {len(symbols)}")
    for index, symbol in enumerate(symbols):
        if not checked_name(symbol) or not symbol.isprintable() or set(symbol) & set(" ,"):
            raise InputError(f"{symbol!r} cannot be a symbol: it must be visible text without spaces or commas")
        if symbol in symbols[:index]:
            raise InputError(f"the symbol {symbol} is repeated")


def symbol_columns(graph: Graph, count: int) -> list[Id]:
    """For each symbol, whether it is the one here. The end marker, where the carrier is 0, reads as the first."""
    carrier, reached, columns = graph.add(Letter(0)), TRUE, []
    for index in range(count - 1):
        beyond = graph.positive(graph.linear([(carrier, ONE)], mpq(-index)))
        columns.append(graph.conjunction([reached, graph.negation(beyond)]))
        reached = graph.conjunction([reached, beyond])
    return [*columns, reached]


def symbol_index(carrier: Number, count: int) -> int:
    return bisect_left(range(count - 1), True, key=lambda index: not carrier > index)
