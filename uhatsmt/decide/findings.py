"""What a strategy reports. A `Witness` that it yields has been replayed."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import TypeAlias

from uhatsmt.certifying.arguments import Argument
from uhatsmt.decide.task import Product, Task
from uhatsmt.evidence.verdicts import Witness
from uhatsmt.languages.word import Word


@dataclass(frozen=True)
class Proved:
    """No counterexample has a length in `lengths`. None stands for all from 1 to the longest that was asked about."""

    lengths: range | None
    rationals_only: bool = False  # there may be a counterexample over the reals
    methods: tuple[str, ...] = ()  # the scheduler fills in the strategy's name, unless others had a part in it
    argument: Argument | None = field(default=None, compare=False, repr=False)  # what a certificate is made from


@dataclass(frozen=True)
class ProvedCase:
    """One of the cases into which a length was split has no counterexample."""

    length: int
    number: int
    cases: int
    rationals_only: bool = False


@dataclass(frozen=True)
class Counted:
    """Exactly `count` strings of this length are counterexamples."""

    length: int
    count: int


@dataclass(frozen=True)
class CountedCase:
    """The same for one of the cases into which a length was split. They all have the same number of strings."""

    length: int
    number: int
    cases: int
    count: int


@dataclass(frozen=True)
class Progress:
    """How far a count has come, with proved bounds on it. Each report is a message, so send a few a second."""

    length: int
    done: float  # about what part of the work, from 0 to 1
    at_least: int = 0
    at_most: int | None = None


@dataclass(frozen=True)
class Made:
    """A product that other strategies may be waiting for."""

    product: Product
    value: object


@dataclass(frozen=True)
class Tried:
    """The net has tried enough words for a verdict to be shown."""


@dataclass(frozen=True)
class Unsound:
    """The strategy has failed a test of the net."""

    cause: str


@dataclass(frozen=True)
class Undecided:
    length: int
    reason: str
    real_witness: Word | None = None


@dataclass(frozen=True)
class Replaying:
    """A word of this length will probably prove to be a witness, once it has been run. None: it has not."""

    length: int | None


@dataclass(frozen=True, eq=False)
class Piece:
    """Work for a spare worker (`--jobs`), which calls `run` with the task narrowed to `lengths`."""

    lengths: Sequence[int]
    run: "Callable[[Task], Iterable[Finding]]"


Claim: TypeAlias = Proved | ProvedCase | Counted | CountedCase | Progress  # what the net may contradict
Finding: TypeAlias = Claim | Witness | Undecided | Unsound | Made | Tried | Replaying | Piece
