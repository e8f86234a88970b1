"""The test of a model that was made from another language, before it is handed over."""

from contextlib import suppress

from uhatsmt.errors import InputError, InternalError, UndecidedError
from uhatsmt.evidence.question import Question, Relation
from uhatsmt.evidence.trial_words import trial_words
from uhatsmt.languages.language import Language, signature_of

_ANY_LENGTH = range(1, 1 << 20)


def check_same_language(source: Language, made: Language, seconds: float) -> None:
    """Runs both exactly on trial words, and raises `InternalError` if they differ in an answer or an output."""
    signature = signature_of([made, source])
    relations = [Relation.EQUIV, *([Relation.SAME_OUTPUTS] if getattr(source, "outputs", ()) else [])]
    lengths = _ANY_LENGTH if source.only_length is None else [source.only_length]
    for relation in relations:
        question = Question.posed(relation, (source, made), (), signature)
        for word in trial_words(signature, question.programs, lengths, seconds / len(relations)):
            with suppress(InputError, UndecidedError):  # a position table has ended, or a value is only enclosed
                if (witness := question.witness(word)) is not None:
                    raise InternalError(
                        f"the model that was made from {source.source} differs from it on {witness.word}"
                    )
