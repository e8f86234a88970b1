"""The one grammar of formulas, constants, position expressions, guards and linear systems.

It parses more than any one of them allows; the lowering refuses the rest. Loading Lark and building its tables is a
good part of a small query's time, so that waits until the first text is parsed.
"""

import re

from uhatsmt.errors import InputError
from uhatsmt.languages.expression import TEMPORAL, Expression
from uhatsmt.languages.names import checked_name

MAX_CHARACTERS = 1 << 23
QUOTED = r""""[^"\n]+"|'[^'\n]+'"""  # a name that is not a word, such as the symbol '('
KEYWORDS = TEMPORAL | {"WX", "true", "True", "false", "False"}


def parse(text: str, line: int = 1, column: int = 1) -> Expression:
    """`line` and `column` say where the text starts in its file. An error begins with its own line and column."""
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"line {line}, column {column}: longer than the limit of {MAX_CHARACTERS} characters")
    from uhatsmt.formats.grammar.steps import steps_of
    from uhatsmt.formats.grammar.syntax_tree import syntax_tree

    return Expression(text.strip(), steps_of(syntax_tree(text, line, column)))


def parse_list(text: str, line: int = 1, column: int = 1) -> list[Expression]:
    """One or more expressions with commas between them."""
    expressions, start, depth = [], 0, 0
    for mark in re.finditer(rf"{QUOTED}|#.*|[][(),]|\Z", text):
        depth += (mark[0] in ("(", "[")) - (mark[0] in (")", "]"))
        if not mark[0] or (mark[0] == "," and depth == 0):
            expressions.append(parse(text[start : mark.start()], line, column))
            line, column = advance(text[start : mark.end()], line, column)
            start = mark.end()
    return expressions


def advance(text: str, line: int = 1, column: int = 1) -> tuple[int, int]:
    """The line and column just after `text`, if it starts at the given ones."""
    return line + text.count("\n"), len(text) - text.rfind("\n") if "\n" in text else column + len(text)


def unquoted(name: str) -> str:
    return checked_name(name[1:-1] if name[0] in "'\"" else str(name))


def is_name(text: str) -> bool:
    """Whether an expression can use `text` as a name without quotes."""
    return re.fullmatch(r"[^\W\d]\w*", text) is not None and text not in KEYWORDS
