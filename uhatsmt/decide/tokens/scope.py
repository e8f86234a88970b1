"""Which models this engine is for. Every query imports this module, so it loads nothing heavy."""

from math import log2
from typing import TypeGuard

from uhatsmt.decide.tie_rules import TieQuestion
from uhatsmt.evidence.question import Question
from uhatsmt.languages.answers import Kind
from uhatsmt.languages.language import Language
from uhatsmt.languages.mismatches import Violation
from uhatsmt.languages.rasp.language import RaspProgram
from uhatsmt.languages.transformer import Transformer

_SPARSE = 3  # a model that was written by hand has at most a few rows with more weights than this
_LISTED_BITS = 30  # more words than 2 to this power take hours to list


def is_token_model(language: Language) -> TypeGuard[Transformer]:
    return isinstance(language, Transformer) and language.embedding is not None


def is_trained(language: Language) -> TypeGuard[Transformer]:
    """Whether it has what the other engines are poor at, a position table, or cannot take at all."""
    return is_token_model(language) and (language.has_table or language.is_enclosed)


def languages_of(question: Question) -> tuple[Language, ...]:
    if isinstance(question, TieQuestion):
        return question.model, *question.original.assumptions
    return (*question.sides, *question.assumptions)


def has_token_model(question: Question) -> bool:
    return any(map(is_token_model, languages_of(question))) and not _has_rasp(question)


def _has_rasp(question: Question) -> bool:
    """The outputs that this engine compares must all come from layers."""
    return any(isinstance(language, RaspProgram) for language in languages_of(question))


def has_trained_model(question: Question) -> bool:
    return any(map(is_trained, languages_of(question)))


def is_enclosed(question: Question) -> bool:
    """Whether no other engine can take it."""
    return any(is_token_model(language) and language.is_enclosed for language in languages_of(question))


def only_strategy(question: Question) -> str | None:
    """For softmax and deep models `tokens` mostly lists words too, so it and `listing` should not both run."""
    models = filter(is_token_model, languages_of(question))
    if all(model.has_plain_heads and not (model.is_enclosed and len(model.size.heads) > 2) for model in models):
        return None
    mismatch = question.mismatch
    kinds = (
        mismatch.answers_named.values() if isinstance(mismatch, Violation) else [mismatch and mismatch.kind_compared]
    )
    lists = Kind.OUTPUT in kinds or isinstance(question, TieQuestion) or _has_rasp(question)
    return "listing" if lists else "tokens"


def is_dense(question: Question) -> bool:
    """Whether it has a network with a position table, on which the other engines seldom get past length 2."""
    return any(is_trained(language) and _is_network(language) for language in languages_of(question))


def has_network(question: Question) -> bool:
    """Whether it has a model over tokens that is far quicker to run in doubles than exactly."""
    networks = (language for language in languages_of(question) if is_token_model(language))
    return any(map(_is_network, networks)) and (is_enclosed(question) or not _has_rasp(question))


def is_for_cubes(question: Question) -> bool:
    """The other engines for strings cannot take `ties`, whose question has hidden inputs."""
    return has_trained_model(question) or has_network(question) or isinstance(question, TieQuestion)


def can_list(question: Question, length: int) -> bool:
    """With no other way, even a list that cannot be finished may find a counterexample, or bound a count."""
    signature = (question.original if isinstance(question, TieQuestion) else question).signature
    return length * log2(len(signature.names)) <= _LISTED_BITS or only_strategy(question) == "listing"


def _is_network(model: Transformer) -> bool:
    maps = (getattr(layer, "output", layer) for layer in model.layers)
    return model.is_enclosed or sum(len(row) > _SPARSE for m in maps for row in getattr(m, "rows", ())) > _SPARSE
