"""Finds and checks a certificate. The checker is given the same text that `recheck` would read."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from importlib import import_module
from typing import TypeVar

from uhatsmt.certifying.arguments import FaultyArgumentError, Part
from uhatsmt.certifying.writing import authors, certificate_text, theorems
from uhatsmt.checker.certificate import check_against, read
from uhatsmt.checker.proof import UnprovedLemmaError
from uhatsmt.checker.queries import script
from uhatsmt.checker.statement import Statement
from uhatsmt.checker.terms import RejectedError
from uhatsmt.decide.settings import Settings
from uhatsmt.decide.strings.argument import FiniteState
from uhatsmt.errors import UndecidedError
from uhatsmt.evidence.question import Question
from uhatsmt.evidence.verdicts import Lengths, runs_of
from uhatsmt.exact.numbers import MAX_LISTED_SIZE
from uhatsmt.exact.simple_fractions import of_size
from uhatsmt.formats.grammar.tokens import quoted
from uhatsmt.formats.loading import formula
from uhatsmt.languages.language import Language
from uhatsmt.languages.word import Word
from uhatsmt.processes.workers import Budget, Ended, Workers, confined, forks_for_a_caller

T = TypeVar("T")

_BETWEEN_LOOKS = 0.1  # seconds
_SEARCHING = 0.8  # the share of the time after which the search gives up, and says what is missing
_PREAMBLE = """\
; Each query shows that a lemma follows from instances of axioms and of earlier lemmas, and must answer unsat.
; That these are such instances, and that the theorem is about your files, is what `uhatsmt recheck` checks.
"""


class ObjectionError(UndecidedError):
    """The checker rejects a certificate, for which no strategy answers. More time would not help."""


class _CounterexampleError(Exception):
    """It ends the search for a certificate, which goes on after an `UndecidedError`."""


def statement_of(question: Question, lengths: Lengths, size: int | None = None) -> Statement:
    runs = None if lengths == "all" else runs_of(lengths)
    return _of_size(Statement(lengths=runs, **question.assertion._asdict()), size)


def _of_size(statement: Statement, bound: int | None) -> Statement:
    """Few rationals have a small size, so an assumption can list them."""
    if bound is None or bound > MAX_LISTED_SIZE or not statement.signature.inputs or statement.signature.alphabet:
        return statement
    values = sorted(of_size(bound))
    listed = [" | ".join(f"{quoted(name)} = {value}" for value in values) for name in statement.signature.inputs]
    small = formula(" & ".join(f"G({each})" for each in listed))
    return replace(statement, assumptions=[*statement.assumptions, small])


@dataclass
class Allowance:
    """The limits of a certificate that nobody insists on, for finding and checking together."""

    budget: Budget
    seconds: float  # of processor time
    spent: float = 0.0


def load_sat_solver() -> None:
    """For a process that will fork many checkers, which then inherit it."""
    import_module("pysat.solvers")


def checked_certificate(
    statement: Statement,
    settings: Settings,
    parts: Sequence[Part] = (),
    allowance: Allowance | None = None,
    refutes: Callable[[Word], bool] = lambda word: False,
) -> str:
    """Raises `UndecidedError` with the step that has none. `refutes` replays any word that the search comes across.

    Without an allowance, finding it and checking it each get the time limit. The checker has a worker of its own, so
    it shares no term with what found the certificate.
    """
    if forks_for_a_caller():
        load_sat_solver()
    seconds = _SEARCHING * (settings.timeout if allowance is None else allowance.seconds)
    answerable = {part.strategy for part in parts if part.argument}  # the others answer for no argument that is lent

    def replay(word: Word) -> None:
        for lengths, _, strategy in parts:
            is_asked = statement.lengths is None or any(low <= len(word) <= high for low, high in statement.lengths)
            if is_asked and (lengths is None or len(word) in lengths) and refutes(word):
                raise _CounterexampleError(f"the search for its certificate found the counterexample {word}", strategy)

    def found() -> tuple[str, dict[str, str]]:
        try:
            proved = theorems(statement, seconds, [_watched(part, replay) for part in _with_lent_argument(parts)])
        except _CounterexampleError as error:
            raise FaultyArgumentError(*error.args) from None
        return certificate_text(statement, proved), authors(proved)

    text, author_of = _within(found, "finding", settings, allowance)

    def check() -> None:
        try:
            check_against(text, statement)
        except UnprovedLemmaError as error:
            if author_of.get(error.name) not in answerable:
                raise ObjectionError(f"the checker objects: {error}; please report this fault in uhatsmt") from None
            raise FaultyArgumentError(f"the checker rejects its argument: {error}", author_of[error.name]) from None

    _within(check, "checking", settings, allowance)
    return text


def _with_lent_argument(parts: Sequence[Part]) -> list[Part]:
    """Over finitely many letters one argument serves for all the proofs that brought none. Elsewhere it soon ends."""
    bare = [part for part in parts if part.argument is None]
    lengths = tuple(length for part in bare for length in part.lengths or ())
    return [part for part in parts if part.argument] + [Part(lengths or None, FiniteState(), "")] * bool(bare)


def _watched(part: Part, on_word: Callable[[Word], None]) -> Part:
    if isinstance(part.argument, FiniteState):
        return part._replace(argument=replace(part.argument, on_word=on_word))
    return part


def _within(work: Callable[[], T], doing: str, settings: Settings, allowance: Allowance | None = None) -> T:
    """`work()`, in a worker. An `UndecidedError` keeps its class on the way back."""

    def attempt() -> T | UndecidedError:
        try:
            return work()
        except RejectedError as error:
            return ObjectionError(f"the checker objects: {error}")
        except UndecidedError as error:
            return error

    result = confined(attempt, settings.budget()) if allowance is None else _metered(attempt, doing, allowance)
    if isinstance(result, UndecidedError):
        raise result
    return result


def _metered(work: Callable[[], T], doing: str, allowance: Allowance) -> T:
    """It is watched from outside, so that the workers that it starts count too."""
    budget = allowance.budget
    with Workers[tuple[T, float]](budget) as workers:
        child = workers.start(lambda: [(work(), sum(os.times()[:4]))])
        while budget.remaining:
            match workers.receive(_BETWEEN_LOOKS):
                case _, (result, seconds):
                    allowance.spent += seconds
                    return result
                case _, Ended(reason):
                    raise UndecidedError(reason or "its worker ended")
            if allowance.spent + child.work() > allowance.seconds:
                raise UndecidedError(f"{doing} a certificate used up the {allowance.seconds:.3g} s of CPU that it gets")
    raise UndecidedError(budget.expiry)


def proof_script(text: str, languages: Sequence[Language], settings: Settings) -> str:
    """The lemmas of a certificate, as the queries that the checker asks."""

    def queries() -> str:
        steps = read(text, languages)[1]
        parts = (f"; {step.name}\n{script(step.facts, step.claim)}(check-sat)\n" for step in steps)
        return _PREAMBLE + "(reset)\n".join(parts)

    return _within(queries, "writing", settings)
