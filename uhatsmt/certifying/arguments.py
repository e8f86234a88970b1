"""How a strategy's reason for a finding reaches a certificate. Importing this does not load the checker."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple, Protocol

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


class Suggestion(Protocol):
    """An invariant that a strategy found, over registers of its own."""

    @property
    def formula(self) -> str:
        """In SMT-LIB."""

    @property
    def reading(self) -> int:
        """1 if its machine reads from the left, and -1 if from the right."""

    @property
    def without_counters(self) -> Argument:
        """For a claim whose counts have all been simplified away."""

    def registers(self, word: Sequence[Mapping[str | None, int]]) -> Mapping[str, Sequence[bool | int]]:
        """The value of each after each letter. A letter has the number of its symbol under None, or its coordinates."""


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
