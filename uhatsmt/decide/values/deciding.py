"""The three strategies on tables: a SAT solver decides, decision diagrams count, and listing is the floor."""

import time
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from typing import Any, NamedTuple, TypeAlias, cast

from gmpy2 import mpz

from uhatsmt.decide import net
from uhatsmt.decide.findings import Counted, Finding, Progress, Proved
from uhatsmt.decide.letters import letter_codes, number_of_letters, spelt
from uhatsmt.decide.strings.diagrams import within_limit
from uhatsmt.decide.strings.machine import FALSE, TRUE, Literal, Logic
from uhatsmt.decide.task import Task
from uhatsmt.decide.values.conditions import Diagrams, Gates, Sets, diagram_variables, listed_letters
from uhatsmt.decide.values.tables import Tables, Unknown
from uhatsmt.errors import UndecidedError
from uhatsmt.evidence.question import Question
from uhatsmt.languages.word import Word

_FIRST_BATCH, _LARGEST_BATCH = 1 << 12, 1 << 20  # words
_BATCH_BITS = 1 << 31  # in all the conditions of one batch
_MAX_LISTED = 1 << 44
_BETWEEN_REPORTS = 0.2  # seconds


class _Spelling(NamedTuple):
    """A word in bits. A symbol is a binary number, and the numbers beyond the alphabet mean its last symbol."""

    question: Question
    length: int
    prefix: Sequence[int] = ()  # letters that are given, and have no bits

    @property
    def width(self) -> int:
        return (number_of_letters(self.question.signature) - 1).bit_length()

    @property
    def size(self) -> int:
        return (self.length - len(self.prefix)) * self.width

    def letters(self, bits: Sequence[Any]) -> list[Sequence[Any]]:
        return [bits[k * self.width : (k + 1) * self.width] for k in range(self.length - len(self.prefix))]

    def unknowns(self, logic: Logic, bits: Sequence[Literal]) -> list[list[Unknown]]:
        given = [[TRUE if code >> k & 1 else FALSE for k in range(self.width)] for code in self.prefix]
        if not (alphabet := self.question.signature.alphabet):
            return [[(-bit, bit) for bit in letter] for letter in [*given, *self.letters(bits)]]
        symbols = [_decoded(logic, letter) for letter in [*given, *self.letters(bits)]]
        return [[[*codes[: len(alphabet) - 1], logic.disjunction(codes[len(alphabet) - 1 :])]] for codes in symbols]

    def word(self, bits: Sequence[bool]) -> Word:
        signature = self.question.signature
        codes = [sum(bit << k for k, bit in enumerate(letter)) for letter in self.letters(bits)]
        return spelt(signature, [*self.prefix, *(min(code, number_of_letters(signature) - 1) for code in codes)])


def _decoded(logic: Logic, bits: Sequence[Literal]) -> list[Literal]:
    """For each binary number, that the bits spell it."""
    codes = [TRUE]
    for bit in bits:
        codes = [logic.both(code, literal) for literal in (-bit, bit) for code in codes]
    return codes


def _refutation(question: Question, logic: Logic, answers: Sequence[Literal]) -> Literal:
    return cast(Literal, question.refutation(cast(Any, logic), answers))


def _compare(task: Task) -> None:
    """The three share their tables, so all of them test those on gates, which can be run on a word."""
    question = task.question

    @cache
    def circuit(length: int) -> tuple[Gates, list[Literal], list[Literal]]:
        spelling, gates = _Spelling(question, length), Gates()
        bits = gates.inputs(spelling.size)
        return gates, bits, Tables(gates).answers(question.programs, spelling.unknowns(gates, bits))

    def answers(word: Word) -> list[bool | None]:
        if number_of_letters(question.signature) ** len(word) > _FIRST_BATCH:
            raise UndecidedError("the tables may take long at this length")
        (gates, bits, literals), width = circuit(len(word)), _Spelling(question, 1).width
        spelled = [bool(code >> k & 1) for code in letter_codes(question.signature, word) for k in range(width)]
        return [*map(gates.values(dict(zip(bits, spelled, strict=True)).__getitem__), literals), None]

    net.compare(task, "the table of values", answers)


Search: TypeAlias = Callable[[Task, int], Word | None]


def _decide(search: Search, task: Task) -> Iterator[Finding]:
    _compare(task)
    for length in task.lengths:
        if (word := search(task, length)) is not None:
            yield task.question.replay(word)
            return
        yield Proved(range(length, length + 1))


# A SAT solver


def _solved(task: Task, length: int) -> Word | None:
    question, spelling, gates = task.question, _Spelling(task.question, length), Gates()
    bits = gates.inputs(spelling.size)
    answers = Tables(gates).answers(question.programs, spelling.unknowns(gates, bits))
    solution = gates.solution(_refutation(question, gates, answers))
    return None if solution is None else spelling.word(list(map(solution, bits)))


