"""What a proof over finitely many letters hands to its certificate. Importing this does not load the checker."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from uhatsmt.certifying.lemmas import Lemma
    from uhatsmt.checker.statement import Statement
    from uhatsmt.checker.terms import Term
    from uhatsmt.decide.strings.events import Engine


@dataclass(frozen=True)
class FiniteState:
    """A machine with finitely many states decides the statement, and has an invariant that shows it."""

    engine: "Engine | None" = None  # that found one

    def lemma(self, claim: "Term", statement: "Statement", deadline: float) -> "Lemma":
        from uhatsmt.decide.strings.certificate.induction import by_induction

        return by_induction(claim, statement, self.engine, deadline)
