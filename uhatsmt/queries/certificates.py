"""Rechecks a certificate against the query that the user asks."""

import inspect
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, Literal

from uhatsmt.checker.certificate import MAX_CHARACTERS, check_against
from uhatsmt.checker.statement import Statement
from uhatsmt.checker.terms import RejectedError
from uhatsmt.decide.asking import lengths_of
from uhatsmt.decide.certification import statement_of
from uhatsmt.decide.lengths import LengthsArgument
from uhatsmt.decide.settings import Settings
from uhatsmt.errors import InputError
from uhatsmt.evidence.base_verdict import BaseVerdict, VerdictWord
from uhatsmt.evidence.question import Question, Relation
from uhatsmt.evidence.verdicts import Lengths, describe
from uhatsmt.files import PathLike, read_bytes
from uhatsmt.formats.loading import LanguageArgument
from uhatsmt.formats.words import WordArgument
from uhatsmt.languages.formula import Formula
from uhatsmt.languages.language import Language
from uhatsmt.processes.workers import DEFAULT_MEMORY, DEFAULT_SECONDS, Budget, Ended, Workers
from uhatsmt.queries.compare import pose
from uhatsmt.queries.explaining.notation import visible
from uhatsmt.queries.explaining.outline import ProofOutline, outline
from uhatsmt.queries.robustness.deciding import assertion_of
from uhatsmt.queries.robustness.posing import NearOptions, posed, settings_in
from uhatsmt.queries.ties import tie_assertion

_SENTENCES = {
    "equiv": "{} and {} give the same answer",
    "equiv --outputs": "{} and {} give the same outputs",
    "subset": "what {} accepts, {} accepts",
    "satisfies": "{} satisfies {}",
    "empty": "{} accepts no word",
    "ties": "{} answers alike with leftmost and rightmost ties",
    "ties --average": "{} answers alike with leftmost, rightmost and averaged ties",
    "robust": "{} gives the answer {answer}",
}


@dataclass(frozen=True)
class Rechecked(BaseVerdict):
    """The verdict is "holds" if the certificate proves the query, which is `statement`, and else "refuted"."""

    verdict: VerdictWord
    reason: str = ""
    statement: str = ""
    relation: str | None = None
    lengths: tuple[int, ...] | Literal["all"] = ()
    assumptions: tuple[str, ...] = ()
    alphabet: tuple[str, ...] | None = None  # if the statement is about these strings only
    box: dict[str, list[list[str]]] = field(default_factory=dict)  # by input and position, the least and the greatest
    explanation: ProofOutline | None = None  # if one was asked for and is missing, `reason` says why

    def to_json(self) -> dict[str, Any]:
        lengths, holds = self.lengths if self.lengths == "all" else list(self.lengths), self.verdict == "holds"
        data = super().to_json() | {"certified": holds, "relation": self.relation, "lengths": lengths}
        if not holds:
            return data | {"reason": self.reason}
        scope = {"assumptions": list(self.assumptions), "alphabet": self.alphabet and list(self.alphabet)}
        if self.explanation is not None or self.reason:
            data |= {"reason": self.reason} if self.explanation is None else {"explanation": self.explanation.to_json()}
        return data | {"statement": self.statement} | scope | {"box": self.box or None}

    def __str__(self) -> str:
        if self.verdict == "holds":
            return "\n".join(map(str, filter(None, [f"holds: {self.statement}", self.explanation, self.reason])))
        return f"{'rejected' if self.verdict == 'refuted' else 'unknown'}: {self.reason}{self._advice_line}"


def recheck(
    certificate: PathLike,
    query: str | Callable[..., object],
    /,
    *arguments: Any,
    explain: bool = False,
    timeout: float = DEFAULT_SECONDS,
    memory: int = DEFAULT_MEMORY,
    **options: Any,
) -> Rechecked:
    """Whether the certificate in this file proves the query, which is a function or the name of its command.

    Its arguments follow as they were asked: `recheck("proof.json", subset, a, b, "1..8", assume=f)`. With `explain`,
    a certificate that is accepted also gets an outline of its proof.
    """
    name, called = os.fspath(certificate), getattr(query, "__name__", str(query))
    if (state := _STATEMENTS.get("equiv" if called == "equivalent" else called)) is None:
        raise InputError(f"recheck needs the query after the certificate; it is one of {', '.join(_STATEMENTS)}")
    try:
        bound = inspect.signature(state).bind(*arguments, **options)
    except TypeError as error:
        raise InputError(f"recheck of {called}: {error}") from None
    if unknown := bound.arguments.get("options", {}).keys() - NearOptions.__optional_keys__:
        raise InputError(f"recheck of {called}: got an unexpected keyword argument {min(unknown)!r}")

    def outcomes() -> Iterator[Rechecked]:
        asked = state(*arguments, timeout=timeout, memory=memory, **options)
        try:
            check_against(text := _text(name), asked)
        except RejectedError as error:
            yield Rechecked("refuted", f"{name}: {error}")
            return
        yield (proved := _proved(asked))
        if explain:
            yield replace(proved, explanation=outline(text, asked))

    budget, outcome = Budget(timeout, memory), None
    with Workers[Rechecked](budget) as workers:
        workers.start(outcomes)
        while (received := workers.receive()) is not None and isinstance(received[1], Rechecked):
            outcome = received[1]
    failure = received[1].reason if received is not None and isinstance(received[1], Ended) else budget.expiry
    if outcome is None:
        return Rechecked("unknown", f"{name} could not be checked: {failure}")
    if explain and outcome.verdict == "holds" and outcome.explanation is None:
        return replace(outcome, reason=f"it could not be explained: {failure}")
    return outcome


