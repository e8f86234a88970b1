"""The proof of a "holds", and what becomes of the verdict when it is certified. The checker is loaded only then."""

from dataclasses import dataclass, replace

from uhatsmt.certifying.arguments import FaultyArgumentError, NoStatementError, Part
from uhatsmt.decide.settings import Settings
from uhatsmt.decide.task import has_network
from uhatsmt.errors import InputError, InternalError, UndecidedError
from uhatsmt.evidence.question import Question
from uhatsmt.evidence.verdicts import Holds, Lengths, Unknown, Verdict, describe
from uhatsmt.exact.numbers import MAX_LISTED_SIZE
from uhatsmt.files import write_file
from uhatsmt.languages.lowered import Lowered
from uhatsmt.languages.transformer import Transformer
from uhatsmt.languages.word import Word
from uhatsmt.processes.workers import Budget

LEAST_WORK = 2.0  # seconds of processor time for a certificate that nobody insists on; a longer proof gives it as long
_LARGE_BOX = 5000  # entries, whose statement alone takes about that long
_NO_STATEMENT = "the checker has no statement for this kind of question"
_INSISTING = "--certify insists, with the whole timeout"


@dataclass(frozen=True, eq=False, repr=False)
class ProofOnDemand:
    method: str
    question: Question
    settings: Settings
    lengths: Lengths
    parts: tuple[Part, ...]
    work: float  # the seconds of processor time that the strategies took
    text: str | None = None  # its certificate, once the checker has accepted one

    @property
    def has_statement(self) -> bool:
        """A language that the engine has built has no meaning for the checker."""
        return not any(isinstance(language, Lowered) for language in self.question.assertion.languages)

    def certificate(self, budget: Budget | None = None) -> str:
        """Raises `UndecidedError` if there is none. Within a budget, it also gets only its share of work."""
        from uhatsmt.decide.certification import Allowance, checked_certificate, statement_of

        if not self.has_statement:
            raise NoStatementError(_NO_STATEMENT)
        settings = self.settings
        if settings.progress is not None:
            settings.progress("finding a certificate")
        statement = statement_of(self.question, self.lengths, settings.size)
        allowance = None if budget is None else Allowance(budget, max(LEAST_WORK, self.work))
        return checked_certificate(statement, settings, self.parts, allowance, self._is_refuted_by)

    def _is_refuted_by(self, word: Word) -> bool:
        question = self.question
        return word.inputs == question.signature.inputs and question.witness(word) is not None

    def script(self) -> str:
        """Raises `UndecidedError` if no certificate is found."""
        from uhatsmt.decide.certification import proof_script

        return proof_script(self.text or self.certificate(), self.question.assertion.languages, self.settings)


def certified_or_unknown(verdict: Holds) -> Verdict:
    """For `--certify`. Raises `FaultyArgumentError` if the checker rejects a strategy's own reasons."""
    proof = _proof_of(verdict)
    try:
        text = proof.certificate()
    except FaultyArgumentError:
        raise
    except UndecidedError as error:
        reason = f"{proof.method} proved it for {describe(verdict.lengths)}, but it has no certificate"
        bound = "; it may hold for rationals only, and a certificate is about reals" if verdict.rationals_only else ""
        return Unknown(f"{reason}: {error}{bound}", over=verdict.over, stats=verdict.stats, dropped=verdict.dropped)
    if (path := proof.settings.certificate) is not None:
        write_file(path, text)
    return replace(verdict, certified=True, proof=replace(proof, text=text))


def certified_if_cheap(verdict: Holds, budget: Budget) -> Holds:
    """The default, within what is left of the query's budget. It too may raise `FaultyArgumentError`."""
    proof = _proof_of(verdict)
    if (obstacle := _known_obstacle(verdict, proof)) is not None:
        return replace(verdict, why_uncertified=obstacle)
    from uhatsmt.decide.certification import ObjectionError

    try:
        return replace(verdict, certified=True, proof=replace(proof, text=proof.certificate(budget)))
    except FaultyArgumentError:
        raise
    except (NoStatementError, ObjectionError) as error:
        return replace(verdict, why_uncertified=str(error))
    except UndecidedError as error:
        return replace(verdict, why_uncertified=f"{error}; {_INSISTING}")
    except (InputError, InternalError):  # they say nothing against the proof
        return replace(verdict, why_uncertified="a fault in uhatsmt stopped it; --certify shows it, to be reported")


def _proof_of(verdict: Holds) -> ProofOnDemand:
    assert isinstance(verdict.proof, ProofOnDemand)
    return verdict.proof


def _known_obstacle(verdict: Holds, proof: ProofOnDemand) -> str | None:
    """What shows at once that the work would be wasted."""
    size = proof.settings.size
    if verdict.rationals_only and (size is None or size > MAX_LISTED_SIZE):
        return "a certificate is about real letters"
    if not proof.has_statement:
        return _NO_STATEMENT
    languages = proof.question.assertion.languages
    if any(isinstance(language, Transformer) and language.is_enclosed for language in languages):
        return "the checker has no axioms for softmax, rotary positions, gates, SiLU, RMS norm, layer norm or GELU"
    if sum(map(len, proof.question.assertion.box)) > _LARGE_BOX:
        return f"a certificate for so large a box is sought only on request; {_INSISTING}"
    has_no_argument = all(part.argument is None for part in proof.parts)
    if has_no_argument and verdict.lengths != "all" and has_network(proof.question):
        return f"a certificate for a trained model is sought only on request; {_INSISTING}"
    return None
