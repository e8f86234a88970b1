"""A check on this engine: on a few words, each model as it is translated here must answer like its exact source."""

from random import Random
from time import process_time

import numpy as np

from uhatsmt.decide.letters import spelt
from uhatsmt.decide.net import UnsoundError
from uhatsmt.decide.tokens.model import TokenModel
from uhatsmt.decide.tokens.reading import Asked, models_of
from uhatsmt.decide.tokens.running import run
from uhatsmt.errors import InputError, UndecidedError
from uhatsmt.evidence.question import Question
from uhatsmt.languages.answers import AnswerColumns, Kind, differ
from uhatsmt.languages.mismatches import with_outputs

_LENGTH = 3  # gives each head a choice, and is still quick to run exactly
_WORDS = 8
_SECONDS = 0.02  # of processor time for each model, after which no further word is begun


def compare_models(question: Question, longest: int) -> None:
    for asked in models_of(question):
        try:
            _compare(asked, question, min(longest, _LENGTH))
        except (InputError, UndecidedError):  # a position rule may be undefined at a length nobody asked for
            continue


def _source(asked: Asked, question: Question) -> AnswerColumns:
    """A large model is slow to lower, so the question's own program is used if it has one."""
    for place, language in enumerate((*question.languages, *question.assumptions)):
        if language is asked.language and asked.kind is Kind.ACCEPT:
            program = question.programs[place]
            return AnswerColumns(Kind.ACCEPT, program.graph, (program.root,), program.end_marker)
    return with_outputs(asked.language).answer_columns(question.signature, asked.kind)


def _compare(asked: Asked, question: Question, length: int) -> None:
    signature = question.signature
    random, letters, model = Random(0), range(len(signature.names)), TokenModel(asked, signature, length)
    words = [random.choices(letters, k=length) for _ in range(_WORDS)]
    with np.errstate(all="ignore"):
        found = run(model, np.array(words)).answers.tolist()
    source, deadline = _source(asked, question), process_time() + _SECONDS
    for word, numbers in zip(words, found, strict=True):
        ours, theirs = [model.reader.values[number] for number in numbers], source.on(spelt(signature, word))
        if isinstance(theirs, tuple):
            columns = source.numbers_of(theirs)
            expected = list(zip(*(columns[k] for k in asked.outputs), strict=True))
            is_wrong = differ(tuple(ours), tuple(expected))
        else:
            is_wrong = differ(ours[0] if asked.kind is Kind.ACCEPT else ours[0][0], theirs)
        if is_wrong:
            raise UnsoundError(f"its form of {model.model.source} differs from the source on {spelt(signature, word)}")
        if process_time() > deadline:
            return
