"""The answers of `describe` and `learn`."""

from collections.abc import Iterator
from dataclasses import dataclass
from textwrap import indent
from typing import Any

from uhatsmt.advice import advice_for
from uhatsmt.evidence.counts import percent
from uhatsmt.evidence.notebook import verdict_html
from uhatsmt.evidence.verdicts import Lengths, describe
from uhatsmt.languages.names import listed


@dataclass(frozen=True)
class Period:
    """For k > 0, the word u v^k w is accepted just when k leaves one of the `residues` modulo `period`."""

    u: tuple[str, ...]
    v: tuple[str, ...]
    w: tuple[str, ...]
    period: int
    residues: tuple[int, ...]

    def to_json(self) -> dict[str, Any]:
        return {name: list(value) if isinstance(value, tuple) else value for name, value in vars(self).items()}

    def __str__(self) -> str:
        u, v, w = (f"[{', '.join(word)}]" for word in (self.u, self.v, self.w))
        condition = f"k % {self.period} is {' or '.join(map(str, self.residues))}"
        return f"for u = {u}, v = {v} and w = {w}, the word u v^k w with k > 0 is accepted just when {condition}"


@dataclass(frozen=True, kw_only=True)
class _Found:
    formula: str | None = None  # as in a `.ltl` file
    size: int | None = None  # its operators
    at_least: int = 0  # no formula without counts will do with fewer operators
    counts: bool = False  # whether the formula has any
    stopped: str | None = None  # the limit that ended the work early

    @property
    def smallest(self) -> bool:
        """Whether every smaller formula was ruled out."""
        return not self.counts and self.size is not None and self.size <= self.at_least

    @property
    def is_answered(self) -> bool:
        raise NotImplementedError

    def _lines(self) -> Iterator[str]:
        raise NotImplementedError

    def __str__(self) -> str:
        first, *others = self._lines()
        others += [f"stopped early: {self.stopped}; {advice_for(self.stopped)}"] if self.stopped else []
        return "\n".join([first, *(indent(line, "  ") for line in others)])

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {next(self._lines())}>"

    def _repr_html_(self) -> str:
        return verdict_html("holds" if self.is_answered else "unknown", str(self))

    def _json(self, *names: str) -> dict[str, Any]:
        names = (*names, *("formula", "size", "smallest", "at_least", "counts") * bool(self.formula), "stopped")
        data = {name: value for name in names if (value := getattr(self, name)) is not None}
        return ({} if self.is_answered else {"verdict": "unknown", "reason": self._reason}) | data

    @property
    def _reason(self) -> str:
        return self.stopped or next(self._lines()).removeprefix("unknown: ")

    @property
    def _size_line(self) -> str:
        if self.smallest:
            return f"size: {_operators(self.size)}, the smallest"
        bound = f"; any{' without counts' * self.counts} needs at least {self.at_least}" * bool(self.at_least)
        return f"size: {_operators(self.size)}, the least found{bound}"


