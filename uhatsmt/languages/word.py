"""Words: non-empty sequences of vectors."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from uhatsmt.exact.numbers import Number


@dataclass(frozen=True, repr=False)
class Word:
    """Stored by coordinate, as programs read it. Iterating gives the letters."""

    inputs: tuple[str, ...]
    columns: tuple[Sequence[Number], ...]
    length: int
    symbols: tuple[str, ...] | None = None  # the word as a string, over a finite alphabet

    @classmethod
    def of(cls, inputs: tuple[str, ...], letters: Iterable[Sequence[Number]]) -> "Word":
        rows = list(letters)
        return cls(inputs, tuple(zip(*rows, strict=True)), len(rows))

    def __len__(self) -> int:
        return self.length

    def __getitem__(self, position: int) -> tuple[Number, ...]:
        return tuple(column[position] for column in self.columns)

    def __iter__(self) -> Iterator[tuple[Number, ...]]:
        return map(self.__getitem__, range(self.length))

    def to_json(self) -> list[list[str]] | list[str]:
        return [list(map(str, letter)) for letter in self] if self.symbols is None else list(self.symbols)

    def __repr__(self) -> str:
        letters = [", ".join(map(str, letter)) for letter in self]
        shown = self.symbols or (letters if len(self.inputs) == 1 else [f"({letter})" for letter in letters])
        return f"[{', '.join(shown)}]"
