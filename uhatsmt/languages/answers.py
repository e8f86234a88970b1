"""The three kinds of answer, and the columns that hold one."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Any, NamedTuple, TypeAlias, cast

from gmpy2 import mpq

from uhatsmt.exact.numbers import Number
from uhatsmt.languages.word import Word
from uhatsmt.languages.word_text import is_plain, quoted
from uhatsmt.programs.exact import Exact
from uhatsmt.programs.graph import TRUE, Graph, Program
from uhatsmt.programs.nodes import Id
from uhatsmt.programs.unroll import columns


@dataclass(frozen=True)
class Crash:
    """In place of an answer, on a word on which a RASP program stops with an error."""

    why: str

    def __str__(self) -> str:
        return f"an error ({self.why})"


Outputs: TypeAlias = tuple[tuple["Number | str", ...], ...]  # by letter, then by output
Answer: TypeAlias = "bool | Number | Outputs | Crash"

VERDICT = "accepted"  # the name of a model's verdict, as the number 1 or 0


class Kind(StrEnum):
    """Each is the keyword that ends such a model."""

    ACCEPT = "accept"
    PREDICT = "predict"
    OUTPUT = "output"

    @property
    def verb(self) -> str:
        return _VERBS[self]


_VERBS = {Kind.ACCEPT: "accepts or rejects", Kind.PREDICT: "predicts a number", Kind.OUTPUT: "gives outputs"}


class Fault(NamedTuple):
    """There is no answer to a word in which this truth value holds at some letter."""

    column: Id
    place: str
    why: str


@dataclass(frozen=True)
class AnswerColumns:
    """A model's answer on any word. Outputs are read at each letter; the one column of another kind is constant."""

    kind: Kind
    graph: Graph
    ids: tuple[Id, ...]
    end_marker: bool = False
    names: tuple[str, ...] = ()  # of the outputs
    symbols: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # see `Model.output_symbols`
    faults: tuple[Fault, ...] = ()

    @property
    def program(self) -> Program:
        assert self.kind is Kind.ACCEPT
        return Program(self.graph, self.ids[0], self.end_marker)

    def reordered(self, order: list[int]) -> "AnswerColumns":
        return replace(self, ids=tuple(self.ids[k] for k in order), names=tuple(self.names[k] for k in order))

    def on(self, word: Word) -> Answer:
        """Exactly, for a word whose columns are in the order of the signature."""
        if isinstance(found := self.numbers_on(word), Crash):
            return found
        if self.kind is not Kind.OUTPUT:
            return cast("bool | Number", found[0][0])
        shown = [
            [self.symbols[name][int(place)] for place in column] if name in self.symbols else column
            for name, column in zip(self.names, found, strict=True)
        ]
        return tuple(zip(*shown, strict=True))

    def numbers_of(self, outputs: Outputs) -> list[tuple[Number, ...]]:
        """The values of each column on a word that has these outputs."""
        return [
            tuple(mpq(self.symbols[name].index(value)) if isinstance(value, str) else value for value in column)
            for name, column in zip(self.names, zip(*outputs, strict=True), strict=True)
        ]

    def numbers_on(self, word: Word) -> list[list[Any]] | Crash:
        """The values of each column."""
        wanted = dict.fromkeys(self.ids, range(len(word) if self.kind is Kind.OUTPUT else 1))
        wanted |= {fault.column: range(len(word)) for fault in self.faults}
        found = columns(Program(self.graph, TRUE, self.end_marker), Exact(), word.columns, len(word), wanted)
        for column, place, why in self.faults:
            if True in found[column]:
                return Crash(f"{place}: at letter {found[column].index(True) + 1}, {why}")
        return [found[id] for id in self.ids]


def default_outputs(count: int) -> tuple[str, ...]:
    return ("y",) if count == 1 else tuple(f"y{k}" for k in range(1, count + 1))


def answer_text(answer: Answer) -> str:
    """Such as "accepted", "7/2" or "[1, 0, 2]"."""
    if isinstance(answer, tuple):
        letters = [", ".join(map(_output_text, letter)) for letter in answer]
        return f"[{', '.join(letters if len(answer[0]) == 1 else map('({})'.format, letters))}]"
    return ("accepted" if answer else "rejected") if isinstance(answer, bool) else str(answer)


def _output_text(output: "Number | str") -> str:
    """Symbols are printed as in a word, so that `run` reads them back."""
    return quoted(output) if isinstance(output, str) and not is_plain(output) else str(output)


def said_by(source: str, answer: Answer) -> str:
    if isinstance(answer, Crash):
        return f"{source} stops with {answer}"
    if isinstance(answer, bool):
        return f"{answer_text(answer)} by {source}"
    return f"{source} {'outputs' if isinstance(answer, tuple) else 'predicts'} {answer_text(answer)}"


def answer_fields(answer: Answer) -> dict[str, Any]:
    """Under the key that its kind has in JSON."""
    key = "accepted" if isinstance(answer, bool) else "outputs" if isinstance(answer, tuple) else "answer"
    return {key: answer_json(answer)}


def answer_json(answer: Answer) -> Any:
    """Numbers are exact, and so are strings."""
    if isinstance(answer, tuple):
        return [list(map(str, letter)) for letter in answer]
    if isinstance(answer, Crash):
        return {"error": answer.why}
    return answer if isinstance(answer, bool) else str(answer)


def first_difference(first: Outputs, second: Outputs) -> tuple[int, int] | None:
    """The letter and the output, both from 0."""
    for position, letters in enumerate(zip(first, second, strict=True)):
        for output, (one, other) in enumerate(zip(*letters, strict=True)):
            if differ(one, other):
                return position, output
    return None


def differ(first: "Answer | str", second: "Answer | str") -> bool:
    """An error is unlike every answer, and unlike every error."""
    if isinstance(first, Crash) or isinstance(second, Crash):
        return True
    if isinstance(first, tuple) or isinstance(second, tuple):
        assert isinstance(first, tuple) and isinstance(second, tuple)
        return first_difference(first, second) is not None
    if isinstance(first, bool | str) or isinstance(second, bool | str):
        return first != second
    return first > second or second > first  # on an enclosed number, `==` would compare only the form