# Decision diagrams


def _diagram(spelling: _Spelling) -> Any:
    """Of the counterexamples. The languages are worked out only on the words that meet the assumption."""
    question, sides = spelling.question, len(spelling.question.languages)
    everything, variables = diagram_variables(spelling.size)

    def within(words: Any) -> tuple[Diagrams, list[list[Unknown]]]:
        diagrams = Diagrams(words)
        return diagrams, spelling.unknowns(diagrams, [diagrams.literal(words & bit) for bit in variables])

    with within_limit():
        diagrams, word = within(everything)
        assumed = diagrams.all_of(Tables(diagrams).answers(question.programs[sides:], word))
        if assumed not in (TRUE, FALSE):
            diagrams, word = within(diagrams.words(assumed))
        answers = Tables(diagrams).answers(question.programs[:sides], word) if assumed != FALSE else []
        found = diagrams.words(_refutation(question, diagrams, answers) if answers else FALSE)
        for letter in reversed(spelling.letters(variables)):
            found &= _below(number_of_letters(question.signature), letter, everything)
        return found


def _below(bound: int, bits: Sequence[Any], everything: Any) -> Any:
    found = ~everything
    for place, bit in enumerate(bits):
        found = ~bit | found if bound >> place & 1 else ~bit & found
    return everything if bound >> len(bits) else found


def _picked(task: Task, length: int) -> Word | None:
    spelling = _Spelling(task.question, length)
    cube = _diagram(spelling).pick_cube()
    return None if cube is None else spelling.word(list(map(bool, cube[: spelling.size])))


def count_by_diagrams(task: Task) -> Iterator[Finding]:
    for length in task.lengths:
        spelling = _Spelling(task.question, length, task.prefix)
        yield Counted(length, _diagram(spelling).sat_count(spelling.size))


# Listing


class _Batch(NamedTuple):
    """The words that begin with a prefix, in order, with a bit for each counterexample among them."""

    prefix: tuple[int, ...]
    size: int
    counterexamples: mpz


def _batches(task: Task, length: int) -> Iterator[_Batch]:
    """The first is small, and shows how large the others can be."""
    question, letters = task.question, number_of_letters(task.question.signature)
    if letters ** (length - len(task.prefix)) > _MAX_LISTED:
        raise UndecidedError(f"there are too many strings of length {length} to list")
    pending, room = [task.prefix], _FIRST_BATCH
    while pending:
        free = length - len(prefix := pending.pop())
        if free > 1 and letters**free > room:
            pending += [(*prefix, letter) for letter in reversed(range(letters))]
            continue
        everything, columns = listed_letters(letters, free)
        sets = Sets(everything)
        given = [[TRUE if code == letter else FALSE for code in range(letters)] for letter in prefix]
        word = [_coordinates(question, sets, codes) for codes in [*given, *([*map(sets.literal, c)] for c in columns)]]
        refuted = _refutation(question, sets, Tables(sets).answers(question.programs, word))
        yield _Batch(prefix, letters**free, sets.words(refuted))
        room = max(_FIRST_BATCH, min(_LARGEST_BATCH, 16 * room, _BATCH_BITS // len(sets) // letters))


def _coordinates(question: Question, logic: Logic, codes: Sequence[Literal]) -> list[Unknown]:
    if question.signature.alphabet:
        return [codes]
    width = len(question.signature.inputs)
    holds = [logic.disjunction([cell for code, cell in enumerate(codes) if code >> k & 1]) for k in range(width)]
    return [(-bit, bit) for bit in holds]


def _listed(task: Task, length: int) -> Word | None:
    letters = number_of_letters(task.question.signature)
    for prefix, _, counterexamples in _batches(task, length):
        if counterexamples:
            number = counterexamples.bit_scan1()
            rest = [number // letters**place % letters for place in reversed(range(length - len(prefix)))]
            return spelt(task.question.signature, [*prefix, *rest])
    return None


def count_by_listing(task: Task) -> Iterator[Finding]:
    letters, reported = number_of_letters(task.question.signature), time.monotonic()
    for length in task.lengths:
        found, left = 0, letters ** (length - len(task.prefix))
        for _, size, counterexamples in _batches(task, length):
            found, left = found + counterexamples.bit_count(), left - size
            if time.monotonic() > reported + _BETWEEN_REPORTS:
                reported = time.monotonic()
                yield Progress(length, 1 - left / letters**length, found, found + left)
        yield Counted(length, found)


decide_by_solving, decide_by_diagrams, decide_by_listing = (
    partial(_decide, way) for way in (_solved, _picked, _listed)
)
