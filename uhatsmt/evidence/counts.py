"""The answer of `count`."""

from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any

from gmpy2 import mpq, mpz

from uhatsmt.errors import UndecidedError
from uhatsmt.evidence.verdicts import Effort, describe, dropped_text, remarks_json

_DECIMALS = 4


@dataclass(frozen=True, repr=False)
class Count:
    """`count` of the `total` strings of these lengths are in the language, or get different answers."""

    lengths: tuple[int, ...]
    count: int
    total: int
    compares: bool
    methods: tuple[str, ...] = ()
    by_length: tuple["Count", ...] = ()  # one for each length, if there are several
    stats: tuple[Effort, ...] = field(default=(), compare=False)
    dropped: tuple[str, ...] = ()
    of_failures: bool = False  # whether the strings are those on which a formula about a model fails
    by_position: tuple[int, ...] = ()  # for each position, the strings whose answers differ there

    @property
    def share(self) -> Fraction | None:
        """None if no string meets the assumption."""
        return Fraction(self.count, self.total) if self.total else None

    @property
    def accuracy(self) -> Fraction | None:
        """The share on which two languages agree."""
        return Fraction(self.total - self.count, self.total) if self.compares and self.total else None

    @property
    def token_accuracy(self) -> Fraction | None:
        """The share of all the letters of all strings at which the answers agree, if that was counted."""
        letters = self.total * len(self.by_position)
        return Fraction(letters - sum(self.by_position), letters) if letters else None

    def to_json(self) -> dict[str, Any]:
        """Python writes and reads integers of over 4300 digits only after `sys.set_int_max_str_digits(0)`."""
        data: dict[str, Any] = {"lengths": list(self.lengths), "count": self.count, "total": self.total}
        parts = {"share": self.count} | ({"accuracy": self.total - self.count} if self.compares else {})
        data |= {name: str(mpq(part, self.total)) if self.total else None for name, part in parts.items()}
        data |= {"by_length": [row.to_json() for row in self.by_length]} if self.by_length else {}
        if self.by_position:
            data |= {"by_position": list(self.by_position), "token_accuracy": str(self.token_accuracy)}
        data |= remarks_json(self.stats, self.dropped)
        return data | ({"over": "strings", "methods": list(self.methods)} if self.methods else {})

    def __str__(self) -> str:
        strings = f"{mpz(self.count)} of {mpz(self.total)} string{'s' * (self.total != 1)}"
        counted = "the formula fails on " if self.of_failures else "the answers differ on " * self.compares
        line = f"{describe(self.lengths)}: {counted}{strings}"
        if self.total and self.compares:
            line += f"; accuracy {percent(self.total - self.count, self.total)}"
        elif self.total:
            line += f" ({percent(self.count, self.total)})"
        if letters := self.total * len(self.by_position):
            line += f"\n  for each token: accuracy {percent(letters - sum(self.by_position), letters)}"
        for position, wrong in enumerate(self.by_position, 1):
            line += f"\n  at letter {position}: {mpz(wrong)} wrong; accuracy {percent(self.total - wrong, self.total)}"
        return "\n".join([*map(str, self.by_length), line]) + dropped_text(self.dropped)

    def __repr__(self) -> str:
        return f"<Count: {str(self).splitlines()[len(self.by_length)]}>"


class UnfinishedCountError(UndecidedError):
    """The count lies between `at_least` and `at_most`, which is all that was proved."""

    def __init__(
        self, reason: str, at_least: int, at_most: int, stats: tuple[Effort, ...] = (), dropped: tuple[str, ...] = ()
    ) -> None:
        super().__init__(reason, at_least, at_most, stats, dropped)
        self.reason, self.at_least, self.at_most, self.stats, self.dropped = reason, at_least, at_most, stats, dropped

    def to_json(self) -> dict[str, Any]:
        bounds = {"at_least": self.at_least, "at_most": self.at_most}
        unknown = {"verdict": "unknown", "lengths": [], "reason": self.reason, "advice": self.advice}
        return unknown | bounds | remarks_json(self.stats, self.dropped)

    def __str__(self) -> str:
        bounds = f"the count is at least {mpz(self.at_least)} and at most {mpz(self.at_most)}"
        return f"{self.reason}; {bounds}\n  {self.advice}{dropped_text(self.dropped)}"


def percent(part: int, whole: int) -> str:
    """Rounded down, so that only all is 100%. Only none is 0%."""
    units, rest = divmod(part * 10 ** (2 + _DECIMALS), whole)
    if rest and not units:
        return f"under 0.{1:0{_DECIMALS}}%"
    digits = f"{units // 10**_DECIMALS}.{units % 10**_DECIMALS:0{_DECIMALS}}"
    return f"about {digits}%" if rest else f"{digits.rstrip('0').rstrip('.')}%"
