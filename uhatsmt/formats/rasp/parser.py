"""From the text of a RASP program to its statements.

Operators bind as in the authors' grammar, which is not always as in Python. Where the two differ, there is a hint.
"""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator
from typing import NamedTuple, TypeVar

from uhatsmt.errors import InputError
from uhatsmt.formats.cursor import END, Cursor
from uhatsmt.languages.names import checked_name, cut
from uhatsmt.languages.rasp.steps import SIGNS

T = TypeVar("T")


_TOKEN = re.compile(r'#.*|"[^"]*"|[0-9]+(?:\.[0-9]+)?|[A-Za-z_][A-Za-z_0-9]*|[<>=!]=|\S')
_NAME = re.compile(r"[A-Za-z_][A-Za-z_0-9]*")
_KEYWORDS = frozenset(["if", "else", "not", "and", "or", "def", "return", "for", "in"])
_LEVELS = [["in"], ["if"], ["and", "or"], list(SIGNS), ["+", "-"], ["%"], ["*", "/"], ["^"]]  # the loosest first
_BINDING = {operator: level for level, operators in enumerate(_LEVELS) for operator in operators}
_PREFIX = len(_LEVELS)
# These commands set up the authors' console, and mean nothing in a program. They match tokens with a space after each.
_SUBSET = "(?:s - op |selector )?"
_CONSOLE = re.compile(f"(?:set|show) {_SUBSET}example |(?:full seq display |{_SUBSET}examples )(?:on|off) ")
_LONGEST_COMMAND = 5  # tokens
_ADVICE = {"'": "a string is written in double quotes", '"': "this string does not end on its line"}
# An operator, and one in its operand without brackets, which Python would have applied later.
_UNLIKE_PYTHON = {
    *((outer, "not") for outer in _BINDING if outer not in ("and", "or", "if")),
    *(("in", inner) for inner in ("and", "or", "if")),
    *((outer, inner) for outer in SIGNS for inner in SIGNS),
    ("and", "or"),
    ("^", "negative"),
    ("^", "^"),
    ("if", "if"),
}


class Tree(NamedTuple):
    """An expression or a statement. `kind` is its operator, its keyword, or a word for a leaf such as "name"."""

    kind: str
    line: int
    parts: tuple["Tree", ...] = ()
    text: str = ""  # of a leaf; the comparison of a `select`; the name of a function
    names: tuple[str, ...] = ()  # those that it binds


