"""From tokens to the steps of an `Expression`, by operator precedence: one pass, with a stack in place of recursion.

    expression := operand (INFIX operand)*           U and S may be followed by [a,b]
    operand    := PREFIX operand | NUMBER | TRUTH | NAME | NAME[NAME] | NAME[k] | NAME[a..b]
                | NAME(expression, ...) | (expression)
    PREFIX     := + | - | ! | X | X[!] | X^k | F | F[a,b] | F[a,b!], and the like

It is written by hand because a table-driven parser in Python is ten times slower, and is slow to load.
"""

from typing import TypeAlias

from gmpy2 import mpq

from uhatsmt.errors import InputError
from uhatsmt.formats.decimals import decimal, excerpt
from uhatsmt.formats.grammar.tokens import END, KEYWORDS, TRUTHS, Tokens, is_name_token, is_number, unquoted
from uhatsmt.languages.expression import Step
from uhatsmt.languages.names import checked_name

MAX_OFFSET = 10**9
MAX_DEPTH = 10_000
_FRAMES_PER_LEVEL = 3  # as in "a | b & ("

# How tightly each kind of operator binds, loosest first. Plain integers, as the main loop compares them.
_GROUP, _CLOSE, _IFF, _IMPLIES, _XOR, _OR, _AND, _UNTIL, _UNARY, _COMPARE, _SUM, _PRODUCT, _SIGN, _POWER = range(14)
# Other tools group these otherwise, so one cannot be an operand of the other without brackets. The looser is first.
_DISPUTED = {(_IFF, _IMPLIES), (_XOR, _OR)}


def _table(spellings: dict[int, str]) -> dict[str, int]:
    return {token: level for level, tokens in spellings.items() for token in tokens.split()}


_INFIX = {END: _CLOSE} | _table(
    {
        _CLOSE: ") ,",
        _IFF: "<-> <=> ↔",
        _IMPLIES: "-> => →",
        _XOR: "xor",
        _OR: "| || ∨",
        _AND: "& && ∧",
        _UNTIL: "U R W S",
        _COMPARE: "< <= > >= = == != ≤ ≥ ≠",
        _SUM: "+ - −",
        _PRODUCT: "* / % · ×",
        _POWER: "^ **",
    }
)
_PREFIX = _table({_GROUP: "(", _UNARY: "! ~ ¬ X wX WX Y Z F G O H", _SIGN: "+ - −"})
_SPELLINGS = "<-> <=> ↔", "-> => →", "| || ∨", "& && ∧", "! ~ ¬", "= ==", "<= ≤", ">= ≥", "!= ≠", "- −", "* · ×", "^ **"
_OPERATORS = {token: token for token in (*_INFIX, *_PREFIX)} | {"WX": "wX"}
_OPERATORS |= {token: row.split()[0] for row in _SPELLINGS for token in row.split()}

# Operators that wait for their last operand: their level, the indices of their tokens, and the operands so far.
# A group has the index of its bracket, or of its function's name.
_Frame: TypeAlias = tuple[int, list[int], list[int]]