@dataclass(frozen=True, kw_only=True, repr=False)
class Description(_Found):
    """What was proved about a language. The formula is equal to it at these `lengths`, except on `errors` words."""

    star_free: bool | None = None  # None if that was not asked, or stayed open
    lengths: Lengths = "all"
    alphabet: tuple[str, ...] = ()  # the formula and the regular expression are equal to it over these symbols
    states: int | None = None  # of the minimal DFA
    regex: str | None = None
    depth: int | None = None  # the least found
    depth_at_least: int | None = None
    shallowest: str | None = None  # an equal formula of that depth
    witness: Period | None = None
    periodic_positions: bool | None = None  # whether they suffice for a language that is not star-free
    modulus: int | None = None  # a period that does
    errors: int | None = None
    total: int | None = None  # the words of these lengths, if there are errors
    no_dfa: str | None = None  # why none was found, where all lengths were asked about

    @property
    def smallest(self) -> bool:
        return super().smallest and not self.errors

    @property
    def is_answered(self) -> bool:
        if self.star_free is False:
            return True
        return self.formula is not None and (self.lengths == "all" or self.no_dfa is None)

    def to_json(self) -> dict[str, Any]:
        data: dict[str, Any] = {
            "star_free": self.star_free,
            "lengths": self.lengths if self.lengths == "all" else list(self.lengths),
        }
        data |= self._json("states", "regex", "depth", "depth_at_least", "shallowest", "errors", "total", "no_dfa")
        if self.alphabet:
            data["alphabet"] = list(self.alphabet)
        if self.witness:
            data |= {"witness": self.witness.to_json(), "periodic_positions": self.periodic_positions}
        return data | ({"modulus": self.modulus} if self.modulus else {})

    def _lines(self) -> Iterator[str]:
        yield self._headline
        if self.witness:
            yield str(self.witness)
        if self.periodic_positions is not None:
            suffice = f"periodic positions would suffice: i % {self.modulus}"
            yield suffice if self.periodic_positions else "periodic positions would not suffice either"
        if self.formula:
            yield _labelled("formula", self.formula)
            yield f"size: {_operators(self.size)}" if self.errors else self._size_line
        over = f", over {listed(self.alphabet)}" if self.alphabet else ""
        if self.errors and self.total:
            wrong = f"errors: {self.errors} of the {self.total} strings of {describe(self.lengths)}{over}"
            yield f"{wrong}; accuracy {percent(self.total - self.errors, self.total)}"
        elif self.formula:
            yield f"proved equal for {describe(self.lengths)}{over}"
        if self.depth is not None and self.shallowest:
            bound = f" found; any needs at least {self.depth_at_least}" * (self.depth != self.depth_at_least)
            line = f"depth: {self.depth}, the least{bound}"
            yield line if self.shallowest == self.formula else _labelled(f"{line}; it is that of", self.shallowest)
        if self.regex:
            yield f"regex: {self.regex}"
        if self.states:
            yield f"DFA: {self.states} state{'s' * (self.states > 1)}"
        if self.no_dfa:
            yield f"no DFA was found: {self.no_dfa}"

    @property
    def _headline(self) -> str:
        if self.star_free is False:
            return "not star-free: no masked hard attention without positions accepts it"
        if self.star_free:
            if self.formula:
                return "star-free: masked hard attention without positions accepts it"
            return "unknown: it is star-free, but no formula was proved equal to it"
        if not self.is_answered:
            return (
                "unknown: no formula was proved equal to it for all lengths" if self.no_dfa else "unknown: no formula"
            )
        if self.errors:
            return f"no formula was found that agrees with it at {describe(self.lengths)}; this is the nearest"
        return f"a formula{' with counts' * self.counts} agrees with it at {describe(self.lengths)}"


@dataclass(frozen=True, kw_only=True, repr=False)
class Fit(_Found):
    """A formula that gives all the words their labels, if one was found. That proves nothing about other words."""

    words: int
    alphabet: tuple[str, ...]
    nearest: str | None = None  # a small formula that nearly fits, where none that is small does
    misfits: tuple[str, ...] = ()  # the places of the words that `nearest` labels wrongly
    hints: tuple[str, ...] = ()

    NOTE = "a fit is not a proof: the formula may be wrong on any other word"

    @property
    def is_answered(self) -> bool:
        return self.formula is not None

    def to_json(self) -> dict[str, Any]:
        data = self._json("words", "nearest") | {"alphabet": list(self.alphabet), "note": self.NOTE}
        return data | {name: list(value) for name in ("misfits", "hints") if (value := getattr(self, name))}

    def _lines(self) -> Iterator[str]:
        words = f"all {self.words} words" if self.words > 1 else "the word"
        if self.formula:
            yield f"a formula fits {words}, over {listed(self.alphabet)}"
            yield _labelled("formula", self.formula)
            yield self._size_line
            yield self.NOTE
        else:
            yield f"unknown: no formula was found that fits {words}"
        if self.nearest:
            yield f"all but {len(self.misfits)} fit {self.nearest}; it is wrong on {listed(self.misfits)}"


def _operators(size: int | None) -> str:
    return f"{size} operator{'s' * (size != 1)}"


def _labelled(label: str, formula: str) -> str:
    return f"{label}:\n{indent(formula, '  ')}" if "\n" in formula else f"{label}: {formula}"
