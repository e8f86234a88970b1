"""What the parsers of RASP and C-RASP share: a place in a list of tokens, and errors that name its line."""

from collections.abc import Callable, Mapping
from typing import ClassVar, NoReturn, TypeVar

from uhatsmt.errors import InputError
from uhatsmt.languages.names import cut

T = TypeVar("T")

MAX_NESTING = 60
END = "the end of the file"  # the last token


class Cursor:
    advice: ClassVar[Mapping[str, str]] = {}  # for a token that was not expected

    def __init__(self, text: str, tokens_of: Callable[[str], list[str]]) -> None:
        """`tokens_of` splits one line."""
        self.tokens, self.lines = list[str](), list[int]()
        for line, part in enumerate(text.split("\n"), 1):
            found = tokens_of(part)
            self.tokens += found
            self.lines += [line] * len(found)
        self.tokens.append(END)
        self.lines.append(self.lines[-1] if self.lines else 1)
        self.place = self.depth = 0

    @property
    def _next(self) -> str:
        return self.tokens[self.place]

    @property
    def _line(self) -> int:
        return self.lines[self.place]

    def _take(self) -> str:
        self.place += 1
        return self.tokens[self.place - 1]

    def _skip(self, token: str) -> bool:
        if found := self._next == token:
            self.place += 1
        return found

    def _need(self, token: str) -> None:
        if not self._skip(token):
            self._expected(token)

    def _nested(self, part: Callable[[], T]) -> T:
        if self.depth == MAX_NESTING:
            self._fail(f"this is nested deeper than the limit of {MAX_NESTING}")
        self.depth += 1
        result = part()
        self.depth -= 1
        return result

    def _expected(self, what: str) -> NoReturn:
        found = END if self._next == END else repr(cut(self._next))
        advice = f"; {self.advice[self._next]}" if self._next in self.advice else ""
        self._fail(f"expected {what}, but found {found}{advice}")

    def _fail(self, message: str) -> NoReturn:
        raise InputError(f"line {self._line}: {message}")
