"""The three verdicts of a query about words."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from textwrap import shorten
from typing import Any, Literal, Protocol, TypeAlias

from uhatsmt.evidence.base_verdict import BaseVerdict
from uhatsmt.languages.answers import Answer, answer_json, answer_text, first_difference
from uhatsmt.languages.word import Word

Lengths: TypeAlias = tuple[int, ...] | Literal["all"]

_SHOWN = 200  # characters of an answer, in a notebook


class Proof(Protocol):
    """Evidence for "holds" that another solver can check."""

    @property
    def method(self) -> str: ...

    def script(self) -> str:
        """SMT-LIB in which every check is unsat."""


def runs_of(lengths: Sequence[int]) -> list[tuple[int, int]]:
    """The first and the last of each run of consecutive lengths."""
    runs = [[n for _, n in run] for _, run in groupby(enumerate(lengths), lambda pair: int(pair[1]) - pair[0])]
    return [(int(run[0]), int(run[-1])) for run in runs]


def describe(lengths: Sequence[int] | Literal["all"]) -> str:
    """Such as "lengths 1..4, 7"."""
    if lengths == "all":
        return "all lengths"
    spans = ", ".join(f"{first}..{last}" if first < last else str(first) for first, last in runs_of(lengths))
    return f"{'length' if len(lengths) == 1 else 'lengths'} {spans}"


@dataclass(frozen=True)
class Witness:
    """A counterexample that was replayed exactly, and the answer of each language to it."""

    word: Word
    answers: tuple[Answer, ...]

    @property
    def accepted(self) -> tuple[bool, ...]:
        """The answers, if they are yes or no."""
        return tuple(answer for answer in self.answers if isinstance(answer, bool))

    @property
    def difference(self) -> tuple[int, int] | None:
        """The letter and the output, both from 1, at which two lists of outputs first differ."""
        match self.answers:
            case (tuple() as first, tuple() as second) if place := first_difference(first, second):
                return place[0] + 1, place[1] + 1
        return None

    def to_json(self) -> dict[str, Any]:
        data: dict[str, Any] = {"word": self.word.to_json(), "inputs": list(self.word.inputs)}
        data["accepted" if self.accepted else "answers"] = list(map(answer_json, self.answers))
        if (place := self.difference) is not None:
            data["difference"] = {"position": place[0], "output": place[1]}
        return data


@dataclass(frozen=True)
class Effort:
    """What one strategy did."""

    strategy: str
    seconds: float  # of processor time
    stopped: str  # why


def summed_efforts(efforts: Iterable[Effort]) -> tuple[Effort, ...]:
    """Of several questions, with one row for each strategy."""
    seconds: dict[str, list[float]] = {}
    for effort in efforts:
        seconds.setdefault(effort.strategy, []).append(effort.seconds)
    return tuple(Effort(name, sum(each), f"ran in {len(each)} of the questions") for name, each in seconds.items())


def remarks_json(stats: Sequence[Effort], dropped: Sequence[str]) -> dict[str, Any]:
    rows = [{"strategy": row.strategy, "cpu_seconds": round(row.seconds, 3), "stopped": row.stopped} for row in stats]
    return ({"stats": rows} if stats else {}) | ({"dropped": list(dropped)} if dropped else {})


def dropped_text(dropped: Sequence[str]) -> str:
    """Lines that follow a result, each with its line break in front."""
    notice = "a fault in uhatsmt was caught, and this finding was dropped; please report it."
    return "".join(f"\n  {notice} {fault}" for fault in dropped)


class _OfLengths(BaseVerdict):
    lengths: Lengths  # those proved; each verdict gives it its own place among the fields


@dataclass(frozen=True)
class _QueryVerdict(_OfLengths):
    over: Literal["rationals", "reals", "strings"] | None = field(default=None, kw_only=True)
    rationals_only: bool = field(default=False, kw_only=True)  # the lengths proved may fail over the reals
    hints: tuple[str, ...] = field(default=(), kw_only=True)  # on what is probably not meant, or was not compared
    stats: tuple[Effort, ...] = field(default=(), kw_only=True, compare=False, repr=False)  # if they were asked for
    dropped: tuple[str, ...] = field(default=(), kw_only=True)  # strategies that were caught in an error, and how

    @property
    def scope(self) -> str:
        return " over the rationals" if self.rationals_only else ""

    def to_json(self) -> dict[str, Any]:
        lengths = self.lengths if self.lengths == "all" else list(self.lengths)
        remarks = ({"over": self.over} if self.over else {}) | ({"hints": list(self.hints)} if self.hints else {})
        return super().to_json() | {"lengths": lengths} | remarks | remarks_json(self.stats, self.dropped)

    @property
    def _remarks(self) -> str:
        return dropped_text(self.dropped)

    def _proved(self) -> str:
        return f"; holds for {describe(self.lengths)}{self.scope}" if self.lengths else ""


@dataclass(frozen=True)
class Holds(_QueryVerdict):
    verdict = "holds"
    lengths: Lengths
    methods: tuple[str, ...] = ()  # how it was decided
    proof: Proof | None = field(default=None, compare=False, repr=False)
    confirmed: Lengths | None = None  # the lengths that a cross-check confirmed
    certified: bool = False  # whether a certificate was made, and the checker accepted it
    why_uncertified: str | None = field(default=None, compare=False)  # None also if no certificate was wanted

    @property
    def certification_line(self) -> str:
        """With its line break in front."""
        if self.certified:
            return "\n  certified: the checker accepts its certificate"
        return f"\n  not certified: {self.why_uncertified}" if self.why_uncertified else ""

    def to_json(self) -> dict[str, Any]:
        why = {"why_uncertified": self.why_uncertified} if self.why_uncertified else {}
        return super().to_json() | {"methods": list(self.methods), "certified": self.certified} | why | _checks(self)

    def __str__(self) -> str:
        return f"holds for {describe(self.lengths)}{self.scope}{self.certification_line}{self._remarks}"


@dataclass(frozen=True)
class Refuted(_QueryVerdict):
    verdict = "refuted"
    witness: Witness
    lengths: tuple[int, ...] = ()
    shortest: bool = True  # false if some shorter length of the range stayed undecided
    confirmed: Lengths | None = None

    def to_json(self) -> dict[str, Any]:
        witness = self.witness.to_json() | {"shortest": self.shortest}
        return super().to_json() | {"witness": witness} | _checks(self)

    def __str__(self) -> str:
        doubt = "" if self.shortest else "; some shorter lengths are undecided"
        return (
            f"refuted at length {len(self.witness.word)} by {self.witness.word}{self._proved()}{doubt}{self._remarks}"
        )

    def _repr_html_(self) -> str:
        from uhatsmt.evidence.notebook import verdict_html

        answers = " and ".join(shorten(answer_text(answer), _SHOWN) for answer in self.witness.answers)
        sentence = f"The word {'is' if self.witness.accepted else 'gives'} {answers}."
        if (place := self.witness.difference) is not None:
            sentence += f" They first differ at letter {place[0]}."
        return verdict_html(self.verdict, f"{self}\n{sentence}", self.witness.word)


@dataclass(frozen=True)
class Unknown(_QueryVerdict):
    verdict = "unknown"
    reason: str
    lengths: tuple[int, ...] = ()
    real_witness: Word | None = None  # a counterexample with irrational letters, which refutes nothing over Q
    confirmed: Lengths | None = None

    def to_json(self) -> dict[str, Any]:
        real = {} if self.real_witness is None else {"real_witness": {"word": self.real_witness.to_json()}}
        return super().to_json() | {"reason": self.reason} | real | _checks(self)

    def __str__(self) -> str:
        return f"unknown: {self.reason}{self._proved()}{self._advice_line}{self._remarks}"


def _checks(verdict: "Verdict") -> dict[str, Any]:
    if verdict.confirmed is None:
        return {}
    return {"confirmed": verdict.confirmed if verdict.confirmed == "all" else list(verdict.confirmed)}


Verdict: TypeAlias = Holds | Refuted | Unknown
