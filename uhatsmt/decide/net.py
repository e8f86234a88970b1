"""The net under every "holds" and every count: the original languages are run exactly, and must agree.

Three tests make it up. The question itself is tried on short and random words, and a counterexample contradicts any
proof that covers its length. Each translation is compared with its source, where it is made. And whatever counts is
first made to count the shortest strings, which are few enough to run. A strategy that fails a test is dropped.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice, product
from random import Random
from time import process_time

from gmpy2 import mpq

from uhatsmt.decide.findings import Counted, Finding, Tried, Unsound
from uhatsmt.decide.letters import letters_of, number_of_letters
from uhatsmt.decide.strategy import Job
from uhatsmt.decide.task import Task
from uhatsmt.errors import InputError, UndecidedError
from uhatsmt.evidence.trial_words import SHARE as SHARE
from uhatsmt.evidence.trial_words import trial_words
from uhatsmt.languages.language import accepts
from uhatsmt.languages.word import Word
from uhatsmt.programs.exact import Exact

# Seconds of processor time.
_FIRST_TRIALS = 0.02  # a verdict waits for these. More follow, while they take no more than their share
_COMPARISON = 0.008
_REHEARSAL = 0.015

_ROUNDS = 10  # of trials, each twice as long as the last
_SHORT = 40  # letters; up to here, lengths are tried even if they were not asked about
_WORDS_NEARBY = 3  # in the first round
_LONG = 1000  # letters; a longer word takes a whole round


class UnsoundError(Exception):
    def __init__(self, cause: str) -> None:
        self.finding = Unsound(cause)


def try_words(task: Task) -> Iterator[Finding]:
    """A counterexample of each length at which it meets one."""
    refuted = set[int]()
    for round in range(_ROUNDS):
        for word in _words(task, round):
            if len(word) not in refuted and task.is_in_domain(word) and _refutes(task, word):
                refuted.add(len(word))
                yield task.question.replay(word)
        yield Tried()


def _words(task: Task, round: int) -> Iterable[Word]:
    if task.box is None and task.nearby is None:
        question = task.question
        return trial_words(question.signature, question.programs, _lengths(task), _FIRST_TRIALS * 2**round, seed=round)
    return islice(_words_nearby(task, Random(round)), (1 if task.lengths[0] > _LONG else _WORDS_NEARBY) << round)


def _words_nearby(task: Task, random: Random) -> Iterator[Word]:
    """Hardly any other word would meet the assumption of `robust`."""
    signature = task.question.signature
    while task.box is not None:
        parts = random.choice([(0, 1), (0, 1), (0, mpq(1, 2), 1)])
        columns = [[low + (high - low) * random.choice(parts) for low, high in column] for column in task.box]
        yield Word(signature.inputs, tuple(columns), task.lengths[0])
    while task.nearby is not None:
        symbols = list(task.nearby.word)
        for _ in range(task.nearby.changes):
            symbols[random.randrange(len(symbols))] = random.choice(task.nearby.symbols)
        yield signature.spell(symbols)


def _lengths(task: Task) -> Sequence[int]:
    """The short ones too, unless a language is a constraint, which means nothing at any length but its own."""
    languages = [*task.question.sides, *task.question.assumptions]
    if task.lengths[-1] == len(task.lengths) or any(language.only_length for language in languages):
        return task.lengths
    return [*range(1, min(task.lengths[0], _SHORT)), *task.lengths]


def _answers(task: Task, word: Word) -> list[bool] | None:
    """None if they cannot be told, as where a position rule is undefined at a length that nobody asked about."""
    try:
        return [accepts(program, word) for program in task.question.programs]
    except (InputError, UndecidedError):
        return None


def _refutes(task: Task, word: Word) -> bool | None:
    answers = _answers(task, word)
    return None if answers is None else task.question.refutation(Exact(), answers)


def compare(task: Task, translation: str, answers_of: Callable[[Word], Sequence[bool | None]]) -> None:
    """`answers_of` gives the answer of each program as translated, and then whether the word is a counterexample.

    It gives None for any of these that the translation does not keep.
    """
    question = task.question
    trials = trial_words(question.signature, question.programs, _lengths(task), _COMPARISON, always=1)
    for word in chain(task.counterexamples, trials):
        if (expected := _answers(task, word)) is None:
            continue
        try:
            found = answers_of(word)
        except (InputError, UndecidedError):
            continue
        pairs = zip(found, [*expected, question.refutation(Exact(), expected)], strict=True)
        if any(ours is not None and ours != theirs for ours, theirs in pairs):
            raise UnsoundError(f"{translation} differs from its source on {question.signature.presented(word)}")


def rehearsed(count: Job, task: Task) -> Iterator[Finding]:
    """The findings of `count`, which is also asked about the shortest strings, and must get those right."""
    known, asked = _shortest_counts(task), set(task.lengths)
    for finding in count(replace(task, lengths=sorted({*known, *asked}))):
        if isinstance(finding, Counted) and (right := known.get(finding.length, finding.count)) != finding.count:
            raise UnsoundError(f"it counts {finding.count} strings of length {finding.length}, and there are {right}")
        if (length := getattr(finding, "length", None)) is None or length in asked:
            yield finding


def _shortest_counts(task: Task) -> dict[int, int]:
    signature, counts = task.question.signature, dict[int, int]()
    deadline, letters = process_time() + _REHEARSAL, number_of_letters(signature)
    for length in range(1, min(task.lengths[-1], _SHORT) + 1):
        refuting = []
        for string in product(letters_of(signature) if letters < 1 << 10 else (), repeat=length):
            if process_time() > deadline:
                return counts
            refuting.append(_refutes(task, Word.of(signature.inputs, string)))
        if refuting and None not in refuting:
            counts[length] = refuting.count(True)
    return counts