class Parser(Cursor):
    advice = _ADVICE

    def __init__(self, text: str) -> None:
        super().__init__(text, lambda line: [token for token in _TOKEN.findall(line) if token[0] != "#"])
        self.hints: list[str] = []

    def statements(self) -> Iterator[Tree]:
        while self._next != END and not self._is_exit():
            if not self._skip_command():
                yield self._statement()

    def _is_exit(self) -> bool:
        """Only where a statement could begin, and alone on the rest of its line."""
        if self._next not in ("exit", "quit") or self._is_assignment():
            return False
        rest = self.tokens[self.place + 1 : bisect_right(self.lines, self._line)]
        return [token for token in rest if token != END] in ([], ["(", ")"])

    def _skip_command(self) -> bool:
        ahead = self.tokens[self.place : self.place + _LONGEST_COMMAND]
        if not (command := _CONSOLE.match(" ".join([*ahead, ""]))):
            return False
        self.place += command[0].count(" ")
        if ahead[0] == "set":
            self._expression()
        self._skip(";")
        return True

    def _statement(self) -> Tree:
        line = self._line
        if self._skip("def"):
            return self._nested(lambda: self._function(line))
        if self._skip("for"):
            names, items = self._iteration()
            self._need("{")
            body = self._nested(lambda: self._statements_until("}"))
            return Tree("for", line, (items, *body), names=names)
        if self._next == "load" and self.tokens[self.place + 1].startswith('"'):
            self._take()
            statement = Tree("load", line, text=self._string())
        elif self._is_assignment():
            names = self._names()
            self._need("=")
            statement = Tree("=", line, (self._values(),), names=names)
        else:
            statement = Tree("show", line, (self._expression(),))
        self._end_statement()
        return statement

    def _end_statement(self) -> None:
        if self._next != ";" and self._line > self.lines[self.place - 1]:
            raise InputError(f"line {self.lines[self.place - 1]}: expected ; at the end of this statement")
        self._need(";")

    def _is_assignment(self) -> bool:
        place = self.place
        while _NAME.fullmatch(self.tokens[place]) and self.tokens[place + 1] == ",":
            place += 2
        return _NAME.fullmatch(self.tokens[place]) is not None and self.tokens[place + 1] == "="

    def _statements_until(self, end: str) -> list[Tree]:
        statements = []
        while not self._skip(end):
            if self._next in ("}", END):
                self._expected(end)
            statements.append(self._statement())
        return statements

    def _function(self, line: int) -> Tree:
        """Its last part is what it returns."""
        name = self._name()
        self._need("(")
        parameters = () if self._next == ")" else self._names()
        self._need(")")
        self._need("{")
        body = [*self._statements_until("return"), self._values()]
        self._end_statement()
        self._need("}")
        return Tree("def", line, tuple(body), name, parameters)

    def _iteration(self) -> tuple[tuple[str, ...], Tree]:
        names = self._names()
        self._need("in")
        return names, self._expression()

    def _values(self) -> Tree:
        """Several make a list."""
        line, values = self._line, self._separated(self._expression)
        return values[0] if len(values) == 1 else Tree("list", line, values)

    # Expressions

    def _expression(self, level: int = 0) -> Tree:
        """With the operators of this level and the tighter ones. All of them group to the left."""
        return self._nested(lambda: self._chain(level))

    def _chain(self, level: int) -> Tree:
        tree = self._operand()
        while _BINDING.get(self._next, -1) >= level:
            line, operator = self._line, self._take()
            condition = []
            if operator == "if":
                condition = [self._expression()]
                self._need("else")
            right = self._expression(_BINDING[operator] + 1)
            self._hint(line, operator, tree, right)
            tree = Tree(operator, line, (*condition, tree, right))
        return tree

    def _hint(self, line: int, operator: str, left: Tree, right: Tree) -> None:
        inner = left.kind if (operator, left.kind) in _UNLIKE_PYTHON else None
        if operator == "in" and right.kind in ("and", "or", "if"):
            inner = right.kind
        if operator == "%" and right.kind in ("*", "/"):
            inner = right.kind
        if inner is not None:
            first = "-" if inner == "negative" else inner
            self.hints.append(f"line {line}: RASP applies {first!r} before this {operator!r}, unlike Python")

    def _operand(self) -> Tree:
        line = self._line
        if self._next in ("not", "-", "+"):
            kind = {"not": "not", "-": "negative", "+": "positive"}[self._take()]
            return Tree(kind, line, (self._expression(_PREFIX),))
        tree = self._primary()
        while self._next in ("[", "("):
            line = self._line
            if self._take() == "[":
                tree = Tree("index", line, (tree, self._expression()))
                self._need("]")
            else:
                tree = Tree("call", line, (tree, *self._listed(self._expression, ")")))
        return tree

    def _primary(self) -> Tree:
        line = self._line
        if self._skip("("):
            inner = self._expression()
            self._need(")")
            return Tree("brackets", line, (inner,))
        if self._skip("["):
            return self._collection("list", lambda: (self._expression(),), "]")
        if self._skip("{"):
            return self._collection("dictionary", self._entry, "}")
        if self._next == "select" and self.tokens[self.place + 1] == "(":
            return self._select()
        if self._next[0] in "0123456789":
            return Tree("number", line, text=self._take())
        if self._next.startswith('"'):
            return Tree("string", line, text=self._string())
        return Tree("name", line, text=self._name("a value"))

    def _select(self) -> Tree:
        line, sides = self._line, []
        self.place += 2
        for _ in range(2):
            sides.append(self._expression())
            self._need(",")
        if self._next not in SIGNS:
            self._expected(f"one of {' '.join(SIGNS)}")
        comparison = self._take()
        self._need(")")
        return Tree("select", line, tuple(sides), comparison)

    def _entry(self) -> tuple[Tree, ...]:
        key = self._expression()
        self._need(":")
        return key, self._expression()

    def _collection(self, kind: str, item: Callable[[], tuple[Tree, ...]], end: str) -> Tree:
        """A dictionary has its keys and values in turns. A comprehension has what it goes through first."""
        line, items = self._line, () if self._next == end else self._separated(item)
        if len(items) == 1 and self._skip("for"):
            names, source = self._iteration()
            self._need(end)
            return Tree(f"{kind} comprehension", line, (source, *items[0]), names=names)
        self._need(end)
        return Tree(kind, line, tuple(part for parts in items for part in parts))

    # Tokens

    def _name(self, role: str = "a name") -> str:
        if not _NAME.fullmatch(self._next) or self._next in _KEYWORDS:
            self._expected(role)
        return checked_name(self._take())

    def _names(self) -> tuple[str, ...]:
        return self._separated(self._name)

    def _string(self) -> str:
        if len(self._next) < 2:
            self._expected("a string")
        if not self._next.isprintable():  # as in an alphabet, since a string may be output and shown
            self._fail(f"the string {cut(self._next[1:-1])!r} is not all visible text")
        return self._take()[1:-1]

    def _separated(self, item: Callable[[], T]) -> tuple[T, ...]:
        items = [item()]
        while self._skip(","):
            items.append(item())
        return tuple(items)

    def _listed(self, item: Callable[[], T], end: str) -> tuple[T, ...]:
        items = () if self._next == end else self._separated(item)
        self._need(end)
        return items
