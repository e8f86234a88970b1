"""What a proof over finitely many letters hands to its certificate. Importing this does not load the checker."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from time import process_time
from typing import TYPE_CHECKING

from uhatsmt.errors import UndecidedError
from uhatsmt.languages.word import Word

if TYPE_CHECKING:
    from uhatsmt.certifying.lemmas import Lemma
    from uhatsmt.checker.statement import Statement
    from uhatsmt.checker.terms import Term
    from uhatsmt.decide.strings.events import Engine

_SHORT = 8  # beyond this length, a proof for all lengths is mostly cheaper than tables, if there is one
_GLANCE = 1.0  # seconds of processor time for finding that


@dataclass(frozen=True)
class FiniteState:
    """The statement is about finitely many states, or about finitely many words."""

    engine: "Engine | None" = None  # that found an invariant
    on_word: Callable[[Word], None] | None = None  # it is told of a word that may refute the statement

    def lemma(self, claim: "Term", statement: "Statement", deadline: float) -> "Lemma":
        if _reads_numbers(claim):
            raise UndecidedError("over finitely many letters")
        from uhatsmt.certifying.proving import Prover
        from uhatsmt.decide.strings.certificate.induction import RefutedError, by_induction
        from uhatsmt.decide.strings.certificate.lengths import by_lengths

        def halfway() -> float:
            """Each way to prove given lengths leaves time for the next."""
            return (process_time() + deadline) / 2

        def by_invariant(until: float) -> "Lemma":
            try:
                return by_induction(claim, statement, self.engine, until)
            except RefutedError as error:
                if self.on_word is not None:
                    self.on_word(error.word(statement.signature))
                raise

        try:
            if statement.lengths is None:
                return by_invariant(deadline)
            with suppress(UndecidedError):
                return by_invariant(halfway())
            if max(longest for _, longest in statement.lengths) > _SHORT:
                with suppress(UndecidedError):
                    return Prover(deadline=min(halfway(), process_time() + _GLANCE)).lemma(claim)
            return by_lengths(claim, statement, halfway())
        except RecursionError:
            raise UndecidedError("as the languages are too deep") from None


def _reads_numbers(claim: "Term") -> bool:
    """Whether it asks more of some letter than its sign."""
    from uhatsmt.certifying.lemmas import definition, everything_in
    from uhatsmt.checker.columns import Letter
    from uhatsmt.checker.terms import Positive

    readers = (term for term in everything_in([claim]) if not isinstance(term, Positive))
    return any(isinstance(part, Letter) for term in readers for part in (*term.args, *definition(term)))
