"""Reads `.brasp` files, the format of the B-RASP verifier of Jiang and others."""

import re

from uhatsmt.errors import InputError
from uhatsmt.languages.alphabet import check_distinct, check_unquoted
from uhatsmt.languages.brasp import BraspProgram
from uhatsmt.languages.brasp_lowering import BraspTerm
from uhatsmt.languages.names import checked_name, cut

MAX_NESTING = 100

# A symbol may be any other character, even one that Python counts as white space or as a line break.
_BLANKS = " \t\f\v"
_SYMBOL = re.compile(rf'"([^"]*)"|([^{_BLANKS}(),]+)|([(),])')
_STATEMENT = re.compile(
    rf"alphabet(?:[{_BLANKS}]+(.*))?|(\w+)\s*=\s*(?:(symbol|const|leftmost|rightmost)\b)?(.*)|output\s+(\w+)"
)
_TOKEN = re.compile(r"\w+(?:\s*@\s*\w*)?|\S")


def read_brasp(text: str, source: str) -> BraspProgram:
    reader = _Reader()
    for number, line in enumerate(text.split("\n"), 1):
        if code := line.partition("#")[0].strip(_BLANKS):
            try:
                if _cuts_a_symbol(line):
                    raise InputError("# starts a comment even inside quotes, so no symbol can contain it")
                reader.read(code)
            except InputError as error:
                raise InputError(f"{source}: line {number}: {error}") from None
    if reader.alphabet is None:
        raise InputError(f"{source}: the line that gives the alphabet is missing, such as: alphabet a b")
    if not reader.names:
        raise InputError(f"{source}: nothing is defined")
    if (output := reader.output or reader.names[-1]) not in reader.names:
        raise InputError(f"{source}: the output {cut(output)} is not defined")
    strangers = sorted(reader.tested.difference(reader.alphabet))
    hints = tuple(f"{source}: the symbol {cut(name)!r} is not in the alphabet, so it never holds" for name in strangers)
    names, definitions = tuple(reader.names), tuple(reader.definitions)
    return BraspProgram(reader.alphabet, names, definitions, names.index(output), source, hints[:3])


def _cuts_a_symbol(line: str) -> bool:
    """Whether its # was meant as part of a symbol, as quotes or a backslash show."""
    code, mark, comment = line.partition("#")
    if not mark:
        return False
    last = _SYMBOL.findall(code)[-1][1]
    is_in_quotes = last.startswith(('"', "'", "‘", "“")) and re.search("[\"'’”]", comment) is not None
    return is_in_quotes or code.endswith("\\")


def _symbols(text: str) -> tuple[str, ...]:
    found = _SYMBOL.findall(text)
    for quoted, bare, mark in found:
        if mark:
            raise InputError(f'symbols are separated by spaces; to use {mark} as a symbol, write "{mark}"')
        if not quoted and not bare:
            raise InputError("a symbol cannot be empty")
        check_unquoted(bare)
    return tuple([checked_name(quoted or bare) for quoted, bare, _ in found])


