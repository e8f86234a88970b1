"""The answer to a question about circuits or separators."""

from dataclasses import dataclass, field
from typing import Any, Literal, NoReturn


@dataclass(frozen=True)
class Finding:
    """A verdict with its checked evidence. A question that stays open raises `UndecidedError` instead."""

    verdict: Literal["holds", "refuted"]
    summary: str
    evidence: dict[str, Any] = field(default_factory=dict)  # as JSON shows it

    def __bool__(self) -> NoReturn:
        raise TypeError("a finding is neither true nor false; compare its verdict with 'holds'")

    def to_json(self) -> dict[str, Any]:
        return {"verdict": self.verdict} | self.evidence

    def __str__(self) -> str:
        return f"{self.verdict}: {self.summary}"
