"""What a query asks a certificate to prove. Each function takes the arguments of its query, and decides nothing."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from uhatsmt.checker.statement import Statement
from uhatsmt.decide.asking import lengths_of
from uhatsmt.decide.certification import statement_of
from uhatsmt.decide.lengths import LengthsArgument
from uhatsmt.decide.settings import Settings
from uhatsmt.errors import InputError
from uhatsmt.evidence.question import Question, Relation
from uhatsmt.formats.loading import LanguageArgument
from uhatsmt.formats.words import WordArgument
from uhatsmt.queries.compare import pose
from uhatsmt.queries.robustness.deciding import assertion_of
from uhatsmt.queries.robustness.posing import posed, settings_in
from uhatsmt.queries.ties import tie_assertion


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
STATEMENTS: Mapping[str, Callable[..., Statement]] = {
    "equiv": _equivalent,
    "subset": partial(_related, Relation.SUBSET),
    "empty": _empty,
    "satisfies": _satisfies,
    "ties": _ties,
    "robust": _robust,
}