class Parser:
    def __init__(self, tokens: Tokens) -> None:
        self.tokens = tokens
        self.steps: list[Step] = []
        self._bounds: dict[int, tuple[int, ...]] = {}  # by the index of the operator's token
        self._strong: set[int] = set()  # those that have Spot's ! in their brackets
        self._before_sign: set[int] = set()
        self._leaves: dict[str, tuple[str, mpq | str | None, bool]] = {}  # operator, payload, and whether quoted

    def parse(self) -> tuple[Step, ...]:
        tokens, steps, leaves = self.tokens, self.steps, self._leaves
        texts, lines, columns = tokens.texts, tokens.lines, tokens.columns
        top: _Frame = (_GROUP, [], [])
        stack: list[_Frame] = []
        at = 0
        while True:
            if len(stack) > MAX_DEPTH * _FRAMES_PER_LEVEL:
                raise tokens.error(at, f"nested more deeply than the limit of {MAX_DEPTH} levels")
            token = texts[at]
            if (level := _PREFIX.get(token)) is not None:
                if level == _UNARY and top[0] > _UNARY:
                    raise tokens.unexpected(at, "an operand")
                stack.append(top)
                top = (level, [at], [])
                at = self._after_prefix(at) if level == _UNARY else at + 1
                if token in KEYWORDS and _PREFIX.get(texts[at]) == _SIGN:
                    self._before_sign.add(top[1][0])
                continue
            operator, payload, quoted = leaves.get(token) or self._leaf(at)
            following = texts[at + 1]
            if following == "[" and operator == "name":
                at = self._indexed(at, payload, quoted)
            elif following == "(" and operator == "name":
                if texts[at + 2] != ")":
                    stack.append(top)
                    top = (_GROUP, [at], [])
                    at += 2
                    continue
                self._call(at, ())
                at += 3
            else:
                keyword = token if token in TRUTHS else ""
                steps.append(Step(operator, (), payload, lines[at], columns[at], 0, (), quoted, keyword))
                at += 1

            while True:  # the operand is the latest step; close what it completes
                token = texts[at]
                if (level := _INFIX.get(token)) is None:
                    raise tokens.unexpected(at, "an operator")
                while top[0] > level:
                    if (level, top[0]) in _DISPUTED:
                        raise self._ungrouped(top[1][-1], at)
                    self._reduce(top)
                    top = stack.pop()
                if (top[0], level) in _DISPUTED:
                    raise self._ungrouped(top[1][-1], at)
                if level != _CLOSE:
                    break
                if not stack:
                    if token != END:
                        raise tokens.unexpected(at, "an operator")
                    return tuple(steps)
                opening = top[1][0]
                if token != ")":
                    if token == END or texts[opening] == "(":
                        raise tokens.unexpected(at, "')'")
                    break
                if texts[opening] != "(":
                    self._call(opening, (*top[2], len(steps) - 1))
                top = stack.pop()
                at += 1

            if level == _CLOSE or (level == top[0] and level != _POWER):
                top[1].append(at)
                top[2].append(len(steps) - 1)
            else:
                stack.append(top)
                top = (level, [at], [len(steps) - 1])
            at = self._after_range(at) if level == _UNTIL and token in "US" else at + 1

    def _add(self, at: int, operator: str, operands: tuple[int, ...]) -> int:
        self.steps.append(Step(operator, operands, None, self.tokens.lines[at], self.tokens.columns[at]))
        return len(self.steps) - 1

    def _reduce(self, frame: _Frame) -> None:
        """Makes the steps of a chain of operators, now that its last operand is the latest step."""
        level, marks, operands = frame
        texts, first = self.tokens.texts, marks[0]
        operands.append(len(self.steps) - 1)
        if level == _SUM:
            for k, at in enumerate(marks, 1):
                if texts[at] != "+":
                    operands[k] = self._add(at, "neg", (operands[k],))
            self._add(first, "+", tuple(operands))
        elif level == _SIGN:
            if texts[first] != "+":
                self._add(first, "neg", tuple(operands))
        elif len(marks) == 1 or level in (_AND, _OR):
            self._add(first, _OPERATORS[texts[first]], tuple(operands))
            if first in self._bounds:
                self.steps[-1].bounds = self._bounds[first]
                self.steps[-1].payload = "[!]" if first in self._strong else None
            if first in self._before_sign:
                self.steps[-1].keyword = texts[first]
        elif level == _COMPARE:
            links = [self._add(at, _OPERATORS[texts[at]], tuple(operands[k : k + 2])) for k, at in enumerate(marks)]
            self._add(first, "&", tuple(links))
        elif level in (_IMPLIES, _UNTIL):
            raise self._ungrouped(first, marks[1])
        else:
            result = operands[0]
            for at, operand in zip(marks, operands[1:], strict=True):
                result = self._add(at, _OPERATORS[texts[at]], (result, operand))

    def _ungrouped(self, first: int, second: int) -> InputError:
        one, two = self.tokens.texts[first], self.tokens.texts[second]
        return self.tokens.error(second, f"add parentheses: (a {one} b) {two} c and a {one} (b {two} c) differ")

    def _leaf(self, at: int) -> tuple[str, mpq | str | None, bool]:
        token = self.tokens.texts[at]
        if is_name_token(token):
            name = self.tokens.read(at, unquoted)
            self._leaves[token] = "name", name, name != token
        elif is_number(token):
            self._leaves[token] = "number", self.tokens.read(at, decimal), False
        elif token in TRUTHS:
            self._leaves[token] = token.lower(), None, False
        else:
            raise self.tokens.unexpected(at, "an operand")
        return self._leaves[token]

    def _call(self, at: int, arguments: tuple[int, ...]) -> None:
        self._add(at, "call", arguments)
        self.steps[-1].payload = self.tokens.read(at, checked_name)

    def _indexed(self, name: int, payload: mpq | str | None, quoted: bool) -> int:
        """Makes the step of `x[j]`, `x[k]` or `x[a..b]`. This and the methods below return the next token's index."""
        tokens, at = self.tokens, name + 2
        step = Step("index", (), payload, tokens.lines[name], tokens.columns[name], 0, (), quoted)
        if is_name_token(tokens.texts[at]):
            step.index, at = tokens.read(at, checked_name), at + 1
        else:
            first, at = self._offset(at)
            if tokens.texts[at] == "..":
                last, at = self._offset(at + 1)
                step.operator, step.bounds = "window", self._ordered(name, first, last)
            else:
                step.index = first
        self.steps.append(step)
        return tokens.after(at, "]")

    def _after_prefix(self, at: int) -> int:
        texts = self.tokens.texts
        if texts[at] in "!~¬":
            return at + 1
        if texts[at] in "FGOH":
            return self._after_range(at)
        if texts[at + 1] in ("^", "**"):
            self._bounds[at] = (self._whole(at + 2),)
            return at + 3
        self._bounds[at] = (1,)
        if texts[at : at + 3] != ["X", "[", "!"]:
            return at + 1
        self._strong.add(at)
        return self.tokens.after(at + 3, "]")

    def _after_range(self, at: int) -> int:
        if self.tokens.texts[at + 1] != "[":
            return at + 1
        self._bounds[at] = self._ordered(at, self._whole(at + 2), self._whole(self.tokens.after(at + 3, ",")))
        if self.tokens.texts[at + 5] != "!":
            return self.tokens.after(at + 5, "]")
        if self.tokens.texts[at] != "F":
            raise self.tokens.error(at + 5, "only X and F take a !; for Spot's G[a,b!] p, write G[a,b] p & X^b true")
        self._strong.add(at)
        return self.tokens.after(at + 6, "]")

    def _offset(self, at: int) -> tuple[int, int]:
        if _PREFIX.get(sign := self.tokens.texts[at]) != _SIGN:
            return self._whole(at), at + 1
        return self._whole(at + 1) * (1 if sign == "+" else -1), at + 2

    def _whole(self, at: int) -> int:
        token = self.tokens.texts[at]
        if len(token) < 10 and token.isascii() and token.isdigit():
            return int(token)
        if not is_number(token):
            raise self.tokens.unexpected(at, "a whole number")
        value = self.tokens.read(at, decimal)
        if value.denominator != 1 or value > MAX_OFFSET:
            cause = f"expected a whole number of letters, at most {MAX_OFFSET}, not {excerpt(token)}"
            raise self.tokens.error(at, cause)
        return int(value)

    def _ordered(self, at: int, first: int, last: int) -> tuple[int, int]:
        if first > last:
            raise self.tokens.error(at, f"the range from {first} to {last} is empty; put the smaller bound first")
        return first, last
