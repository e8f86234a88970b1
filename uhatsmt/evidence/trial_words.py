"""The words on which a result is tested before it is shown: the shortest ones, and random ones in between.

Slips hide at the ends of a word, in ties and in zeros. So the shortest words come first, and a random word uses only a
few different letters, in runs. The order is always the same, and only processor time decides where it ends.
"""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import cycle, product
from random import Random
from time import thread_time

from gmpy2 import mpq

from uhatsmt.errors import InputError, InternalError, UndecidedError
from uhatsmt.evidence.question import Question, Relation
from uhatsmt.exact.numbers import ONE, ZERO, Number
from uhatsmt.languages.answers import Crash
from uhatsmt.languages.language import Language, Signature, signature_of
from uhatsmt.languages.word import Word
from uhatsmt.programs.graph import Graph, Program
from uhatsmt.programs.nodes import Id, Linear, Shift

SECONDS = 0.04  # of processor time, for a small input
SHARE = 0.05  # of the time that the result took, for a large one

_ALWAYS_TRIED = 3  # words, however slow they are to run
_LARGE = 5000  # nodes; so large a program uses up the time on one word
_PLAIN_NUMBERS = (mpq(0), mpq(1), mpq(-1))
_OTHER_NUMBERS = (mpq(2), mpq(-2), mpq(1, 2), mpq(-1, 3), mpq(3), mpq(7), mpq(-100))
_THRESHOLDS = 16
_SHORT = 12  # letters
_QUICKEST = 1e-6  # seconds for a letter; a coarse clock may show none at all

_ANY_LENGTH = range(1, 1 << 20)


def seconds_for(spent: float) -> float:
    """The processor time for testing a result that took this much."""
    return max(SECONDS, SHARE * spent)


def trial_words(
    signature: Signature,
    programs: Sequence[Program],
    lengths: Sequence[int],
    seconds: float = SECONDS,
    *,
    always: int = _ALWAYS_TRIED,
    seed: int = 0,
) -> Iterator[Word]:
    """Words of these ascending lengths, until the caller has spent `seconds` of processor time on them.

    A word is left out if those before it suggest that it would take longer than the time that is left. The
    first few, as many as `always`, never are.
    """
    deadline, per_letter = thread_time() + seconds, 0.0
    always = min(always, 1) if sum(len(program.graph.nodes) for program in programs) > _LARGE else always
    for tried, (length, make) in enumerate(_Words(signature, programs, lengths, seed)):
        started = thread_time()
        if tried >= always and started >= deadline:
            return
        if tried < always or started + per_letter * length <= deadline:
            yield make()
            per_letter = max((thread_time() - started) / length, _QUICKEST)


class _Words:
    def __init__(self, signature: Signature, programs: Sequence[Program], lengths: Sequence[int], seed: int) -> None:
        self.signature, self.lengths, self.random = signature, lengths, Random(seed)
        nodes = [node for program in programs for node in program.graph.nodes]
        window = max([abs(node.offset) for node in nodes if type(node) is Shift], default=0)
        # Random words are mostly just longer than the shortest, and some leave any window, or are the longest.
        spans = [(5, 7), (1, 4), (5, 7), (_SHORT, 3 * _SHORT + 2 * window), (5, 7), (5, _SHORT)]
        self.spans = cycle([*spans, (lengths[-1], lengths[-1])])
        self.varied: Sequence[Number]
        if signature.alphabet:
            self.plain = self.varied = [mpq(code) for code in range(len(signature.alphabet))]
        else:
            thresholds = dict.fromkeys(number for program in programs for number in _thresholds(program.graph))
            self.plain = list(_PLAIN_NUMBERS)
            self.varied = [*_PLAIN_NUMBERS * 3, *_OTHER_NUMBERS, *list(thresholds)[:_THRESHOLDS]]

    def __iter__(self) -> Iterator[tuple[int, Callable[[], Word]]]:
        """Two of the shortest words, then a random one, and so on, each as its length and a way to make it."""
        for number, letters in enumerate(self._shortest()):
            yield len(letters), partial(self._word, letters)
            if number >= _ALWAYS_TRIED and number % 2:
                yield (length := self._length()), partial(self._random, length)

    def _shortest(self) -> Iterator[Sequence[Sequence[Number]]]:
        width = len(self.signature.inputs)
        for length in self.lengths:
            for entries in product(self.plain, repeat=length * width):
                yield [entries[k * width : (k + 1) * width] for k in range(length)]

    def _random(self, length: int) -> Word:
        random = self.random
        # Many inputs are propositions, and most numbers would make those false.
        values = self.varied if self.signature.alphabet or random.random() < 0.5 else [ZERO, ONE]
        drawn = [tuple(random.choices(values, k=len(self.signature.inputs))) for _ in range(_SHORT)]
        letters = list(dict.fromkeys(drawn))[: random.choice((2, 3, 8))]
        chance_of_change, word = random.choice((1, 1, 1 / 2, 2 / length)), [random.choice(letters)]
        while len(word) < length:
            word.append(random.choice(letters) if random.random() < chance_of_change else word[-1])
        return self._word(word)

    def _length(self) -> int:
        place = bisect_left(self.lengths, self.random.randint(*next(self.spans)))
        return self.lengths[min(place, len(self.lengths) - 1)]

    def _word(self, letters: Sequence[Sequence[Number]]) -> Word:
        return Word.of(self.signature.inputs, letters)


def _thresholds(graph: Graph) -> Iterator[mpq]:
    """The numbers at which an affine function of one column is zero, as 17/3 is for `3*x > 17`."""
    lines: dict[Id, tuple[mpq, mpq]] = {}  # slope and offset
    for id, node in enumerate(graph.nodes):
        if type(node) is Linear and len(node.terms) == 1:
            ((operand, weight),) = node.terms
            slope, offset = lines.get(operand, (ONE, ZERO))
            slope, offset = lines[id] = weight * slope, weight * offset + node.constant
            if slope and offset:
                yield -offset / slope


# The test of a model that was made from another language, before it is handed over.


def check_same_language(source: Language, made: Language, seconds: float) -> None:
    """Runs both exactly on trial words, and raises `InternalError` if they differ in an answer or an output."""
    signature = signature_of([made, source])
    relations = [Relation.EQUIV, *([Relation.SAME_OUTPUTS] if getattr(source, "outputs", ()) else [])]
    lengths = _ANY_LENGTH if source.only_length is None else [source.only_length]
    for relation in relations:
        question = Question.posed(relation, (source, made), (), signature)
        for word in trial_words(signature, question.programs, lengths, seconds / len(relations)):
            with suppress(InputError, UndecidedError):  # a position table has ended, or a value is only enclosed
                witness = question.witness(word)
                if witness is not None and not isinstance(witness.answers[0], Crash):
                    raise InternalError(
                        f"the model that was made from {source.source} differs from it on {witness.word}"
                    )
