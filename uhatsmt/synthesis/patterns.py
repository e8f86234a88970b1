"""A regular expression for a DFA, by eliminating its states. The state that adds the least text goes first."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product

from uhatsmt.synthesis.tables import Table

MAX_SYMBOLS = 2000  # places in the text at which a symbol or a class stands
_MAX_HEIGHT = 100  # of nested parts, which are compared and written by recursion
_START, _END = -1, -2


@dataclass(frozen=True)
class _Pattern:
    kind: str  # letters, then, or, or one of the signs * + ?
    parts: tuple["_Pattern", ...] = ()
    letters: frozenset[int] = frozenset()

    @cached_property
    def weight(self) -> int:
        return sum(part.weight for part in self.parts) + bool(self.letters)

    @cached_property
    def height(self) -> int:
        return 1 + max((part.height for part in self.parts), default=0)

    @property
    def factors(self) -> tuple["_Pattern", ...]:
        return self.parts if self.kind == "then" else (self,)


_EMPTY = _Pattern("then")


def pattern_for(table: Table, names: Sequence[str]) -> str | None:
    """The shorter from the DFA and from that of the reversed words, unless both pass the limit."""
    texts = []
    for own, step in (table, 1), (table.reversal(2 * len(table.rows)), -1):
        if own and (pattern := _eliminated(own)):
            texts.append(_Writer(names, step).text(pattern))
    return min(texts, key=len, default=None)


def _eliminated(table: Table) -> _Pattern | None:
    live = set(table.live)
    if len(live) > MAX_SYMBOLS:
        return None
    onward: dict[int, dict[int, _Pattern]] = {state: {} for state in (_START, *live)}
    back: dict[int, set[int]] = {state: set() for state in (_END, *live)}

    def add(source: int, pattern: _Pattern, target: int) -> None:
        known = onward[source].get(target)
        onward[source][target] = _either(known, pattern) if known else pattern
        back[target].add(source)

    def growth(state: int) -> int:
        sources, targets = back[state] - {state}, onward[state].keys() - {state}
        entering = sum(onward[source][state].weight for source in sources) * (len(targets) - 1)
        leaving = sum(onward[state][target].weight for target in targets) * (len(sources) - 1)
        return entering + leaving + onward[state].get(state, _EMPTY).weight * (len(sources) * len(targets) - 1)

    for state in live:
        for letter, target in enumerate(table.rows[state]):
            if target in live:
                add(state, _Pattern("letters", letters=frozenset({letter})), target)
        if table.accepting[state]:
            add(state, _EMPTY, _END)
    if live:
        add(_START, _EMPTY, 0)
    while live:
        live.remove(state := min(live, key=lambda state: (growth(state), -state)))
        leaving, sources = onward.pop(state), back.pop(state) - {state}
        loop = _repeated(leaving.pop(state)) if state in leaving else _EMPTY
        entering = {source: onward[source].pop(state) for source in sorted(sources)}
        for target in leaving:
            back[target].remove(state)
        for source, target in product(entering, leaving):
            add(source, _then([entering[source], loop, leaving[target]]), target)
            if onward[source][target].weight > MAX_SYMBOLS or onward[source][target].height > _MAX_HEIGHT:
                return None
    return onward[_START].get(_END, _EMPTY)  # which matches no word of any language


def _then(parts: Iterable[_Pattern]) -> _Pattern:
    factors: list[_Pattern] = []
    for factor in (factor for part in parts for factor in part.factors):
        body = list(factor.parts[0].factors) if factor.kind == "*" else []
        if body and factors[-len(body) :] == body:
            factors[-len(body) :] = [_Pattern("+", factor.parts)]
        elif factors and factors[-1] == _Pattern("*", (factor,)):
            factors[-1] = _Pattern("+", (factor,))
        else:
            factors.append(factor)
    return factors[0] if len(factors) == 1 else _Pattern("then", tuple(factors))


def _either(first: _Pattern, second: _Pattern) -> _Pattern:
    if first == second:
        return first
    if _EMPTY in (first, second):
        other = second if first == _EMPTY else first
        if other.kind in ("*", "+"):
            return _Pattern("*", other.parts)
        return other if other.kind == "?" else _Pattern("?", (other,))
    if first.letters and second.letters:
        return _Pattern("letters", letters=first.letters | second.letters)
    if first.kind == "?":
        return _either(_EMPTY, _either(first.parts[0], second))
    left, right = first.factors, second.factors
    if shared := _shared(left, right):
        return _then([*left[:shared], _either(_then(left[shared:]), _then(right[shared:]))])
    if shared := _shared(left[::-1], right[::-1]):
        return _then([_either(_then(left[:-shared]), _then(right[:-shared])), *left[-shared:]])
    return _Pattern(
        "or", tuple(part for each in (first, second) for part in (each.parts if each.kind == "or" else [each]))
    )


def _shared(left: Sequence[_Pattern], right: Sequence[_Pattern]) -> int:
    """How many factors they begin with alike."""
    differences = (place for place, (one, other) in enumerate(zip(left, right, strict=False)) if one != other)
    return next(differences, min(len(left), len(right)))


def _repeated(body: _Pattern) -> _Pattern:
    return _Pattern("*", body.parts if body.kind in ("*", "+", "?") else (body,))


class _Writer:
    def __init__(self, names: Sequence[str], step: int) -> None:
        self.step = step  # -1 writes it backwards
        is_short = all(len(name) == 1 for name in names)
        self.blank = "" if is_short or " " in names else " "
        self.symbols = [self._symbol(name, is_short or bool(self.blank)) for name in names]

    @staticmethod
    def _symbol(name: str, may_be_bare: bool) -> str:
        if may_be_bare and name.isascii() and name.isalnum():
            return name
        if len(name) == 1 and not name.isalnum():
            return f"\\x{ord(name):02x}" if name == " " else f"\\{name}"
        return f'"{name}"' if "'" in name else f"'{name}'"

    def text(self, pattern: _Pattern) -> str:
        if pattern.letters:
            members = [self.symbols[letter] for letter in sorted(pattern.letters)]
            if len(members) == 1:
                return members[0]
            return "." if len(members) == len(self.symbols) else f"[{self.blank.join(members)}]"
        if pattern.kind == "or":
            return "|".join(map(self.text, pattern.parts))
        if pattern.kind == "then":
            return self.blank.join(self._within(part, "or") for part in pattern.parts[:: self.step]) or "()"
        return self._within(pattern.parts[0], "or", "then", "*", "+", "?") + pattern.kind

    def _within(self, pattern: _Pattern, *looser: str) -> str:
        return f"({self.text(pattern)})" if pattern.kind in looser else self.text(pattern)
