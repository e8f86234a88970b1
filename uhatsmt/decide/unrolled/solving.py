"""The complete strategy: encode each length, shortest first, and give it to the solver."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import compress

from uhatsmt.decide.encoding.formulas import Encoding, boxed_encoding, plain_encoding, simplified_encoding
from uhatsmt.decide.encoding.words import NoWord, OnlyOverRealsError
from uhatsmt.decide.findings import Finding, Proved, Undecided
from uhatsmt.decide.task import Task
from uhatsmt.errors import UndecidedError
from uhatsmt.languages.word import Word
from uhatsmt.programs.graph import TRUE, UNIT, Program
from uhatsmt.programs.unroll import evaluate
from uhatsmt.rewriting.encoder import Encoder
from uhatsmt.rewriting.padding import padded

_SINGLY = 8  # lengths up to this are not worth padding


def solve_plain(task: Task) -> Iterator[Finding]:
    blocks = (range(length, length + 1) for length in task.lengths)
    return _solve(task, blocks, lambda block: task.solve(plain_encoding(task.question, block[0]), block[0]))


def solve_simplified(task: Task) -> Iterator[Finding]:
    padded_search = cache(lambda: _padded_search(task))

    def search(block: range) -> Word | NoWord:
        if len(block) > 1 and (at_once := padded_search()) is not None:
            return at_once(block)
        return task.solve(encoding_at(task, block[0]), block[0])

    return _solve(task, _blocks(task.lengths, lambda: padded_search() is not None), search)


def encoding_at(task: Task, length: int) -> Encoding:
    if task.settings.encoding == "plain":
        return plain_encoding(task.question, length)
    if task.box is not None:
        return boxed_encoding(task.question, task.box, length)
    return simplified_encoding(task.question, length, task.normal)


def _blocks(lengths: Sequence[int], can_merge: Callable[[], bool]) -> Iterator[range]:
    """Runs of consecutive lengths, each about half as long as the next."""
    ends = {lengths[-1] >> k for k in range(lengths[-1].bit_length())}
    start = None
    for place, length in enumerate(lengths):
        start = start or length
        if length <= _SINGLY or length in ends or lengths[place + 1] > length + 1 or not can_merge():
            yield range(start, length + 1)
            start = None


def _solve(task: Task, blocks: Iterator[range], search: Callable[[range], Word | NoWord]) -> Iterator[Finding]:
    for whole in blocks:
        pending, refuted = [whole], False
        while pending:
            block = pending.pop()
            try:
                word = search(block)
            except UndecidedError as error:
                if len(block) > 1:
                    pending += _halves(block)
                else:
                    yield Undecided(block[0], str(error), error.word if isinstance(error, OnlyOverRealsError) else None)
                continue
            if isinstance(word, NoWord):
                yield Proved(block, rationals_only=word is NoWord.IN_THE_DOMAIN)
            else:
                yield task.witness(word)
                pending, refuted = _halves(range(block.start, len(word))), True
        if refuted:
            return


def _halves(block: range) -> list[range]:
    """The shorter half last, where a stack takes it first."""
    middle = len(block) // 2
    return [half for half in (block[middle:], block[:middle]) if half]


def _padded_search(task: Task) -> Callable[[range], Word | NoWord] | None:
    if task.normal is None or len(task.lengths) == 1 or task.is_nonlinear or task.settings.size:
        return None
    program = padded(task.normal, task.dimension)
    return None if program is None else partial(_search_padded, task, program)


def _search_padded(task: Task, extended: Program, block: range) -> Word | NoWord:
    graph = Encoder()
    *letters, marks = graph.letters(block[-1], task.dimension + 1)
    real = [TRUE] * block[0] + [graph.positive(mark) for mark in marks[block[0] :]]
    goal = evaluate(extended, graph, [*letters, list(map(graph.indicator, real))], len(real))
    goal = graph.conjunction([graph.with_lemmas(goal), *map(graph.implication, real[1:], real)])
    letters.append([UNIT] * block[0] + list(marks[block[0] :]))
    if isinstance(word := task.solve(Encoding(graph, goal, letters), len(real)), NoWord):
        return word
    kept = [mark > 0 for mark in word.columns[-1]]
    columns = tuple(list(compress(column, kept)) for column in word.columns[:-1])
    return replace(word, columns=columns, length=sum(kept))
