"""How a strategy's reason for a finding reaches a certificate. Importing this does not load the checker."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from uhatsmt.errors import UndecidedError

if TYPE_CHECKING:
    from uhatsmt.certifying.lemmas import Lemma
    from uhatsmt.checker.statement import Statement
    from uhatsmt.checker.terms import Term


class Argument(Protocol):
    """Why a finding is true. It is picklable and cheap to send, and imports the checker only inside `lemma`."""

    def lemma(self, claim: "Term", statement: "Statement", deadline: float) -> "Lemma":
        """A lemma that claims `claim`, the main claim of `statement`. Raises `UndecidedError` with what is missing.

        An argument for only some lengths is given the statement restricted to them. It runs in a worker, and
        `deadline` is in `time.process_time()`.
        """


class Method(StrEnum):
    """Of the prover of lemmas, as `methods` reports it and `--strategy` takes it."""

    INSTANTIATION = "instantiation"
    HORN_CLAUSES = "Horn clauses"
    COUNTERS = "counter invariants"


@dataclass(frozen=True)
class WrittenProof:
    """Lemmas as a certificate lists them. The last claims the statement, perhaps for more words."""

    tables: Mapping[str, list[Any]]

    def lemma(self, claim: "Term", statement: "Statement", deadline: float) -> "Lemma":
        from uhatsmt.certifying.lemmas import Lemma, Use, read

        theorem = read(self.tables)
        return theorem if theorem.claim is claim else Lemma("theorem", claim, [Use(theorem)])


class Part(NamedTuple):
    """One of the proofs that make up a verdict."""

    lengths: tuple[int, ...] | None  # those that it is needed for; None is all that the verdict is about
    argument: Argument | None
    strategy: str


class NoStatementError(UndecidedError):
    """The checker cannot say what is asked, so no time would bring a certificate."""


class FaultyArgumentError(UndecidedError):
    """The checker rejects a lemma that came from this strategy's argument."""

    def __init__(self, reason: str, strategy: str = "") -> None:
        super().__init__(reason)
        self.strategy = strategy
