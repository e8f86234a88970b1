"""The one grammar of formulas, constants, position expressions, guards and linear systems.

It parses more than any one of them allows; the lowering refuses the rest.
"""

import re
from collections.abc import Iterator

from uhatsmt.errors import InputError
from uhatsmt.formats.grammar.steps import Parser
from uhatsmt.formats.grammar.tokens import KEYWORDS, QUOTED, Tokens, unquoted
from uhatsmt.languages.expression import Expression

__all__ = [
    "KEYWORDS",
    "MAX_CHARACTERS",
    "QUOTED",
    "advance",
    "is_name",
    "list_items",
    "parse",
    "parse_list",
    "unquoted",
]

MAX_CHARACTERS = 1 << 24


def parse(text: str, line: int = 1, column: int = 1) -> Expression:
    """`line` and `column` say where the text starts in its file. An error begins with its own line and column."""
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"line {line}, column {column}: longer than the limit of {MAX_CHARACTERS} characters")
    return Expression(text.strip(), Parser(Tokens(text, line, column)).parse())


def parse_list(text: str, line: int = 1, column: int = 1) -> list[Expression]:
    """One or more expressions with commas between them."""
    expressions = []
    for start, end in list_items(text):
        expressions.append(parse(text[start:end], line, column))
        line, column = advance(text[start : end + 1], line, column)
    return expressions


def list_items(text: str) -> Iterator[tuple[int, int]]:
    """Where each starts and ends. A comma inside brackets, quotes or a comment separates nothing."""
    start, depth = 0, 0
    for mark in re.finditer(rf"{QUOTED}|#.*|[][(),]|\Z", text):
        depth += (mark[0] in ("(", "[")) - (mark[0] in (")", "]"))
        if not mark[0] or (mark[0] == "," and depth == 0):
            yield start, mark.start()
            start = mark.end()


def advance(text: str, line: int = 1, column: int = 1) -> tuple[int, int]:
    """The line and column just after `text`, if it starts at the given ones."""
    return line + text.count("\n"), len(text) - text.rfind("\n") if "\n" in text else column + len(text)


def is_name(text: str) -> bool:
    """Whether an expression can use `text` as a name without quotes."""
    return re.fullmatch(r"[^\W\d]\w*", text) is not None and text not in KEYWORDS
