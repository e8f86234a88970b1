"""The three strategies on tables: a SAT solver decides, decision diagrams count, and listing is the floor."""

import time
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from typing import Any, NamedTuple, TypeAlias, cast

from gmpy2 import mpz

from uhatsmt.decide import net
from uhatsmt.decide.findings import Counted, Finding, Progress, Proved
from uhatsmt.decide.letters import letter_codes, number_of_letters, spelt
from uhatsmt.decide.strings.diagrams import Diagram, at_least, in_halves, within_limit
from uhatsmt.decide.strings.machine import FALSE, TRUE, BitMachine, Literal, Logic, evaluated
from uhatsmt.decide.task import Task
from uhatsmt.decide.values import totals
from uhatsmt.decide.values.conditions import Diagrams, Gates, Sets, diagram_variables, listed_letters, symbols_spelled
from uhatsmt.decide.values.tables import Tables, Unknown
from uhatsmt.errors import UndecidedError
from uhatsmt.evidence.question import Question
from uhatsmt.languages.word import Word
from uhatsmt.programs.nodes import Total

_FIRST_BATCH, _LARGEST_BATCH = 1 << 12, 1 << 20  # words
_BATCH_BITS = 1 << 31  # in all the conditions of one batch
_FEW_BITS = 64  # in a word; with no more, diagrams are mostly small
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
        return [[symbols_spelled(logic, letter, len(alphabet))] for letter in [*given, *self.letters(bits)]]

    def word(self, bits: Sequence[bool]) -> Word:
        signature = self.question.signature
        codes = [sum(bit << k for k, bit in enumerate(letter)) for letter in self.letters(bits)]
        return spelt(signature, [*self.prefix, *(min(code, number_of_letters(signature) - 1) for code in codes)])


def _refutation(question: Question, logic: Logic, answers: Sequence[Literal]) -> Literal:
    return cast(Literal, question.refutation(cast(Any, logic), answers))


Search: TypeAlias = Callable[[Task, int], Word | None]
Answers: TypeAlias = Callable[[Sequence[int]], list[bool]]  # of the programs, from the codes of a word's letters


def _compare(task: Task, tabulate: Callable[[Question, int], Answers]) -> None:
    signature, at_length = task.question.signature, cache(partial(tabulate, task.question))

    def answers(word: Word) -> list[bool | None]:
        if number_of_letters(signature) ** len(word) > _FIRST_BATCH:
            raise UndecidedError("the tables may take long at this length")
        return [*at_length(len(word))(letter_codes(signature, word)), None]

    net.compare(task, "the table of values", answers)


def _decide(search: Search, tabulate: Callable[[Question, int], Answers], task: Task) -> Iterator[Finding]:
    _compare(task, tabulate)
    for length in task.lengths:
        if (word := search(task, length)) is not None:
            yield task.question.replay(word)
            return
        yield Proved(range(length, length + 1))


# A SAT solver


def _circuit(spelling: _Spelling) -> tuple[Gates, list[Literal], list[Literal]]:
    """The gates, their inputs, and when each program accepts."""
    bits = (gates := Gates()).inputs(spelling.size)
    return gates, bits, Tables(gates).answers(spelling.question.programs, spelling.unknowns(gates, bits))


def _answers_of_gates(question: Question, length: int) -> Answers:
    gates, bits, accepts = _circuit(spelling := _Spelling(question, length))

    def answers(codes: Sequence[int]) -> list[bool]:
        spelled = [code >> k & 1 for code in codes for k in range(spelling.width)]
        values = evaluated(BitMachine(gates.operands), dict(zip(bits, spelled, strict=True)), every=1)
        return [bool(values[literal]) for literal in accepts]

    return answers


def _solved(task: Task, length: int) -> Word | None:
    gates, bits, answers = _circuit(spelling := _Spelling(task.question, length))
    solution = gates.solution(_refutation(task.question, gates, answers))
    return None if solution is None else spelling.word(list(map(solution, bits)))


# Decision diagrams


def _diagram(spelling: _Spelling) -> tuple[Diagram, int]:
    """The diagram of the counterexamples, and how many of its variables are left free.

    The languages are worked out only on the words that meet the assumption.
    """
    question, sides = spelling.question, len(spelling.question.languages)
    everything, variables = diagram_variables(totals.VARIABLES + spelling.size, spelling.size > _FEW_BITS)
    for_totals, bits = variables[: totals.VARIABLES], variables[totals.VARIABLES :]

    def within(words: Diagram) -> tuple[Diagrams, list[list[Unknown]]]:
        diagrams = Diagrams(words)
        return diagrams, spelling.unknowns(diagrams, [diagrams.literal(words & bit) for bit in bits])

    with within_limit():
        diagrams, word = within(everything)
        if (assumed := diagrams.all_of(Tables(diagrams).answers(question.programs[sides:], word))) == FALSE:
            return ~everything, 0
        if assumed != TRUE:
            diagrams, word = within(diagrams.words(assumed))
        # A selector compares the counts of many positions, and would do so for all the totals that no word has.
        selects = any(Total in map(type, program.graph.nodes) for program in question.programs)
        tables = totals.TablesWithTotals(diagrams, [] if selects else for_totals, spelling.length)
        refuted = _refutation(question, diagrams, tables.answers(question.programs[:sides], word))
        found = diagrams.words(refuted if refuted == FALSE else diagrams.both(refuted, diagrams.all_of(tables.ties)))
        letters = number_of_letters(question.signature)
        in_range = [~at_least(letters, letter, everything) for letter in spelling.letters(bits)]
        return found & in_halves([everything, *in_range]), totals.VARIABLES - tables.bits_used


def _picked(task: Task, length: int) -> Word | None:
    spelling = _Spelling(task.question, length)
    cube = _diagram(spelling)[0].pick_cube()
    return None if cube is None else spelling.word(list(map(bool, cube[totals.VARIABLES :][: spelling.size])))


def count_by_diagrams(task: Task) -> Iterator[Finding]:
    for length in task.lengths:
        spelling = _Spelling(task.question, length, task.prefix)
        diagram, free = _diagram(spelling)
        yield Counted(length, diagram.sat_count(totals.VARIABLES + spelling.size) >> free)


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
        sets, answers = _listed_answers(question, prefix, free)
        yield _Batch(prefix, letters**free, sets.words(_refutation(question, sets, answers)))
        room = max(_FIRST_BATCH, min(_LARGEST_BATCH, 16 * room, _BATCH_BITS // len(sets) // letters))


def _listed_answers(question: Question, prefix: Sequence[int], free: int) -> tuple[Sets, list[Literal]]:
    letters = number_of_letters(question.signature)
    everything, columns = listed_letters(letters, free)
    sets = Sets(everything)
    given = [[TRUE if code == letter else FALSE for code in range(letters)] for letter in prefix]
    word = [_coordinates(question, sets, codes) for codes in [*given, *([*map(sets.literal, c)] for c in columns)]]
    return sets, Tables(sets).answers(question.programs, word)


def _answers_of_list(question: Question, length: int) -> Answers:
    (sets, accepts), letters = _listed_answers(question, (), length), number_of_letters(question.signature)

    def answers(codes: Sequence[int]) -> list[bool]:
        number = sum(code * letters**place for place, code in enumerate(reversed(codes)))
        return [sets.words(literal).bit_test(number) for literal in accepts]

    return answers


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


decide_by_solving = partial(_decide, _solved, _answers_of_gates)
decide_by_diagrams = partial(_decide, _picked, _answers_of_list)  # both keep sets of words, and so make the same tables
decide_by_listing = partial(_decide, _listed, _answers_of_list)