def _text(name: str) -> str:
    if Path(name).is_file() and Path(name).stat().st_size > MAX_CHARACTERS:
        raise RejectedError(f"it is larger than the limit of {MAX_CHARACTERS} bytes")
    try:
        return read_bytes(name).decode("utf-8-sig")
    except UnicodeDecodeError:
        raise RejectedError("it is not UTF-8 text") from None


def _proved(statement: Statement) -> Rechecked:
    lengths: Lengths = "all" if statement.lengths is None else tuple(statement.listed_lengths())
    alphabet = statement.signature.alphabet
    answer = {True: "accepted", False: "rejected"}[statement.answer] if isinstance(statement.answer, bool) else None
    sources = [language.source for language in statement.languages]
    parts = [
        _SENTENCES[statement.relation].format(*sources, answer=answer or statement.answer),
        f"for {describe(lengths)}",
    ]
    parts += [f"on strings over {', '.join(map(visible, alphabet))}"] if alphabet else []
    assumptions = tuple(map(_assumed, statement.assumptions))
    parts += [f"assuming {text}" for text in assumptions]
    box = {}
    for name, limits in zip(statement.signature.inputs, statement.box, strict=False):
        box[name] = [[str(low), str(high)] for low, high in limits]
        parts.append(f"with {name} in {' '.join(f'[{low}, {high}]' for low, high in limits)}")
    return Rechecked("holds", "", ", ".join(parts), statement.relation, lengths, assumptions, alphabet, box)


def _assumed(language: Language) -> str:
    """A formula is shown whole, on one line."""
    if not isinstance(language, Formula):
        return visible(language.source)
    definitions = [f"{name} := {expression.text}" for name, expression in language.used_definitions]
    return visible(" ".join("; ".join([*definitions, language.expression.text]).split()))


# What a query asks a certificate to prove. Each function takes the arguments of its query, and decides nothing.


def _posed(relation: Relation, languages: Sequence[LanguageArgument], options: Any) -> Question:
    return pose(relation, languages, options.get("assume"), options.get("inputs"), options.get("alphabet"))


def _stated(question: Question, lengths: LengthsArgument, options: Any) -> Statement:
    if options.get("only") is not None:
        raise InputError("only is an option of robust")
    return statement_of(question, lengths_of(question, lengths), Settings(**settings_in(options)).size)


def _equivalent(
    first: LanguageArgument,
    second: LanguageArgument,
    lengths: LengthsArgument = None,
    *,
    outputs: bool = False,
    **options: Any,
) -> Statement:
    return _related(Relation.SAME_OUTPUTS if outputs else Relation.EQUIV, first, second, lengths, **options)


def _related(
    relation: Relation,
    first: LanguageArgument,
    second: LanguageArgument,
    lengths: LengthsArgument = None,
    **options: Any,
) -> Statement:
    return _stated(_posed(relation, [first, second], options), lengths, options)


def _satisfies(
    model: LanguageArgument, specification: LanguageArgument, lengths: LengthsArgument = None, **options: Any
) -> Statement:
    return _related(Relation.SATISFIES, model, specification, lengths, **options)


def _empty(language: LanguageArgument, lengths: LengthsArgument = None, **options: Any) -> Statement:
    return _stated(_posed(Relation.EMPTY, [language], options), lengths, options)


def _ties(
    model: LanguageArgument, lengths: LengthsArgument = None, *, average: bool = False, **options: Any
) -> Statement:
    question = _posed(Relation.EQUIV, [model], options)
    return _stated(replace(question, stands_for=tie_assertion(question, average)), lengths, options)


def _robust(
    language: LanguageArgument, word: WordArgument, radius: object = None, *, changes: int | None = None, **options: Any
) -> Statement:
    given: Any = options
    budget = Settings(**settings_in(given)).budget()
    subject, letters = posed(language, word, radius, changes, given, budget)
    assertion = assertion_of(subject.near(letters, budget))
    return Statement(lengths=[(len(letters), len(letters))], **assertion._asdict())


# By the name of the command.
_STATEMENTS: Mapping[str, Callable[..., Statement]] = {
    "equiv": _equivalent,
    "subset": partial(_related, Relation.SUBSET),
    "empty": _empty,
    "satisfies": _satisfies,
    "ties": _ties,
    "robust": _robust,
}
