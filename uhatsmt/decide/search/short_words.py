"""Searches that give the solver a short word, or only a few numbers of one."""

from collections.abc import Iterator
from contextlib import suppress

from gmpy2 import mpq

from uhatsmt.decide.encoding.boxed import BoxEncoder
from uhatsmt.decide.encoding.formulas import Arrangement, Encoding, encode, simplified_encoding
from uhatsmt.decide.findings import Replaying
from uhatsmt.decide.search.stretching import stretched
from uhatsmt.decide.task import Task, ladder
from uhatsmt.errors import UndecidedError
from uhatsmt.evidence.verdicts import Witness
from uhatsmt.languages.word import Word
from uhatsmt.programs.nodes import Id
from uhatsmt.programs.plain import Plain
from uhatsmt.rewriting.bounds import Bounds

_SECONDS, _NEARBY_SECONDS = 1.0, 0.1
_FIRST_FREE, _ENDS = 7, 3
_LEEWAY = mpq(1, 1 << 9)


def search_short_words(task: Task) -> Iterator[Witness | Replaying]:
    """Solves for short words, and for long ones that are mostly one letter, and stretches the result."""
    target = task.lengths[0]
    free = [(length, None) for length in ladder(target // 2)]
    runs = [(length, _one_run) for length in sorted({*(4**k for k in range(2, 10) if 4**k <= target // 2), target})]
    for length, arrange in [*free[:_FIRST_FREE], *runs, *free[_FIRST_FREE:]]:
        for finding in _try(task, length, arrange, _SECONDS + length / 100):
            yield finding
            if isinstance(finding, Witness):
                return


def solve_nearby(task: Task, near: Word, coordinate: int, position: int) -> Iterator[Word]:
    """Moves one number a little. The bounds then fix every ReLU and every choice but the one that is tied."""
    box: list[list[Bounds]] = [[(x, x) for x in column if isinstance(x, mpq)] for column in near.columns]
    centre = mpq(str(near.columns[coordinate][position]))
    box[coordinate][position] = centre - _LEEWAY, centre + _LEEWAY
    graph = BoxEncoder(box)
    free = graph.letters(len(near), task.dimension)[coordinate][position]
    letters = [list(map(graph.constant, column)) for column in near.columns]
    letters[coordinate][position] = free
    goal = graph.with_lemmas(encode(task.question, graph, letters, len(near)))
    with suppress(UndecidedError):
        if isinstance(word := task.solve(Encoding(graph, goal, letters), len(near), _NEARBY_SECONDS), Word):
            yield word


def _one_run(_graph: Plain, letters: list[list[Id]]) -> list[list[Id]]:
    """All but the ends are the same letter, so the comparisons are few however long the word is."""
    if any(len(xs) <= 2 * _ENDS for xs in letters):
        return letters
    return [[*xs[:_ENDS], *[xs[_ENDS]] * (len(xs) - 2 * _ENDS), *xs[-_ENDS:]] for xs in letters]


def _try(task: Task, length: int, arrange: Arrangement | None, seconds: float | None) -> Iterator[Witness | Replaying]:
    with suppress(UndecidedError):
        word = task.solve(simplified_encoding(task.question, length, task.normal, arrange), length, seconds)
        if isinstance(word, Word):
            yield from stretched(task, word)
