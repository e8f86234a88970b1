"""From text without comments to terms. Line breaks are white space: a rule ends where its body cannot go on."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple, NoReturn

from uhatsmt.formats.cursor import END, Cursor
from uhatsmt.languages.crasp import CONDITIONS, Term
from uhatsmt.languages.names import checked_name

MAX_DIGITS = 1000
MAX_WINDOW = 1_000_000

_TOKEN = re.compile(r"\w+|<=|>=|!=|==|\S")
_LETTER = re.compile(r"[a-z][a-z0-9_]*")
_NAME = re.compile(r"[A-Z_][A-Za-z0-9_]*")
_ADVICE = {
    ">": "write b < a for a > b",
    ">=": "write b <= a for a >= b",
    "!=": "write !(a = b)",
    "==": "write =",
    "*": "write a sum",
}


class Rule(NamedTuple):
    name: str
    term: Term
    line: int


class Parser(Cursor):
    def __init__(self, text: str) -> None:
        super().__init__(text, _TOKEN.findall)

    def alphabet(self) -> tuple[str, ...]:
        if not (self._skip("ALPHABET") and self._skip(":")):
            self._expected("the alphabet first, as in ALPHABET: a b")
        letters = []
        while _LETTER.fullmatch(self._next) and self.tokens[self.place + 1] != "=":
            letters.append(checked_name(self._take()))
        if self._next == ",":
            self._fail("the letters of the alphabet are separated by spaces")
        return tuple(letters)

    def rules(self) -> Iterator[Rule]:
        while self._next != END:
            if not _NAME.fullmatch(self._next):
                self._expected("a rule, whose name begins with a capital letter")
            line, name = self._line, checked_name(self._take())
            self._need("=")
            yield Rule(name, self._body(), line)

    def _body(self) -> Term:
        """`#p & q` can only mean `#(p & q)`."""
        start = self.place
        if self._next == "#":
            self._unary()
            is_counted_whole, self.place = self._next in ("&", "|"), start
            if is_counted_whole:
                return self._counted(self._disjunction)
        return self._disjunction()

    def _disjunction(self) -> Term:
        return self._joined("|", self._conjunction)

    def _conjunction(self) -> Term:
        return self._joined("&", self._negation)

    def _joined(self, operator: str, part: Callable[[], Term]) -> Term:
        parts = [part()]
        while self._skip(operator):
            parts.append(part())
        return parts[0] if len(parts) == 1 else (operator, *parts)

    def _negation(self) -> Term:
        if self._skip("!"):
            return "!", self._nested(self._negation)
        left = self._sum()
        return (self._take(), left, self._sum()) if self._next in ("<", "<=", "=") else left

    def _sum(self) -> Term:
        parts = [self._unary()]
        while self._next in ("+", "-"):
            sign, term = self._take(), self._unary(follows_sign=True)
            parts.append(term if sign == "+" else ("-", term))
        return parts[0] if len(parts) == 1 else ("+", *parts)

    def _unary(self, follows_sign: bool = False) -> Term:
        if self._next == "#":
            return self._counted(self._operand)
        if self._next == "-" or self._next[0].isdigit():
            return "number", self._integer()
        if self._next in ("min", "max") and self.tokens[self.place + 1] == "(":
            function, _, first = self._take(), self._take(), self._nested(self._sum)
            self._need(",")
            second = self._nested(self._sum)
            self._need(")")
            return function, first, second
        term = self._operand()
        if (term[0] == "rule" or term[0] in CONDITIONS) and self._skip("?"):
            then = self._nested(self._sum)
            self._need(":")
            return "?", term, then, self._nested(self._last_branch if follows_sign else self._sum)
        return term

    def _last_branch(self) -> Term:
        """Of a conditional inside a sum. The Python tool ends it at the next sign, and the Scala tool refuses it."""
        term = self._unary(follows_sign=True)
        if self._next in ("+", "-"):
            self._fail("add brackets: a + (G ? b : c) + d and a + (G ? b : c + d) differ")
        return term

    def _operand(self) -> Term:
        if self._skip("("):
            term = self._nested(self._disjunction)
            self._need(")")
            return term
        if self._skip("!"):
            return "!", self._nested(self._operand)
        if self._skip("%"):
            period = self._integer()
            self._need("=")
            return "%", period, self._integer()
        if _LETTER.fullmatch(self._next):
            return "letter", self._take()
        if not _NAME.fullmatch(self._next):
            self._expected("a letter, a name, a count or a bracket")
        return "rule", self._take()

    def _counted(self, operand: Callable[[], Term]) -> Term:
        self._need("#")
        if not self._skip("<"):
            return "#", self._nested(operand)
        self._need("(")
        first = self._integer()
        second = self._integer() if self._skip(",") else first
        if first > 0 and second == 0:
            self._fail(f"the two C-RASP tools read the window ({first},0) differently; write (0,{first}) or ({first})")
        if max(first, second) > MAX_WINDOW:
            self._fail(f"a window reaches at most {MAX_WINDOW} letters back")
        self._need(")")
        near, far, counted = max(min(first, second), 0), max(first, second), self._nested(operand)
        return ("window", near, far, counted) if far >= 0 else ("#", ("&", counted, ("%", 0, 0)))

    def _integer(self) -> int:
        sign = -1 if self._skip("-") else 1
        if not (self._next.isascii() and self._next.isdigit()):
            self._expected("a whole number")
        if len(self._next) > MAX_DIGITS:
            self._fail(f"a number has at most {MAX_DIGITS} digits")
        return sign * int(self._take())

    def _expected(self, what: str) -> NoReturn:
        if self._next in _ADVICE:
            self._fail(f"C-RASP has no {self._next}; {_ADVICE[self._next]}")
        super()._expected(what)
