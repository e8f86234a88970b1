"""From the text of a regular expression to a postfix list of its operations, with counted repeats written out.

Where both read a text, it means what it means to Python's `re.fullmatch`. What would mean more there is refused.
The exceptions are quotes, and blanks that separate symbols; such a blank is refused if the space is a symbol too.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from uhatsmt.errors import InputError
from uhatsmt.languages.names import checked_name, cut, listed
from uhatsmt.languages.regex.anchors import Anchor, without_anchors
from uhatsmt.languages.regex.notation import advice_on
from uhatsmt.languages.regex.operations import MAX_SIZE, Operator, RegexOperation, Symbols

__all__ = ["SPACE", "Operator", "Parser", "Symbols"]

SPACE = "the space is written \\x20"
_MAX_RANGE = 1 << 12
_HASH = "this # may be a symbol or a comment; write \\#, or give the comment its own line"

_QUOTED = re.compile(r""""([^"\n]{1,1000})"|'([^'\n]{1,1000})'""")
_CODE = re.compile(r"\\x([0-9A-Fa-f]{2})|\\u([0-9A-Fa-f]{4})")
_ONE_BLANK_AT_AN_END = re.compile(r" (?:[^\]\s\\]|\\.)*+\]|(?:[^\]\s\\]|\\.)*+ \]")
_RANGE = re.compile(r"-[^\]\s]")
_WORD = re.compile(r"\w+")
_BETWEEN_WORDS = re.compile(r"(?<=\w\w)\s++\w|(?<=\w)\s++\w\w")  # as in `ab c`, and not in `a b c`
_BLANKS = re.compile(r"\s*")
_BLANKS_AND_COMMENTS = re.compile(r"(?:\s+|(?<!\S)#.*)*+")
_OPENING = re.compile(r"\((?:\?:|\?P?<\w+>|(?!\?))")
_REPEAT = re.compile(r"([*+?]|\{ *(?=[0-9,])([0-9]*) *(,?) *([0-9]*) *\})\??")
_COUNTS: dict[str, tuple[int, int | None]] = {"*": (0, None), "+": (1, None), "?": (0, 1)}


@dataclass
class _Group:
    start: int  # in the operations
    place: int  # in the text
    alternatives: int = 0  # that are finished
    items: int = 0  # in the present one


