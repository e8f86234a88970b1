"""Lark's LALR parser for grammar.lark, and its errors in the user's terms."""

import re
from functools import cache
from pathlib import Path
from typing import Any

from lark import Lark, Token, Tree, UnexpectedCharacters, UnexpectedToken

from uhatsmt.errors import InputError
from uhatsmt.formats.decimals import excerpt

MAX_DEPTH = 10_000
_SYMBOLS_PER_LEVEL = 3  # as in "a & ("


@cache
def _parser() -> Lark:
    return Lark(Path(__file__).with_name("grammar.lark").read_text("utf-8"), parser="lalr", lexer="basic")


def syntax_tree(text: str, line: int, column: int) -> Tree[Token] | Token:
    parser: Any = _parser().parse_interactive(text)  # Lark leaves its methods untyped
    stack = parser.parser_state.value_stack
    last: Token | None = None
    try:
        for token in parser.lexer_thread.lex(parser.parser_state):
            token.column += (column - 1) * (token.line == 1)
            token.line += line - 1
            if len(stack) > MAX_DEPTH * _SYMBOLS_PER_LEVEL:
                raise error_at(token, f"nested more deeply than the limit of {MAX_DEPTH} levels")
            parser.feed_token(token)
            last = token
        if last is None:
            raise InputError(f"line {line}, column {column}: expected an expression, but there is nothing")
        tree: Tree[Token] | Token = parser.feed_eof(last)
    except UnexpectedCharacters as error:
        column = error.column + (column - 1) * (error.line == 1)
        raise InputError(f"line {line + error.line - 1}, column {column}: unexpected {error.char!r}") from None
    except UnexpectedToken as error:
        raise _unexpected(error.token, last, text) from None
    return tree


def error_at(token: Token, cause: str) -> InputError:
    return InputError(f"line {token.line}, column {token.column}: {cause}")


def _unexpected(token: Token, last: Token | None, text: str) -> InputError:
    if token.type == "$END":
        assert last is not None and last.column is not None
        code = re.sub("#.*", "", text)
        missing = "an operand"
        if last.type in ("NAME", "NUMBER", "TRUTH", "RPAR", "RSQB"):
            missing = "']'" if code.count("[") > code.count("]") else "')'"
        place = f"line {last.line}, column {last.column + len(last)}"
        return InputError(f"{place}: the text ends after {excerpt(last)}, where {missing} is missing")
    return error_at(token, f"unexpected {excerpt(token)}{_advice(token, last)}")


def _advice(token: Token, last: Token | None) -> str:
    if word := {"and": "&", "or": "|", "not": "!"}.get(token.lower()) or (last in ("not", "NOT") and "!"):
        return f"; the operator is written {word}"
    if last is not None and last.type == "NUMBER" and token.type in ("NAME", "LPAR"):
        return "; a product needs its *"
    if last is not None and re.fullmatch("[XYZFGOH]{2,20}", last):
        return f"; {last} is a name, and the operators are written {' '.join(last)}"
    for keyword in (token, last):
        if keyword is not None and keyword.type in ("UNTIL", "NEXT", "SOMETIME"):
            return f"; {keyword} is a temporal operator, and cannot be a name"
    return "" if last is None else f" after {excerpt(last)}"