class _Reader:
    def __init__(self) -> None:
        self.alphabet: tuple[str, ...] | None = None
        self.output: str | None = None
        self.names: list[str] = []
        self.definitions: list[BraspTerm] = []
        self.tested: set[str] = set()
        self._terms: dict[str, BraspTerm] = {"true": ("true",), "false": ("false",)}

    def read(self, line: str) -> None:
        if (statement := _STATEMENT.fullmatch(line)) is None:
            raise InputError(f"expected `alphabet ...`, `output NAME` or `NAME = ...`, but found {cut(line)!r}")
        symbols, name, keyword, body, output = statement.groups()
        if name:
            if name in self._terms or name[0].isdigit():
                defined = name in self._terms and name not in ("true", "false")
                raise InputError(f"{cut(name)} " + ("is already defined" if defined else "cannot be a name"))
            self.definitions.append(self._definition(keyword, body))
            self._terms[name] = "i", len(self.names)
            self.names.append(name)
        elif output:
            if self.output is not None:
                raise InputError("the output is given twice")
            self.output = output
        else:
            if self.alphabet is not None:
                raise InputError("the alphabet is given twice")
            if re.match(r"(=|:=?)\s", symbols or ""):
                raise InputError("the alphabet line has no = or :, and such a first symbol goes in double quotes")
            self.alphabet = _symbols(symbols or "")
            check_distinct(self.alphabet)

    def _definition(self, keyword: str | None, body: str) -> BraspTerm:
        if keyword == "symbol":
            if "symbol" in self._terms and re.match(r"\s*[&|].", body):
                raise InputError("symbol is a keyword here, but a definition has that name; rename the definition")
            if len(symbols := _symbols(body)) != 1:
                raise InputError(f"expected one symbol, but found {len(symbols)}")
            self.tested.add(symbols[0])
            return "symbol", symbols[0]
        tokens = _TOKEN.findall(body)
        if keyword is None:
            return self._marker() if body == "bos" else self._term(tokens, attends=False)
        if keyword == "const":
            if tokens not in (["true"], ["false"]):
                raise InputError("expected true or false after const")
            return (tokens[0],)
        if "," not in tokens or tokens[0] != "(" or tokens[-1] != ")":
            raise InputError(f"expected {keyword}(SCORE, VALUE), alone after the =")
        comma = tokens.index(",")
        return keyword, self._term(tokens[1:comma], attends=True), self._term(tokens[comma + 1 : -1], attends=True)

    def _marker(self) -> BraspTerm:
        if "bos" in self._terms and self.definitions[self.names.index("bos")] != ("bos",):
            raise InputError("bos means the start marker here, but a definition has that name; rename the definition")
        return ("bos",)

    def _term(self, tokens: list[str], attends: bool) -> BraspTerm:
        outer: list[tuple[list[BraspTerm], list[BraspTerm], bool]] = []  # for each open bracket, the state before it
        options: list[BraspTerm] = []
        factors: list[BraspTerm] = []
        negated, expects_term, known = False, True, self._terms
        for token in tokens:
            if expects_term:
                if token == "!":
                    negated = not negated
                    continue
                if token == "(":
                    outer.append((options, factors, negated))
                    options, factors, negated = [], [], False
                    if len(outer) > MAX_NESTING:
                        raise InputError(f"brackets are nested deeper than the limit of {MAX_NESTING}")
                    continue
                term = known.get(token) or self._located_name(token, attends)
            elif token == "&":
                expects_term = True
                continue
            elif token == "|":
                options.append(_joined("&", factors))
                factors, expects_term = [], True
                continue
            elif token == ")" and outer:
                term = _joined("&", factors)
                if options:
                    term = ("|", *options, term)
                options, factors, negated = outer.pop()
            else:
                raise InputError(f"expected & or |, but found {cut(token)!r}")
            factors.append(("!", term) if negated else term)
            negated = expects_term = False
        if expects_term or outer:
            raise InputError("a term is missing at the end" if expects_term else "a bracket is not closed")
        return ("|", *options, _joined("&", factors)) if options else _joined("&", factors)

    def _located_name(self, token: str, attends: bool) -> BraspTerm:
        name, _, side = token.partition("@")
        term, side = self._terms.get(name.rstrip()), side.lstrip()
        if term is None:
            if name in ("leftmost", "rightmost", "symbol", "bos"):
                raise InputError(f"{name} must be all that follows the =; give it a name of its own")
            if name.rstrip().isidentifier():
                raise InputError(f"{cut(name)} is not defined above this line")
            raise InputError(f"expected a name, ! or (, but found {cut(token)!r}")
        if not attends:
            raise InputError("@ can only be used inside leftmost or rightmost")
        if side not in ("i", "j") or term[0] != "i":
            raise InputError(f"expected NAME@i or NAME@j, but found {cut(token)!r}")
        return term if side == "i" else ("j", term[1])


def _joined(operator: str, parts: list[BraspTerm]) -> BraspTerm:
    return parts[0] if len(parts) == 1 else (operator, *parts)
