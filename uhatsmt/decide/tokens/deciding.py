"""The two strategies for models over tokens: cubes, and listing every word. Both go from the shortest length up."""

import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import islice

import numpy as np

from uhatsmt.decide.findings import Counted, Finding, Progress, Proved, Undecided
from uhatsmt.decide.letters import spelt
from uhatsmt.decide.task import Task
from uhatsmt.decide.tie_rules import TieQuestion, against
from uhatsmt.decide.tokens.balls import Array
from uhatsmt.decide.tokens.batches import first_passing, refutation
from uhatsmt.decide.tokens.checking import compare_models
from uhatsmt.decide.tokens.comparing import Comparison
from uhatsmt.decide.tokens.cubes import Space
from uhatsmt.decide.tokens.reading import Asked, models_of
from uhatsmt.decide.tokens.scope import can_list, is_token_model
from uhatsmt.decide.tokens.specification import Specification
from uhatsmt.decide.tokens.ties import tie_by_cubes, tie_by_listing
from uhatsmt.errors import UndecidedError
from uhatsmt.evidence.question import Question
from uhatsmt.languages.answers import Kind
from uhatsmt.languages.word import Word

_BETWEEN_REPORTS = 0.2  # seconds
_FEW_WORDS = 1 << 22
_FIRST_BATCHES = (1, 16, 256)  # the words after which the first batch is cut


class _TooManyWordsError(UndecidedError):
    """No longer length will do better."""


def decide_by_cubes(task: Task) -> Iterator[Finding]:
    if isinstance(question := task.question, TieQuestion):
        return _decide(task, partial(tie_by_cubes, question))
    return _decide(task, Comparison(question).counterexample)


def decide_by_listing(task: Task) -> Iterator[Finding]:
    question = task.question

    def listed(length: int) -> Word | None:
        _check_size(question, length)
        if isinstance(question, TieQuestion):
            return tie_by_listing(question, length)
        batches = _assumed_words(question, length)
        if any(asked.kind is Kind.OUTPUT for asked in models_of(question)):
            batches = _starting_small(batches)
        found = first_passing(refutation(question, length), batches)
        return None if found is None else spelt(question.signature, found)

    return _decide(task, listed)


def count_by_cubes(task: Task) -> Iterator[Finding]:
    return _count(task, partial(Comparison(task.question).counts, prefix=task.prefix))


def count_by_listing(task: Task) -> Iterator[Finding]:
    symbols = len(task.question.signature.names)

    def counts(length: int) -> Iterator[Progress]:
        _check_size(task.question, length - len(task.prefix))
        test, total = refutation(task.question, length), symbols ** (length - len(task.prefix))
        found, left = 0, total
        for words in _assumed_words(task.question, length, task.prefix):
            found, left = found + int(test(words).sum()), left - len(words)
            yield Progress(length, 1 - left / total, found, found + left)
        yield Progress(length, 1.0, found, found)

    return _count(task, counts)


def _assumed_words(question: Question, length: int, prefix: Sequence[int] = ()) -> Iterator[Array]:
    """Where the words are many, those that an automaton for the assumptions rules out are never made."""
    space, keep = Space(len(question.signature.names), length), None
    if question.assumptions and space.symbols**length > _FEW_WORDS:
        assumed = [Asked(language) for language in question.assumptions if not is_token_model(language)]
        _, dfa = Specification(assumed, question.signature).at_length(length, prefix)
        keep = partial(dfa.reaches, ends=dfa.accepting)
    return (words for words, _ in space.words(space.beginning(prefix), keep))


def _starting_small(batches: Iterator[Array]) -> Iterator[Array]:
    """Outputs that are not classes are computed exactly, so a large batch would delay an early counterexample."""
    for first in islice(batches, 1):
        yield from filter(len, np.split(first, _FIRST_BATCHES))
    yield from batches


def _check_size(question: Question, length: int) -> None:
    if not can_list(question, length):
        raise _TooManyWordsError(f"there are too many strings of length {length} to list")


def _over_strings(question: Question) -> Question:
    return against(question.original, question.model) if isinstance(question, TieQuestion) else question


def _decide(task: Task, counterexample: Callable[[int], Word | None]) -> Iterator[Finding]:
    is_compared = False
    for length in task.lengths:
        try:
            with np.errstate(all="ignore"):
                word = counterexample(length)
        except _TooManyWordsError:
            raise
        except UndecidedError as error:
            yield Undecided(length, str(error))
            continue
        if word is not None:
            yield task.question.replay(word)
            return
        if not is_compared:  # a counterexample is replayed, and needs no such check
            compare_models(_over_strings(task.question), task.lengths[-1])
            is_compared = True
        yield Proved(range(length, length + 1))


def _count(task: Task, counts: Callable[[int], Iterator[Progress]]) -> Iterator[Finding]:
    """The last report on a length has its count."""
    if not any(task.prefix):  # the first piece of a count does it for all
        compare_models(task.question, task.lengths[-1])
    reported = time.monotonic()
    for length in task.lengths:
        with np.errstate(all="ignore"):
            for progress in counts(length):
                if time.monotonic() > reported + _BETWEEN_REPORTS:
                    reported = time.monotonic()
                    yield progress
        yield Counted(length, progress.at_least)
