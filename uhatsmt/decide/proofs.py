"""The proof of a verdict. It is found only when it is asked for, so that no query pays for it."""

from dataclasses import dataclass

from uhatsmt.certifying.arguments import Part
from uhatsmt.decide.settings import Settings
from uhatsmt.evidence.question import Question
from uhatsmt.evidence.verdicts import Lengths


@dataclass(frozen=True, eq=False, repr=False)
class ProofOnDemand:
    method: str
    question: Question
    lengths: Lengths
    settings: Settings
    parts: tuple[Part, ...] = ()

    def script(self) -> str:
        """Raises `UndecidedError` if no certificate is found."""
        from uhatsmt.decide.certification import proof_script, statement_of

        return proof_script(statement_of(self.question, self.lengths, self.settings.size), self.settings, self.parts)
