"""What the answers to all kinds of question share. Each kind adds its own evidence."""

from dataclasses import dataclass, field
from typing import Any, Literal, NoReturn, TypeAlias

from uhatsmt.advice import advice_for

VerdictWord: TypeAlias = Literal["holds", "refuted", "unknown"]


class BaseVerdict:
    verdict: VerdictWord

    def __bool__(self) -> NoReturn:
        raise TypeError('a verdict is neither true nor false, as it may be unknown; test .verdict == "holds"')

    @property
    def advice(self) -> str | None:
        """What to try, if the verdict is unknown."""
        return advice_for(getattr(self, "reason", "")) if self.verdict == "unknown" else None

    def to_json(self) -> dict[str, Any]:
        return {"verdict": self.verdict} | ({"advice": self.advice} if self.advice else {})

    @property
    def _advice_line(self) -> str:
        return f"\n  {self.advice}" if self.advice else ""

    def _repr_html_(self) -> str:
        from uhatsmt.evidence.notebook import verdict_html

        return verdict_html(self.verdict, str(self))


@dataclass(frozen=True)
class PlainVerdict(BaseVerdict):
    """One whose checked evidence is plain data, and needs no class of its own."""

    verdict: VerdictWord
    summary: str
    evidence: dict[str, Any] = field(default_factory=dict)  # as JSON shows it

    def to_json(self) -> dict[str, Any]:
        return super().to_json() | self.evidence

    def __str__(self) -> str:
        return f"{self.verdict}: {self.summary}"
