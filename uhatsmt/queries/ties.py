"""Whether a transformer's answer ever depends on how its layers break ties."""

from dataclasses import replace
from typing import Unpack

from uhatsmt.decide.asking import ask, lengths_of
from uhatsmt.decide.lengths import LengthsArgument
from uhatsmt.decide.settings import Settings
from uhatsmt.decide.tie_rules import against, other_rules, replayed_tie, switched_question, without_switches
from uhatsmt.errors import InputError
from uhatsmt.evidence.question import Assertion, Question, Relation
from uhatsmt.evidence.verdicts import Refuted, Unknown, Verdict
from uhatsmt.formats.loading import LanguageArgument
from uhatsmt.languages.brasp import BraspProgram
from uhatsmt.languages.language import Language
from uhatsmt.languages.transformer import Transformer
from uhatsmt.languages.word import Word
from uhatsmt.queries.compare import QueryOptions, pose_and_ask


def ties(
    model: LanguageArgument, lengths: LengthsArgument = None, *, average: bool = False, **options: Unpack[QueryOptions]
) -> Verdict:
    """Holds if no word's answer changes when any heads take leftmost or rightmost, or `average`, as their rule."""
    return pose_and_ask(
        Relation.EQUIV, [model], options, lambda posed, settings: ask_about_ties(posed, lengths, average, settings)
    )


def with_heads(language: Language) -> Language:
    """A program becomes a transformer, with a head for each of its attentions."""
    if not isinstance(language, BraspProgram):
        return language
    from uhatsmt.constructions.brasp import brasp_transformer
    from uhatsmt.formats.matrices.reader import position_rule

    return brasp_transformer(language, position_rule, heads_apart=True)


def tie_assertion(posed: Question, average: bool) -> Assertion:
    """A language without heads is compared with itself."""
    if not isinstance(language := posed.sides[0], Transformer | BraspProgram):
        return against(posed, language).assertion
    return Assertion("ties --average" if average else "ties", (language,), posed.signature, posed.assumptions)


def ask_about_ties(posed: Question, lengths: LengthsArgument, average: bool, settings: Settings) -> Verdict:
    """`posed` is an equivalence that has only its first side."""
    model, signature = with_heads(posed.sides[0]), posed.signature
    if not isinstance(model, Transformer):
        return ask(against(posed, model), lengths, settings)
    if signature.alphabet:  # a bound on numbers must not reach the symbols' codes, which are plain inputs below
        settings = replace(settings, size=None)
    if settings.size is not None and settings.size < 3:
        raise InputError("ties needs a size bound of 3 or more")
    question = switched_question(posed, model, others := other_rules(model, average))
    question, wanted = replace(question, stands_for=tie_assertion(posed, average)), lengths_of(posed, lengths)
    verdict = ask(question, lengths if wanted == "all" else wanted, settings)
    match verdict := replace(verdict, over="strings") if signature.alphabet else verdict:
        case Refuted(witness):
            return replace(verdict, witness=replayed_tie(model, signature, others, witness.word))
        case Unknown(real_witness=Word() as word):
            visible = without_switches(word, signature)
            return replace(verdict, reason=verdict.reason.replace(str(word), str(visible)), real_witness=visible)
    return verdict
