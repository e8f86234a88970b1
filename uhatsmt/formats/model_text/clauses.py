"""The parts of a `.uhat` statement, which know their place in the file."""

import re
from contextlib import AbstractContextManager
from dataclasses import dataclass

from uhatsmt.errors import InputError, located
from uhatsmt.formats.decimals import excerpt
from uhatsmt.formats.grammar.parsing import QUOTED, advance, list_items, parse_list, unquoted
from uhatsmt.formats.ltl import Statement
from uhatsmt.formats.matrices.values import suggestion
from uhatsmt.languages.expression import Expression
from uhatsmt.languages.language import check_inputs

NAME = rf"{QUOTED}|\w+"
VALUE_LINE = re.compile(rf"\s*({NAME})\s*:?=(?!=)")
LABEL = re.compile(rf"\s*({NAME})\s*:")


@dataclass(frozen=True)
class Clause:
    """The part of a statement from `start` on."""

    statement: Statement
    start: int

    @property
    def text(self) -> str:
        return self.statement.text[self.start :]

    def here(self) -> AbstractContextManager[None]:
        return located(f"line {self.statement.line}")

    def after(self, count: int, end: int | None = None) -> "Clause":
        text = self.statement.text[: None if end is None else self.start + end]
        return Clause(Statement(text, self.statement.line), self.start + count)

    def expression(self) -> Expression:
        return self.statement.expression(self.start)

    def expressions(self) -> list[Expression]:
        return parse_list(self.text, *advance(self.statement.text[: self.start], self.statement.line))

    def labelled(self) -> list[tuple[str, "Clause"]]:
        """The items of a list such as `a: x + 1, b: max(x, y)`, each with its label."""
        items = []
        for start, end in list_items(self.text):
            item = self.after(start, end)
            with self.here():
                if (label := LABEL.match(item.text)) is None:
                    raise InputError("expected a symbol before each score, as in argmax(a: x, b: y)")
                items.append((unquoted(label[1]), item.after(label.end())))
        return items

    def names(self) -> list[str]:
        with self.here():
            if not re.fullmatch(rf"\s*({NAME})(\s*,\s*({NAME}))*\s*", self.text):
                raise InputError("expected names with commas between them; quote a name that is not a word")
            names = list(map(unquoted, re.findall(NAME, self.text)))
            check_inputs(names)
            return names

    def definition(self) -> tuple[str, "Clause"]:
        with self.here():
            if (match := VALUE_LINE.match(self.text)) is None:
                raise InputError("expected a name, then =")
            return unquoted(match[1]), self.after(match.end())

    def word(self, word: str, *options: str) -> str:
        if word not in options:
            raise InputError(f"line {self.statement.line}: unknown option {excerpt(word)}; {suggestion(word, options)}")
        return word