class Parser:
    """Without an alphabet, each character is a symbol. `comments` is for the text of a file."""

    def __init__(self, text: str, alphabet: Sequence[str] | None, comments: bool) -> None:
        self.text, self.at = text, 0
        self.alphabet = None if alphabet is None else dict.fromkeys(alphabet)
        self.mentioned: set[str] = set()
        self.doubt: str | None = None  # why the symbols that it mentions cannot serve as its alphabet
        self.drops_blanks = False  # whether it has a blank that could be meant as the space
        self._postfix: list[RegexOperation | Anchor] = []
        self._in_file = comments
        self._blanks = _BLANKS_AND_COMMENTS if comments else _BLANKS
        self._word_end = 0  # of the latest run of letters that is not a symbol
        self._parse()
        self.operations = without_anchors(self._postfix)

    def _parse(self) -> None:
        text, groups = self.text, [_Group(0, 0)]
        self._skip()
        if self.at == len(text):
            raise InputError("there is no regular expression")
        while self.at < len(text):
            character, group, start = text[self.at], groups[-1], len(self._postfix)
            if character == "(":
                if not (opening := _OPENING.match(text, self.at)):
                    raise self._error("look-arounds, flags and other (?...) forms are not supported")
                groups.append(_Group(start, self.at))
                self.at = opening.end()
            elif character == "|":
                self._finish(group)
                self.at += 1
            elif character in "^$":
                self._anchor(groups)
            else:
                if character != ")":
                    self._postfix.append(self._atom())
                elif len(groups) == 1:
                    raise self._error("this ')' closes nothing; the symbol is written \\)")
                else:
                    self._finish(groups.pop())
                    start, self.at = group.start, self.at + 1
                self._repeat(start, len(groups) > 1)
                self._count_item(groups[-1])
            self._skip()
        if len(groups) > 1:
            raise self._error("this '(' is not closed; the symbol is written \\(", groups[-1].place)
        self._finish(groups[0])

    def _finish(self, group: _Group) -> None:
        if not group.items and self.text.endswith(("( ", "| "), 0, self.at):
            raise self._error(f"a blank alone matches nothing; {SPACE}, and the empty word ()", self.at - 1)
        self._postfix += [Operator.EMPTY] * (not group.items) + [Operator.OR] * (group.alternatives > 0)
        group.alternatives, group.items = group.alternatives + 1, 0

    def _anchor(self, groups: Sequence[_Group]) -> None:
        """Outside brackets it says nothing, as the whole string must match anyway."""
        place, character, group = self.at, self.text[self.at], groups[-1]
        self.at += 1
        self._skip()
        escaped = f"the symbol is written \\{character}"
        at_end = group.items == 0 if character == "^" else self.text[self.at : self.at + 1] in ("", "|", ")")
        if not at_end:
            raise self._error(f"{character} can only stand at an end of an alternative; {escaped}", place)
        if len(groups) > 1:
            if character in (self.alphabet or ()):
                raise self._error(f"this {character} may be a symbol or an anchor; {escaped}", place)
            self._postfix.append(Anchor(character))
            self._count_item(group)

    def _count_item(self, group: _Group) -> None:
        self._postfix += [Operator.THEN] * (group.items > 0)
        group.items += 1

    def _repeat(self, start: int, in_group: bool) -> None:
        """Applies the quantifier that follows, if any, to the operations from `start` on."""
        blanks = self._skip()
        if repeat := _REPEAT.match(self.text, self.at):
            if blanks and repeat[1] == "+":
                raise self._error("+ means once or more, and follows its operand at once; a union is written |")
            if blanks:
                raise self._error(f"{repeat[1]} follows a blank; remove the blank, unless it is meant: {SPACE}")
            least, most = _COUNTS.get(repeat[1]) or self._counts(repeat)
            size = (len(self._postfix) - start + 2) * max(least, most or 1)
            self._check_size(start + size)
            if (least, most) in _COUNTS.values():
                self._postfix += [Operator.PLUS] * (most is None) + [Operator.OPTIONAL] * (not least)
            elif (least, most) != (1, 1):
                self._postfix[start:] = _repeated(self._postfix[start:], least, most)
            self.at = repeat.end()
            blanks = self._skip()
        self._check_size(len(self._postfix))
        if blanks.endswith("\n") and not in_group and self.text[self.at : self.at + 1] not in ("", "|"):
            raise self._error("a second line begins with | if it is an alternative, and is indented if it goes on")

    def _counts(self, repeat: re.Match[str]) -> tuple[int, int | None]:
        if max(len(repeat[2]), len(repeat[4])) > len(str(MAX_SIZE)):
            self._check_size(MAX_SIZE + 1)
        least = int(repeat[2] or 0)
        most = int(repeat[4]) if repeat[4] else None if repeat[3] else least
        if (repeat[4] and not repeat[3]) or (most is not None and most < least):
            raise self._error(f"{repeat[1]} is not a count, such as {{2}}, {{2,}} or {{2,5}}")
        return least, most

    def _check_size(self, size: int) -> None:
        if size > MAX_SIZE:
            raise self._error(f"with its repeats written out, this is longer than the limit of {MAX_SIZE} operations")

    def _atom(self) -> RegexOperation:
        character = self.text[self.at]
        if _REPEAT.match(self.text, self.at):
            raise self._error(
                f"{character} has nothing to repeat, or follows a repeat; the symbol is written \\{character}"
            )
        if character == "[":
            return self._class()
        if character == ".":
            self._needs_alphabet(".")
            self.at += 1
            return Symbols(frozenset(), negated=True)
        if character == "ε" and character not in (self.alphabet or ()):
            self.at += 1
            return Operator.EMPTY
        if self._in_file and self.text.startswith("# ", self.at) and "#" in (self.alphabet or ()):
            raise self._error(_HASH)
        return Symbols(self._shorthand() or frozenset(self._known(self.at, self._symbol(), self._in_file)))

    def _needs_alphabet(self, part: str) -> None:
        self.doubt = self.doubt or f"what {cut(part)} matches depends on the alphabet; give --alphabet"

    def _class(self) -> Symbols:
        text, place, negated = self.text, self.at, self.text.startswith("[^", self.at)
        self.at += 1 + negated
        names: set[str] = set()
        first, has_comma = self.at, False
        has_space = _ONE_BLANK_AT_AN_END.match(text, first)  # there it separates nothing
        while self.at == first or not text.startswith("]", self.at):
            if self.at == len(text):
                raise self._error("this '[' is not closed; the symbol is written \\[", place)
            if text.startswith("[:", self.at):
                raise self._error("classes such as [:alpha:] are not supported; write a range such as a-z")
            if text[self.at].isspace() and not has_space:
                self._drop(text[self.at], is_doubtful=True)
                self.at += 1
            elif text[self.at] == "," and "," not in (self.alphabet or ()) and not _RANGE.match(text, self.at + 1):
                has_comma = True
                self.at += 1
            else:
                names |= self._shorthand() or self._member()
        self.at += 1
        if negated or has_comma:
            self._needs_alphabet(text[place : self.at])
        return Symbols(frozenset(names), negated)

    def _member(self) -> set[str]:
        place, low = self.at, self._symbol()
        if not _RANGE.match(self.text, self.at):
            if self.text[place] != " ":
                return self._known(place, low, may_be_comment=False)
            self.mentioned.add(low)  # like the symbols of a range, it need not be in the alphabet
            return {low}
        self.at += 1
        high = self._symbol()
        if len(low) > 1 or len(high) > 1 or not 0 <= ord(high) - ord(low) < _MAX_RANGE:
            raise self._error(f"a range runs upwards over at most {_MAX_RANGE} single characters", place)
        characters = set(map(chr, range(ord(low), ord(high) + 1)))
        self.mentioned |= characters
        return characters

    def _shorthand(self) -> frozenset[str] | None:
        r"""The symbols of `\d`, `\s`, `\w` or their opposites, and the empty name, which is no symbol."""
        if (shorthand := self.text[self.at : self.at + 2]) not in (r"\d", r"\D", r"\w", r"\W", r"\s", r"\S"):
            return None
        self.at += 2
        self._needs_alphabet(shorthand)
        is_member = re.compile(shorthand.lower() + "+").fullmatch
        return frozenset(["", *(name for name in self.alphabet or () if bool(is_member(name)) == shorthand.islower())])

    def _symbol(self) -> str:
        text, at, alphabet = self.text, self.at, self.alphabet or {}
        if code := _CODE.match(text, at):
            self.at = code.end()
            return chr(int(code[1] or code[2], 16))
        if text[at] == "\\":
            if not (escaped := text[at + 1 : at + 2]) or (escaped.isascii() and escaped.isalnum()):
                raise self._error(f"\\{escaped} is not supported; a backslash makes a symbol of a sign, as in \\*")
            self.at += 2
            return escaped
        if text[at] not in alphabet and (quoted := _QUOTED.match(text, at)):
            name = quoted[1] or quoted[2]
            if name == " " or name in alphabet or name.split() == [name]:
                self.at = quoted.end()
                return checked_name(name)
        if at >= self._word_end and (word := _WORD.match(text, at)):
            self._word_end = word.end()
            if word[0] in alphabet:
                self.at = word.end()
                return word[0]
        self.at += 1
        return text[at]

    def _known(self, place: int, symbol: str, may_be_comment: bool) -> set[str]:
        """The symbol that was read from `place` on. Where it is in doubt, and no alphabet is known yet, none."""
        if symbol not in (self.alphabet or ()) and (cause := self._doubt_about(place, symbol, may_be_comment)):
            if self.alphabet is not None:
                raise self._error(cause, place)
            self.doubt = self.doubt or str(self._error(cause, place))
            return set()
        if self.alphabet is not None and symbol not in self.alphabet:
            is_long = any(len(name) > 1 for name in self.alphabet)
            shown = cut(self.text[place : max(self._word_end, self.at)]) if is_long else symbol
            advice = "; put blanks between long symbols" * is_long
            raise self._error(f"unknown symbol {shown}; the alphabet is {listed(self.alphabet)}{advice}", place)
        self.mentioned.add(symbol)
        return {symbol}

    def _doubt_about(self, place: int, symbol: str, may_be_comment: bool) -> str | None:
        written = self.text[place : self.at]
        if written == symbol and (advice := advice_on(self.text, place, may_be_comment)):
            return f"{advice}; if {symbol} is a symbol, put it in the alphabet"
        if written[0] in "'\"" and len(symbol) > 1 and re.search(r"[][()|*+?\\]", symbol):
            return f"quotes make one symbol of {cut(symbol)}; put it in the alphabet, or escape the quotes"
        return None

    def _skip(self) -> str:
        blanks = self._blanks.match(self.text, self.at)
        assert blanks is not None
        if "#" in (self.alphabet or ()) and "#" in blanks[0].partition("\n")[0] and self.text[: self.at].strip():
            raise self._error(_HASH)
        # The margins of a file's lines are only layout.
        if blanks[0] and not (self._in_file and ("\n" in blanks[0] or not self.at or blanks.end() == len(self.text))):
            self._drop(blanks[0], bool(_BETWEEN_WORDS.match(self.text, self.at)))
        self.at = blanks.end()
        return blanks[0]

    def _drop(self, blanks: str, is_doubtful: bool) -> None:
        """Only an alphabet without the space settles what a doubtful blank is."""
        if any(blank in (self.alphabet or ()) for blank in blanks):
            raise self._error(f"this blank may be a symbol or only separate; remove it, unless it is meant: {SPACE}")
        self.drops_blanks = True
        if is_doubtful:
            cause = f"this blank may be the space, or only separate; give --alphabet, or remove it; {SPACE}"
            self.doubt = self.doubt or str(self._error(cause))

    def _error(self, cause: str, place: int | None = None) -> InputError:
        before = self.text[: self.at if place is None else place]
        line, column = before.count("\n") + 1, len(before) - before.rfind("\n")
        return InputError(f"line {line}, column {column}: {cause}")


def _repeated(body: list[RegexOperation | Anchor], least: int, most: int | None) -> list[RegexOperation | Anchor]:
    """The optional copies nest, as in (a(a)?)?, so that each is followed by one other."""
    if most is None:
        least, tail = max(least - 1, 0), [*body, Operator.PLUS, *[Operator.OPTIONAL] * (not least)]
    elif extra := most - least:
        tail = [*body * extra, Operator.OPTIONAL, *[Operator.THEN, Operator.OPTIONAL] * (extra - 1)]
    else:
        tail = [Operator.EMPTY]
    return [*body * least, *tail, *[Operator.THEN] * least]
