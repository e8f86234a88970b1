"""Certifies a verdict. The checker is given the same text that `recheck` would read, before anything is reported."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from uhatsmt.certifying.arguments import Part
from uhatsmt.certifying.writing import certificate_text
from uhatsmt.checker.certificate import check, read
from uhatsmt.checker.queries import script
from uhatsmt.checker.statement import Statement
from uhatsmt.checker.terms import RejectedError
from uhatsmt.decide.settings import Settings
from uhatsmt.errors import UndecidedError
from uhatsmt.evidence.question import Question
from uhatsmt.evidence.verdicts import Holds, Lengths, Unknown, Verdict, describe, runs_of
from uhatsmt.exact.numbers import MAX_LISTED_SIZE, rationals_of_size
from uhatsmt.files import write_file
from uhatsmt.formats.grammar.tokens import quoted
from uhatsmt.formats.loading import formula
from uhatsmt.processes.workers import confined

_SEARCHING = 0.8  # the share of the time after which the search gives up, and says what is missing
_PREAMBLE = """\
; Each query shows that a lemma follows from instances of axioms and of earlier lemmas, and must answer unsat.
; That these are such instances, and that the theorem is about your files, is what `uhatsmt recheck` checks.
"""


def statement_of(question: Question, lengths: Lengths, size: int | None = None) -> Statement:
    runs = None if lengths == "all" else runs_of(lengths)
    return _of_size(Statement(lengths=runs, **question.assertion._asdict()), size)


def _of_size(statement: Statement, bound: int | None) -> Statement:
    """Few rationals have a small size, so an assumption can list them."""
    if bound is None or bound > MAX_LISTED_SIZE or not statement.signature.inputs or statement.signature.alphabet:
        return statement
    values = rationals_of_size(bound)
    listed = [" | ".join(f"{quoted(name)} = {value}" for value in values) for name in statement.signature.inputs]
    small = formula(" & ".join(f"G({each})" for each in listed))
    return replace(statement, assumptions=[*statement.assumptions, small])


def checked_certificate(statement: Statement, settings: Settings, parts: Sequence[Part] = ()) -> str:
    """Raises `UndecidedError` with the step that has none. Finding it and checking it each get the time limit."""
    text = _within(lambda: certificate_text(statement, _SEARCHING * settings.timeout, parts), settings)

    def checked() -> str:
        # The prover wrote the certificate's statement too, so it is not taken for the one that was asked.
        proved, asked = check(text, statement.languages).claims(), statement.claims()
        if proved != asked:
            raise RejectedError("the certificate proves another statement")
        return ""

    _within(checked, settings)
    return text


def _within(work: Callable[[], str], settings: Settings) -> str:
    def attempt() -> str:
        try:
            return work()
        except RejectedError as error:
            raise UndecidedError(f"the checker objects: {error}") from None

    return confined(attempt, settings.budget())


def proof_script(statement: Statement, settings: Settings, parts: Sequence[Part] = ()) -> str:
    """The lemmas of a certificate, as the queries that the checker asks."""
    text = checked_certificate(statement, settings, parts)

    def queries() -> str:
        steps = read(text, statement.languages)[1]
        parts = (f"; {step.name}\n{script(step.facts, step.claim)}(check-sat)\n" for step in steps)
        return _PREAMBLE + "(reset)\n".join(parts)

    return _within(queries, settings)


def certified(question: Question, verdict: Verdict, settings: Settings) -> Verdict:
    """ "Holds" without a certificate becomes unknown. Other verdicts need none."""
    if not isinstance(verdict, Holds):
        return verdict
    if settings.progress is not None:
        settings.progress("finding a certificate")
    parts = getattr(verdict.proof, "parts", ())
    try:
        text = checked_certificate(statement_of(question, verdict.lengths, settings.size), settings, parts)
    except UndecidedError as error:
        reason = f"{' and '.join(verdict.methods)} proved it for {describe(verdict.lengths)}, but it has no certificate"
        bound = "; it may hold for rationals only, and a certificate is about reals" if verdict.rationals_only else ""
        return Unknown(f"{reason}: {error}{bound}", over=verdict.over, hints=verdict.hints)
    if settings.certificate is not None:
        write_file(settings.certificate, text)
    return replace(verdict, certified=True)
