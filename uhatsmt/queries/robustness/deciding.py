"""Whether every word near a given one gets its answer."""

from dataclasses import replace
from typing import Unpack

from gmpy2 import mpq

from uhatsmt.decide.asking import answer
from uhatsmt.decide.boxes.neighbourhood import Neighbourhood, by_coordinate
from uhatsmt.decide.settings import Settings
from uhatsmt.decide.task import Task
from uhatsmt.errors import InputError
from uhatsmt.evidence.question import Assertion, Question, Relation
from uhatsmt.evidence.verdicts import Holds, Refuted, Unknown, Verdict, Witness
from uhatsmt.formats.grammar.tokens import quoted
from uhatsmt.formats.loading import LanguageArgument, formula
from uhatsmt.formats.words import WordArgument
from uhatsmt.languages.word import Word
from uhatsmt.processes.workers import Budget, attempted
from uhatsmt.queries.robustness.posing import Near, NearOptions, posed, settings_in

NO_STATEMENT = "a certificate of robustness is about acceptance or one rational, and not about outputs"
_TIDYING = 5.0  # seconds of processor time for a simpler witness


class EmptyBoxError(InputError):
    """No word near this one meets the assumption."""


def robust(
    language: LanguageArgument,
    word: WordArgument,
    radius: object = None,
    *,
    changes: int | None = None,
    **options: Unpack[NearOptions],
) -> Verdict:
    """Whether every word within `radius` of `word`, or with at most `changes` letters changed, gets the same answer.

    The radius is one number, a mapping from inputs to numbers, or a list with one for each input.
    """
    settings = Settings(**settings_in(options))
    budget = settings.budget()
    subject, given = posed(language, word, radius, changes, options, budget)
    return decide(subject.near(given, budget), settings, budget)


def decide(near: Near, settings: Settings, budget: Budget, tidy: bool = True) -> Verdict:
    if settings.size is not None:
        raise InputError("robust does not take size")
    centre, box = near.centre, near.box if isinstance(near, Neighbourhood) else None
    question, why_uncertified = near.question, None
    if settings.certify is None and not settings.insists and not has_statement(near):
        settings, why_uncertified = replace(settings, certify=False), NO_STATEMENT
    if settings.certify is not False:
        question = stated_question(near)
    verdict = answer(Task(question, (len(centre.word),), settings, box=box), budget, is_met=True)
    if isinstance(verdict, Holds) and why_uncertified is not None:
        verdict = replace(verdict, why_uncertified=why_uncertified)
    if isinstance(verdict, Holds) and not centre.meets_assumption():
        return _unless_empty(verdict, near, settings, budget)
    if not isinstance(verdict, Refuted):
        return verdict
    word = verdict.witness.word
    if tidy and isinstance(near, Neighbourhood):
        word = attempted(lambda: _tidied(near, word), _TIDYING, budget) or word
    return replace(verdict, witness=Witness(word, (centre.other_answer(word),)))


def has_statement(near: Near) -> bool:
    return isinstance(near.centre.answer, bool | mpq)


def stated_question(near: Near) -> Question:
    return replace(near.question, stands_for=assertion_of(near))


def assertion_of(near: Near) -> Assertion:
    """The whole box, before any assumption cuts it. Strings that are near are those that a formula describes."""
    centre, assumed = near.centre, near.centre.assumption
    if not isinstance(centre.answer, bool | mpq):
        raise InputError(NO_STATEMENT)
    assertion = Assertion(
        "robust", (centre.language,), centre.signature, (assumed,) if assumed else (), (), centre.answer
    )
    if isinstance(near, Neighbourhood):
        limits = [(value - radius, value + radius) for value, radius in zip(near.values, near.radii, strict=True)]
        return assertion._replace(box=by_coordinate(limits, len(centre.word)))
    kept = " + ".join(f"{quoted(symbol)}[{k}]" for k, symbol in enumerate(near.nearby.word))
    close = formula(f"{kept} >= {len(centre.word) - near.nearby.changes}")
    return assertion._replace(assumptions=(close, *assertion.assumptions))


def _tidied(near: Neighbourhood, word: Word) -> Word:
    tidied = near.tidied(word)
    return word if tidied == word else near.question.replay(tidied).word


def _unless_empty(verdict: Holds, near: Near, settings: Settings, budget: Budget) -> Verdict:
    """A proof under an assumption that no word meets proves nothing."""
    centre = near.centre
    assert centre.assumption is not None and centre.assumed is not None
    if isinstance(near, Neighbourhood):
        question, box = near.asking_for(centre.assumed), near.box
    else:
        question, box = Question(Relation.EMPTY, (near.nearby,), (), centre.signature), None
    plain = Settings(memory=settings.memory, over=settings.over, certify=False)
    task = Task(question, (len(centre.word),), plain, box=box)
    match answer(task, budget, is_met=True):
        case Holds():
            raise EmptyBoxError(f"{centre.assumption.source}: no word this near satisfies the assumption")
        case Unknown(reason):
            return Unknown(f"no counterexample exists, but no word was found to satisfy the assumption: {reason}")
    return verdict
