"""`.re` files: a regular expression, which may follow a line such as `alphabet a, b`."""

import re

from uhatsmt.errors import InputError, located
from uhatsmt.formats.grammar.parsing import QUOTED, unquoted
from uhatsmt.languages.alphabet import check_symbols, check_unquoted
from uhatsmt.languages.regex.language import Regex

_ALPHABET = re.compile(r"(?im)^[ \t]*alphabet(?:[ \t:]+|(?==))(.*)")
_SYMBOL = re.compile(rf"{QUOTED}|(?<!\S)#.*|[^\s,]+")


def read_regex(text: str, source: str) -> Regex:
    lines = _ALPHABET.findall(text)
    with located(source):
        if len(lines) > 1:
            raise InputError("there are two alphabet lines")
        symbols = _symbols(lines[0]) if lines else None
    return Regex(_ALPHABET.sub("", text), symbols, comments=True, source=source)


def _symbols(line: str) -> tuple[str, ...]:
    if re.match(r"=(?!\s*,)", line):
        raise InputError("the alphabet line has no =, as in: alphabet a, b; if = is a symbol, put it in quotes")
    if re.search(r",\s*#\s*,", line):
        raise InputError("in the alphabet line, # starts a comment; if it is a symbol, put it in quotes")
    if re.match(r"[{\[]\s+\w.*,.*\w\s+[}\]]", line):
        raise InputError("a list of symbols has no brackets round it")
    symbols = []
    for name in _SYMBOL.findall(line):
        if re.fullmatch(QUOTED, name):
            symbols.append(unquoted(name))
        elif not name.startswith("#"):
            check_unquoted(name)
            symbols.append(name)
    check_symbols(symbols)
    return tuple(symbols)
